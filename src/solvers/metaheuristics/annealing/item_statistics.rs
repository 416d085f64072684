//! What is worked out about the items before the search.

use crate::engine::{Bin, Item, Meter, Problem, State};
use crate::solvers::common::insertion::{decreasing, scan_effort};

/// The share of the budget that pricing items in empty bins may take.
const SHARE: u64 = 50;
/// The most pairs of an item and a bin that are priced so.
const MAX_PAIRS: usize = 1_000_000;

pub(super) struct ItemStatistics {
    /// The items, the largest first.
    pub order: Vec<Item>,
    /// The size of each, as a multiple of the mean.
    pub sizes: Vec<f64>,
    /// For a large item that many bins refuse even when they are empty, the others.
    pub options: Vec<Vec<Bin>>,
}

impl ItemStatistics {
    pub fn of(problem: &impl Problem, meter: &mut Meter) -> Self {
        let sizes = (0..problem.items()).map(|item| problem.size(item).max(0.0));
        let mean = sizes.clone().sum::<f64>() / problem.items() as f64;
        let sizes = sizes.map(|size| if mean.is_normal() { size / mean } else { 1.0 }).collect();
        let (order, mut options) = (decreasing(problem), vec![Vec::new(); problem.items()]);
        let (mut empty, mut prices) = (problem.empty_state(), vec![0.0; problem.bins()]);
        meter.within(meter.left() / SHARE, |meter| {
            let largest = order.iter().take(MAX_PAIRS / problem.bins());
            for &item in largest.take_while(|_| meter.spend_deltas(scan_effort(problem.bins()))) {
                empty.price_bins(item, &mut prices);
                let open = (0..prices.len()).filter(|&bin| prices[bin].is_finite());
                if 4 * open.clone().count() < 3 * prices.len() {
                    options[item] = open.collect();
                }
            }
        });
        Self { order, sizes, options }
    }
}
