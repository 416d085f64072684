//! Chooses the hosts that are on in a trial, guided by their shares in the relaxation.

use std::sync::Arc;

use rand::RngExt;

use crate::engine::{Bin, Effort, Meter, Random};
use crate::math::SharedSort;
use crate::problems::placement::{DualSolution, HostStatus, Relaxation, add};

/// The weight of a host's mean open share in its rank, beside its final share.
const MEAN_SHARE_WEIGHT: f64 = 0.3;
/// The most sets of hosts that are sampled in search of one neighbour, and that are priced.
const MAX_SAMPLES: usize = 32;
const MAX_PRICED_SAMPLES: usize = 2;

pub(super) struct HostSelector {
    root: Arc<DualSolution>,
    /// The hosts that may be on or off, by falling open share.
    ranked_hosts: Vec<Bin>,
    total_demand: Vec<i64>,
}

impl HostSelector {
    pub fn new(relaxation: &Relaxation, root: Arc<DualSolution>) -> Self {
        let mut ranked_hosts: Vec<_> = (0..root.statuses.len()).collect();
        ranked_hosts.retain(|&host| root.statuses[host] == HostStatus::Optional);
        ranked_hosts.sort_by_scalar(|&host| {
            -root.open_shares[host] - MEAN_SHARE_WEIGHT * root.mean_open_shares[host]
        });
        Self { root, ranked_hosts, total_demand: relaxation.problem.total_demand() }
    }

    /// As many of the best hosts as the relaxation has on, or more if those lack capacity.
    pub fn round_shares(&self, relaxation: &Relaxation) -> Vec<HostStatus> {
        let share_sum: f64 =
            self.ranked_hosts.iter().map(|&host| self.root.open_shares[host]).sum();
        let mut statuses = self.root.statuses.clone();
        for (rank, &host) in self.ranked_hosts.iter().enumerate() {
            statuses[host] = get_status(rank as f64 + 0.5 < share_sum);
        }
        let batch_size = 1 + statuses.len() / 256;
        while !self.has_capacity(relaxation, &statuses) && self.add_hosts(&mut statuses, batch_size)
        {
        }
        statuses
    }

    /// The hosts that are on under `assignment`.
    pub fn list_statuses_of(&self, relaxation: &Relaxation, assignment: &[Bin]) -> Vec<HostStatus> {
        let is_on = relaxation.problem.hosts_on(assignment);
        let mut statuses = self.root.statuses.clone();
        self.ranked_hosts.iter().for_each(|&host| statuses[host] = get_status(is_on[host]));
        statuses
    }

    /// Switches on the `count` best hosts that are off, and returns whether there was any.
    pub fn add_hosts(&self, statuses: &mut [HostStatus], count: usize) -> bool {
        let off_hosts = self.ranked_hosts.iter().filter(|&&host| statuses[host] == HostStatus::Off);
        let added: Vec<_> = off_hosts.take(count).collect();
        added.iter().for_each(|&&host| statuses[host] = HostStatus::On);
        !added.is_empty()
    }

    pub fn price_statuses(
        &self,
        relaxation: &Relaxation,
        statuses: Vec<HostStatus>,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Arc<DualSolution> {
        if statuses == self.root.statuses {
            return self.root.clone();
        }
        Arc::new(meter.within(meter.left() / 4, |meter| {
            relaxation.resolve_dual(&self.root, statuses, f64::INFINITY, meter, random)
        }))
    }

    /// Prices for the hosts of `parent` with up to two switched off and up to two on, if it finds
    /// such a set whose relaxation is below `cutoff` watts.
    pub fn find_neighbour(
        &self,
        relaxation: &Relaxation,
        parent: &DualSolution,
        cutoff: f64,
        meter: &mut Meter,
        random: &mut Random,
    ) -> Option<Arc<DualSolution>> {
        let (mut on_hosts, off_hosts): (Vec<Bin>, Vec<Bin>) =
            self.ranked_hosts.iter().partition(|&&host| parent.statuses[host] == HostStatus::On);
        on_hosts.reverse();
        let mut priced_count = 0;
        for _ in 0..MAX_SAMPLES {
            let mut statuses = parent.statuses.clone();
            for (hosts, status) in [(&on_hosts, HostStatus::Off), (&off_hosts, HostStatus::On)] {
                for _ in 0..random.random_range(0..=2).min(hosts.len() as u32) {
                    // A log-uniform rank favours the hosts that are nearest to the margin.
                    let rank = libm::pow(hosts.len() as f64 + 1.0, random.random()) as usize;
                    statuses[hosts[rank.clamp(1, hosts.len()) - 1]] = status;
                }
            }
            meter.spend(statuses.len() as Effort / 2);
            if statuses == parent.statuses || !self.has_capacity(relaxation, &statuses) {
                continue;
            }
            let dual = relaxation.resolve_dual(parent, statuses, cutoff, meter, random);
            priced_count += 1;
            if dual.estimate < cutoff {
                return Some(Arc::new(dual));
            } else if priced_count == MAX_PRICED_SAMPLES {
                break;
            }
        }
        None
    }

    /// Whether the limits of the hosts that are on add up to the total demand.
    fn has_capacity(&self, relaxation: &Relaxation, statuses: &[HostStatus]) -> bool {
        let mut missing = self.total_demand.clone();
        for host in (0..statuses.len()).filter(|&host| statuses[host] == HostStatus::On) {
            add(&mut missing, &relaxation.problem.host_type(host).limit, -1);
            missing.iter_mut().for_each(|amount| *amount = (*amount).max(0));
        }
        missing.iter().all(|&amount| amount == 0)
    }
}

fn get_status(is_on: bool) -> HostStatus {
    if is_on { HostStatus::On } else { HostStatus::Off }
}
