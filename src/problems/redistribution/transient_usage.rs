//! The capacity held while VMs migrate, which tells the planner and the exact search what is safe.

use rustc_hash::FxHashMap;

use super::capacity_scope::{CapacityScope, InitialUsage};
use super::model::Redistribution;
use super::plan::Hop;
use crate::engine::{Bin, Item, Problem};
use crate::problems::placement::{ConstraintKind, Placement, RoleCounts, add};

/// Why a VM cannot arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The host is drained, or too small even when empty.
    Unfit,
    /// A constraint keeps the VM off the host.
    Barred,
    /// There is no room at present.
    Full(CapacityScope),
}

/// What the scopes hold while VMs move. It stores only those that changed, so it costs nothing to
/// set up.
#[derive(Clone)]
pub(crate) struct TransientUsage<'a> {
    placement: &'a Placement,
    initial_usage: &'a InitialUsage,
    /// Where each changed host's row of `used` begins.
    rows: FxHashMap<Bin, usize>,
    used: Vec<i64>,
    vm_counts: FxHashMap<CapacityScope, RoleCounts>,
}

impl<'a> TransientUsage<'a> {
    /// The fleet before the first move.
    pub fn new(problem: &'a Redistribution) -> Self {
        let (rows, used, vm_counts) = Default::default();
        Self {
            placement: problem.placement(),
            initial_usage: &problem.initial_usage,
            rows,
            used,
            vm_counts,
        }
    }

    /// The scopes that a move takes when it begins.
    pub fn entered(&self, hop: Hop) -> impl Iterator<Item = CapacityScope> + use<'a> {
        CapacityScope::iter_held(self.placement, hop.vm, hop.to, hop.from)
    }

    /// The scopes that a move frees when it ends.
    pub fn vacated(&self, hop: Hop) -> impl Iterator<Item = CapacityScope> + use<'a> {
        CapacityScope::iter_held(self.placement, hop.vm, hop.from, hop.to)
    }

    /// What keeps a move from beginning now. A new VM comes from [`UNASSIGNED`].
    pub fn obstacle(&self, hop: Hop) -> Option<Obstacle> {
        let Self { placement, .. } = self;
        if !placement.host_type(hop.to).admits(placement.shape(hop.vm)) {
            return Some(Obstacle::Unfit);
        }
        let mut rules = placement.constraints_of(hop.vm).iter().copied();
        if !rules.all(|rule| placement.constraints()[rule].allows(hop.to)) {
            return Some(Obstacle::Barred);
        }
        self.entered(hop).find(|&scope| !self.has_room(scope, hop.vm)).map(Obstacle::Full)
    }

    /// The first of `hosts`, going round from `first`, that `is_eligible` and takes the VM now.
    pub fn find_accepting_host(
        &self,
        (vm, from): (Item, Bin),
        first: Bin,
        is_eligible: impl Fn(Bin) -> bool,
    ) -> Option<Hop> {
        let hosts = (first..self.placement.bins()).chain(0..first);
        let mut hops =
            hosts.filter(|&to| to != from && is_eligible(to)).map(|to| Hop { vm, from, to });
        hops.find(|&hop| self.obstacle(hop).is_none())
    }

    /// Whether a scope is within its limits with one more VM.
    pub fn has_room(&self, scope: CapacityScope, vm: Item) -> bool {
        match scope {
            CapacityScope::Host(host) => self.is_host_within_limits(host, |dimension| {
                self.placement.shape(vm).demand[dimension]
            }),
            CapacityScope::Domain { rule, .. } => {
                self.placement.constraints()[rule].has_room_for(vm, self.get_vm_counts(scope))
            }
        }
    }

    /// The first dimension in which a host has too little free for a VM.
    pub fn shortage(&self, host: Bin, vm: Item) -> Option<usize> {
        let (kind, demand) = (self.placement.host_type(host), &self.placement.shape(vm).demand);
        let mut dimensions = self.used(host).iter().zip(demand).enumerate();
        dimensions.position(|(at, (used, demand))| {
            *demand > kind.max_vm_demand[at].min(kind.limit[at] - used)
        })
    }

    /// Whether a scope is past its limits.
    pub fn is_over(&self, scope: CapacityScope) -> bool {
        match scope {
            CapacityScope::Host(host) => !self.is_host_within_limits(host, |_| 0),
            CapacityScope::Domain { rule, .. } => !self.placement.constraints()[rule]
                .requirement
                .is_within_limit(self.get_vm_counts(scope)),
        }
    }

    fn get_vm_counts(&self, scope: CapacityScope) -> RoleCounts {
        self.vm_counts
            .get(&scope)
            .copied()
            .unwrap_or_else(|| self.initial_usage.get_vm_counts(scope))
    }

    /// Whether `host` admits all its VMs, and has `extra_demand` free in each dimension.
    fn is_host_within_limits(&self, host: Bin, extra_demand: impl Fn(usize) -> i64) -> bool {
        let limits = &self.placement.host_type(host).limit;
        let mut dimensions = self.used(host).iter().zip(limits).enumerate();
        self.get_vm_counts(CapacityScope::Host(host)) == RoleCounts::default()
            && dimensions.all(|(dimension, (used, limit))| used + extra_demand(dimension) <= *limit)
    }

    /// The sums of the dimensions on a host.
    pub fn used(&self, host: Bin) -> &[i64] {
        let width = self.placement.columns().len();
        match self.rows.get(&host) {
            Some(&row) => &self.used[row..][..width],
            None => &self.initial_usage.used[host * width..][..width],
        }
    }

    /// Adds a VM to a scope so many `times`: 1 or -1.
    pub fn add(&mut self, scope: CapacityScope, vm: Item, times: i64) {
        if let Some(index) = scope.get_count_index(self.placement, vm) {
            let counts = self
                .vm_counts
                .entry(scope)
                .or_insert_with(|| self.initial_usage.get_vm_counts(scope));
            counts[index] = counts[index].wrapping_add_signed(times as i32);
        }
        if let CapacityScope::Host(host) = scope {
            let width = self.placement.columns().len();
            let row = *self.rows.entry(host).or_insert_with(|| {
                self.used.extend_from_slice(&self.initial_usage.used[host * width..][..width]);
                self.used.len() - width
            });
            add(&mut self.used[row..][..width], &self.placement.shape(vm).demand, times);
        }
    }

    /// Begins a move: the VM now holds both ends.
    pub fn begin(&mut self, hop: Hop) {
        self.entered(hop).for_each(|scope| self.add(scope, hop.vm, 1));
    }

    /// Ends a move that has begun.
    pub fn end(&mut self, hop: Hop) {
        self.vacated(hop).for_each(|scope| self.add(scope, hop.vm, -1));
    }

    /// Makes a whole move.
    pub fn make(&mut self, hop: Hop) {
        self.begin(hop);
        self.end(hop);
    }
}
