//! Constructive heuristics, for any problem.

mod efficiency_fit;
pub(crate) mod greedy;
pub(crate) mod improved_min_min;
pub(crate) mod initial_solution;
pub(crate) mod min_min;
