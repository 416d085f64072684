//! Replays the CPU traces of VMs on a fleet, while a policy consolidates them.
//!
//! [`replay`] runs one [`Policy`] on a [`Datacentre`]. At each tick the policy gets a [`View`],
//! which holds no sample from the future, and answers with [`Migration`]s.

mod auto;
mod classic;
mod datacentre;
mod draft;
mod failover;
mod figures;
mod generate;
mod given;
mod planner;
mod policy;
mod registry;
mod simulator;
mod snapshot;
mod standard;
mod traces;

pub use datacentre::{Datacentre, Guest, Server};
pub use draft::{Draft, Migration};
pub use failover::FailoverModel;
pub use figures::{FailoverFigures, Figures, MigrationRecord, Tick};
pub use generate::generate;
pub use planner::Search;
pub use policy::{Policy, View};
pub use registry::{own_policies, policy};
pub use simulator::{MIGRATION_TOLL, replay, replay_with_observer};
pub use traces::Traces;
