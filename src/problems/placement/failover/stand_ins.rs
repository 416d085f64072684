//! Covers multiple failures in a pool that has too many failure sets to enumerate.
//!
//! A stand-in for a host is an empty host that is on and can take all its VMs. If each host has
//! `k`, then after `k` failures, `j` of them of hosts with VMs, each of those has `j` left: one of
//! its own.

use super::packer::{Failover, Reserve};
use super::pool::Pool;
use crate::engine::{Bin, Effort, Item, Score};
use crate::math::SharedSort;
use crate::problems::placement::{Placement, PlacementState};

/// The VMs that restart if `host` fails, and their total demand.
struct HostContents {
    host: Bin,
    vms: Vec<Item>,
    demand: Vec<i64>,
}

impl HostContents {
    /// The contents of each host of `pool` that has a VM to restart.
    fn collect_all(state: &PlacementState, pool: &Pool) -> Vec<Self> {
        let problem = state.problem();
        let collect_host = |&host: &Bin| {
            let mut vms = state.residents(host).to_vec();
            vms.retain(|&vm| !problem.is_confined(vm, &[host]));
            (!vms.is_empty()).then(|| Self { host, demand: problem.demand_of(&vms), vms })
        };
        pool.hosts.iter().filter_map(collect_host).collect()
    }

    /// Whether the empty host `spare` can take them all, whichever other hosts fail.
    fn fits_host(&self, problem: &Placement, spare: Bin) -> bool {
        let keeps_rules = |vm| {
            problem.restart_rules(vm).all(|(_, rule)| {
                // Within one label value, no other restart can add to the count.
                let keeps_count = |level: usize| {
                    let level = &problem.levels()[level];
                    level.is_by_host() || level.domain_of[spare] == level.domain_of[self.host]
                };
                rule.allows(spare) && rule.get_arrival_level().is_none_or(keeps_count)
            })
        };
        let kind = problem.host_type(spare);
        is_within(&self.demand, &kind.limit)
            && self.vms.iter().all(|&vm| kind.admits(problem.shape(vm)) && keeps_rules(vm))
    }

    /// How many stand-ins are lacking among the `empty_hosts`.
    fn count_missing(&self, problem: &Placement, pool: &Pool, empty_hosts: &[Bin]) -> usize {
        let stand_ins = empty_hosts.iter().filter(|&&spare| self.fits_host(problem, spare));
        pool.host_failures - stand_ins.take(pool.host_failures).count()
    }
}

fn is_within(demand: &[i64], limit: &[i64]) -> bool {
    demand.iter().zip(limit).all(|(demand, limit)| demand <= limit)
}

impl Failover<'_> {
    /// Makes spares of the hosts that are `off` until each host has its stand-ins.
    pub(super) fn add_stand_ins(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        off: &mut Vec<Bin>,
        reserve: &mut Reserve,
    ) {
        let problem = self.problem;
        let all_contents = HostContents::collect_all(state, pool);
        let get_peak =
            |dimension| all_contents.iter().map(|contents| contents.demand[dimension]).max();
        let peak: Vec<_> = (0..problem.dimensions.len()).filter_map(get_peak).collect();
        // One that is large enough for every host saves further spares.
        off.sort_by_scalar(|&spare| !is_within(&peak, &problem.host_type(spare).limit));
        let mut empty_hosts = self.hosts.clone();
        empty_hosts.retain(|&host| state.residents(host).is_empty());
        for contents in &all_contents {
            self.probes += (6 * pool.host_failures * contents.vms.len()) as Effort;
            for _ in 0..contents.count_missing(problem, pool, &empty_hosts) {
                self.probes += off.len() as Effort;
                match off.iter().position(|&spare| contents.fits_host(problem, spare)) {
                    Some(index) => {
                        self.open(state, off[index]);
                        empty_hosts.push(off[index]);
                        reserve.spares.push(off.remove(index));
                    }
                    None => reserve.shortfall += Score::BREACH,
                }
            }
        }
    }
}

impl Pool {
    /// The hosts that have fewer than `host_failures` stand-ins among the `powered` hosts.
    pub(crate) fn find_hosts_without_stand_ins(
        &self,
        state: &PlacementState,
        powered: &[bool],
    ) -> Vec<Bin> {
        let mut empty_hosts = self.hosts.clone();
        empty_hosts.retain(|&host| powered[host] && state.residents(host).is_empty());
        let mut all_contents = HostContents::collect_all(state, self);
        all_contents
            .retain(|contents| contents.count_missing(state.problem(), self, &empty_hosts) > 0);
        all_contents.iter().map(|contents| contents.host).collect()
    }
}
