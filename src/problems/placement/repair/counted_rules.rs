//! The constraints that neither units nor edges represent, scored through their trait.

use super::conflict_graph::get_pairwise_level;
use crate::engine::{Bin, Item, Score};
use crate::problems::placement::Placement;
use crate::problems::placement::constraints::{ConstraintCounters, ConstraintSet};
use crate::problems::placement::presolve::{UnitIndex, Units};

pub(super) struct CountedRules<'a> {
    set: &'a ConstraintSet,
    counters: ConstraintCounters,
    /// For each leaf, the index of each constraint with the VM that it binds, in order.
    memberships: Vec<Vec<(u32, u32)>>,
    /// For each leaf, whether one constraint binds several of its VMs.
    has_repeats: Vec<bool>,
    violations: Vec<i64>,
    pub weights: Vec<f32>,
}

impl<'a> CountedRules<'a> {
    pub fn new(problem: &'a Placement, units: &Units) -> Self {
        let set = &problem.constraint_set;
        let mut memberships = vec![Vec::new(); units.leaf_count];
        for (index, constraint) in set.constraints.iter().enumerate() {
            let is_represented = constraint.restricts_hosts()
                || units.is_merged(constraint)
                || get_pairwise_level(constraint).is_some();
            for &vm in constraint.vms.iter().filter(|_| !is_represented) {
                memberships[units.leaf_of[vm]].push((index as u32, vm as u32));
            }
        }
        let has_repeat = |list: &Vec<(u32, u32)>| list.windows(2).any(|at| at[0].0 == at[1].0);
        Self {
            set,
            counters: set.create_counters(),
            has_repeats: memberships.iter().map(has_repeat).collect(),
            memberships,
            violations: vec![0; set.constraints.len()],
            weights: vec![1.0; set.constraints.len()],
        }
    }

    #[inline]
    pub fn count_memberships(&self, leaf: UnitIndex) -> usize {
        self.memberships[leaf].len()
    }

    pub fn is_violated(&self, constraint: usize) -> bool {
        self.violations[constraint] > 0
    }

    pub fn is_violated_by(&self, constraint: usize, vm: Item, host: Bin) -> bool {
        self.set.is_constraint_violated_by(&self.counters, constraint, vm, host)
    }

    /// Counts `leaf` on `host`, and returns the penalty that this adds. `on_violation` gets the
    /// index of each constraint that it violates.
    #[inline]
    pub fn record_arrival(
        &mut self,
        leaf: UnitIndex,
        host: Bin,
        mut on_violation: impl FnMut(usize),
    ) -> f32 {
        let mut penalty = 0.0;
        for (index, vm) in iter_memberships(&self.memberships[leaf]) {
            let score = self.set.record_constraint_arrival(&mut self.counters, index, vm, host);
            if score.violation != 0 {
                self.violations[index] += score.violation;
                penalty += self.apply_weight(index, score);
                on_violation(index);
            }
        }
        penalty
    }

    /// Stops counting `leaf` on `host`, and returns the penalty that this removes.
    #[inline]
    pub fn record_departure(&mut self, leaf: UnitIndex, host: Bin) -> f32 {
        let mut penalty = 0.0;
        for (index, vm) in iter_memberships(&self.memberships[leaf]) {
            let score = self.set.record_constraint_departure(&mut self.counters, index, vm, host);
            self.violations[index] -= score.violation;
            penalty += self.apply_weight(index, score);
        }
        penalty
    }

    /// The penalty that the uncounted `leaf` would add on `host`, or a part of it above `cutoff`.
    #[inline]
    pub fn compute_penalty(&mut self, leaf: UnitIndex, host: Bin, cutoff: f32) -> f32 {
        if self.has_repeats[leaf] {
            self.record_arrival(leaf, host, |_| {});
            return self.record_departure(leaf, host);
        }
        let mut penalty = 0.0;
        for (index, vm) in iter_memberships(&self.memberships[leaf]) {
            let score = self.set.score_constraint_arrival(&self.counters, index, vm, host);
            penalty += self.apply_weight(index, score);
            if penalty > cutoff {
                break;
            }
        }
        penalty
    }

    #[inline]
    fn apply_weight(&self, constraint: usize, score: Score) -> f32 {
        self.weights[constraint] * (score.violation / Score::BREACH) as f32
    }
}

#[inline]
fn iter_memberships(memberships: &[(u32, u32)]) -> impl Iterator<Item = (usize, Item)> {
    memberships.iter().map(|&(index, vm)| (index as usize, vm as Item))
}
