//! The mechanisms that solvers share. They depend only on the engine.

pub(crate) mod acceptance;
pub(crate) mod bandit;
pub(crate) mod best_solution;
pub(crate) mod cooling;
pub(crate) mod decomposition;
mod displacement_penalty;
pub(crate) mod ejection;
pub(crate) mod elite_pool;
pub(crate) mod feasibility;
pub(crate) mod generic_solver;
pub(crate) mod indexed_state;
pub(crate) mod insertion;
pub(crate) mod repack;
pub(crate) mod submission;
