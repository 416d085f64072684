//! Power curves that the user measured.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::import::notes::Notes;
use crate::import::records::HostRecord;
use crate::import::summary_rows::{describe_row, get_label, note_summary_rows};
use crate::io::ReadError;
use crate::io::table::{Book, Cell, Column, Row, Table, is_summary_label, key};
use crate::math::SharedSort;

const SUBJECT: &[&str] = &["model", "host", "name", "cpu model", "cluster"];
const IDLE: &[&str] = &[
    "idle",
    "idle watts",
    "idle w",
    "idle power",
    "idle power w",
    "watts idle",
    "power idle",
    "0%",
];
const PEAK: &[&str] = &[
    "peak",
    "peak watts",
    "peak w",
    "peak power",
    "peak power w",
    "max",
    "max watts",
    "max w",
    "max power",
    "max power w",
    "watts max",
    "power max",
    "full",
    "100%",
];

/// Watts for hosts, by name, model, processor or cluster.
#[derive(Clone, Debug)]
pub struct Measured {
    file: String,
    curves: IndexMap<String, Vec<f64>>,
    /// The rows of totals or averages that were skipped.
    summary_rows: Vec<String>,
}

impl Measured {
    /// Reads a table with a column `model` or `host`, and `idle` and `peak` in watts. Columns such
    /// as `50%` add evenly spaced points between those.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let table = Book::open(path)?.table(&["power"], &[SUBJECT, IDLE, PEAK])?;
        let (host, other) = (table.column(&["host"])?, table.column(SUBJECT)?);
        let (columns, mut curves) = (CurveColumns::new(&table)?, IndexMap::new());
        let mut summary_rows = Vec::new();
        let last_number = table.rows().last().map(|row| row.number());
        for row in table.rows() {
            let name = if host.text(row).is_empty() { other.text(row) } else { host.text(row) };
            let label = get_label(row, name);
            if Some(row.number()) == last_number && is_summary_label(label) {
                summary_rows.push(describe_row(row, label));
                continue;
            }
            let subject = if host.text(row).is_empty() { other.at(row) } else { host.at(row) };
            let (name, curve) = (subject.name()?.to_owned(), columns.read_points(row)?);
            if *curves.entry(name).or_insert_with(|| curve.clone()) != curve {
                return Err(subject.unfit("has other watts in an earlier row", "keep one row"));
            }
        }
        Ok(Self { file: table.sheet().name().to_owned(), curves, summary_rows })
    }

    /// Gives each of the `hosts` the most specific curve that names it.
    pub(in crate::import) fn assign_curves(
        &self,
        hosts: &mut [HostRecord],
        notes: &mut Notes,
    ) -> Result<(), ReadError> {
        let plain = |name: &str| name.split_whitespace().collect::<String>().to_lowercase();
        // Of rows that differ only in spelling, the first counts.
        let rows = self.curves.keys().enumerate().rev();
        let rows: FxHashMap<_, _> = rows.map(|(at, name)| (plain(name), at)).collect();
        let mut used = vec![false; self.curves.len()];
        for host in hosts {
            let subjects = [&host.name, &host.model, &host.cpu.model, &host.cluster, "*"];
            let found = subjects.map(plain).map(|subject| rows.get(&subject).copied());
            if let Some(&at) = found.iter().flatten().next() {
                host.power = Some(self.curves[at].clone());
            }
            found.into_iter().flatten().for_each(|at| used[at] = true);
        }
        if !used.contains(&true) {
            let remedy = "name a host, model or cluster as the export spells it, or `*` for all";
            return Err(ReadError::new(&self.file, "no row matches a host", remedy));
        }
        note_summary_rows(&self.file, self.summary_rows.clone(), notes);
        let unused = self.curves.iter().zip(used).filter(|(_, used)| !used);
        notes.add_list(
            "Measured watts that match no host",
            unused.map(|((name, _), _)| name.as_str()),
        );
        Ok(())
    }
}

/// The columns of a table that hold watts, from idle to peak.
pub(in crate::import) struct CurveColumns<'a>(Vec<Column<'a>>);

impl<'a> CurveColumns<'a> {
    pub fn new(table: &'a Table) -> Result<Self, ReadError> {
        let percent = |column: Column<'a>| {
            let percent: u8 = column.title().strip_suffix('%')?.trim().parse().ok()?;
            (1..100).contains(&percent).then_some((usize::from(percent), column))
        };
        let mut between: Vec<_> = table.columns().filter_map(percent).collect();
        between.sort_by_scalar(|&(percent, _)| percent);
        let steps = between.len() + 1;
        if between
            .iter()
            .zip(1..)
            .any(|((percent, _), step)| percent.abs_diff(100 * step / steps) > 1)
        {
            let remedy = "give even steps, such as 25%, 50% and 75%, or only `idle` and `peak`";
            return Err(table.sheet().error("the columns of watts are not evenly spaced", remedy));
        }
        let (idle, peak) = (table.column(IDLE)?, table.column(PEAK)?);
        if idle.exists() != peak.exists() && key(idle.title()).starts_with("idle") {
            return Err(table
                .sheet()
                .error("it has idle watts but no peak", "add a column `peak`"));
        }
        let columns = [idle].into_iter().chain(between.into_iter().map(|(_, column)| column));
        Ok(Self(columns.chain([peak]).collect()))
    }

    pub fn get_titles(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(Column::title)
    }

    /// The curve of a row, unless the table has none or its cells are blank.
    pub fn read_curve(&self, row: Row<'a>) -> Result<Option<Vec<f64>>, ReadError> {
        let is_given =
            self.0.iter().all(Column::exists) && self.0.iter().any(|c| !c.at(row).is_blank());
        is_given.then(|| self.read_points(row)).transpose()
    }

    fn read_points(&self, row: Row<'a>) -> Result<Vec<f64>, ReadError> {
        let points = self.0.iter().map(|column| read_watts(column.at(row)));
        let points = points.collect::<Result<Vec<_>, _>>()?;
        if points.first() > points.last() {
            return Err(self.0[0].at(row).unfit("is more than the peak", "correct one of the two"));
        }
        Ok(points)
    }
}

fn read_watts(cell: Cell) -> Result<f64, ReadError> {
    match cell.quantity()? {
        (kilowatts, unit) if unit.eq_ignore_ascii_case("kW") => Ok(1000.0 * kilowatts),
        _ => cell.number(&["W", "watt", "watts"]),
    }
}
