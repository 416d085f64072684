use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bound, TieBreaker, Verdict};

/// An answer that has been checked.
#[derive(Clone, Debug)]
pub struct Incumbent<A> {
    /// The answer.
    pub answer: A,
    /// Its objective, and whatever it breaks.
    pub verdict: Verdict,
    pub(super) severity: i64,
    pub(super) tie_breaker: TieBreaker,
}

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Outcome<A> {
    /// The best answer found. See its verdict for whether it is feasible.
    pub best: Option<Incumbent<A>>,
    /// What was proved about all answers.
    pub bound: Bound,
    /// Why the run ended.
    pub stop: Stop,
    /// The work done, in full scores.
    pub evaluations: u64,
    /// The scores from scratch that were charged by [`spend_evaluations`](super::Meter::spend_evaluations).
    pub full_evaluations: u64,
    /// The deltas that were charged by [`spend_deltas`](super::Meter::spend_deltas). An applied
    /// move or a scan of the bins counts as the number of deltas that it costs.
    pub incremental_evaluations: u64,
    /// Whether the solver, such as `ilp`, started from another method's answer and did not improve it.
    pub returned_start: bool,
    /// The threads that the solver was given.
    pub threads: usize,
    /// The time from the start of the run.
    pub elapsed: Duration,
}

impl<A> Outcome<A> {
    /// The best answer, if that is feasible.
    pub fn answer(&self) -> Option<&A> {
        self.best.as_ref().filter(|best| best.verdict.is_feasible()).map(|best| &best.answer)
    }

    /// The objective of the best answer, if that is feasible.
    pub fn objective(&self) -> Option<f64> {
        self.best.as_ref().and_then(Incumbent::objective)
    }

    /// What is known about the best answer.
    pub fn status(&self) -> Status {
        match (self.objective(), &self.bound) {
            (Some(objective), bound) if bound.is_met_by(objective) => Status::Optimal,
            (Some(_), _) => Status::Feasible,
            (None, Bound::Infeasible(_)) => Status::Infeasible,
            (None, _) => Status::Unknown,
        }
    }
}

impl<A> Incumbent<A> {
    /// Whether this has fewer violations than `other`, or milder ones, or else a lower objective.
    pub(super) fn beats(&self, other: &Self) -> bool {
        if let Some((ours, theirs)) = self.objective().zip(other.objective()) {
            return self.tie_breaker.beats(ours, &other.tie_breaker, theirs);
        }
        let [ours, theirs] = [self, other].map(|one| (one.verdict.violations.len(), one.severity));
        if ours == theirs { self.verdict.beats(&other.verdict) } else { ours < theirs }
    }

    /// The objective, if the answer is feasible.
    pub fn objective(&self) -> Option<f64> {
        self.verdict.is_feasible().then_some(self.verdict.objective)
    }
}

/// What is known about a run's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It is feasible and meets the bound.
    Optimal,
    /// It breaks no constraint.
    Feasible,
    /// No feasible answer exists.
    Infeasible,
    /// No feasible answer was found, and none was ruled out.
    Unknown,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// The answer met the bound, or the problem was proved infeasible.
    Proved,
    /// The answer reached the target.
    Target,
    /// The time ran out.
    Time,
    /// The evaluations ran out.
    Evaluations,
    /// The search had stopped improving, and either no limit was given or no answer is feasible.
    Stalled,
    /// The caller cancelled the run.
    Cancelled,
    /// The solver had nothing more to do.
    Finished,
}

/// The state of a run, as an observer sees it each time the answer or the bound improves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// The best feasible objective so far.
    pub best: Option<f64>,
    /// The best proved bound so far.
    pub bound: Option<f64>,
    /// The work so far, in full scores. During a parallel phase it is an estimate: each worker is
    /// assumed to have done as much as the one that reports.
    pub evaluations: u64,
    /// The time from the start of the run.
    pub elapsed: Duration,
}
