//! The fleet as the batches change it.

use crate::engine::{Bin, Item, Problem, Score};
use crate::problems::placement::{ConstraintCounters, Placement, SoftCounters, placed};
use crate::problems::redistribution::{Hop, Redistribution, TransientUsage};

pub(super) struct FleetState<'a> {
    pub placement: &'a Placement,
    pub usage: TransientUsage<'a>,
    pub host_of: Vec<Bin>,
    pub vms_by_host: Vec<Vec<Item>>,
    counters: ConstraintCounters,
    soft_counters: SoftCounters,
    /// The violation of each constraint, minus its violation at the start.
    added_violations: Vec<i64>,
    /// The number of positive `added_violations`.
    worsened_count: usize,
}

impl<'a> FleetState<'a> {
    /// The start of `problem`, which has no new VMs.
    pub fn new(problem: &'a Redistribution) -> Self {
        let placement = problem.placement();
        let host_of = problem.origins().host_of.clone();
        let mut counters = placement.constraint_set.create_counters();
        let mut soft_counters = placement.soft_rules.create_counters();
        let mut vms_by_host = vec![Vec::new(); problem.bins()];
        for (vm, host) in placed(&host_of) {
            placement.constraint_set.record_arrival(&mut counters, vm, host);
            placement.soft_rules.record_move(placement.levels(), &mut soft_counters, (vm, host), 1);
            vms_by_host[host].push(vm);
        }
        Self {
            placement,
            usage: TransientUsage::new(problem),
            host_of,
            vms_by_host,
            counters,
            soft_counters,
            added_violations: vec![0; placement.constraints().len()],
            worsened_count: 0,
        }
    }

    /// Whether no constraint is more violated than at the start.
    pub fn keeps_rules(&self) -> bool {
        self.worsened_count == 0
    }

    /// Adds `vm` on `host` to the counts of its constraints, and returns the score that this adds.
    pub fn count_arrival(&mut self, vm: Item, host: Bin) -> Score {
        let constraints = &self.placement.constraint_set;
        let mut total = Score { violation: 0, cost: self.count_soft_rules(vm, host, 1) };
        for &index in constraints.get_indices(vm) {
            let score = constraints.record_constraint_arrival(&mut self.counters, index, vm, host);
            self.add_violation(index, score.violation);
            total += score;
        }
        total
    }

    /// The reverse of [`Self::count_arrival`].
    pub fn count_departure(&mut self, vm: Item, host: Bin) {
        self.count_soft_rules(vm, host, -1);
        let constraints = &self.placement.constraint_set;
        for &index in constraints.get_indices(vm) {
            let score =
                constraints.record_constraint_departure(&mut self.counters, index, vm, host);
            self.add_violation(index, -score.violation);
        }
    }

    fn count_soft_rules(&mut self, vm: Item, host: Bin, sign: i32) -> i64 {
        let Placement { soft_rules, .. } = self.placement;
        soft_rules.record_move(self.placement.levels(), &mut self.soft_counters, (vm, host), sign)
    }

    fn add_violation(&mut self, index: usize, violation: i64) {
        let added = &mut self.added_violations[index];
        self.worsened_count -= usize::from(*added > 0);
        *added += violation;
        self.worsened_count += usize::from(*added > 0);
    }

    /// Makes `hop`, except in the counts of the constraints.
    pub fn transfer(&mut self, hop: Hop) {
        self.usage.make(hop);
        self.host_of[hop.vm] = hop.to;
        let vms = &mut self.vms_by_host[hop.from];
        if let Some(position) = vms.iter().rposition(|&vm| vm == hop.vm) {
            vms.swap_remove(position);
        }
        self.vms_by_host[hop.to].push(hop.vm);
    }

    pub fn apply_hops(&mut self, hops: impl IntoIterator<Item = Hop>) {
        for hop in hops {
            self.count_departure(hop.vm, hop.from);
            self.count_arrival(hop.vm, hop.to);
            self.transfer(hop);
        }
    }

    pub fn revert_hops(&mut self, hops: &[Hop]) {
        self.apply_hops(hops.iter().rev().map(|&hop| reverse_hop(hop)));
    }

    /// The highest share of a limit of `host` that is in use with `extra_demand` more, or `None`
    /// if that exceeds a limit.
    pub fn measure_load(&self, host: Bin, extra_demand: &[i64]) -> Option<f64> {
        let limits = &self.placement.host_type(host).limit;
        let mut load = 0f64;
        for ((used, extra), &limit) in self.usage.used(host).iter().zip(extra_demand).zip(limits) {
            if used + extra > limit {
                return None;
            }
            load = load.max((used + extra) as f64 / limit.max(1) as f64);
        }
        Some(load)
    }
}

pub(super) fn reverse_hop(hop: Hop) -> Hop {
    Hop { from: hop.to, to: hop.from, ..hop }
}
