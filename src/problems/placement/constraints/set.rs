//! All constraints of a problem, indexed by VM, and their joint score.

use petgraph::unionfind::UnionFind;

use super::constraint::Constraint;
use super::counters::ConstraintCounters;
use super::kind::{ConstraintKind, Scope};
use super::level::Level;
use super::requirement::Requirement;
use crate::engine::{Bin, Item, Score};
use crate::problems::placement::indexing::list_members;

#[derive(Clone, Debug, Default)]
pub(crate) struct ConstraintSet {
    pub constraints: Vec<Constraint>,
    /// The soft rules use these too.
    pub levels: Vec<Level>,
    /// The VMs that co-location constraints link, directly or through each other.
    pub groups: Vec<Vec<Item>>,
    /// The indices of a VM's constraints and then its role in each.
    signatures: Vec<Vec<usize>>,
    /// The index of each VM's signature. Empty when there are no constraints.
    signature_of: Vec<u32>,
    /// For each signature, whether one of its constraints restricts hosts.
    has_restrictions: Vec<bool>,
}

impl ConstraintSet {
    pub(super) fn new(constraints: Vec<Constraint>, levels: Vec<Level>, vm_count: usize) -> Self {
        if constraints.is_empty() {
            return Self { levels, ..Self::default() };
        }
        let (signatures, signature_of) = build_signatures(&constraints, vm_count);
        let is_restriction: Vec<_> = constraints.iter().map(Constraint::restricts_hosts).collect();
        let has_restriction = |signature: &Vec<usize>| {
            signature[..signature.len() / 2].iter().any(|&index| is_restriction[index])
        };
        Self {
            has_restrictions: signatures.iter().map(has_restriction).collect(),
            groups: find_colocated_groups(&constraints, vm_count),
            constraints,
            levels,
            signatures,
            signature_of,
        }
    }

    /// A key that is equal for VMs that every constraint treats alike.
    #[inline]
    pub fn get_signature(&self, vm: Item) -> &[usize] {
        self.signature_of.get(vm).map_or(&[], |&index| &self.signatures[index as usize])
    }

    /// The indices of the constraints on `vm`, in order.
    #[inline]
    pub fn get_indices(&self, vm: Item) -> &[usize] {
        let signature = self.get_signature(vm);
        &signature[..signature.len() / 2]
    }

    /// Whether a constraint limits the hosts that `vm` may use.
    #[inline]
    pub fn is_restricted(&self, vm: Item) -> bool {
        self.signature_of.get(vm).is_some_and(|&index| self.has_restrictions[index as usize])
    }

    #[inline]
    fn iter_kinds(&self, vm: Item) -> impl Iterator<Item = (usize, &Requirement, Scope<'_>)> {
        self.get_indices(vm).iter().map(|&index| {
            let (kind, scope) = self.get_kind(index);
            (index, kind, scope)
        })
    }

    /// The index of each constraint on some of `vms`, with the positions of its own among those.
    pub(super) fn group_by_constraint(&self, vms: &[Item]) -> Vec<(usize, Vec<Item>)> {
        let mut memberships = Vec::new();
        for (position, &vm) in vms.iter().enumerate() {
            memberships.extend(self.get_indices(vm).iter().map(|&index| (index, position)));
        }
        memberships.sort_unstable();
        let groups = memberships.chunk_by(|a, b| a.0 == b.0);
        groups.map(|members| (members[0].0, members.iter().map(|it| it.1).collect())).collect()
    }

    /// Counters in which no VM is assigned.
    pub fn create_counters(&self) -> ConstraintCounters {
        ConstraintCounters::new(self.constraints.iter().map(|constraint| {
            let level = constraint.requirement.get_level();
            let domain_count = level.map_or(0, |level| self.levels[level].domains.len());
            (constraint.vms.len(), domain_count, constraint.requirement.get_thresholds())
        }))
    }

    #[inline]
    fn get_kind(&self, index: usize) -> (&Requirement, Scope<'_>) {
        let constraint = &self.constraints[index];
        (&constraint.requirement, constraint.get_scope(&self.levels))
    }

    /// Counts `vm` on `host`, and returns the score that this adds.
    pub fn record_arrival(&self, counters: &mut ConstraintCounters, vm: Item, host: Bin) -> Score {
        let indices = self.get_indices(vm).iter();
        indices.map(|&index| self.record_constraint_arrival(counters, index, vm, host)).sum()
    }

    /// Stops counting `vm` on `host`, and returns the score that this removes.
    pub fn record_departure(
        &self,
        counters: &mut ConstraintCounters,
        vm: Item,
        host: Bin,
    ) -> Score {
        let indices = self.get_indices(vm).iter();
        indices.map(|&index| self.record_constraint_departure(counters, index, vm, host)).sum()
    }

    /// The score that the unassigned `vm` would add on `host`.
    #[inline]
    pub fn score_arrival(&self, counters: &ConstraintCounters, vm: Item, host: Bin) -> Score {
        let indices = self.get_indices(vm).iter();
        indices.map(|&index| self.score_constraint_arrival(counters, index, vm, host)).sum()
    }

    /// [`Self::record_arrival`] for the constraint with this `index` alone.
    #[inline]
    pub fn record_constraint_arrival(
        &self,
        counters: &mut ConstraintCounters,
        index: usize,
        vm: Item,
        host: Bin,
    ) -> Score {
        let score = self.score_constraint_arrival(counters, index, vm, host);
        let (kind, _) = self.get_kind(index);
        if let Some(level) = kind.get_level() {
            counters.increment(index, self.levels[level].domain_of[host], kind.get_role(vm));
        }
        score
    }

    /// [`Self::record_departure`] for the constraint with this `index` alone.
    #[inline]
    pub fn record_constraint_departure(
        &self,
        counters: &mut ConstraintCounters,
        index: usize,
        vm: Item,
        host: Bin,
    ) -> Score {
        let (kind, _) = self.get_kind(index);
        if let Some(level) = kind.get_level() {
            counters.decrement(index, self.levels[level].domain_of[host], kind.get_role(vm));
        }
        self.score_constraint_arrival(counters, index, vm, host)
    }

    /// [`Self::score_arrival`] for the constraint with this `index` alone.
    #[inline]
    pub fn score_constraint_arrival(
        &self,
        counters: &ConstraintCounters,
        index: usize,
        vm: Item,
        host: Bin,
    ) -> Score {
        let (kind, scope) = self.get_kind(index);
        kind.score_arrival(scope, counters.get_counts(index), vm, host)
    }

    /// Whether every constraint admits the unassigned `vm` on `host`.
    #[inline]
    pub fn admits_arrival(&self, counters: &ConstraintCounters, vm: Item, host: Bin) -> bool {
        self.iter_kinds(vm).all(|(index, kind, scope)| {
            kind.admits_arrival(scope, counters.get_counts(index), vm, host)
        })
    }

    /// Sets `prices` to infinity on each host where a constraint refuses the unassigned `vm`.
    #[inline]
    pub fn mask_hosts(
        &self,
        counters: &ConstraintCounters,
        vm: Item,
        host_of: &[Bin],
        prices: &mut [f32],
    ) {
        for (index, kind, scope) in self.iter_kinds(vm) {
            kind.mask_hosts(scope, counters.get_counts(index), vm, host_of, prices);
        }
    }

    /// Whether `vm`, which is on `host`, takes part in a violation.
    #[inline]
    pub fn is_violated_by(&self, counters: &ConstraintCounters, vm: Item, host: Bin) -> bool {
        let mut indices = self.get_indices(vm).iter();
        indices.any(|&index| self.is_constraint_violated_by(counters, index, vm, host))
    }

    /// [`Self::is_violated_by`] for the constraint with this `index` alone.
    #[inline]
    pub fn is_constraint_violated_by(
        &self,
        counters: &ConstraintCounters,
        index: usize,
        vm: Item,
        host: Bin,
    ) -> bool {
        let (kind, scope) = self.get_kind(index);
        kind.is_violated_by(scope, counters.get_counts(index), vm, host)
    }

    /// The score of a complete `assignment`. `scratch` holds only zeros, before and after.
    pub fn score_assignment(&self, assignment: &[Bin], scratch: &mut Vec<u32>) -> Score {
        let score_constraint = |constraint: &Constraint| {
            constraint.requirement.score_assignment(
                constraint.get_scope(&self.levels),
                assignment,
                scratch,
            )
        };
        self.constraints.iter().map(score_constraint).sum()
    }

    /// The minimum over the constraints on `vm` of the hosts allowed, out of `host_count`.
    pub fn count_allowed_hosts(&self, vm: Item, host_count: usize) -> usize {
        if !self.is_restricted(vm) {
            return host_count;
        }
        let counts = self.iter_kinds(vm).map(|(_, kind, _)| kind.count_allowed_hosts(host_count));
        counts.min().unwrap_or(host_count)
    }
}

/// The signatures, and the index of each VM's. Consecutive VMs that no constraint tells apart, such
/// as the copies of a counted VM, share one.
fn build_signatures(constraints: &[Constraint], vm_count: usize) -> (Vec<Vec<usize>>, Vec<u32>) {
    let mut is_first = vec![false; vm_count + 1];
    for Constraint { vms, requirement, .. } in constraints {
        let is_alike =
            |&a: &Item, &b: &Item| a + 1 == b && requirement.get_role(a) == requirement.get_role(b);
        for run in vms.chunk_by(is_alike) {
            is_first[run[0]] = true;
            is_first[run[0] + run.len()] = true;
        }
    }
    let mut signature_of = Vec::with_capacity(vm_count);
    let mut last_index = 0;
    for &is_first in &is_first[..vm_count] {
        last_index += u32::from(is_first);
        signature_of.push(last_index);
    }
    let mut signatures = vec![Vec::new(); last_index as usize + 1];
    for is_role_pass in [false, true] {
        for (index, constraint) in constraints.iter().enumerate() {
            for &vm in constraint.vms.iter().filter(|&&vm| is_first[vm]) {
                let entry = if is_role_pass { constraint.requirement.get_role(vm) } else { index };
                signatures[signature_of[vm] as usize].push(entry);
            }
        }
    }
    (signatures, signature_of)
}

fn find_colocated_groups(constraints: &[Constraint], vm_count: usize) -> Vec<Vec<Item>> {
    let mut links = UnionFind::new(vm_count);
    let colocating =
        constraints.iter().filter(|constraint| constraint.get_colocation_level().is_some());
    for pair in colocating.flat_map(|constraint| constraint.vms.windows(2)) {
        links.union(pair[0], pair[1]);
    }
    let mut groups = list_members(&links.into_labeling());
    groups.retain(|group| group.len() > 1);
    groups
}
