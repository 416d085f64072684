//! Queueing models: servers behind one queue, and VMs with a queue each.

mod balancing;
mod checks;
mod error;
mod findings;
mod host;
mod net;
mod options;
mod pool;
mod solve;
mod station;

pub use checks::positive;
pub use error::StudyError;
pub use findings::{Course, Effort, Findings, Machine};
pub use options::{Method, Options};
pub use pool::{Dispatch, Pool, Tasks, Vm};
pub use station::{Failure, Migration, Mode, Server, Station};

/// What a model file says, not yet validated.
#[derive(Clone, Debug, PartialEq)]
pub enum QueueModel {
    /// Servers behind one queue.
    Station(Station),
    /// VMs with a queue each.
    Pool(Pool),
}

impl QueueModel {
    /// The value of `problem` in the file of a station, and in that of a pool.
    pub const PROBLEMS: [&str; 2] = ["queue", "load-balancing"];

    /// The value of `problem` in its file.
    pub fn problem(&self) -> &'static str {
        Self::PROBLEMS[usize::from(matches!(self, Self::Pool(_)))]
    }

    /// Validates the model and solves it.
    pub fn study(&self, options: &Options) -> Result<Findings, StudyError> {
        match self {
            Self::Station(station) => solve::study(station, self.problem(), options),
            Self::Pool(pool) => balancing::study(pool, self.problem(), options),
        }
    }
}
