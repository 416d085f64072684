//! Mapping independent tasks to VMs for the shortest makespan or the least energy.
//!
//! A [`Workload`] describes the question in a user's terms. [`Mapping::new`] validates it and turns
//! it into a table of times, in which tasks that are alike share a row. A large table of lengths over
//! speeds is not stored, but computed on demand.

mod bound;
mod build;
mod check;
mod costs;
mod generate;
mod leaders;
mod linear;
mod model;
mod problem;
mod proportional;
mod scoring;
mod soft;
mod state;
mod validate;
mod workload;

pub(crate) use check::Usage;
pub use generate::{Consistency, Heterogeneity, Recipe, generate};
pub(crate) use model::Machine;
pub use model::Mapping;
pub(crate) use proportional::ProportionalModel;
pub(crate) use state::Loads;
pub use workload::{Edge, Level, Objective, Task, Vm, Workload};
