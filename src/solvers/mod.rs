//! The solvers. Generic ones see only the [`engine`](crate::engine); the others have a directory for
//! their problem.

mod choice;
mod common;
mod construction;
mod generic;
pub mod ilp;
pub(crate) mod maintenance;
pub mod mapping;
mod metaheuristics;
mod parameters;
pub mod placement;
pub mod redistribution;
mod registry;
mod starts;
pub mod timed_mapping;
pub mod workflow;

pub use choice::{Choice, RunError, solve};
pub use construction::greedy::{BestFit, FirstFit, FirstFitDecreasing, RoundRobin};
pub use construction::improved_min_min::ImprovedMinMin;
pub use construction::initial_solution::Init;
pub use construction::min_min::MinMin;
pub use metaheuristics::aco_sa::AcoSa;
pub use metaheuristics::annealing::Auto;
pub use metaheuristics::genetic::Genetic;
pub use metaheuristics::gso::Gso;
pub use metaheuristics::local_search::LocalSearch;
pub use metaheuristics::random_search::RandomSearch;
pub use metaheuristics::ruin_recreate::RuinRecreate;
pub(crate) use parameters::configure;
pub use parameters::{Parameter, SetupError};
pub use registry::{Entry, Solvable};
pub(crate) use starts::SharedStart;
