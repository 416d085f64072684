//! Rolling maintenance: empties every host in turn, in batches, with few moves.
//!
//! A VM moves once if it goes to a host that is already maintained, and again otherwise. So hosts
//! are taken emptiest first, and each is evacuated greedily onto maintained hosts. Where that
//! fails, or loses failover, redistribution's `auto` solves the batch.

mod batch_model;
mod evacuation;
mod planner;
mod schedule;
mod state;

pub(crate) use planner::schedule_maintenance;
pub(crate) use schedule::{Schedule, ScheduledBatch};
