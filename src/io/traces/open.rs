//! Opens a file of traces in any layout.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::gaps::fill_gaps;
use super::scaling::{convert_to_shares, may_be_cores};
use super::series::{RawTraces, Series};
use super::{LoadedTraces, TraceFleet, TraceOptions, TraceUnit, directory, prometheus, table};
use crate::io::ReadError;
use crate::io::table::Book;
use crate::problems::{Invalid, first_few, fold_spelling};
use crate::simulation::replay::Traces;

const MAX_NAMED_TRACES: usize = 12;

impl RawTraces {
    /// Reads the series that have a sample. A column whose title is in `vm_names` is always one.
    pub fn open(
        path: &Path,
        options: TraceOptions,
        vm_names: &HashSet<&str>,
    ) -> Result<Self, ReadError> {
        if path.is_dir() {
            let series = directory::read(path, TraceUnit::get_max_sample(options.unit))?;
            return Ok(Self { series, grid: None, unit: options.unit, notes: Vec::new() });
        }
        let book = Book::open(path)?;
        let mut raw = match book.get_source().filter(|it| it.text().trim_start().starts_with('{')) {
            Some(source) => prometheus::read(source, options)?,
            None => table::read(&book, options, vm_names)?,
        };
        let empty = raw.series.extract_if(.., |series| series.iter_measured().next().is_none());
        let names: Vec<_> = empty.map(|series| series.name).collect();
        if !names.is_empty() {
            let names = first_few(names.into_iter(), MAX_NAMED_TRACES);
            raw.notes.push(format!("traces without a sample are left out: {names}"));
        }
        raw.notes.extend(describe_similar_names(&raw.series));
        Ok(raw)
    }

    fn into_loaded(
        self,
        tick_seconds: Option<f64>,
        fleet: Option<TraceFleet>,
    ) -> Result<LoadedTraces, Invalid> {
        let Self { mut series, grid, unit: named_unit, mut notes } = self;
        let values = series.iter().flat_map(Series::iter_measured);
        let unit = named_unit.map_or_else(|| TraceUnit::infer(values), Ok)?;
        if let Some(fleet) = fleet {
            series = fleet.match_traces(series, &mut notes)?;
        }
        let cores = fleet.map(|fleet| fleet.cpu_demands);
        if named_unit.is_none() {
            notes.extend(describe_inferred_unit(unit, &series, cores).map(str::to_owned));
        }
        convert_to_shares(&mut series, unit, cores, &mut notes)?;
        let tick_seconds = grid.map(|grid| grid.tick_seconds).or(tick_seconds);
        let tick_seconds = tick_seconds.unwrap_or(Traces::DEFAULT_TICK_SECONDS);
        notes.extend(fill_gaps(&mut series, tick_seconds));
        let vms = series.into_iter().map(|series| (series.name, series.samples)).collect();
        Ok(LoadedTraces { traces: Traces::new(vms, tick_seconds)?, unit, notes })
    }
}

impl Traces {
    /// Reads a wide or long table, a Prometheus answer, or a directory with a file for each VM.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Ok(Self::open_with(path, TraceOptions::default(), None)?.traces)
    }

    /// As [`open`](Self::open), with `options` from the user, and matched to the VMs of `fleet`.
    pub fn open_with(
        path: &Path,
        options: TraceOptions,
        fleet: Option<TraceFleet>,
    ) -> Result<LoadedTraces, ReadError> {
        let vm_names = fleet.map(TraceFleet::collect_vm_names).unwrap_or_default();
        let mut raw = RawTraces::open(path, options, &vm_names)?;
        if raw.grid.is_none() && options.tick_seconds.is_none() && !path.is_dir() {
            let note =
                "no column gives the time, so rows are 5 minutes apart; `--tick` changes that";
            raw.notes.push(note.to_owned());
        }
        raw.into_loaded(options.tick_seconds, fleet)
            .map_err(|invalid| ReadError::from_invalid(path, invalid))
    }
}

/// A note on names that differ only in spelling, since a typing error splits a VM of a long table.
fn describe_similar_names(series: &[Series]) -> Option<String> {
    let mut names_by_key = HashMap::new();
    let pairs = series.iter().filter_map(|Series { name, .. }| {
        let other = names_by_key.insert(fold_spelling(name), name)?;
        Some(format!("`{other}` and `{name}`"))
    });
    let pairs = first_few(Vec::from_iter(pairs).into_iter(), MAX_NAMED_TRACES);
    (!pairs.is_empty())
        .then(|| format!("traces with similar names are read as different VMs: {pairs}"))
}

/// A note on the inferred `unit`, if the samples of `series` also fit another.
fn describe_inferred_unit(
    unit: TraceUnit,
    series: &[Series],
    cores: Option<&[f64]>,
) -> Option<&'static str> {
    if unit == TraceUnit::Fraction {
        return Some("no value is over 1, so they are fractions; `--unit` changes that");
    }
    may_be_cores(series, cores?).then_some(
        "the samples are read as percent, but none is over its VM's `cpu`; if they are cores, \
        give `--unit cores`",
    )
}
