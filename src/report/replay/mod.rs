//! The figures of one or more policies on the same traces.

mod csv;
#[cfg(feature = "html")]
mod page;

pub use csv::write_csv;
#[cfg(feature = "html")]
pub use page::html;
use serde::Serialize;

use super::printable;
use super::text::number;
use crate::formats::Premises;
use crate::io::traces::TraceUnit;
use crate::messages::get_caveat;
use crate::problems::counted;
use crate::simulation::replay::{Figures, MigrationRecord};

/// A policy and what it achieved.
#[derive(Clone, Debug, Serialize)]
pub struct Replayed {
    /// Its name.
    pub policy: String,
    /// The number of VMs.
    pub vms: usize,
    /// The number of hosts, on or off.
    pub hosts: usize,
    /// The time between samples.
    pub tick_seconds: f64,
    /// The unit that the samples were read in.
    pub sample_unit: TraceUnit,
    /// The result.
    #[serde(flatten)]
    pub figures: Figures,
    /// What the fleet says of its data, and the options that changed it.
    #[serde(flatten)]
    pub premises: Premises,
    /// The migrations that started, if they were recorded.
    #[serde(skip)]
    pub moves: Vec<MigrationRecord>,
}

/// A column of the comparison: its title, its value, and how that is written.
type Measure = (String, fn(&Figures) -> f64, fn(f64) -> String);

fn measures(all: &[Replayed]) -> Vec<Measure> {
    let percent: fn(f64) -> String = |share| format!("{:.3}%", 100.0 * share);
    let mut measures = Vec::<Measure>::new();
    let mut add = |title: &str, value, text| measures.push((title.to_owned(), value, text));
    add(&mark_estimate(all, "kWh"), |figures| figures.kwh, |kwh| format!("{kwh:.2}"));
    let tenths: fn(f64) -> String = |hosts| format!("{hosts:.1}");
    add("Hosts on", |figures| figures.active_hosts, tenths);
    if has_failover(all) {
        add("Spares", |figures| figures.failover.unwrap_or_default().spare_hosts, tenths);
    }
    add("Migrations", |figures| figures.migrations as f64, number);
    add("Overload", |figures| figures.overload, percent);
    add("SLATAH", |figures| figures.slatah, percent);
    add("PDM", |figures| figures.pdm, percent);
    add("SLAV", |figures| figures.slav, |slav| format!("{slav:.2e}"));
    if is_unprotected(all) {
        add("Unprotected", |figures| figures.failover.unwrap_or_default().unprotected, percent);
    }
    if all.iter().any(|one| one.figures.refused > 0) {
        add("Refused", |figures| figures.refused as f64, number);
    }
    if is_interrupted(all) {
        add("Hours", |figures| figures.hours, number);
    }
    measures
}

fn is_estimated(all: &[Replayed]) -> bool {
    all.iter().any(|one| one.premises.is_estimated())
}

/// The `title` of a figure of power or energy, marked if it is an estimate.
fn mark_estimate(all: &[Replayed], title: &str) -> String {
    title.to_owned() + get_caveat(is_estimated(all))
}

fn has_failover(all: &[Replayed]) -> bool {
    all.iter().any(|one| one.figures.failover.is_some())
}

fn is_unprotected(all: &[Replayed]) -> bool {
    all.iter().any(|one| one.figures.failover.is_some_and(|it| it.unprotected > 0.0))
}

/// The sentences on failover, estimates and interruption that apply.
fn list_remarks(all: &[Replayed]) -> impl Iterator<Item = &'static str> {
    let remarks = [
        (
            has_failover(all),
            "Capacity for failover is reserved; `--no-failover` replays without it.",
        ),
        (
            is_unprotected(all),
            "Unprotected is the share of time in which no host was found for some VM to restart on.",
        ),
        (
            all.iter().any(|one| one.premises.what_if.no_failover),
            "With `--no-failover`, no capacity is reserved for a failure.",
        ),
        (is_estimated(all), "Watts and energy are estimates, not measurements."),
        (is_interrupted(all), "Interrupted: these are the figures so far."),
    ];
    remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark))
}

fn is_interrupted(all: &[Replayed]) -> bool {
    all.iter().any(|one| one.figures.interrupted)
}

fn hours(all: &[Replayed]) -> f64 {
    all.iter().map(|one| one.figures.hours).fold(0.0, f64::max)
}

/// What was replayed, in a sentence or two.
fn setting(all: &[Replayed]) -> String {
    let Some(Replayed { vms, hosts, tick_seconds, sample_unit, .. }) = all.first() else {
        return String::new();
    };
    let (hours, tick) = (number(hours(all)), number(*tick_seconds));
    let end: String = list_remarks(all).flat_map(|remark| ["\n", remark]).collect();
    let (vms, hosts) = (counted(*vms, "VM"), counted(*hosts, "host"));
    let unit = sample_unit.get_description();
    format!(
        "{vms} on {hosts} for {hours} h, with a tick every {tick} s. Samples are read as {unit}.{end}"
    )
}

/// A table with a row for each policy.
pub fn summary(all: &[Replayed]) -> String {
    let names = all.iter().map(|one| printable(&one.policy));
    let mut lines: Vec<_> = ["Policy".to_owned()].into_iter().chain(names).collect();
    let widest = |texts: &[String]| texts.iter().map(String::len).max().unwrap_or(0);
    let width = widest(&lines);
    lines.iter_mut().for_each(|line| *line = format!("{line:width$}"));
    for (title, value, text) in measures(all) {
        let values = all.iter().map(|one| text(value(&one.figures)));
        let cells: Vec<_> = [title].into_iter().chain(values).collect();
        let width = widest(&cells);
        lines.iter_mut().zip(cells).for_each(|(line, cell)| *line += &format!("  {cell:>width$}"));
    }
    format!("{}\n\n{}\n", setting(all), lines.join("\n"))
}
