//! `survive_host_loss` and `survive_domain_loss`: where the VMs of failed hosts restart, and the
//! spare hosts that this takes.

mod domain_loss;
mod domains;
mod failure;
mod failure_sets;
mod host_selection;
mod packer;
mod pool;
mod pools;
mod restart_rules;
mod stand_ins;
mod surrogate;

pub(crate) use failure::{Failure, FailureDomains};
pub(crate) use packer::{Failover, FailureSet, Reserve};
pub(crate) use pool::{Pool, Pools};
