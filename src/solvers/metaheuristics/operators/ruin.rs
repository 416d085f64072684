//! Takes items out, and puts them back greedily.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::worker::{Ruin, Worker};
use crate::engine::{Bin, Context, Item, Problem, Random, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::solvers::common::insertion::{cheapest, sample_feasible_bin};

/// A bin with more items than this loses only some of them.
const MAX_FROM_A_BIN: usize = 48;
/// The most bins that compete to be the strained one.
const MAX_ENTRANTS: usize = 8;

impl<P: Problem> Worker<'_, P> {
    /// Ruins and recreates, and keeps the result if it is accepted at this `temperature`. Returns
    /// the guided cost that it saved.
    pub fn rebuild(&mut self, ruin: Ruin, temperature: f64, context: &mut Context<P>) -> f64 {
        self.attempt(temperature, context, |worker, context| {
            worker.ruin_and_recreate(ruin, context)
        })
    }

    pub(super) fn ruin_and_recreate(&mut self, ruin: Ruin, context: &mut Context<P>) {
        self.ruin(ruin, &mut context.random);
        self.recreate(matches!(ruin, Ruin::Relocate(_)), context);
    }

    /// Empties each bin with probability `share` and reinserts the items, unless that adds a violation.
    pub fn rebuild_share(&mut self, share: f64, context: &mut Context<P>) {
        self.attempt(f64::INFINITY, context, |worker, context| {
            for bin in 0..worker.state.bins() {
                if context.random.random::<f64>() < share {
                    worker.empty(bin, &mut context.random);
                }
            }
            worker.recreate(false, context);
        });
    }

    /// Unassigns the items that `ruin` selects, and returns their count.
    pub fn ruin(&mut self, ruin: Ruin, random: &mut Random) -> usize {
        let (Ruin::Items(count) | Ruin::Bins(count) | Ruin::Relocate(count)) = ruin;
        self.unassigned_items.extend(self.state.sample_violating_item(random));
        while self.unassigned_items.len() < count {
            let entrants = random.random_range(1..=MAX_ENTRANTS);
            let is_strained = self.unassigned_items.is_empty() || random.random();
            self.unassigned_items
                .push(self.state.strained_item(if is_strained { entrants } else { 1 }, random));
        }
        // Items that are tied to others often cannot move alone.
        let includes_group = random.random_ratio(1, 4);
        for seed in self.unassigned_items.drain(..).collect::<smallvec::SmallVec<[Item; 16]>>() {
            let bin = self.state.assignment()[seed];
            self.unassign_item(seed);
            if bin != UNASSIGNED && !matches!(ruin, Ruin::Items(_)) {
                self.empty(bin, random);
            }
            for member in
                0..if includes_group { self.inserter.group_members(seed).len() } else { 0 }
            {
                self.unassign_item(self.inserter.group_members(seed)[member]);
            }
        }
        self.unassigned_items.len()
    }

    fn empty(&mut self, bin: Bin, random: &mut Random) {
        for _ in 0..MAX_FROM_A_BIN {
            let Some(&item) = self.state.items_in(bin).choose(random) else { return };
            self.unassign_item(item);
        }
    }

    /// Puts each unassigned item in its cheapest bin. If `is_relocation`, the first goes to any bin
    /// that takes it.
    pub(super) fn recreate(&mut self, mut is_relocation: bool, context: &mut Context<P>) {
        self.reinsert_unassigned(context, |_, prices, random| {
            let random_bin =
                std::mem::take(&mut is_relocation).then(|| sample_feasible_bin(prices, random));
            random_bin.flatten().or_else(|| cheapest(prices))
        });
    }

    /// Puts each unassigned item in the bin that `choose` picks from its prices, usually the largest
    /// first.
    pub fn reinsert_unassigned(
        &mut self,
        context: &mut Context<P>,
        mut choose: impl FnMut(Item, &[f32], &mut Random) -> Option<Bin>,
    ) {
        let Context { problem, random, meter, .. } = context;
        if random.random_ratio(1, 4) {
            self.unassigned_items.shuffle(random);
        } else {
            self.unassigned_items.sort_by_scalar(|&index| -problem.size(index));
        }
        self.inserter.insert_until_late(
            &mut self.state,
            &self.unassigned_items,
            meter,
            |item, prices| choose(item, prices, random),
        );
        self.unassigned_items.clear();
    }
}
