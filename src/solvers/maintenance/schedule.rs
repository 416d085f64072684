//! The result of planning a maintenance, in indices.

use crate::engine::Bin;
use crate::problems::redistribution::Hop;

#[derive(Default)]
pub(crate) struct Schedule {
    pub batches: Vec<ScheduledBatch>,
    /// The hosts that are in no batch, each with the reason.
    pub skipped: Vec<(Bin, String)>,
}

pub(crate) struct ScheduledBatch {
    pub hosts: Vec<Bin>,
    pub waves: Vec<Vec<Hop>>,
    /// What is unprotected while `hosts` are down. `None` if failover was not checked.
    pub failover_faults: Option<Vec<String>>,
}
