//! The few lines that a terminal shows.

use super::text::{amount, number, percent, printable};
use crate::analysis::Unit;
use crate::engine::{Progress, Status, Stop};
use crate::formats::{Audit, Breakdown, Premises, Solution, gap};
use crate::import::Imported;
use crate::problems::{counted, is_default};

/// The most reasons or violations that are listed.
const LISTED: usize = 10;

pub(super) const RETURNED_START: &str =
    "not improved: the answer is the heuristic start that the solver was given";

/// A run in a few lines. The `baseline` is a solver and its objective, to compare with.
pub fn summary(solution: &Solution, baseline: Option<(&str, f64)>) -> String {
    let mut rows = Rows::default();
    let unit = Unit::from_symbol(solution.unit);
    let caveat = caveat(&solution.premises, unit);
    rows.add("Status", status(solution.status, solution.stop));
    rows.what_if(&solution.premises);
    rows.objective(solution.objective, unit, caveat);
    // A bound that is met could still round to another last digit than the objective.
    let met = solution.objective.filter(|_| solution.status == Status::Optimal);
    if let Some(bound) = met.or(solution.bound) {
        rows.add("Lower bound", &(amount(bound, unit) + caveat));
    }
    if let Some(objective) = solution.objective.filter(|_| solution.violations.is_empty()) {
        if let Some(bound) = solution.bound {
            rows.add("Gap", &percent(gap(objective, bound)));
        }
        if let Some((solver, baseline)) = baseline.filter(|baseline| baseline.1 > 0.0) {
            let saving = percent((baseline - objective) / baseline);
            rows.add(
                "Saving",
                &format!("{saving} over {solver} ({}){caveat}", amount(baseline, unit)),
            );
        }
    }
    rows.breakdown(&solution.breakdown);
    rows.list("Reason", &solution.reasons);
    rows.list("Violation", &solution.violations);
    rows.about(&solution.premises);
    let Solution { solver, seed, threads, seconds, .. } = solution;
    rows.add("Solver", &format!("{solver}, seed {seed}, threads {threads}"));
    if solution.returned_start {
        rows.add("Start", RETURNED_START);
    }
    rows.add("Stopped", &format!("after {seconds:.3} s: {}", stop(solution.stop)));
    rows.0
}

/// A check in a few lines.
pub fn audit_summary(audit: &Audit) -> String {
    let mut rows = Rows::default();
    rows.add("Status", if audit.valid { "valid" } else { "not valid" });
    rows.what_if(&audit.premises);
    let unit = Unit::from_symbol(audit.unit);
    rows.objective(audit.objective, unit, caveat(&audit.premises, unit));
    rows.breakdown(&audit.breakdown);
    rows.list("Violation", &audit.violations);
    rows.about(&audit.premises);
    rows.0
}

/// What an import counted, left out, assumed and could not tell.
pub fn import_summary(imported: &Imported) -> String {
    let Imported { fleet, counted, left_out, assumed } = imported;
    let unchecked = fleet.about.iter().flat_map(|about| about.unchecked.clone()).collect();
    let parts = [
        ("Counted", counted),
        ("Left out", left_out),
        ("Assumed", assumed),
        ("Not checked", &unchecked),
    ];
    let mut rows = Rows::default();
    for (label, lines) in parts {
        lines.iter().for_each(|line| rows.add(label, line));
    }
    rows.0
}

/// The best objective, the bound and the gap of a run under way.
pub fn progress_line(Progress { best, bound, .. }: Progress) -> String {
    let gap = best.zip(bound).map(|(best, bound)| percent(gap(best, bound)));
    let [best, bound, gap] =
        [best.map(number), bound.map(number), gap].map(|text| text.unwrap_or("-".to_owned()));
    format!("best {best}  bound {bound}  gap {gap}")
}

/// A count or a cost is no estimate, whatever the watts and loads are.
fn caveat(premises: &Premises, unit: Unit) -> &'static str {
    if matches!(unit, Unit::Host | Unit::Move | Unit::Cost) { "" } else { premises.caveat() }
}

fn status(status: Status, stop: Stop) -> &'static str {
    match status {
        Status::Optimal => "optimal",
        Status::Feasible => "feasible",
        Status::Infeasible => "infeasible: no answer can exist",
        Status::Unknown if stop == Stop::Cancelled => {
            "unknown: interrupted before the first feasible answer"
        }
        Status::Unknown => "unknown: no feasible answer was found, and none is ruled out",
    }
}

pub(super) fn stop(stop: Stop) -> &'static str {
    match stop {
        Stop::Proved => "the result is proved",
        Stop::Target => "the target was reached",
        Stop::Time => "the time ran out",
        Stop::Evaluations => "the evaluations ran out",
        Stop::Stalled => "the search had stopped improving",
        Stop::Cancelled => "interrupted",
        Stop::Finished => "the solver finished",
    }
}

#[derive(Default)]
pub(super) struct Rows(pub String);

impl Rows {
    pub fn add(&mut self, label: &str, text: &str) {
        self.0 += &format!("{label:<12} {}\n", printable(text));
    }

    fn objective(&mut self, objective: Option<f64>, unit: Unit, caveat: &str) {
        if let Some(value) = objective {
            self.add("Objective", &(amount(value, unit) + caveat));
        }
    }

    pub fn what_if(&mut self, premises: &Premises) {
        if !is_default(&premises.what_if) {
            self.add("What if", &premises.what_if.to_string());
        }
    }

    pub fn about(&mut self, premises: &Premises) {
        let Some(about) = &premises.about else { return };
        if !about.assumptions.is_empty() {
            let count = counted(about.assumptions.len(), "assumption");
            self.add("Rests on", &format!("{count}, listed under `about` in the instance"));
        }
        if !about.unchecked.is_empty() {
            self.add("Not checked", &about.unchecked.join("; "));
        }
    }

    fn breakdown(&mut self, breakdown: &Breakdown) {
        breakdown.rows.iter().for_each(|(label, text)| self.add(label, text));
    }

    pub fn list(&mut self, label: &str, sentences: &[String]) {
        sentences.iter().take(LISTED).for_each(|sentence| self.add(label, sentence));
        if sentences.len() > LISTED {
            self.add("", &format!("and {} more, which the JSON lists", sentences.len() - LISTED));
        }
    }
}
