//! Metaheuristics, for any problem.

pub(crate) mod aco_sa;
pub(crate) mod annealing;
pub(crate) mod genetic;
pub(crate) mod gso;
pub(crate) mod local_search;
pub(crate) mod operators;
pub(crate) mod random_search;
pub(crate) mod ruin_recreate;
