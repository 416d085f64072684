//! The hosts and domains whose capacity a migrating VM holds at both ends, and their initial usage.

use rustc_hash::FxHashMap;

use crate::engine::{Bin, Item, UNASSIGNED};

use crate::problems::placement::{ConstraintKind, Placement, RoleCounts, placed};

/// A host or a domain with limited capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CapacityScope {
    Host(Bin),
    /// One domain of the arrival level of the constraint `rule`.
    Domain {
        rule: usize,
        domain: usize,
    },
}

impl CapacityScope {
    /// The scopes that `vm` holds on `host` and not on `other_host`.
    pub(super) fn iter_held(
        placement: &Placement,
        vm: Item,
        host: Bin,
        other_host: Bin,
    ) -> impl Iterator<Item = Self> {
        let domains = placement.constraints_of(vm).iter().filter_map(move |&rule| {
            let level = placement.constraints()[rule].get_arrival_level()?;
            let domain_of = &placement.levels()[level].domain_of;
            let domain = domain_of[host];
            (domain_of.get(other_host) != Some(&domain)).then_some(Self::Domain { rule, domain })
        });
        std::iter::once(Self::Host(host)).chain(domains)
    }

    /// The index in the scope's [`RoleCounts`] at which `vm` is counted. A domain counts all its
    /// VMs, and a host only those that it does not admit.
    pub(super) fn get_count_index(self, placement: &Placement, vm: Item) -> Option<usize> {
        match self {
            Self::Host(host) => {
                (!placement.host_type(host).admits(placement.shape(vm))).then_some(0)
            }
            Self::Domain { rule, .. } => {
                Some(placement.constraints()[rule].requirement.get_role(vm))
            }
        }
    }
}

/// What the scopes hold before the first migration.
#[derive(Clone, Debug)]
pub(super) struct InitialUsage {
    /// The sums of the dimensions, host by host.
    pub used: Vec<i64>,
    vm_counts: FxHashMap<CapacityScope, RoleCounts>,
}

impl InitialUsage {
    pub fn new(placement: &Placement, host_of: &[Bin]) -> Self {
        let mut vm_counts = FxHashMap::<_, RoleCounts>::default();
        for (vm, host) in placed(host_of) {
            for scope in CapacityScope::iter_held(placement, vm, host, UNASSIGNED) {
                if let Some(index) = scope.get_count_index(placement, vm) {
                    vm_counts.entry(scope).or_default()[index] += 1;
                }
            }
        }
        Self { used: placement.usage(host_of).0, vm_counts }
    }

    pub fn get_vm_counts(&self, scope: CapacityScope) -> RoleCounts {
        self.vm_counts.get(&scope).copied().unwrap_or_default()
    }
}
