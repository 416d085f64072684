//! Min-Min on any prices: each kind of item has one candidate for its best bin.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::candidate::{Candidate, Kinds};
use crate::engine::{Bin, Effort, Item, Meter, Move, State};
use crate::solvers::common::insertion::{cheapest, scan_effort};

/// A candidate is never above the true price, so only the lowest one has to be brought up to date.
pub(super) struct LazyMinQueue {
    kinds: Kinds,
    candidates: BinaryHeap<Candidate>,
    haste: f64,
    prices: Vec<f32>,
}

impl LazyMinQueue {
    pub fn new(kinds: Kinds, bins: usize, haste: f64) -> Self {
        let unpriced = |kind| Candidate { price: f64::NEG_INFINITY, kind, to: 0 };
        let candidates = (0..kinds.len()).map(unpriced).collect();
        Self { kinds, candidates, haste, prices: vec![0.0; bins] }
    }

    /// Assigns every item that finds room.
    pub fn run<S: State>(&mut self, state: &mut S, meter: &mut Meter) {
        while !meter.is_late() {
            let Some(mut candidate) = self.candidates.peek_mut() else { return };
            let Some(&item) = self.kinds[candidate.kind].last() else { return };
            if state.blend(item, candidate.to, self.haste) != candidate.price {
                meter.spend_deltas(2 * scan_effort(self.prices.len()));
                match best_bin(state, item, self.haste, &mut self.prices) {
                    Some(best) => (candidate.price, candidate.to) = best,
                    None => drop(PeekMut::pop(candidate)),
                }
                continue;
            }
            let Candidate { kind, to, .. } = PeekMut::pop(candidate);
            state.apply(Move { item, to });
            self.kinds[kind].pop();
            if !self.kinds[kind].is_empty() {
                self.candidates.push(Candidate { price: f64::NEG_INFINITY, kind, to });
            }
            if !S::BLENDS_ONLY_RISE {
                meter.spend_deltas(self.candidates.len() as Effort);
                self.update_candidates(state, to);
            }
        }
    }

    /// Lowers the candidates for which the bin that has just changed is now cheaper.
    fn update_candidates(&mut self, state: &mut impl State, to: Bin) {
        let mut candidates = std::mem::take(&mut self.candidates).into_vec();
        for candidate in &mut candidates {
            let item = self.kinds[candidate.kind].last();
            let price = item.map_or(f64::INFINITY, |&item| state.blend(item, to, self.haste));
            if price < candidate.price {
                (candidate.price, candidate.to) = (price, to);
            }
        }
        self.candidates = candidates.into();
    }
}

/// The lowest price of an item, and its bin. Prices that the scan rounds alike are told apart.
fn best_bin(
    state: &mut impl State,
    item: Item,
    haste: f64,
    prices: &mut [f32],
) -> Option<(f64, Bin)> {
    state.blend_bins(item, haste, prices);
    let mut at = cheapest(prices)?;
    let mut best = (state.blend(item, at, haste), at);
    while let Some(tie) = cheapest(&prices[at + 1..]).map(|offset| at + 1 + offset) {
        if prices[tie] != prices[at] {
            break;
        }
        let price = state.blend(item, tie, haste);
        if price == best.0 {
            // These bins are alike, and there may be thousands more.
            break;
        }
        (at, best) = (tie, if price < best.0 { (price, tie) } else { best });
    }
    best.0.is_finite().then_some(best)
}
