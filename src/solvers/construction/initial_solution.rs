//! The solution that a generic search starts from.

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::efficiency_fit::first_fit_by_efficiency;
use crate::engine::{Bin, Context, Item, Problem, Score, State};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::feasibility::repair_if_infeasible;
use crate::solvers::common::insertion::{
    Inserter, decreasing, find_next_feasible_bin, sample_feasible_bin,
};
use crate::solvers::common::repack::repack;
use crate::solvers::common::submission::SubmissionThrottle;

/// How a search gets its first assignments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Init {
    /// The best greedy assignment, which all generic searches share.
    #[default]
    Greedy,
    /// Each item in a random bin that takes it.
    Random,
}

/// Submits and returns the start of a search. A better warm start replaces it, and the problem
/// repairs it if it is infeasible.
pub(crate) fn build_start<P: Problem>(
    init: Init,
    context: &mut Context<P>,
) -> (SubmissionThrottle, BestAssignment) {
    let problem = context.problem;
    let mut throttle = SubmissionThrottle::new();
    let mut best = match init {
        Init::Greedy => build_greedy(&mut throttle, context),
        Init::Random => {
            let mut inserter = Inserter::new(problem);
            let order = decreasing(problem);
            let mut state = problem.state_of(&build_random(&mut inserter, &order, context));
            inserter.best_fit_in_time(&mut state, &order, &mut context.meter);
            throttle.submit_now(state.assignment(), state.score(), context);
            BestAssignment::of_state(&state)
        }
    };
    if let Some(start) = context.warm_start() {
        best.update_if_better(start, problem.evaluate(start));
    }
    repair_if_infeasible(&mut best, context);
    (throttle, best)
}

/// Each item of `order` in a random bin that takes it. It is incomplete if the run is late.
pub(crate) fn build_random<P: Problem>(
    inserter: &mut Inserter<P>,
    order: &[Item],
    Context { problem, meter, random, .. }: &mut Context<P>,
) -> Vec<Bin> {
    let mut state = problem.empty_state();
    inserter.insert_until_late(&mut state, order, meter, |_, prices| {
        sample_feasible_bin(prices, random)
            .or_else(|| find_next_feasible_bin(prices, random.random_range(0..prices.len())))
    });
    state.assignment().to_vec()
}

/// Submits the constructed solutions and returns the best: the problem's start, completed and
/// repaired, or else the best of best-fit, first-fit decreasing and first-fit by efficiency.
fn build_greedy<P: Problem>(
    throttle: &mut SubmissionThrottle,
    context: &mut Context<P>,
) -> BestAssignment {
    let problem = context.problem;
    let order = decreasing(problem);
    let mut inserter = Inserter::new(problem);
    let mut best = BestAssignment::default();
    for first_fit in [false, true] {
        let mut state = problem.state_of(problem.start().unwrap_or_default());
        let meter = &mut context.meter;
        if !first_fit {
            inserter.best_fit_in_time(&mut state, &order, meter);
        } else if !inserter.first_fit_until_hasty(&mut state, &order, meter) {
            break;
        }
        if problem.start().is_some() && !state.score().is_feasible() {
            let reduces_violation = |delta: Score| delta.violation < 0;
            repack(&mut state, &order, meter, reduces_violation, &mut |state, items, meter| {
                inserter.best_fit_in_time(state, items, meter);
            });
        }
        best.update_if_better(state.assignment(), state.score());
        throttle.submit_now(state.assignment(), state.score(), context);
        if best.score.is_feasible() && !context.meter.running() {
            break;
        }
    }
    if problem.start().is_none()
        && let Some(state) =
            first_fit_by_efficiency(problem, &mut inserter, &order, &mut context.meter)
    {
        best.update_if_better(state.assignment(), state.score());
        throttle.submit(state.assignment(), state.score(), context);
    }
    best
}
