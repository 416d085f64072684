//! The interface of a solver that works on any problem.

use crate::engine::{Context, Problem, SolveError};

/// A solver for any problem. `solvers::generic` makes it a [`Solver`](crate::engine::Solver) that
/// decomposes large problems.
pub(crate) trait GenericSolver {
    /// The value of [`Solver::is_one_pass`](crate::engine::Solver::is_one_pass).
    const IS_ONE_PASS: bool = false;

    /// Searches `context.problem` without decomposing it.
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError>;
}
