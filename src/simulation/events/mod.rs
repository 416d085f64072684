//! Discrete-event simulation: one loop for any [`Model`], replicated on all cores.

mod calendar;
mod estimate;
mod experiment;
mod model;
mod replication;

pub use calendar::Calendar;
pub use estimate::Estimate;
pub(super) use experiment::check_times;
pub use experiment::{Estimates, Experiment, MAX_REPLICATIONS, SimulationError};
pub use model::Model;
pub use replication::replicate;
