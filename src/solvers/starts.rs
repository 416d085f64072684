//! The first steps of the generic searches, for searches that are written elsewhere.

use super::common::best_solution::BestAssignment;
use super::common::feasibility::repair_if_infeasible;
use super::common::insertion::{Inserter, decreasing};
use super::construction::initial_solution::{Init, build_start};
use crate::engine::{Context, Problem, SolveError, Solver, State};

/// The start that the generic searches share. From a warm start, it repairs that one instead.
pub(crate) struct SharedStart;

impl<P: Problem> Solver<P> for SharedStart {
    fn search(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        let problem = context.problem;
        let Some(start) = context.warm_start() else {
            build_start(Init::Greedy, context);
            return Ok(());
        };
        let mut state = problem.state_of(start);
        let mut inserter = Inserter::new(problem);
        let evicted = inserter.evict(&mut state, decreasing(problem));
        inserter.best_fit_in_time(&mut state, &evicted, &mut context.meter);
        context.offer(state.assignment());
        repair_if_infeasible(&mut BestAssignment::of_state(&state), context);
        Ok(())
    }
}
