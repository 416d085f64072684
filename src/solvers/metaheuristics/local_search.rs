//! The control for the population methods: their local search alone.

use schemars::JsonSchema;
use serde::Deserialize;

use super::ruin_recreate::RuinRecreate;
use crate::engine::{Context, Problem, SolveError};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::construction::initial_solution::Init;

/// Improves one assignment by shifts, swaps and ruins that make nothing worse, on all threads.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LocalSearch {
    /// The first assignment: greedy or random.
    pub init: Init,
}

impl GenericSolver for LocalSearch {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        RuinRecreate { hot: 0.0, cold: 0.0 }.search_from(self.init, context);
        Ok(())
    }
}
