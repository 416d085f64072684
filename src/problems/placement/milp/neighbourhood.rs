//! Restricted models of a large fleet: a few hosts are packed anew, and the rest keep their VMs.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::builder::ModelBuilder;
use super::classes::HostPool;
use super::network::Network;
use crate::engine::{Bin, Random};
use crate::math::linear::Request;

/// A model with no more hosts and flows than this is never restricted.
const FEW_SITES: usize = 40;
/// How many of them the first round leaves free.
const FIRST_FREE: usize = 8;
/// One more is free after so many rounds.
const ROUNDS_PER_SITE: usize = 16;

/// The hosts that keep their VMs in this round. One host stands for all those of a flow.
pub(super) fn frozen(
    pools: &[HostPool],
    networks: &[Option<Network>],
    request: &Request,
) -> BTreeSet<Bin> {
    let mut sites = Vec::new();
    for (pool, network) in pools.iter().zip(networks) {
        sites.extend(if network.is_some() { &pool.hosts[..1] } else { &pool.hosts });
    }
    let round = request.round.filter(|_| request.ceiling.is_some() && sites.len() > FEW_SITES);
    let Some(round) = round else { return BTreeSet::new() };
    sites.shuffle(&mut Random::seed_from_u64(round.into()));
    sites.into_iter().skip(FIRST_FREE + round as usize / ROUNDS_PER_SITE).collect()
}

impl ModelBuilder<'_> {
    /// Adds counts for hosts that are no longer alike. A frozen one needs only those of its own
    /// VMs.
    pub(super) fn add_each_host(&mut self, pool: &HostPool, frozen: &BTreeSet<Bin>) {
        for &host in &pool.hosts {
            let mut guests = pool.guests.clone();
            if frozen.contains(&host) {
                guests.retain(|guest| self.classes.starts_with[host].contains(&guest.group));
            }
            self.add_counts(&HostPool { hosts: vec![host], guests });
        }
    }

    pub(super) fn freeze(&mut self, hosts: &BTreeSet<Bin>) {
        for placing in
            self.placings.iter().flatten().filter(|placing| hosts.contains(&placing.host))
        {
            let variable = &mut self.model.variables[placing.var];
            (variable.lower, variable.upper) = (variable.start, variable.start);
        }
    }
}
