//! The terms of a score, and their sum from scratch.

use crate::engine::{Bin, Item, Problem, Score};
use crate::problems::placement::Placement;
use crate::problems::placement::instance::score_shape_on_type;

impl Placement {
    /// The cost that stands for one watt in a [`Score`].
    #[doc(hidden)]
    pub fn cost_per_watt(&self) -> f64 {
        self.costs.per_watt
    }

    /// Whether a VM's score depends on its host through more than the sums of the dimensions.
    pub(crate) fn has_pair_scores(&self) -> bool {
        self.costs.has_pair_scores || !self.migration.is_neutral()
    }

    /// Whether the cost depends only on which hosts are on.
    pub(crate) fn has_flat_costs(&self) -> bool {
        self.utilisation_dimensions.is_empty()
            && self.migration.is_neutral()
            && self.soft_rules.is_empty()
            && self.costs.shares.is_none()
            && self.types.iter().all(|kind| kind.joules_per.is_empty())
    }

    /// The violation that one integer of overload counts for, in each dimension.
    pub(crate) fn overload_weights(&self) -> &[f32] {
        &self.costs.weights
    }

    /// The score of a host of type `kind` whose `residents` VMs use `used(dimension)`.
    #[inline(always)]
    pub(crate) fn host_score(
        &self,
        kind: usize,
        residents: usize,
        used: impl Fn(usize) -> i64,
    ) -> Score {
        let (host, curve) = (&self.types[kind], &self.costs.curves[kind]);
        if residents == 0 {
            return Score { violation: 0, cost: if host.always_on { curve.idle } else { 0 } };
        }
        let mut violation = 0;
        for (dimension, (limit, weight)) in host.limit.iter().zip(&self.costs.weights).enumerate() {
            let over = (used(dimension) - limit).max(0);
            violation += (over as f32 * weight) as i64 + i64::from(over > 0);
        }
        if let Some(shares) = &self.costs.shares {
            return Score { violation, cost: shares.compute_cost(kind, used) };
        }
        let mut power = 0.0;
        for dimension in self.utilisation_dimensions() {
            let position = curve.position(used(dimension));
            let segment = position as i32;
            let [base, rise] = self.costs.table[curve.first + segment as usize];
            power += base + rise * (position - segment as f32);
        }
        Score {
            violation,
            cost: if self.utilisation_dimensions.is_empty() {
                curve.idle
            } else {
                i64::from(power as i32)
            },
        }
    }

    /// What a VM adds on a host beyond its demand: its activity, its move, and a violation if it is
    /// too wide.
    #[inline]
    pub(crate) fn pair_score(&self, vm: Item, host: Bin) -> Score {
        let moving = Score { violation: 0, cost: self.migration.cost(vm, host) };
        if !self.costs.has_pair_scores {
            return moving;
        }
        moving
            + match self.costs.pairs.get(self.shape_of[vm] * self.types.len() + self.type_of[host])
            {
                Some(&score) => score,
                None => {
                    score_shape_on_type(self.shape(vm), self.host_type(host), self.costs.per_watt)
                }
            }
    }

    /// The score of the spares that `min_hosts` calls for.
    pub(crate) fn spare_score(&self, on: usize, is_empty: impl Fn(Bin) -> bool) -> Score {
        let cost = self
            .spares(self.min_hosts.saturating_sub(on), is_empty)
            .map(|host| self.costs.curves[self.type_of[host]].idle)
            .sum();
        Score { violation: if self.min_hosts > self.bins() { Score::BREACH } else { 0 }, cost }
    }

    pub(crate) fn score_from_scratch(&self, assignment: &[Bin]) -> Score {
        let (used, residents) = self.usage(assignment);
        let (width, mut on, mut score) = (self.dimensions.len(), 0, Score::ZERO);
        for (host, &kind) in self.type_of.iter().enumerate() {
            let used = &used[host * width..][..width];
            score += self.host_score(kind, residents[host], |dimension| used[dimension]);
            on += usize::from(residents[host] > 0 || self.types[kind].always_on);
        }
        score
            + self.spare_score(on, |host| residents[host] == 0)
            + self.vm_scores(assignment, &mut Vec::new())
    }

    /// The part of the score that the sums of the dimensions do not decide. `counts` is scratch
    /// space that holds only zeros.
    pub(crate) fn vm_scores(&self, assignment: &[Bin], counts: &mut Vec<u32>) -> Score {
        let mut score = self.constraint_set.score_assignment(assignment, counts);
        score.violation +=
            self.migration.get_budget().get_violation(self.migration.moves(assignment));
        score.cost += self.soft_rules.compute_cost(self.levels(), assignment);
        if self.has_pair_scores() {
            score += assignment.iter().enumerate().map(|(vm, &to)| self.pair_score(vm, to)).sum();
        }
        score
    }
}
