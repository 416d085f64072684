//! Placing VMs on hosts for the least watts, or on the fewest hosts.
//!
//! A [`Fleet`] describes the question in a user's terms. [`Placement::new`] validates it and turns
//! it into integers, with identical VMs and hosts grouped.

mod bounds;
mod check;
mod constraints;
mod decomposition;
mod failover;
mod indexing;
mod instance;
mod layout;
mod messages;
mod migration;
mod milp;
mod presolve;
mod problem;
mod repair;
mod state;

#[doc(hidden)]
pub use bounds::lagrangian::Relaxation;
pub(crate) use bounds::lagrangian::{CostTable, DualSolution, HostStatus};
pub(crate) use check::{count_violations, describe_violation};
#[doc(hidden)]
pub use constraints::Requirement;
pub(crate) use constraints::{
    Constraint, ConstraintCounters, ConstraintKind, Level, RoleCounts, SoftCounters,
};
pub(crate) use failover::{Failover, Failure, FailureDomains, FailureSet, Pools, Reserve};
pub(crate) use indexing::{add, list_members, placed};
pub use instance::Placement;
pub use instance::evictions::{DisruptionBudget, Evictions};
pub use instance::fleet::{
    About, Fleet, Host, Hypervisor, Migration, Quantity, Rule, RuleKind, Vm,
};
pub(super) use instance::generator;
pub use instance::generator::generate;
pub use instance::objective::FleetObjective;
pub(crate) use instance::peak_share::compute_mean_shares;
pub(crate) use instance::resources::lookup;
pub(crate) use instance::{HostClass, HostType, Shape};
pub use layout::Layout;
pub(crate) use migration::MigrationModel;
pub(crate) use repair::{BlockedMove, HostOpening, RepairSearch};
pub(crate) use state::Exchange;
#[doc(hidden)]
pub use state::PlacementState;
