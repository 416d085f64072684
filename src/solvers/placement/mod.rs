//! The solvers that know what VMs and hosts are.

mod adaptive_lns;
mod anneal;
mod auto;
mod balance;
mod diving;
mod domain_search;
mod exhaustive;
mod fixed_hosts;
mod offers;
mod operators;
mod outlook;
mod packer;
mod parcel;
pub(super) mod patterns;
mod penalty_region;
pub(super) mod phases;
pub(super) mod placement_problem;
mod pool;
mod priced;
mod rebuilding;
mod region;
mod regroup;
pub(crate) mod resilience;
pub(super) mod rounds;
mod sampler;
mod shrink;
pub(super) mod start;
mod sweep;

pub use auto::Auto;
#[doc(hidden)]
pub use exhaustive::Exhaustive;
pub(super) use fixed_hosts::{Decision, ExactSearch, remove_overload};
pub(super) use start::quick as quick_start;
