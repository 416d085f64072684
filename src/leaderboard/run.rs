use serde::{Deserialize, Serialize};

use super::trace::TracePoint;
use crate::problems::Named;

/// One line of a run log: one entrant on one instance with one seed. Standings need nothing else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The version of this layout.
    pub format: u64,
    /// The set of instances that the suite puts this one in.
    pub set: String,
    /// The instance's name within its set.
    pub instance: String,
    /// A hash of the instance as native JSON.
    pub hash: String,
    /// The instance's problem.
    pub problem: String,
    /// The unit of the objective and the bounds.
    pub unit: String,
    /// The instance's number of items: VMs of a fleet, or else tasks.
    pub items: Option<usize>,
    /// The instance's number of bins: hosts of a fleet, or else VMs.
    pub bins: Option<usize>,
    /// The entrant's name in the tables.
    pub entrant: String,
    /// The built-in solver, or the outside command.
    pub solver: String,
    /// Whether the solver is an outside command.
    pub outside: bool,
    /// The parameters that the solver was given.
    pub parameters: Named<String>,
    /// The seed.
    pub seed: u64,
    /// The threads allowed.
    pub threads: usize,
    /// The seconds allowed.
    pub time_limit: Option<f64>,
    /// The evaluations allowed.
    pub evaluation_limit: Option<u64>,
    /// The version of wattpack.
    pub version: String,
    /// The processor, its cores and the operating system.
    pub machine: String,
    /// How the run ended.
    pub end: End,
    /// What went wrong, if anything did.
    pub message: Option<String>,
    /// The checked objective, if the answer counts.
    pub objective: Option<f64>,
    /// The figures that explain the objective, as in a solution file.
    #[serde(default)]
    pub breakdown: Named<f64>,
    /// Whether the solver did not improve on its heuristic start, as `ilp` may not.
    #[serde(default)]
    pub returned_start: bool,
    /// The bound that wattpack proved in this run. An outside solver's claim is not recorded.
    pub bound: Option<f64>,
    /// The bound in the suite's table.
    pub known_bound: Option<f64>,
    /// The best known objective in the suite's table.
    pub best_known: Option<f64>,
    /// The seconds taken.
    pub seconds: f64,
    /// The evaluations made, where they are counted or an outside solver reports them.
    pub evaluations: Option<u64>,
    /// The scores that a built-in solver computed from scratch.
    pub full_evaluations: Option<u64>,
    /// The deltas that a built-in solver charged.
    pub incremental_evaluations: Option<u64>,
    /// The seconds and the objective at each gain, thinned if there were many. The last is kept.
    pub trace: Vec<[f64; 2]>,
    /// The evaluations at each point of `trace`, where they are known.
    #[serde(default)]
    pub trace_evaluations: Vec<Option<u64>>,
}

impl Run {
    /// Omits non-finite figures, which JSON cannot represent.
    pub(super) fn set_breakdown(&mut self, mut figures: Named<f64>) {
        figures.0.retain(|(_, value)| value.is_finite());
        self.breakdown = figures;
    }

    pub(super) fn set_trace(&mut self, points: &[TracePoint]) {
        self.trace = points.iter().map(|point| [point.seconds, point.objective]).collect();
        self.trace_evaluations = points.iter().map(|point| point.evaluations).collect();
    }
}

/// How a run ended. Only the first two have an objective; all others rank last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// Its answer met its bound.
    Optimal,
    /// Its answer broke nothing.
    Feasible,
    /// It gave no answer, or one that broke a constraint.
    Infeasible,
    /// It ran past its time.
    Overran,
    /// It could not run, crashed, or printed something else than an answer.
    #[default]
    Failed,
}
