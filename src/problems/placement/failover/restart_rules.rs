//! The constraints on a VM that restarts after a failure, and the VMs that they exempt.

use rustc_hash::FxHashMap;

use super::failure::Failure;
use crate::engine::{Bin, Item};
use crate::problems::placement::{Constraint, ConstraintKind, Placement, RoleCounts};

impl Placement {
    /// The rules that a VM keeps when it restarts.
    pub(crate) fn restart_rules(&self, vm: Item) -> impl Iterator<Item = (usize, &Constraint)> {
        let rules =
            self.constraints_of(vm).iter().map(|&index| (index, &self.constraints()[index]));
        rules.filter(|(_, rule)| rule.binds_restarts)
    }

    /// The rules that a VM keeps after `failure`. Those with a `level` yield to a domain's loss.
    pub(crate) fn iter_binding_rules(
        &self,
        vm: Item,
        failure: Failure,
    ) -> impl Iterator<Item = (usize, &Constraint)> + use<'_> {
        let keeps_all = failure.domain.is_none();
        self.restart_rules(vm).filter(move |(_, rule)| {
            keeps_all || rule.get_arrival_level().is_none_or(|at| !self.levels()[at].is_label)
        })
    }

    /// Whether `only` confines a VM to the hosts of `failure`, so that it need not restart.
    pub(super) fn is_exempt(&self, vm: Item, failure: Failure) -> bool {
        match failure.domain.zip(self.failure_domains()) {
            Some(((_, domain), domains)) => domains.confining_domains[vm] == Some(domain),
            None => self.is_confined(vm, failure.hosts),
        }
    }

    /// The narrowest `only` rule of a VM, with its hosts.
    pub(crate) fn find_narrowest_host_set(&self, vm: Item) -> Option<(usize, &[Bin])> {
        let homes = self
            .restart_rules(vm)
            .filter_map(|(index, rule)| Some((index, rule.get_required_hosts()?)));
        homes.min_by_key(|(_, hosts)| hosts.len())
    }

    /// The hosts that all `only` rules of a VM list, or `None` if it has no such rule.
    fn iter_only_hosts(&self, vm: Item) -> Option<impl Iterator<Item = Bin>> {
        let is_listed = move |&host: &Bin| {
            self.restart_rules(vm)
                .all(|(_, rule)| rule.get_required_hosts().is_none() || rule.allows(host))
        };
        Some(self.find_narrowest_host_set(vm)?.1.iter().copied().filter(is_listed))
    }

    /// Whether `only` confines a VM to the `failed` hosts, which exempts it from restarting. For a
    /// single host, one rule must list it alone.
    pub(crate) fn is_confined(&self, vm: Item, failed: &[Bin]) -> bool {
        if failed.len() == 1 {
            return self.find_narrowest_host_set(vm).is_some_and(|(_, hosts)| hosts == failed);
        }
        self.iter_only_hosts(vm).is_some_and(|mut hosts| hosts.all(|host| failed.contains(&host)))
    }

    /// Whether some set of `failure_count` failed hosts exempts a VM.
    pub(super) fn may_be_exempt(&self, vm: Item, failure_count: usize) -> bool {
        if failure_count == 1 {
            return self.find_narrowest_host_set(vm).is_some_and(|(_, hosts)| hosts.len() == 1);
        }
        self.iter_only_hosts(vm).is_some_and(|mut hosts| hosts.nth(failure_count).is_none())
    }

    /// Whether `vm` may restart on a host, capacity aside, while the others are on `host_of`.
    pub(super) fn restart_filter<'a, F: Fn(Item) -> Bin>(
        &'a self,
        vm: Item,
        failure: Failure<'a>,
        host_of: F,
    ) -> impl Fn(Bin) -> bool + use<'a, F> {
        let mut counts = FxHashMap::<(usize, usize), RoleCounts>::default();
        for (index, rule) in self.iter_binding_rules(vm, failure) {
            let Some(level) = rule.get_arrival_level() else { continue };
            for &other in rule.vms.iter().filter(|&&other| other != vm) {
                if let Some(&domain) = self.levels()[level].domain_of.get(host_of(other)) {
                    counts.entry((index, domain)).or_default()[rule.requirement.get_role(other)] +=
                        1;
                }
            }
        }
        move |host| {
            self.host_type(host).admits(self.shape(vm))
                && self.iter_binding_rules(vm, failure).all(|(index, rule)| {
                    let has_room = |level: usize| {
                        let key = (index, self.levels()[level].domain_of[host]);
                        rule.has_room_for(vm, counts.get(&key).copied().unwrap_or_default())
                    };
                    rule.allows(host) && rule.get_arrival_level().is_none_or(has_room)
                })
        }
    }
}
