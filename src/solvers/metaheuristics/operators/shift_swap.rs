//! Moves and swaps.

use rand::RngExt;

use super::worker::{MOVE_EFFORT, Worker};
use crate::engine::{Bin, Context, Effort, Move, Problem, Random, State};
use crate::solvers::common::acceptance::is_accepted;

/// The most bins that compete to be an item's target.
const MAX_TARGETS: usize = 4;
/// The most items of the target that a swap is tried with.
const MAX_PARTNERS: usize = 16;

impl<P: Problem> Worker<'_, P> {
    /// Tries to move an item to a promising bin, and then to swap it with the items there. Makes
    /// the first change that is accepted, and returns the guided cost that it saved.
    pub fn try_shift_or_swap(&mut self, temperature: f64, context: &mut Context<P>) -> f64 {
        let Context { random, meter, .. } = context;
        let item = self.state.strained_item(random.random_range(1..=2), random);
        let (from, targets) = (self.state.assignment()[item], random.random_range(1..=MAX_TARGETS));
        meter.spend_deltas(2 + 2 * targets as Effort);
        let shifts = (0..targets).filter_map(|_| {
            let to = self.random_bin(random);
            (to != from).then(|| (self.state.guided_delta(&[Move { item, to }]), to))
        });
        let Some((mut delta, to)) = shifts.min() else { return 0.0 };
        let items = self.state.items_in(to).len();
        let first = random.random_range(0..=items);
        let mut partners = (first..items).chain(0..first).take(MAX_PARTNERS);
        let mut back = None;
        while !is_accepted(delta, temperature, random) {
            let Some(partner) = partners.next() else { return 0.0 };
            let swap = Move { item: self.state.items_in(to)[partner], to: from };
            (delta, back) = (self.state.guided_delta(&[Move { item, to }, swap]), Some(swap));
            meter.spend_deltas(1);
        }
        meter.spend_deltas(2 * MOVE_EFFORT);
        back.into_iter().chain([Move { item, to }]).for_each(|change| self.state.apply(change));
        self.state.checkpoint();
        (-delta.cost).max(0) as f64
    }

    /// Any bin, or as often the bin of any item, since most bins may be empty.
    pub(super) fn random_bin(&self, random: &mut Random) -> Bin {
        match random.random() {
            true => random.random_range(0..self.state.bins()),
            false => self.state.assignment()[self.state.random_item(random)],
        }
    }
}
