//! One constraint: its VMs, its requirement and its name.

use super::counters::RoleCounts;
use super::kind::{ConstraintKind, Scope};
use super::level::Level;
use super::requirement::Requirement;
use crate::engine::{Bin, Item};

/// A rule, one depth of a package, or an immovable VM.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// The VMs that it binds, in order.
    pub vms: Vec<Item>,
    /// What it requires of them.
    pub requirement: Requirement,
    /// What messages call it, such as "rule 2 (apart: db-1, db-2)".
    pub name: String,
    /// Whether a VM that restarts after a failure keeps it too.
    pub binds_restarts: bool,
}

impl Constraint {
    pub(super) fn new(vms: Vec<Item>, requirement: Requirement, name: String) -> Self {
        Self { vms, binds_restarts: requirement.binds_restarts(), requirement, name }
    }

    #[inline]
    pub(crate) fn get_scope<'a>(&'a self, levels: &'a [Level]) -> Scope<'a> {
        Scope { vms: &self.vms, levels }
    }

    /// Whether its VMs may use `host` at all.
    #[inline]
    pub fn allows(&self, host: Bin) -> bool {
        self.requirement.allows(host)
    }

    /// Whether it limits the hosts that its VMs may use, wherever the other VMs are.
    pub(crate) fn restricts_hosts(&self) -> bool {
        self.get_listed_hosts().is_some()
    }

    /// See [`ConstraintKind::get_listed_hosts`].
    pub(crate) fn get_listed_hosts(&self) -> Option<&[Bin]> {
        self.requirement.get_listed_hosts()
    }

    /// See [`ConstraintKind::get_required_hosts`].
    #[inline]
    pub(crate) fn get_required_hosts(&self) -> Option<&[Bin]> {
        self.requirement.get_required_hosts()
    }

    /// See [`ConstraintKind::get_colocation_level`].
    #[inline]
    pub(crate) fn get_colocation_level(&self) -> Option<usize> {
        self.requirement.get_colocation_level()
    }

    /// See [`ConstraintKind::get_balance_level`].
    #[inline]
    pub(crate) fn get_balance_level(&self) -> Option<usize> {
        self.requirement.get_balance_level()
    }

    /// See [`ConstraintKind::get_arrival_level`].
    #[inline]
    pub(crate) fn get_arrival_level(&self) -> Option<usize> {
        self.requirement.get_arrival_level()
    }

    /// Whether `vm` may join `counts` others in a domain of the arrival level.
    #[inline]
    pub(crate) fn has_room_for(&self, vm: Item, mut counts: RoleCounts) -> bool {
        counts[self.requirement.get_role(vm)] += 1;
        self.requirement.is_within_limit(counts)
    }

    /// Whether `vm` may join the VMs `others` in a domain of the arrival level.
    pub(crate) fn admits_beside(&self, vm: Item, others: impl Iterator<Item = Item>) -> bool {
        let mut counts = RoleCounts::default();
        for other in others {
            counts[self.requirement.get_role(other)] += 1;
        }
        self.has_room_for(vm, counts)
    }
}
