//! A penalty on items that are outside their initial bins.
//!
//! A high temperature alone would scatter the small items and exhaust whatever limits the moves: a
//! budget, or capacity that a move holds at both ends. Under a falling penalty, the moves that gain
//! most are made first.

use crate::engine::{Bin, Item, Move, UNASSIGNED};

/// Item weights are fixed-point numbers with this scale, so that their sum does not drift.
const WEIGHT_SCALE: f64 = 64.0;

/// The default has no initial bins, and is always 0.
#[derive(Clone, Debug, Default)]
pub(super) struct DisplacementPenalty {
    /// The initial bin and the weight of each item.
    items: Vec<(Bin, i64)>,
    /// The total weight of the items that are in other bins.
    displaced_weight: i64,
    cost_per_weight: f64,
}

impl DisplacementPenalty {
    /// The penalty of a state with no item assigned.
    pub fn new(start: &[Bin], weights: impl Iterator<Item = f64>) -> Self {
        let weights = weights.map(|weight| (weight * WEIGHT_SCALE) as i64);
        Self { items: start.iter().copied().zip(weights).collect(), ..Self::default() }
    }

    pub fn set_penalty_weight(&mut self, penalty_weight: f64) {
        self.cost_per_weight = penalty_weight / WEIGHT_SCALE;
    }

    #[inline]
    pub fn initial_bin(&self, item: Item) -> Option<Bin> {
        self.items.get(item).map(|&(bin, _)| bin).filter(|&bin| bin != UNASSIGNED)
    }

    #[inline]
    fn get_weight(&self, item: Item, bin: Bin) -> i64 {
        let is_displaced =
            self.initial_bin(item).is_some_and(|initial| bin != initial && bin != UNASSIGNED);
        if is_displaced { self.items[item].1 } else { 0 }
    }

    #[inline]
    pub fn apply_move(&mut self, Move { item, to }: Move, from: Bin) {
        self.displaced_weight += self.get_weight(item, to) - self.get_weight(item, from);
    }

    #[inline]
    pub fn cost(&self) -> i64 {
        (self.cost_per_weight * self.displaced_weight as f64) as i64
    }

    #[inline]
    pub fn delta(&self, changes: &[Move], assignment: &[Bin]) -> i64 {
        let change = |&Move { item, to }: &Move| {
            self.get_weight(item, to) - self.get_weight(item, assignment[item])
        };
        (self.cost_per_weight * changes.iter().map(change).sum::<i64>() as f64) as i64
    }

    /// Subtracts the penalty of `item` from the price of its initial bin.
    pub fn discount_initial_bin(&self, item: Item, prices: &mut [f32]) {
        if let Some(bin) = self.initial_bin(item) {
            prices[bin] -= (self.cost_per_weight * self.items[item].1 as f64) as f32;
        }
    }
}
