//! Tests sets of hosts for whether they can be removed, and turns them into plans.

use super::model::EvictionModel;
use super::scheduler::{Receivers, Scenario, Scheduler};
use crate::engine::{Bin, Effort, Item, Problem, UNASSIGNED, parallel};
use crate::problems::placement::{Layout, Placement, SoftCounters, placed};
use crate::problems::redistribution::plan::{Hop, Plan};

/// The scenarios of one test place about so many VMs in all. With many VMs, chance matters less.
const ARRIVALS_PER_TEST: usize = 100_000;
const MIN_SCENARIOS: usize = 4;
const MAX_SCENARIOS: usize = 64;
/// From so many VMs, the scenarios of a test run side by side, and all of them run.
const MIN_PARALLEL_VMS: usize = 2_000;
/// The most VMs that are evicted first because they were pending.
const MAX_URGENT_VMS: usize = 8;

pub(crate) struct Removal<'a> {
    placement: &'a Placement,
    model: &'a EvictionModel,
    scheduler: Scheduler<'a>,
    soft_counters: SoftCounters,
    /// Whether each host is on before the plan and not drained.
    is_available: Vec<bool>,
    new_vms: Vec<Item>,
}

/// The result of the safety test for one set of hosts.
pub(crate) struct Trial {
    waves: Vec<Vec<Item>>,
    prediction: Vec<(Item, Bin)>,
    /// VMs that some scenario could not place. If there are none, the set is safe.
    pub pending_vms: Vec<Item>,
    pub effort: Effort,
}

impl<'a> Removal<'a> {
    pub(in crate::problems::redistribution) fn new(
        placement: &'a Placement,
        model: &'a EvictionModel,
        is_powered: &[bool],
    ) -> Self {
        let initial_hosts = &placement.migration().host_of;
        let mut soft_counters = placement.soft_rules.create_counters();
        for entry in placed(initial_hosts) {
            placement.soft_rules.record_move(placement.levels(), &mut soft_counters, entry, 1);
        }
        let is_available = |host: Bin| is_powered[host] && !placement.host_type(host).drain;
        Self {
            placement,
            model,
            scheduler: Scheduler::new(placement),
            soft_counters,
            is_available: (0..placement.bins()).map(is_available).collect(),
            new_vms: (0..placement.items()).filter(|&vm| initial_hosts[vm] == UNASSIGNED).collect(),
        }
    }

    /// Whether each host stays in the plan that removes only the drained ones.
    pub fn get_initial_hosts(&self) -> &[bool] {
        &self.is_available
    }

    /// The hosts that a plan may remove: those without an immovable VM that need not stay on.
    pub fn list_candidates(&self) -> Vec<Bin> {
        let placement = self.placement;
        let mut is_candidate = self.is_available.clone();
        for (vm, host) in placed(&placement.migration().host_of) {
            is_candidate[host] &= !placement.is_pinned(vm);
        }
        let hosts = (0..placement.bins()).filter(|&host| is_candidate[host]);
        hosts.filter(|&host| !placement.host_type(host).always_on).collect()
    }

    /// The hosts of `order` that are likely to pass the safety test together, and the effort.
    pub fn list_removable_hosts(&self, order: &[Bin]) -> (Vec<Bin>, Effort) {
        self.scheduler.list_removable_hosts(order, &self.is_available)
    }

    /// The safety test of keeping only the hosts for which `is_kept`. If a small plan fails, it is
    /// tested again with its pending VMs evicted first.
    pub fn test_hosts(&self, is_kept: &[bool]) -> Trial {
        let initial_hosts = &self.placement.migration().host_of;
        let is_evicted = |vm: Item| is_kept.get(initial_hosts[vm]) == Some(&false);
        let mut urgent_vms = Vec::new();
        let mut effort = 0;
        loop {
            let waves = self.model.build_waves(self.placement, is_evicted, &urgent_vms);
            let is_small = waves.iter().map(Vec::len).sum::<usize>() < MIN_PARALLEL_VMS;
            let trial = self.test_waves(waves, is_kept);
            effort += trial.effort;
            let pending_vms = &trial.pending_vms;
            if !is_small
                || pending_vms.is_empty()
                || urgent_vms.len() + pending_vms.len() > MAX_URGENT_VMS
                || pending_vms.iter().any(|vm| urgent_vms.contains(vm))
            {
                return Trial { effort, ..trial };
            }
            urgent_vms.extend(pending_vms);
        }
    }

    fn test_waves(&self, mut waves: Vec<Vec<Item>>, is_receiver: &[bool]) -> Trial {
        waves.push(self.new_vms.clone());
        let hosts: Vec<_> = (0..is_receiver.len()).filter(|&host| is_receiver[host]).collect();
        let receivers = Receivers { hosts: &hosts, is_receiver };
        let vm_count: usize = waves.iter().map(Vec::len).sum();
        let scenario_count = match vm_count {
            0 => 1,
            _ => (ARRIVALS_PER_TEST / vm_count).clamp(MIN_SCENARIOS, MAX_SCENARIOS),
        };
        let simulate =
            |index| self.scheduler.simulate(&waves, receivers, index, &self.soft_counters);
        let mut scenarios: Vec<Scenario> = Vec::new();
        if vm_count >= MIN_PARALLEL_VMS {
            scenarios =
                parallel::filter_map_indices(scenario_count, &|index| Some(simulate(index)));
        }
        while scenarios.len() < scenario_count
            && scenarios.last().is_none_or(|last| last.pending_vms.is_empty())
        {
            scenarios.push(simulate(scenarios.len()));
        }
        waves.pop();
        Trial {
            waves,
            pending_vms: scenarios.iter().flat_map(|it| &it.pending_vms).copied().collect(),
            effort: scenarios.iter().map(|scenario| scenario.effort).sum(),
            prediction: scenarios.swap_remove(0).arrivals,
        }
    }

    /// Keeps the hosts of the pending VMs of `trial`, and returns how many that changed.
    pub fn keep_blocked_hosts(&self, trial: &Trial, is_kept: &mut [bool]) -> usize {
        let origins = trial.pending_vms.iter().map(|&vm| self.placement.migration().host_of[vm]);
        let mut changed_count = 0;
        for host in origins.filter(|&host| self.is_available.get(host) == Some(&true)) {
            changed_count += usize::from(!std::mem::replace(&mut is_kept[host], true));
        }
        changed_count
    }

    /// The plan of `trial`, which tested `is_kept`. A host that it keeps and leaves empty is a spare.
    pub fn build_plan(&self, trial: &Trial, is_kept: &[bool]) -> Plan {
        let placement = self.placement;
        let initial_hosts = &placement.migration().host_of;
        let mut assignment = initial_hosts.clone();
        for &(vm, host) in &trial.prediction {
            assignment[vm] = host;
        }
        let list_hops = |wave: &Vec<Item>| -> Vec<Hop> {
            let hops =
                wave.iter().map(|&vm| Hop { vm, from: initial_hosts[vm], to: assignment[vm] });
            hops.filter(|hop| hop.from != hop.to).collect()
        };
        let waves = trial.waves.iter().map(list_hops).filter(|wave| !wave.is_empty()).collect();
        let mut layout = Layout::finished(placement, assignment);
        if !placement.has_failover() {
            layout.spare.clear();
        }
        let is_on = layout.powered(placement);
        layout.spare.extend((0..placement.bins()).filter(|&host| is_kept[host] && !is_on[host]));
        Plan { layout, waves }
    }

    /// The plan that removes as many of the hosts that `target` leaves empty as is safe.
    pub(in crate::problems::redistribution) fn plan_toward(&self, target: &[Bin]) -> Plan {
        let placement = self.placement;
        let is_used = Layout::partial(placement, target.to_vec()).powered(placement);
        let mut is_kept = self.is_available.clone();
        for host in self.list_candidates() {
            is_kept[host] = is_used[host];
        }
        loop {
            let trial = self.test_hosts(&is_kept);
            if trial.pending_vms.is_empty() || is_kept == self.is_available {
                return self.build_plan(&trial, &is_kept);
            }
            if self.keep_blocked_hosts(&trial, &mut is_kept) == 0 {
                is_kept.clone_from(&self.is_available);
            }
        }
    }

    /// A sentence for each way in which `plan` is no safe plan of evictions.
    pub(in crate::problems::redistribution) fn describe_faults(&self, plan: &Plan) -> Vec<String> {
        let placement = self.placement;
        let hosts = plan.layout.powered(placement).into_iter().zip(&self.is_available);
        let is_kept: Vec<_> = hosts.map(|(is_on, &is_available)| is_on && is_available).collect();
        let initial_hosts = &placement.migration().host_of;
        let is_faulty = |hop: &Hop| is_kept[hop.from] || hop.from != initial_hosts[hop.vm];
        let mut faults = Vec::from_iter(plan.hops().find(is_faulty).map(|hop| {
            let host = placement.host_ids().name(hop.from);
            format!("{} is evicted from {host}, which stays on", placement.label_vm(hop.vm))
        }));
        let waves = plan.waves.iter().map(|wave| wave.iter().map(|hop| hop.vm).collect());
        let waves: Vec<Vec<Item>> = waves.collect();
        for (number, wave) in (1..).zip(&waves) {
            let excesses = self.model.describe_exceeded_budgets(wave);
            faults.extend(excesses.iter().map(|excess| format!("wave {number}: {excess}")));
        }
        let mut vms = waves.concat();
        vms.sort_unstable();
        // The replay of the waves reports a VM that moves twice, which no scenario could follow.
        if faults.is_empty() && vms.windows(2).all(|pair| pair[0] != pair[1]) {
            let mut pending_vms = self.test_waves(waves, &is_kept).pending_vms;
            pending_vms.sort_unstable();
            pending_vms.dedup();
            faults.extend((!pending_vms.is_empty()).then(|| {
                format!("the scheduler could leave {} pending", placement.list_vms(&pending_vms))
            }));
        }
        faults
    }
}
