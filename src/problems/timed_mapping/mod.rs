//! Tasks that arrive over time and share the CPUs of VMs in linked clusters, for the least energy.
//!
//! A [`Workload`] describes the question in a user's terms, and [`TimedMapping::new`] validates it.
//! An answer is a [`Schedule`]: a VM and a start for each task.

mod bound;
mod build;
mod check;
mod generate;
mod line;
mod model;
mod prices;
mod problem;
mod queue;
mod state;
mod workload;

pub(crate) use check::Usage;
pub use generate::{Recipe, Steps, generate};
pub(crate) use model::{Job, Site};
pub use model::{Schedule, TimedMapping};
pub(crate) use prices::{Classes, Prices};
pub(crate) use state::Queues;
pub use workload::{Cluster, Link, Power, PowerStep, Task, Workload};
