//! Suite files: which solvers meet on which instances, and under what budget.

mod cases;
mod duration;
mod entrants;
mod file;
mod generated;
mod grid;
mod references;
mod tight_mapping;
mod variants;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use cases::{Case, Loaded};
use duration::parse_duration;
pub(super) use entrants::{Command, Entrant};
use file::SuiteFile;
use grid::expand_grid;
use rustc_hash::FxHashSet;
use toml::Spanned;

use crate::engine::Budget;
use crate::io::{ReadError, Source};
use crate::problems::{Invalid, limits};

const DEFAULT_TARGET: f64 = 0.01;
const DEFAULT_GRACE: Duration = Duration::from_secs(2);

/// A suite file, validated with all its instances.
pub struct Suite {
    /// The heading of its tables.
    pub title: String,
    /// The text below that heading.
    pub description: String,
    /// The share above the best known value that counts as reaching it.
    pub target: f64,
    pub(super) seeds: Vec<u64>,
    pub(super) threads: usize,
    pub(super) grace: Duration,
    pub(super) folder: PathBuf,
    pub(super) cases: Vec<Case>,
    pub(super) entrants: Vec<Entrant>,
}

impl Suite {
    /// Reads the suite at `path`. Its `data` patterns start from the folder `data`.
    pub fn load(path: &Path, data: Option<&Path>) -> Result<Self, ReadError> {
        let source = &Source::open(path)?;
        let file = SuiteFile::read(source)?;
        let whole = |cause: &str, remedy: &str| ReadError::new(source.name(), cause, remedy);
        let mut folder = std::path::absolute(path)
            .map_err(|error| whole(&error.to_string(), "run from a folder that exists"))?;
        folder.pop();

        let are_distinct =
            |seeds: &Vec<u64>| FxHashSet::from_iter(seeds).len() == seeds.len().max(1);
        let seeds = checked(file.seeds, are_distinct, "one seed or more, each once", source)?;
        let is_few = |threads: &usize| (1..=limits::THREADS).contains(threads);
        let threads = checked(file.threads, is_few, &format!("1 to {}", limits::THREADS), source)?;
        let is_share = |target: &f64| (0.0..1.0).contains(target);
        let target = checked(file.target, is_share, "a share below 1: 0.01 is 1%", source)?;
        let grace = parse_duration(&file.grace, source)?.unwrap_or(DEFAULT_GRACE);
        let time = parse_duration(&file.time_limit, source)?;
        let budget = Budget { time, evaluations: file.evaluations, target: None };
        if file.sets.is_empty() || file.solvers.is_empty() {
            let remedy = "give at least one [[sets]] and one [[solvers]] table";
            return Err(whole("the suite has nothing to run", remedy));
        }

        unique(file.sets.iter().map(|set| (set.name.get_ref(), set.name.span())), source)?;
        let seeds = seeds.unwrap_or_else(|| vec![1]);
        let mut grid_points = Vec::new();
        for entry in &file.solvers {
            grid_points.extend(
                expand_grid(entry.get_ref(), source)?.into_iter().map(|point| (entry, point)),
            );
        }
        let mut cases = Vec::new();
        for set in &file.sets {
            let before = cases.len();
            let afford = |instances: usize| {
                let runs = [seeds.len(), grid_points.len()]
                    .into_iter()
                    .fold(instances.saturating_add(before), usize::saturating_mul);
                Invalid::unless_within(
                    runs,
                    limits::RUNS,
                    "runs (instances times solvers times seeds)",
                )
                .map_err(|why| source.error(set.name.span(), why.cause, "split the suite"))
            };
            cases.extend(Case::all_of(set, source, &folder, data, afford)?);
        }
        let entrant =
            |&(entry, ref point)| Entrant::new(entry, point, source, &folder, budget, &cases);
        let entrants = grid_points.iter().map(entrant).collect::<Result<Vec<_>, _>>()?;
        let names = entrants.iter().map(|entrant| &entrant.name);
        unique(names.zip(grid_points.iter().map(|(entry, _)| entry.span())), source)?;

        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            title: file.title.unwrap_or_else(stem),
            description: file.description.unwrap_or_default(),
            target: target.unwrap_or(DEFAULT_TARGET),
            seeds,
            threads: threads.unwrap_or(1),
            grace,
            folder,
            cases,
            entrants,
        })
    }
}

fn checked<T>(
    value: Option<Spanned<T>>,
    is_allowed: impl Fn(&T) -> bool,
    allowed: &str,
    source: &Source,
) -> Result<Option<T>, ReadError> {
    match value {
        Some(value) if !is_allowed(value.get_ref()) => {
            Err(source.error(value.span(), "this value is not allowed", format!("give {allowed}")))
        }
        _ => Ok(value.map(Spanned::into_inner)),
    }
}

fn unique<'a>(
    mut names: impl Iterator<Item = (&'a String, Range<usize>)>,
    source: &Source,
) -> Result<(), ReadError> {
    let mut seen = FxHashSet::default();
    match names.find(|(name, _)| name.trim().is_empty() || !seen.insert(name.to_lowercase())) {
        Some((name, span)) => {
            let cause = format!("the name `{name}` is empty or used already");
            Err(source.error(span, cause, "give each a `name` of its own"))
        }
        None => Ok(()),
    }
}
