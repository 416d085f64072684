//! Implements [`Solver`] for every generic solver, with decomposition around its search.
//!
//! This is part of `Solver::search`, so it applies however a solver is called: by name, by value,
//! or from another solver.

use super::common::decomposition::search_decomposed;
use super::common::generic_solver::GenericSolver;
use super::{
    AcoSa, Auto, BestFit, FirstFit, FirstFitDecreasing, Genetic, Gso, ImprovedMinMin, LocalSearch,
    MinMin, RandomSearch, RoundRobin, RuinRecreate,
};
use crate::engine::{Context, Problem, SolveError, Solver};

// A blanket implementation would conflict with other crates' implementations of `Solver`.
macro_rules! implement_solver {
    ($($solver:ty),*) => {$(
        impl<P: Problem> Solver<P> for $solver {
            fn is_one_pass(&self) -> bool {
                Self::IS_ONE_PASS
            }

            fn search(&self, context: &mut Context<P>) -> Result<(), SolveError> {
                search_decomposed(self, &FirstFitDecreasing {}, context)
                    .unwrap_or_else(|| self.search_whole(context))
            }
        }
    )*};
}

implement_solver!(FirstFit, FirstFitDecreasing, BestFit, MinMin, ImprovedMinMin, RoundRobin);
implement_solver!(Auto, Genetic, Gso, AcoSa, RuinRecreate, LocalSearch, RandomSearch);
