//! Inserts a unit where it adds the least penalty.

use rand::seq::IndexedRandom;
use smallvec::SmallVec;

use super::host_pool::append_window;
use super::state::{COUNTED_RULE_OPERATIONS, RepairState};
use crate::engine::{Bin, Random, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::presolve::UnitIndex;

/// The hosts among which a leaf takes the one with most free capacity, if one has no penalty.
const MIN_COMPARED_HOSTS: usize = 48;
const MIN_COMPARED_HOSTS_IN_GROUP: usize = 8;
/// The hosts that a unit tries from one list.
pub(super) const WINDOW_LENGTH: usize = 256;
/// The domains that a group tries, if one of them has no penalty and otherwise.
const MIN_COMPARED_DOMAINS: usize = 4;
const MAX_COMPARED_DOMAINS: usize = 24;
/// The most initial hosts of a unit's VMs that are tried ahead of a window.
const MAX_INITIAL_HOSTS: usize = 8;

/// What an insertion adds. `tightness` breaks ties, so that free capacity stays evenly spread.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct InsertionCost {
    pub penalty: f32,
    tightness: f32,
}

impl InsertionCost {
    /// The bound that admits any insertion whose penalty is finite and at most `penalty`.
    pub fn create_bound(penalty: f32) -> Self {
        Self { penalty: penalty.min(f32::MAX), tightness: f32::INFINITY }
    }
}

/// Where a unit may go.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// A host in the domain of the unit's parent. A root ignores it.
    pub anchor: Bin,
    /// A host whose domain a group may not use, or [`UNASSIGNED`].
    pub excluded: Bin,
    /// The most hosts to try from one list.
    pub window_length: usize,
}

impl Target {
    pub fn new(anchor: Bin) -> Self {
        Self { anchor, excluded: UNASSIGNED, window_length: WINDOW_LENGTH }
    }
}

impl RepairState<'_> {
    /// The roots in the order of insertion: those with listed candidates, since the others can adapt
    /// to them, and then by descending size and number of conflicts.
    pub fn order_roots(&self) -> Vec<UnitIndex> {
        let problem = self.problem;
        let mut roots: Vec<_> = self.units.iter_roots().collect();
        roots.sort_by_scalar(|&root| {
            let unit = &self.units.units[root];
            let indices = unit.vms.iter().flat_map(|&vm| problem.constraints_of(vm));
            let constraints = indices.map(|&index| &problem.constraints()[index]);
            let limiting =
                constraints.filter(|constraint| constraint.get_arrival_level().is_some());
            let neighbour_count: usize = limiting.map(|constraint| constraint.vms.len()).sum();
            -unit.size * (1.0 + neighbour_count as f64 / problem.type_of.len() as f64)
        });
        roots.sort_by_scalar(|&root| usize::from(self.units.units[root].candidates.is_none()));
        roots
    }

    /// Whether `host` is in the same domain as `anchor` at the level of the parent of `unit`.
    #[inline]
    pub fn is_within_parent(&self, unit: UnitIndex, host: Bin, anchor: Bin) -> bool {
        self.get_parent_level(unit).is_none_or(|level| {
            let domain_of = &self.problem.levels()[level].domain_of;
            domain_of[host] == domain_of[anchor]
        })
    }

    #[inline]
    fn get_parent_level(&self, unit: UnitIndex) -> Option<usize> {
        self.units.units[self.units.units[unit].parent?].level
    }

    /// Fills `hosts` with a sample of those that `unit` may try, all within its parent's domain.
    pub fn sample_hosts(
        &self,
        unit: UnitIndex,
        Target { anchor, window_length, .. }: Target,
        hosts: &mut Vec<Bin>,
        random: &mut Random,
    ) {
        let (problem, pool) = (self.problem, &self.pool);
        let description = &self.units.units[unit];
        hosts.clear();
        if !problem.migration.is_neutral() {
            let vms = description.vms.sample(random, MAX_INITIAL_HOSTS);
            let initial_hosts = vms.map(|&vm| problem.migration.get_initial_host(vm));
            hosts.extend(initial_hosts.filter(|&host| host != UNASSIGNED));
        }
        let domain = self.get_parent_level(unit).map(|level| {
            let level = &problem.levels()[level];
            &level.domains[level.domain_of[anchor]][..]
        });
        let lists = [description.candidates.as_deref(), domain].into_iter().flatten();
        match lists.min_by_key(|list| list.len()) {
            Some(list) => append_window(list, window_length, hosts, random),
            None => {
                // The host that was opened last has the most free capacity.
                hosts.extend(
                    pool.open_hosts.last().filter(|_| pool.open_hosts.len() > window_length),
                );
                append_window(&pool.open_hosts, window_length, hosts, random);
                if pool.opening_penalty.is_finite() {
                    append_window(&pool.closed_hosts, window_length / 8, hosts, random);
                }
            }
        }
        if domain.is_some() {
            hosts.retain(|&host| self.is_within_parent(unit, host, anchor));
        }
    }

    /// Inserts the unassigned `unit` at the lowest cost found, if that is below `bound`.
    pub fn insert_cheapest(
        &mut self,
        unit: UnitIndex,
        target: Target,
        bound: InsertionCost,
        random: &mut Random,
    ) -> Option<InsertionCost> {
        let mut hosts = Vec::new();
        self.sample_hosts(unit, target, &mut hosts, random);
        self.operation_count += 32 + hosts.len() / 4;
        match self.units.units[unit].level {
            None => self.insert_leaf(unit, &hosts, bound),
            Some(level) => self.insert_group(unit, level, &hosts, target, bound, random),
        }
    }

    pub fn insert_leaf(
        &mut self,
        leaf: UnitIndex,
        hosts: &[Bin],
        mut bound: InsertionCost,
    ) -> Option<InsertionCost> {
        let mut best_host = None;
        let is_root = self.units.units[leaf].parent.is_none();
        let min_host_count = if is_root { MIN_COMPARED_HOSTS } else { MIN_COMPARED_HOSTS_IN_GROUP };
        let demand = self.units.get_demand(leaf);
        self.graph.compute_penalties(leaf, &self.host_of);
        self.operation_count += 2 * self.graph.count_edges(leaf);
        for (index, &host) in hosts.iter().enumerate() {
            let is_unpenalised = |best| bound.penalty <= self.compute_host_penalty(leaf, best);
            if index >= min_host_count && best_host.is_some_and(is_unpenalised) {
                break;
            }
            self.operation_count += 4 + 2 * demand.len();
            let mut cost = InsertionCost {
                penalty: self.graph.get_penalty(host)
                    + self.compute_host_penalty(leaf, host)
                    + self.capacity.compute_delta(host, demand.iter().copied()),
                tightness: self.capacity.compute_tightness(host, demand),
            };
            if cost < bound && self.units.allows(leaf, host) {
                let cutoff = bound.penalty - cost.penalty;
                cost.penalty += self.counted_rules.compute_penalty(leaf, host, cutoff);
                self.operation_count +=
                    8 + COUNTED_RULE_OPERATIONS * self.counted_rules.count_memberships(leaf);
                if cost < bound {
                    (bound, best_host) = (cost, Some(host));
                }
            }
        }
        self.graph.clear_penalties(leaf, &self.host_of);
        self.insert(leaf, best_host?);
        Some(bound)
    }

    /// Tries the domains of `hosts` at `level`.
    fn insert_group(
        &mut self,
        group: UnitIndex,
        level: usize,
        hosts: &[Bin],
        target: Target,
        mut bound: InsertionCost,
        random: &mut Random,
    ) -> Option<InsertionCost> {
        let domain_of = &self.problem.levels()[level].domain_of;
        let mut tried: SmallVec<[usize; MAX_COMPARED_DOMAINS]> = SmallVec::new();
        tried.extend(domain_of.get(target.excluded).copied());
        let mut best_hosts = None;
        for &anchor in hosts {
            if tried.contains(&domain_of[anchor]) {
                continue;
            }
            tried.push(domain_of[anchor]);
            let target = Target { anchor, excluded: UNASSIGNED, ..target };
            if let Some(cost) = self.insert_children(group, target, bound, random) {
                (bound, best_hosts) = (cost, Some(self.list_hosts(group)));
            }
            self.remove_unit(group);
            let max_count = match best_hosts {
                Some(_) if bound.penalty == 0.0 => MIN_COMPARED_DOMAINS,
                None if target.window_length > WINDOW_LENGTH => usize::MAX,
                _ => MAX_COMPARED_DOMAINS,
            };
            if tried.len() >= max_count {
                break;
            }
        }
        self.insert_unit(group, &best_hosts?);
        Some(bound)
    }

    /// Inserts the children of `group` in the domain of the anchor, until their cost reaches `bound`.
    fn insert_children(
        &mut self,
        group: UnitIndex,
        target: Target,
        bound: InsertionCost,
        random: &mut Random,
    ) -> Option<InsertionCost> {
        let mut total = InsertionCost { penalty: 0.0, tightness: 0.0 };
        // Children that run in the domain already go first, so that they keep their hosts.
        for is_resident_pass in [true, false] {
            for index in 0..self.units.units[group].children.len() {
                let child = self.units.units[group].children[index];
                let host = self.problem.migration.get_initial_host(self.units.units[child].vms[0]);
                let is_resident =
                    host != UNASSIGNED && self.is_within_parent(child, host, target.anchor);
                if is_resident == is_resident_pass {
                    let remainder = InsertionCost::create_bound(bound.penalty - total.penalty);
                    let cost = self.insert_cheapest(child, target, remainder, random)?;
                    total.penalty += cost.penalty;
                    total.tightness += cost.tightness;
                }
            }
        }
        (total < bound).then_some(total)
    }

    /// Assigns `leaf`, if it has no host, in its parent's domain around `anchor`, or else together
    /// with the lowest ancestor that finds hosts elsewhere. False if none does.
    pub fn reinsert_leaf(&mut self, leaf: UnitIndex, anchor: Bin, random: &mut Random) -> bool {
        let bound = InsertionCost::create_bound(f32::MAX);
        let mut unit = leaf;
        while self.host_of[leaf] == UNASSIGNED
            && self.insert_cheapest(unit, Target::new(anchor), bound, random).is_none()
        {
            let Some(parent) = self.units.units[unit].parent else { return false };
            self.remove_unit(parent);
            unit = parent;
        }
        true
    }

    /// Keeps what is valid of the present hosts of `unit`, and inserts the rest. `split_leaves` are
    /// those whose VMs started on several hosts. False if some leaf is allowed on no host.
    pub fn complete_unit(
        &mut self,
        unit: UnitIndex,
        anchor: Bin,
        split_leaves: &[bool],
        random: &mut Random,
    ) -> bool {
        let description = &self.units.units[unit];
        let hosts = description.leaves.iter().map(|&leaf| self.host_of[leaf]);
        let mut hosts = hosts.filter(|&host| host != UNASSIGNED);
        self.operation_count += 16 + description.leaves.len();
        let is_valid = hosts.next().is_some_and(|first| match description.level {
            None => !split_leaves[unit] && self.units.allows(unit, first),
            Some(level) => {
                let domain_of = &self.problem.levels()[level].domain_of;
                hosts.all(|host| domain_of[host] == domain_of[first])
            }
        });
        if is_valid && self.complete_children(unit, split_leaves, random) {
            return true;
        }
        self.remove_unit(unit);
        let bound = InsertionCost::create_bound(f32::MAX);
        [WINDOW_LENGTH, usize::MAX].into_iter().any(|window_length| {
            let target = Target { window_length, ..Target::new(anchor) };
            self.insert_cheapest(unit, target, bound, random).is_some()
        })
    }

    fn complete_children(
        &mut self,
        unit: UnitIndex,
        split_leaves: &[bool],
        random: &mut Random,
    ) -> bool {
        let leaves = self.units.units[unit].leaves.iter();
        let anchor = leaves.map(|&leaf| self.host_of[leaf]).min().unwrap_or(UNASSIGNED);
        (0..self.units.units[unit].children.len()).all(|index| {
            self.complete_unit(self.units.units[unit].children[index], anchor, split_leaves, random)
        })
    }
}
