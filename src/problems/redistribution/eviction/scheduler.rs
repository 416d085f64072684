//! Simulates a scheduler that places each evicted VM on some host that admits it.

use std::ops::RangeInclusive;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use smallvec::SmallVec;

use super::behaviour::{ArrivalOrder, Behaviour, HostChoice};
use crate::engine::{Bin, Effort, Item, Problem, Random, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{
    ConstraintCounters, ConstraintKind, Placement, Requirement, SoftCounters, placed,
};

/// The hosts that a VM compares. Kubernetes compares 100 or more, which a large plan cannot afford.
const COMPARED_HOSTS: RangeInclusive<usize> = 12..=100;
const COMPARISONS_PER_SCENARIO: usize = 400_000;
/// Except in the prediction, a VM takes its demand and that divided by this.
const MARGIN_DIVISOR: i64 = 10;

/// What the hosts hold.
#[derive(Clone)]
pub(super) struct Scheduler<'a> {
    pub placement: &'a Placement,
    used: Vec<i64>,
    pub counters: ConstraintCounters,
    pub behaviour: Behaviour,
}

/// The result of one scenario.
pub(super) struct Scenario {
    /// Each VM that was placed, with its host.
    pub arrivals: Vec<(Item, Bin)>,
    /// For each host that could not be emptied, the first VM that no host admitted.
    pub pending_vms: Vec<Item>,
    pub effort: Effort,
}

/// The hosts that may receive VMs.
#[derive(Clone, Copy)]
pub(super) struct Receivers<'a> {
    pub hosts: &'a [Bin],
    pub is_receiver: &'a [bool],
}

impl<'a> Scheduler<'a> {
    /// The fleet as it stands.
    pub fn new(placement: &'a Placement) -> Self {
        let initial_hosts = &placement.migration().host_of;
        let mut counters = placement.constraint_set.create_counters();
        for (vm, host) in placed(initial_hosts) {
            placement.constraint_set.record_arrival(&mut counters, vm, host);
        }
        Self {
            placement,
            used: placement.usage(initial_hosts).0,
            counters,
            behaviour: Behaviour::from_scenario_index(0),
        }
    }

    /// Evicts and places the VMs of `waves` in the scenario `index`.
    pub fn simulate(
        &self,
        waves: &[Vec<Item>],
        receivers: Receivers,
        index: usize,
        soft_counters: &SoftCounters,
    ) -> Scenario {
        let placement = self.placement;
        let behaviour = Behaviour::from_scenario_index(index);
        let mut state = Self { behaviour, ..self.clone() };
        let mut soft_counters =
            (behaviour.choice == HostChoice::Preferred).then(|| soft_counters.clone());
        let sample_size = match behaviour.choice {
            HostChoice::Any => 1,
            _ => (COMPARISONS_PER_SCENARIO / waves.iter().map(Vec::len).sum::<usize>().max(1))
                .clamp(*COMPARED_HOSTS.start(), *COMPARED_HOSTS.end()),
        };
        let mut random = Random::seed_from_u64(index as u64);
        let effort = (20 + placement.bins() + placement.items() / 4) as Effort;
        let mut scenario = Scenario { arrivals: Vec::new(), pending_vms: Vec::new(), effort };
        let mut is_blocked = vec![false; placement.bins()];
        let mut hosts = Vec::new();
        for wave in waves {
            let mut wave = wave.clone();
            if behaviour.order != ArrivalOrder::Planned {
                wave.shuffle(&mut random);
            }
            if behaviour.order == ArrivalOrder::HardestLast {
                wave.sort_by_scalar(|&vm| placement.size(vm));
            }
            for batch in wave.chunks(if behaviour.batches_departures { usize::MAX } else { 1 }) {
                for &vm in batch {
                    state.record_departure(vm, soft_counters.as_mut());
                }
                for &vm in batch {
                    let origin = placement.migration().get_initial_host(vm);
                    let was_blocked = is_blocked.get(origin) == Some(&true);
                    hosts.clear();
                    if !was_blocked {
                        let effort = &mut scenario.effort;
                        hosts.extend(
                            state.iter_hosts(vm, receivers, &mut random, effort).take(sample_size),
                        );
                    }
                    let rank_host = |&host: &Bin| {
                        let penalty = soft_counters
                            .as_mut()
                            .map_or(0, |it| state.compute_penalty(vm, host, it));
                        (penalty, state.compute_allocation(vm, host).to_bits(), host)
                    };
                    if let Some((_, _, host)) = hosts.iter().map(rank_host).min() {
                        state.record_arrival(
                            vm,
                            host,
                            !behaviour.is_prediction,
                            soft_counters.as_mut(),
                        );
                        scenario.arrivals.push((vm, host));
                        continue;
                    }
                    scenario.pending_vms.extend((!was_blocked).then_some(vm));
                    if origin != UNASSIGNED {
                        is_blocked[origin] = true;
                        state.record_arrival(vm, origin, false, soft_counters.as_mut());
                    }
                }
            }
        }
        scenario
    }

    fn get_used(&self, host: Bin) -> &[i64] {
        let width = self.placement.columns().len();
        &self.used[host * width..][..width]
    }

    /// The host that `vm` leaves receives nothing, so its sums do not matter.
    fn record_departure(&mut self, vm: Item, soft_counters: Option<&mut SoftCounters>) {
        let placement = self.placement;
        let origin = placement.migration().get_initial_host(vm);
        if origin != UNASSIGNED {
            placement.constraint_set.record_departure(&mut self.counters, vm, origin);
            if let Some(counters) = soft_counters {
                placement.soft_rules.record_move(placement.levels(), counters, (vm, origin), -1);
            }
        }
    }

    pub fn record_arrival(
        &mut self,
        vm: Item,
        host: Bin,
        adds_margin: bool,
        soft_counters: Option<&mut SoftCounters>,
    ) {
        let placement = self.placement;
        self.add_demand(vm, host, adds_margin, 1);
        placement.constraint_set.record_arrival(&mut self.counters, vm, host);
        if let Some(counters) = soft_counters {
            placement.soft_rules.record_move(placement.levels(), counters, (vm, host), 1);
        }
    }

    pub fn add_demand(&mut self, vm: Item, host: Bin, adds_margin: bool, factor: i64) {
        let demand = &self.placement.shape(vm).demand;
        for (used, demand) in self.used[host * demand.len()..].iter_mut().zip(demand) {
            *used += factor * (demand + i64::from(adds_margin) * demand / MARGIN_DIVISOR);
        }
    }

    /// The hosts that admit `vm`, from a random position on.
    pub fn iter_hosts<'s>(
        &'s self,
        vm: Item,
        receivers: Receivers<'s>,
        random: &mut Random,
        effort: &'s mut Effort,
    ) -> impl Iterator<Item = Bin> + use<'s, 'a> {
        let placement = self.placement;
        let listed = placement.find_narrowest_host_set(vm).map(|(_, hosts)| hosts);
        let hosts = listed.filter(|it| it.len() < receivers.hosts.len()).unwrap_or(receivers.hosts);
        let (before, after) = hosts.split_at(random.random_range(0..hosts.len().max(1)));
        let max_counts = self.list_spread_limits(vm);
        let demand = &placement.shape(vm).demand;
        *effort += 8;
        let admits = move |&host: &Bin| {
            *effort += 1;
            let host_type = placement.host_type(host);
            // A margin may overfill a dimension, which then stops only the VMs that demand it.
            let mut dimensions = demand.iter().zip(self.get_used(host)).zip(&host_type.limit);
            receivers.is_receiver[host]
                && dimensions.all(|((&demand, used), &limit)| demand == 0 || used + demand <= limit)
                && host_type.admits(placement.shape(vm))
                && self.keeps_rules(vm, host, &max_counts)
        };
        after.iter().chain(before).copied().filter(admits)
    }

    /// For each `spread` rule on `vm`, its index and the count that a domain must be below. A host
    /// that is being emptied still makes its domain count.
    fn list_spread_limits(&self, vm: Item) -> SmallVec<[(usize, usize); 2]> {
        let placement = self.placement;
        let find_limit = |&index: &usize| {
            let Requirement::Spread(spread) = &placement.constraints()[index].requirement else {
                return None;
            };
            let counts = self.counters.get_counts(index);
            let domain_count = placement.levels()[spread.level].domains.len();
            let domains =
                0..if (counts.count_assigned() as usize) < domain_count { 0 } else { domain_count };
            let min_count = domains.map(|domain| counts.count_in_domain(domain)[0]).min();
            Some((
                index,
                min_count.unwrap_or(0) as usize + spread.arrival_skew.unwrap_or(spread.max_skew),
            ))
        };
        placement.constraints_of(vm).iter().filter_map(find_limit).collect()
    }

    fn keeps_rules(&self, vm: Item, host: Bin, spread_limits: &[(usize, usize)]) -> bool {
        let levels = self.placement.levels();
        self.placement.constraints_of(vm).iter().all(|&index| {
            let constraint = &self.placement.constraints()[index];
            let counts = self.counters.get_counts(index);
            let is_admitted = || {
                constraint.requirement.admits_arrival(
                    constraint.get_scope(levels),
                    counts,
                    vm,
                    host,
                )
            };
            let limit = spread_limits.iter().find(|limit| limit.0 == index);
            match limit.zip(constraint.get_balance_level()) {
                Some((&(_, max_count), level)) => {
                    (counts.count_in_domain(levels[level].domain_of[host])[0] as usize) < max_count
                        && (!self.behaviour.is_prediction || is_admitted())
                }
                None => is_admitted(),
            }
        })
    }

    fn compute_penalty(&self, vm: Item, host: Bin, counters: &mut SoftCounters) -> i64 {
        let Placement { soft_rules, .. } = self.placement;
        let cost = soft_rules.record_move(self.placement.levels(), counters, (vm, host), 1);
        soft_rules.record_move(self.placement.levels(), counters, (vm, host), -1);
        cost
    }

    /// The sum of the shares of `host` that would be taken with `vm` on it.
    fn compute_allocation(&self, vm: Item, host: Bin) -> f64 {
        let sums = self.get_used(host).iter().zip(&self.placement.shape(vm).demand);
        let shares = sums.zip(&self.placement.host_type(host).share_per_unit);
        shares.fold(0.0, |sum, ((used, demand), share)| sum + (used + demand) as f64 * share)
    }
}
