use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::{Context, Problem, SolveError, Solver};
use crate::problems::workflow::Workflow;

/// Heterogeneous earliest finish time (Topcuoglu, Hariri and Wu 2002): by falling upward rank,
/// each task goes where it ends first, in a gap if one is long enough.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Heft {}

impl Solver<Workflow> for Heft {
    fn is_one_pass(&self) -> bool {
        true
    }

    fn search(&self, context: &mut Context<Workflow>) -> Result<(), SolveError> {
        let problem = context.problem;
        context.meter.spend(problem.heft_effort(problem.bins()));
        context.offer_answer(problem.heft());
        Ok(())
    }
}
