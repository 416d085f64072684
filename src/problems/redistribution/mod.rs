//! Moving the VMs of a running fleet for the least energy, in an order that is safe at every step.
//!
//! A search sees a [`Placement`](super::placement::Placement) whose scores include one move for
//! each VM that leaves its host. The planner then turns the target that it finds into a [`Plan`].

mod active_hosts;
mod capacity_scope;
mod check;
mod cycle_breaker;
mod eviction;
mod final_assignment;
mod generate;
mod infeasibility;
mod milp;
mod model;
mod plan;
mod planner;
mod problem;
mod sequencer;
mod transient_usage;
mod waves;

pub(crate) use active_hosts::ActiveHostReason;
pub(crate) use eviction::Removal;
pub use generate::generate;
pub use model::Redistribution;
pub use plan::{Hop, Plan};
pub(crate) use transient_usage::TransientUsage;
pub(crate) use waves::pack_waves;
