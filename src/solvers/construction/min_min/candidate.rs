//! What the two ways to find the cheapest pair of an item and a bin share.

use std::cmp::Ordering;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::engine::{Bin, Item, Problem, State, UNASSIGNED};

/// The unassigned items of each kind, the next one last.
pub(super) type Kinds = Vec<Vec<Item>>;

pub(super) fn kinds(problem: &impl Problem, order: &[Item], state: &impl State) -> Kinds {
    let mut kinds = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for &item in order.iter().filter(|&&item| state.assignment()[item] == UNASSIGNED) {
        kinds.entry(problem.kind(item)).or_default().push(item);
    }
    kinds.values_mut().for_each(|items| items.reverse());
    kinds.into_values().collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Candidate {
    pub price: f64,
    /// Kinds are numbered from the largest, which wins a tie.
    pub kind: usize,
    pub to: Bin,
}

impl Eq for Candidate {}

impl Ord for Candidate {
    /// The lowest price is the greatest candidate, which a heap gives first.
    fn cmp(&self, other: &Self) -> Ordering {
        other.price.total_cmp(&self.price).then((other.kind, other.to).cmp(&(self.kind, self.to)))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
