//! The assignment in which a plan ends, and the constraints that bind only there.

use super::model::Redistribution;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::problems::placement::{ConstraintCounters, ConstraintKind, Placement, placed};

/// An assignment under construction, with counters for the constraints that have a balance level.
pub(super) struct FinalAssignment<'a> {
    placement: &'a Placement,
    host_of: Vec<Bin>,
    /// `None` if no constraint has a balance level.
    counters: Option<ConstraintCounters>,
}

impl<'a> FinalAssignment<'a> {
    pub fn new(problem: &'a Redistribution, host_of: &[Bin]) -> Self {
        let placement = problem.placement();
        let has_balance = placement.constraints().iter().any(|c| c.get_balance_level().is_some());
        let mut assignment = Self {
            placement,
            host_of: vec![UNASSIGNED; problem.items()],
            counters: has_balance.then(|| placement.constraint_set.create_counters()),
        };
        for (vm, host) in placed(host_of) {
            assignment.assign(vm, host);
        }
        assignment
    }

    pub fn get_hosts(&self) -> &[Bin] {
        &self.host_of
    }

    /// Puts `vm` on `host`, and returns its previous host. Either may be [`UNASSIGNED`].
    pub fn assign(&mut self, vm: Item, host: Bin) -> Bin {
        let previous_host = std::mem::replace(&mut self.host_of[vm], host);
        let Some(counters) = &mut self.counters else { return previous_host };
        for &index in self.placement.constraints_of(vm) {
            let Some(level) = self.placement.constraints()[index].get_balance_level() else {
                continue;
            };
            let domain_of = &self.placement.levels()[level].domain_of;
            if let Some(&domain) = domain_of.get(previous_host) {
                counters.decrement(index, domain, 0);
            }
            if let Some(&domain) = domain_of.get(host) {
                counters.increment(index, domain, 0);
            }
        }
        previous_host
    }

    /// For each host, a co-location or balance constraint that refuses the unassigned `vm` there.
    pub fn create_conflict_finder(&self, vm: Item) -> impl Fn(Bin) -> Option<usize> {
        let constraints = self.placement.constraints();
        let levels = self.placement.levels();
        let indices = self.placement.constraints_of(vm).iter().copied();
        let find_required_domain = |index: usize| {
            let domain_of = &levels[constraints[index].get_colocation_level()?].domain_of;
            let mut members = constraints[index].vms.iter();
            let domain = members.find_map(|&member| domain_of.get(self.host_of[member]))?;
            Some((index, domain_of, *domain))
        };
        let required: Vec<_> = indices.clone().filter_map(find_required_domain).collect();
        move |host| {
            let split = required.iter().find(|(_, domain_of, domain)| domain_of[host] != *domain);
            split.map(|entry| entry.0).or_else(|| {
                let counters = self.counters.as_ref()?;
                indices.clone().find(|&index| {
                    let constraint = &constraints[index];
                    let scope = constraint.get_scope(levels);
                    let counts = counters.get_counts(index);
                    constraint.get_balance_level().is_some()
                        && !constraint.requirement.admits_arrival(scope, counts, vm, host)
                })
            })
        }
    }
}
