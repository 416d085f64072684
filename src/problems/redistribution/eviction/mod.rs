//! Plans in which VMs are evicted from the hosts that go, and a scheduler picks their new hosts.
//!
//! The only decision is the set of hosts to remove. Its waves follow from it, and it is safe if the
//! scheduler places every VM in each of many simulated runs.

mod behaviour;
mod model;
mod removal;
mod scheduler;
mod sequential;

pub(super) use model::EvictionModel;
pub(crate) use removal::Removal;
