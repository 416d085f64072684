//! Views of a queueing model's findings.

#[cfg(feature = "html")]
mod page;

#[cfg(feature = "html")]
pub use page::html;

use super::summary::Rows;
use super::text::{number, percent};
use crate::problems::counted;
use crate::simulation::queue::{Effort, Findings};

#[derive(Clone, Copy)]
enum MeasureUnit {
    /// From 0 to 1, shown as a percentage.
    Share,
    Named(&'static str),
}

/// The key, label and unit of each measure.
const MEASURES: [(&str, &str, MeasureUnit); 13] = [
    ("queue_length", "Queue length", MeasureUnit::Named("waiting")),
    ("throughput", "Throughput", MeasureUnit::Named("a second")),
    ("utilisation", "Utilisation", MeasureUnit::Share),
    ("power", "Power", MeasureUnit::Named("W")),
    ("leisure_probability", "Leisure mode", MeasureUnit::Share),
    ("rejections", "Rejections", MeasureUnit::Named("a second")),
    ("broken", "Broken", MeasureUnit::Named("VMs")),
    ("migrations", "Migrations", MeasureUnit::Named("a second")),
    ("makespan", "Makespan", MeasureUnit::Named("s")),
    ("response_time", "Response", MeasureUnit::Named("s")),
    ("cost", "Cost", MeasureUnit::Named("in all")),
    ("tasks", "Tasks", MeasureUnit::Named("done")),
    ("unserved", "Unserved", MeasureUnit::Named("tasks")),
];

/// The findings in a few lines.
pub fn summary(findings: &Findings) -> String {
    let mut rows = Rows::default();
    for (key, &mean) in findings.means.iter() {
        let margin = margin(findings, key).map(|margin| format!(" ({margin})"));
        rows.add(measure(key).0, &(quantity(key, mean) + &margin.unwrap_or_default()));
    }
    rows.add(policy(findings), findings.policy);
    rows.add("Method", &method(findings));
    findings.warnings.iter().for_each(|warning| rows.add("Warning", warning));
    rows.0
}

/// The label and unit of a measure.
fn measure(key: &str) -> (&str, MeasureUnit) {
    let known = MEASURES.iter().find(|measure| measure.0 == key);
    known.map_or((key, MeasureUnit::Named("")), |&(_, label, unit)| (label, unit))
}

/// A value without its unit. What rounding left of a zero is dropped.
fn bare(key: &str, value: f64) -> String {
    match measure(key).1 {
        MeasureUnit::Share => percent(value),
        _ if value < 1e-9 => "0".to_owned(),
        _ if value < 1e-3 => format!("{value:.1e}"),
        _ => number(value),
    }
}

fn quantity(key: &str, value: f64) -> String {
    match measure(key).1 {
        MeasureUnit::Share => percent(value),
        MeasureUnit::Named(unit) => format!("{} {unit}", bare(key, value)),
    }
}

/// Half of the confidence interval, to two digits.
fn margin(findings: &Findings, key: &str) -> Option<String> {
    let [low, high] = findings.intervals.get(key)?;
    let half = format!("{:.1e}", (high - low) / 2.0).parse().ok()?;
    Some(format!("± {}", bare(key, half)))
}

fn policy(findings: &Findings) -> &'static str {
    if findings.over_time.is_some() { "Migration" } else { "Dispatch" }
}

fn method(findings: &Findings) -> String {
    match findings.effort {
        Effort::Chain { states } => format!("exact steady state, {}", counted(states, "state")),
        Effort::Runs { replications, seed, horizon } => {
            let length = horizon.map_or("the batch".to_owned(), |time| number(time) + " s");
            format!("simulated, {replications} runs of {length}, seed {seed}, 95% intervals")
        }
    }
}
