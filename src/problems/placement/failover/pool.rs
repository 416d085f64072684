//! The sets of hosts within which VMs restart.

use crate::engine::{Bin, Item};

/// Hosts among which some VMs stay, whatever fails. No rule of a failover reaches past them.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    /// The hosts that are not drained, by rising idle power.
    pub hosts: Vec<Bin>,
    /// Its VMs that must be able to restart.
    pub vms: Vec<Item>,
    /// How many of its hosts may fail together. It is 0 without `survive_host_loss`.
    pub host_failures: usize,
    /// With `survive_domain_loss`, its hosts in each domain that has any.
    pub domains: Vec<Vec<Bin>>,
}

/// A division of the fleet into pools.
#[derive(Clone, Debug)]
pub struct Pools {
    /// The pools.
    pub pools: Vec<Pool>,
    /// The pool of each host.
    pub pool_of: Vec<usize>,
}
