//! Finds an assignment that keeps every limit and rule, whatever it costs.
//!
//! Ties and allowed hosts always hold, because the search moves [units](super::presolve). Overload,
//! the other rules and the move budget are penalties, with weights that rise while they are violated.

mod capacity;
mod clustering;
mod conflict_graph;
mod counted_rules;
mod domain_penalties;
mod driver;
mod host_pool;
mod insertion;
mod moves;
mod search;
mod state;

pub(crate) use search::{BlockedMove, HostOpening, RepairSearch};
