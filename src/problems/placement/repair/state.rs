//! Leaves on hosts, with every penalty term kept up to date.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::capacity::Capacity;
use super::conflict_graph::ConflictGraph;
use super::counted_rules::CountedRules;
use super::domain_penalties::DomainPenalties;
use super::host_pool::HostPool;
use crate::engine::{Bin, Effort, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::Placement;
use crate::problems::placement::presolve::{UnitIndex, Units};

/// The initial penalty for one migration. It is below that of any violation.
pub(super) const MIN_MOVE_WEIGHT: f32 = 0.25;
/// The elementary operations, such as reading an edge or a dimension, in one step of effort.
const OPERATIONS_PER_STEP: usize = 16;
/// The operations that scoring one counted constraint takes.
pub(super) const COUNTED_RULE_OPERATIONS: usize = 8;

/// Something that may be violated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Suspect {
    Host(Bin),
    /// An edge of this leaf.
    Leaf(UnitIndex),
    CountedRule(usize),
}

pub(super) struct RepairState<'a> {
    pub problem: &'a Placement,
    pub units: Units<'a>,
    pub capacity: Capacity,
    pub graph: ConflictGraph,
    pub counted_rules: CountedRules<'a>,
    pub domain_penalties: DomainPenalties<'a>,
    pub pool: HostPool,
    /// The host of each leaf.
    pub host_of: Vec<Bin>,
    /// The leaves on each host, and the index of each leaf among them.
    pub residents: Vec<Vec<UnitIndex>>,
    positions: Vec<usize>,
    /// The VMs that are away from their initial hosts, and the penalty for each.
    pub move_count: usize,
    pub move_weight: f32,
    /// It covers every violation but that of the move budget.
    pub suspects: IndexSet<Suspect, FxBuildHasher>,
    /// While it is recording, each leaf that has changed with the host that it had before.
    pub undo_log: Option<Vec<(UnitIndex, Bin)>>,
    /// The operations that are not yet charged to a meter.
    pub operation_count: usize,
}

impl<'a> RepairState<'a> {
    pub fn new(problem: &'a Placement) -> Self {
        let units = Units::new(problem);
        Self {
            problem,
            capacity: Capacity::new(problem),
            graph: ConflictGraph::new(problem, &units),
            counted_rules: CountedRules::new(problem, &units),
            domain_penalties: DomainPenalties::default(),
            pool: HostPool::default(),
            host_of: vec![UNASSIGNED; units.leaf_count],
            residents: vec![Vec::new(); problem.type_of.len()],
            positions: vec![0; units.leaf_count],
            move_count: 0,
            move_weight: MIN_MOVE_WEIGHT,
            suspects: IndexSet::default(),
            undo_log: None,
            operation_count: 64 * units.leaf_of.len(),
            units,
        }
    }

    /// The effort since the last call.
    pub fn take_effort(&mut self) -> Effort {
        (1 + std::mem::take(&mut self.operation_count) / OPERATIONS_PER_STEP) as Effort
    }

    /// The VMs of `leaf` that have to migrate to be on `host`.
    #[inline]
    pub fn count_moves(&self, leaf: UnitIndex, host: Bin) -> usize {
        let migration = &self.problem.migration;
        if migration.is_neutral() {
            return 0;
        }
        self.units.units[leaf].vms.iter().filter(|&&vm| migration.is_moved(vm, host)).count()
    }

    /// The penalty for `leaf` on `host` that depends on no other leaf.
    #[inline]
    pub fn compute_own_penalty(&self, leaf: UnitIndex, host: Bin) -> f32 {
        self.move_weight * self.count_moves(leaf, host) as f32
            + self.domain_penalties.compute_penalty(leaf, host)
    }

    /// [`Self::compute_own_penalty`], plus the penalty for switching `host` on.
    #[inline]
    pub fn compute_host_penalty(&self, leaf: UnitIndex, host: Bin) -> f32 {
        let is_on = self.pool.is_open[host] || !self.residents[host].is_empty();
        self.compute_own_penalty(leaf, host) + if is_on { 0.0 } else { self.pool.opening_penalty }
    }

    /// Assigns the unassigned `leaf` to `host`.
    pub fn insert(&mut self, leaf: UnitIndex, host: Bin) {
        self.host_of[leaf] = host;
        self.positions[leaf] = self.residents[host].len();
        self.residents[host].push(leaf);
        self.move_count += self.count_moves(leaf, host);
        self.capacity.update(host, self.units.get_demand(leaf), 1);
        if self.capacity.is_overloaded(host) {
            self.suspects.insert(Suspect::Host(host));
        }
        if self.graph.count_edges(leaf) > 0 {
            self.suspects.insert(Suspect::Leaf(leaf));
        }
        self.counted_rules.record_arrival(leaf, host, |constraint| {
            self.suspects.insert(Suspect::CountedRule(constraint));
        });
        self.charge_update(leaf);
    }

    /// Unassigns `leaf` if it has a host. Returns the penalty that this removes, edges aside.
    pub fn remove(&mut self, leaf: UnitIndex) -> f32 {
        let host = std::mem::replace(&mut self.host_of[leaf], UNASSIGNED);
        let Some(residents) = self.residents.get_mut(host) else { return 0.0 };
        if let Some(undo_log) = &mut self.undo_log {
            undo_log.push((leaf, host));
        }
        residents.swap_remove(self.positions[leaf]);
        if let Some(&moved) = residents.get(self.positions[leaf]) {
            self.positions[moved] = self.positions[leaf];
        }
        self.move_count -= self.count_moves(leaf, host);
        self.charge_update(leaf);
        let demand = self.units.get_demand(leaf);
        self.capacity.update(host, demand, -1);
        self.capacity.compute_delta(host, demand.iter().copied())
            + self.counted_rules.record_departure(leaf, host)
            + self.compute_own_penalty(leaf, host)
    }

    /// Unassigns the leaves of `unit`, and returns the penalty that this removes.
    pub fn remove_unit(&mut self, unit: UnitIndex) -> f32 {
        let mut penalty = 0.0;
        for index in 0..self.units.units[unit].leaves.len() {
            let leaf = self.units.units[unit].leaves[index];
            if self.host_of[leaf] != UNASSIGNED {
                penalty += self.graph.compute_penalty(leaf, self.host_of[leaf], &self.host_of);
                penalty += self.remove(leaf);
            }
        }
        penalty
    }

    /// Returns each leaf of `undo_log` to the host of its first entry.
    pub fn roll_back(&mut self, mut undo_log: Vec<(UnitIndex, Bin)>) {
        undo_log.sort_by_scalar(|entry| entry.0);
        undo_log.dedup_by_key(|entry| entry.0);
        for (leaf, host) in undo_log {
            if self.host_of[leaf] != host {
                self.remove(leaf);
                self.insert(leaf, host);
            }
        }
    }

    /// The host of each leaf of `unit`.
    pub fn list_hosts(&self, unit: UnitIndex) -> Vec<Bin> {
        self.units.units[unit].leaves.iter().map(|&leaf| self.host_of[leaf]).collect()
    }

    /// Assigns the leaves of the unassigned `unit` to `hosts`.
    pub fn insert_unit(&mut self, unit: UnitIndex, hosts: &[Bin]) {
        for (index, &host) in hosts.iter().enumerate() {
            self.insert(self.units.units[unit].leaves[index], host);
        }
    }

    /// Opens the hosts of `unit`, which is assigned.
    pub fn open_hosts_of(&mut self, unit: UnitIndex) {
        for &leaf in &self.units.units[unit].leaves {
            self.pool.open_host(self.host_of[leaf]);
        }
    }

    /// Halves the increase of every weight, so that old violations lose their influence.
    pub fn decay_weights(&mut self) {
        let weights = self.capacity.weights.iter_mut().chain(&mut self.counted_rules.weights);
        for weight in weights.chain(self.graph.iter_weights()) {
            *weight = (*weight + 1.0) / 2.0;
            self.operation_count += 1;
        }
        self.domain_penalties.decay_weights();
        self.move_weight = (self.move_weight + MIN_MOVE_WEIGHT) / 2.0;
    }

    fn charge_update(&mut self, leaf: UnitIndex) {
        self.operation_count += 24
            + 2 * self.problem.dimensions.len()
            + 2 * COUNTED_RULE_OPERATIONS * self.counted_rules.count_memberships(leaf);
    }
}
