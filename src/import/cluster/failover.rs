//! Relaxes what a cluster cannot achieve, and keeps on the hosts that this concerns, so that an
//! import leads to a plan and that plan takes no protection away.

use std::num::NonZeroUsize;

use indexmap::{IndexMap, IndexSet};

use super::{Cluster, GroupRule, Scope};
use crate::engine::{Budget, Settings, UNASSIGNED};
use crate::import::notes::Notes;
use crate::problems::counted;
use crate::problems::placement::{Fleet, Layout};
use crate::problems::redistribution::Redistribution;
use crate::solvers::solve;

/// The most evaluations of one search for a feasible plan.
const MAX_EVALUATIONS: usize = 5_000;
/// The most evaluations times VMs of such searches, summed over the clusters.
const MAX_STEPS: usize = 20_000_000;
const HOLD_NAME: &str = "the exemption from failover (import with --no-failover to lift it)";

impl Cluster<'_> {
    pub(super) fn ensure_feasibility(&mut self, notes: &mut Notes) {
        if self.failure_count > 0 {
            self.hold_saturated_rules(notes);
        }
        let level = self.get_failure_count();
        if level > 1 {
            notes.add_sentence(format!(
                "{}: HA is set to survive {}.",
                self.get_title(),
                counted(level, "host failure")
            ));
        }
        if self.has_plan(level) {
            return;
        }
        if level == 0 || !self.has_plan(0) {
            self.accept_present_state(notes);
            self.hold_undrainable_vms(notes);
            if level == 0 || self.has_plan(self.get_failure_count()) {
                return;
            }
        }
        let lower_level = (1..level).rev().find(|&count| self.has_plan(count));
        if lower_level.is_none() && level == 1 && self.hold_stranded_vms(notes) {
            return;
        }
        self.failure_count = lower_level.unwrap_or(0);
        if lower_level.is_none() {
            self.raise_limits_for_present_vms(notes);
        }
        let loss = format!("the loss of {}", counted(self.failure_count + 1, "host"));
        let cause = self.find_shortage(self.failure_count + 1);
        notes.add_sentence(format!(
            "{} cannot survive {loss}: {}. So no plan ensures that. Raise the limits, or import with --no-failover.",
            self.get_title(),
            cause.unwrap_or("a short search found no way within its limits and rules".to_owned())
        ));
        for host in &mut self.hosts {
            host.on_reason = Some(format!("its cluster is short of room for {loss}"));
        }
    }

    /// Exempts every VM from the failover that other clusters of the fleet have.
    pub(super) fn exempt_all_vms(&mut self) {
        for (index, host) in self.find_plan(0).into_iter().flatten().enumerate() {
            if self.scopes[self.vms[index].scope].hosts.len() > 1 {
                self.hold_vm(index, host, HOLD_NAME);
            }
        }
    }

    /// Holds the VMs of each anti-affinity rule that has one on every host that they may use.
    fn hold_saturated_rules(&mut self, notes: &mut Notes) {
        for rule_index in 0..self.rules.len() {
            let GroupRule { group, vms, .. } = &self.rules[rule_index];
            let occupied: IndexSet<_> = vms.iter().map(|&vm| self.vms[vm].host).collect();
            let is_saturated = !group.is_affinity
                && occupied.len() == vms.len()
                && vms.iter().all(|&vm| {
                    let scope = &self.scopes[self.vms[vm].scope].hosts;
                    scope.contains(&self.vms[vm].host) && scope.iter().all(|h| occupied.contains(h))
                });
            if !is_saturated {
                continue;
            }
            let (name, mut held) = (&group.name, vms.clone());
            held.retain(|&vm| self.is_protected(&self.vms[vm]));
            for &vm in &held {
                self.hold_vm(vm, self.vms[vm].host, name);
            }
            let heading = format!(
                "{name} has a VM on every host that they may use, so none could restart. These are held where they are, and are exempt from failover"
            );
            self.add_vm_note(notes, &heading, &held);
        }
    }

    /// Exempts the VMs that could not restart today, and keeps on the hosts that they may use.
    /// Changes nothing and returns false if that is all hosts, or if there is still no plan.
    fn hold_stranded_vms(&mut self, notes: &mut Notes) -> bool {
        let Ok(problem) = Redistribution::new(&self.build_own_fleet(1)) else { return false };
        let Some(assignment) = self.find_plan(0) else { return false };
        let restarts = Layout::finished(problem.placement(), assignment.clone()).failover;
        let is_stranded = |&index: &usize| {
            restarts.get(index) == Some(&UNASSIGNED) && self.is_protected(&self.vms[index])
        };
        let stranded: Vec<_> = (0..self.vms.len()).filter(is_stranded).collect();
        let mut needed_hosts = IndexSet::<usize>::new();
        for vm in stranded.iter().map(|&index| &self.vms[index]) {
            let hosts = self.scopes[vm.scope].hosts.iter();
            needed_hosts.extend(hosts.filter(|&&host| self.hosts[host].can_hold(vm)));
        }
        if needed_hosts.len() == self.hosts.iter().filter(|h| !h.record.is_in_maintenance).count() {
            return false;
        }
        let scopes: Vec<_> = stranded.iter().map(|&index| self.vms[index].scope).collect();
        let limits: Vec<_> = self.hosts.iter().map(|host| host.limits.clone()).collect();
        let mut new_notes = Notes::default();
        for &index in &stranded {
            self.hold_vm(index, assignment[index], HOLD_NAME);
        }
        self.raise_limits_for_present_vms(&mut new_notes);
        if !self.has_plan(1) {
            for (&index, scope) in stranded.iter().zip(scopes) {
                self.vms[index].scope = scope;
            }
            for (host, limits) in self.hosts.iter_mut().zip(limits) {
                host.limits = limits;
            }
            return false;
        }
        notes.0.extend(new_notes.0);
        let heading = "The hosts that these VMs may use have no room to restart them, so each is held to one host, and is exempt from failover";
        self.add_vm_note(notes, heading, &stranded);
        for host in needed_hosts {
            self.hosts[host].on_reason =
                Some("VMs that may use it are short of room to restart".into());
        }
        true
    }

    /// Holds the VMs that find no way off a host in maintenance: those that the best attempt leaves
    /// there or, if that is not enough, all.
    fn hold_undrainable_vms(&mut self, notes: &mut Notes) {
        let mut held = Vec::new();
        for holds_all in [false, true] {
            let Some((assignment, false)) = self.search_plan(0) else { break };
            for (index, host) in assignment.into_iter().enumerate() {
                let vm = &self.vms[index];
                let is_left = self.hosts[vm.host].record.is_in_maintenance && !self.is_fixed(vm);
                if is_left && (holds_all || host == vm.host) {
                    self.hold_vm(
                        index,
                        vm.host,
                        "the lack of a target within the limits and rules",
                    );
                    held.push(index);
                }
            }
        }
        let heading = "No target within the limits and rules was found for these VMs, so they stay on hosts in maintenance";
        self.add_vm_note(notes, heading, &held);
    }

    /// Weakens the limits and rules that are broken now just enough that they hold.
    fn accept_present_state(&mut self, notes: &mut Notes) {
        self.raise_limits_for_present_vms(notes);
        let mut broken = IndexSet::new();
        for rule in std::mem::take(&mut self.rules) {
            let mut vms_by_host = IndexMap::<usize, Vec<usize>>::new();
            for &vm in &rule.vms {
                vms_by_host.entry(self.vms[vm].host).or_default().push(vm);
            }
            let max_per_host = vms_by_host.values().map(Vec::len).max().unwrap_or(1);
            if max_per_host != if rule.group.is_affinity { rule.vms.len() } else { 1 } {
                broken.insert(rule.group.name.clone());
            }
            if rule.group.is_affinity {
                let parts = vms_by_host.into_values().filter(|vms| vms.len() > 1);
                self.rules.extend(parts.map(|vms| GroupRule { vms, ..rule }));
            } else {
                self.rules.push(GroupRule { max_per_host, ..rule });
            }
        }
        for vm in &mut self.vms {
            let Scope { name, hosts } = &self.scopes[vm.scope];
            if let Err(position) = hosts.binary_search(&vm.host)
                && !self.hosts[vm.host].record.is_in_maintenance
            {
                let mut scope = Scope { name: name.clone(), hosts: hosts.clone() };
                scope.hosts.insert(position, vm.host);
                broken.insert(name.clone());
                vm.scope = self.scopes.insert_full(scope).0;
            }
        }
        let heading = "These rules are broken now and no repair was found, so a plan only makes them no worse";
        notes.add_list(heading, broken);
    }

    fn has_plan(&self, failure_count: usize) -> bool {
        self.find_plan(failure_count).is_some()
    }

    /// The final host of each VM in the first plan that survives `failure_count` failures, by a
    /// short and repeatable search. That is the present placement, if it is valid.
    fn find_plan(&self, failure_count: usize) -> Option<Vec<usize>> {
        self.search_plan(failure_count).filter(|attempt| attempt.1).map(|attempt| attempt.0)
    }

    /// The best assignment found, and whether it is feasible.
    fn search_plan(&self, failure_count: usize) -> Option<(Vec<usize>, bool)> {
        search_feasible_plan(&self.build_own_fleet(failure_count), self.inventory.vms.len())
    }

    fn build_own_fleet(&self, failure_count: usize) -> Fleet {
        let mut fleet = Fleet {
            survive_host_loss: failure_count > 0,
            host_failures: Some(failure_count).filter(|&count| count > 1),
            ..Fleet::default()
        };
        self.write_entries(&mut fleet, false);
        fleet
    }
}

/// The best assignment of a short and repeatable search, and whether it is feasible. The budget
/// falls with `total_vm_count`, the number of VMs in the whole import.
pub(in crate::import) fn search_feasible_plan(
    fleet: &Fleet,
    total_vm_count: usize,
) -> Option<(Vec<usize>, bool)> {
    let problem = Redistribution::new(fleet).ok()?;
    let evaluations = (MAX_STEPS / total_vm_count.max(1)).clamp(1, MAX_EVALUATIONS);
    let budget = Budget { target: Some(f64::MAX), ..Budget::evaluations(evaluations as u64) };
    let settings = Settings { threads: Some(NonZeroUsize::MIN), bound: false, ..budget.into() };
    let best = solve(&problem, "auto", settings).ok()?.best?;
    Some((best.answer.as_ref().to_vec(), best.verdict.is_feasible()))
}
