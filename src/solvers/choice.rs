//! The one call that solves a problem, with a solver given by name or by value.

use super::{SetupError, Solvable};
use crate::engine::{self, Outcome, Problem, Settings, SolveError, Solver};

/// Why a solver did not run. Finding no answer is not an error but an [`Outcome`].
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// There is no such solver or parameter.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The solver could not run.
    #[error(transparent)]
    Solve(#[from] SolveError),
}

/// What says which solver to run on `P`: a name such as `"auto"`, or a [`Solver`] itself.
pub trait Choice<P: Problem> {
    /// Runs that solver.
    fn run(&self, problem: &P, settings: &Settings) -> Result<Outcome<P::Answer>, RunError>;
}

impl<P: Solvable> Choice<P> for str {
    fn run(&self, problem: &P, settings: &Settings) -> Result<Outcome<P::Answer>, RunError> {
        P::solver(self, &[])?.run(problem, settings)
    }
}

impl<P: Problem, S: Solver<P>> Choice<P> for S {
    fn run(&self, problem: &P, settings: &Settings) -> Result<Outcome<P::Answer>, RunError> {
        Ok(engine::solve(problem, self, settings)?)
    }
}

impl<P: Problem> Choice<P> for dyn Solver<P> + '_ {
    fn run(&self, problem: &P, settings: &Settings) -> Result<Outcome<P::Answer>, RunError> {
        Ok(engine::solve(problem, self, settings)?)
    }
}

/// Runs `solver` on `problem` under some [`Settings`], or just a [`Budget`](engine::Budget), and
/// returns the best answer with its check and what was proved.
pub fn solve<'a, P: Problem>(
    problem: &P,
    solver: &(impl Choice<P> + ?Sized),
    settings: impl Into<Settings<'a>>,
) -> Result<Outcome<P::Answer>, RunError> {
    solver.run(problem, &settings.into())
}
