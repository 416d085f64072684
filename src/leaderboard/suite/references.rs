//! Tables of bounds and best known values.

use std::path::{Component, Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};
use rustc_hash::FxHashMap;

use crate::io::{ReadError, Source};

/// How far a bound may lie above a best known value, as a share of it, through rounding.
const ROUNDING: f64 = 1e-6;
const SEPARATORS: &[u8] = b",;\t|";
/// The header is among so many rows, and those above it are titles.
const HEADER_ROWS: usize = 20;

/// What is known of an instance beforehand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::leaderboard) struct Known {
    pub bound: Option<f64>,
    pub best: Option<f64>,
}

/// The rows of a table, by their file or instance.
pub(super) struct References(FxHashMap<PathBuf, Known>);

/// Where the columns are.
struct Header {
    name: usize,
    bound: Option<usize>,
    best: Option<usize>,
    width: usize,
}

impl Header {
    fn of(row: &StringRecord) -> Option<Self> {
        let column = |names: &[&str]| {
            let is = |name| move |cell: &str| cell.to_lowercase().replace([' ', '-'], "_") == name;
            names.iter().find_map(|&name| row.iter().position(is(name)))
        };
        let (bound, best) = (column(&["bound"]), column(&["best_known", "reference"]));
        bound.or(best)?;
        Some(Self { name: column(&["file", "instance"])?, bound, best, width: row.len() })
    }
}

impl References {
    pub fn read(source: &Source) -> Result<Self, ReadError> {
        let split = SEPARATORS.iter().find_map(|&separator| {
            let mut rows = rows(source, separator);
            Some((rows.by_ref().take(HEADER_ROWS).find_map(|row| Header::of(&row))?, rows))
        });
        let (Header { name, bound, best, width }, rows) = split.ok_or_else(|| {
            let remedy = "name them in a row: `file` or `instance`, and `bound` or `best_known`";
            source.error(0..0, "the table lacks a column that is needed", remedy)
        })?;

        let mut table = FxHashMap::default();
        for row in rows {
            let fault = |cause: &str, remedy| fault(source, &row, cause.to_owned(), remedy);
            if row.iter().skip(width).any(|cell| !cell.is_empty()) {
                let remedy = "write numbers with a decimal point and no other separator";
                return Err(fault("this row has more cells than the header", remedy));
            }
            let number = |column: Option<usize>| {
                let cell = column.and_then(|at| row.get(at)).filter(|cell| !cell.is_empty());
                let parse = |cell: &str| {
                    cell.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| {
                        let remedy = "give digits with a decimal point, or leave the cell empty";
                        fault(&format!("`{cell}` is not a number"), remedy)
                    })
                };
                cell.map(parse).transpose()
            };
            let known = Known { bound: number(bound)?, best: number(best)? };
            if let Known { bound: Some(bound), best: Some(best) } = known
                && bound > best + ROUNDING * best.abs()
            {
                return Err(fault(
                    "the bound is above the best known value",
                    "correct one of them",
                ));
            }
            let name = row.get(name).unwrap_or_default().replace('\\', "/");
            let name = plain_parts(Path::new(&name)).collect();
            if table.insert(name, known).is_some_and(|earlier| earlier != known) {
                return Err(fault("an earlier row gives this instance other values", "keep one"));
            }
        }
        Ok(Self(table))
    }

    /// The row that names the longest tail of `path`, with or without its extension.
    pub fn of(&self, path: &Path) -> Option<Known> {
        [path, &path.with_extension("")].into_iter().find_map(|path| {
            let parts: Vec<_> = plain_parts(path).collect();
            (0..parts.len()).find_map(|at| self.0.get(&PathBuf::from_iter(&parts[at..])).copied())
        })
    }
}

fn plain_parts(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|part| matches!(part, Component::Normal(_)))
}

/// The rows that hold anything. Rows of any length, from text in memory, cannot fail to be read.
fn rows(source: &Source, separator: u8) -> impl Iterator<Item = StringRecord> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(source.text().as_bytes())
        .into_records()
        .flatten()
        .filter(|row| row.iter().any(|cell| !cell.is_empty()))
}

fn fault(source: &Source, row: &StringRecord, cause: String, remedy: &str) -> ReadError {
    let start = row.position().map_or(0, |position| position.byte() as usize);
    let rest = source.text().get(start..).unwrap_or_default().trim_start();
    source.error(source.text().len() - rest.len()..source.text().len(), cause, remedy)
}
