//! What the search of a fleet needs from its problem.

use super::exhaustive::exhaust;
use crate::engine::{Bin, Context, Problem};
use crate::problems::placement::Placement;

/// A problem that puts VMs on hosts.
pub(crate) trait PlacementProblem: Problem + Sized {
    /// The placement whose scores guide the search.
    fn placement(&self) -> &Placement;

    /// What one watt adds to the objective.
    fn objective_per_watt(&self) -> f64;

    /// The bound on the objective that follows from one of `watts` on the model's costs.
    fn convert_bound(&self, watts: f64) -> f64 {
        self.placement().remove_tie_breaking_fees(watts) * self.objective_per_watt()
    }

    /// What the model charges for the moves of `answer` only to break ties.
    fn sum_tie_breaking_fees(&self, _answer: &Self::Answer) -> f64 {
        0.0
    }

    /// The problem of this type whose end state is `placement`.
    fn from_placement(placement: Placement) -> Self;

    /// The moves that it takes to reach `target` beyond one for each VM that moves, if there are
    /// moves to plan and it can be reached.
    fn detours(&self, target: &[Bin]) -> Option<usize>;

    /// Tries every answer of a small instance, as far as the budget goes.
    fn exhaust(context: &mut Context<Self>);
}

/// The model's cost of the best feasible answer so far.
pub(in crate::solvers) fn get_best_watts(context: &Context<impl PlacementProblem>) -> Option<f64> {
    let best = context.best()?;
    let watts = best.objective()? / context.problem.objective_per_watt();
    Some(watts + context.problem.sum_tie_breaking_fees(&best.answer))
}

impl PlacementProblem for Placement {
    fn from_placement(placement: Placement) -> Self {
        placement
    }

    fn placement(&self) -> &Placement {
        self
    }

    fn objective_per_watt(&self) -> f64 {
        1.0
    }

    fn detours(&self, _target: &[Bin]) -> Option<usize> {
        None
    }

    fn exhaust(context: &mut Context<Self>) {
        exhaust(context);
    }
}
