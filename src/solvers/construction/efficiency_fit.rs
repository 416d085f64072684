//! First-fit on the bins that cost least when full. Greed by price opens the bin that is cheapest for
//! one item, which is often a small and wasteful one.

use crate::engine::{Bin, Effort, Item, Journal, Meter, Move, Problem, State};
use crate::math::SharedSort;
use crate::solvers::common::insertion::Inserter;

/// About how many items are tried in filling a bin.
const SAMPLE: usize = 64;

/// Puts each item of `order` in the most efficient bin that takes it, unless the budget ends first.
pub(super) fn first_fit_by_efficiency<'a, P: Problem>(
    problem: &'a P,
    inserter: &mut Inserter<P>,
    order: &[Item],
    meter: &mut Meter,
) -> Option<P::State<'a>> {
    let mut state = problem.empty_state();
    let sample: Vec<_> = order.iter().copied().step_by(order.len().div_ceil(SAMPLE)).collect();
    let rate = |bin| {
        let goes_on = meter.spend_deltas(2 * sample.len() as Effort);
        goes_on.then(|| cost_per_size(problem, &mut state, &sample, bin))
    };
    let ranking = rank_bins(&(0..problem.bins()).map(rate).collect::<Option<Vec<_>>>()?);
    for &item in order {
        inserter.insert_all(&mut state, &[item], meter, |_, prices| {
            ranking.iter().copied().find(|&bin| prices[bin].is_finite())
        });
        meter.spend(ranking.len() as Effort / 32).then_some(())?;
    }
    Some(state)
}

/// The bins by ascending entry in `costs`.
fn rank_bins(costs: &[f64]) -> Vec<Bin> {
    let mut bins: Vec<_> = (0..costs.len()).collect();
    bins.sort_by_scalar(|&index| costs[index]);
    bins
}

/// The cost of a bin that is filled from `sample`, for each unit of size in it.
fn cost_per_size(problem: &impl Problem, empty: &mut impl State, sample: &[Item], to: Bin) -> f64 {
    let (before, mut journal, mut size) = (empty.score(), Journal::default(), 0.0);
    for &item in sample {
        if empty.blend(item, to, 0.0).is_finite() {
            journal.apply(empty, Move { item, to });
            size += problem.size(item);
        }
    }
    let cost = (empty.score() - before).cost as f64;
    journal.rollback(empty);
    if size > 0.0 { cost / size } else { f64::INFINITY }
}
