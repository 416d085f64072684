//! Patterns for packings that leave almost no room.
//!
//! Column generation crawls on these, since all prices tie. But no host can waste more than the
//! whole packing does, and few patterns are that full.

use super::knapsack::{Knapsack, Query, Wanted};
use super::pattern::{Pattern, Remainder};
use crate::engine::{Meter, Problem};
use crate::problems::placement::Placement;

/// The most waste of all hosts together, as a share of one.
const MOST_WASTE: f64 = 0.02;
/// How many patterns for each shape are kept, and how many end the search as pointless.
const KEPT: usize = 20;
const TOO_MANY: usize = 400;
const NODES: u64 = 100_000;

/// The search for patterns that are full enough for the fewest hosts that the volume allows, if
/// the hosts are all alike and that is a tight fit.
pub(super) fn search<'a>(problem: &'a Placement, meter: &mut Meter) -> Option<Knapsack<'a>> {
    let ([host], true) = (problem.types(), problem.utilisation_dimensions().is_empty()) else {
        return None;
    };
    let shares = |sums: &[i64]| -> Vec<f64> {
        sums.iter()
            .zip(&host.limit)
            .map(|(&sum, &limit)| sum as f64 / limit.max(1) as f64)
            .collect()
    };
    let volume = |sums: &[i64]| shares(sums).iter().sum::<f64>() / sums.len().max(1) as f64;
    let total = problem.total_demand();
    let hosts = shares(&total).into_iter().fold(1.0, f64::max).ceil();
    let waste = hosts - volume(&total);
    if waste > MOST_WASTE || !problem.migration().is_neutral() {
        return None;
    }
    let watts = host.curve.idle();
    let prices: Vec<_> = problem.shapes().iter().map(|s| volume(&s.demand) * watts).collect();
    let threshold = -(waste + 1e-9) * watts;
    // Longer patterns are far more numerous, and pricing can still supply them.
    let wanted = Wanted::All(problem.items().div_ceil(hosts as usize));
    let query = Query { wanted, threshold, tolerance: 0.0, nodes: NODES };
    Some(Knapsack::new(problem, 0, (&Remainder::all(problem).vms, &prices, 0.0), query, meter))
}

/// Takes the search one step on. At its end, gives an even sample of the full patterns.
pub(super) fn step(
    search: &mut Knapsack,
    shapes: usize,
    meter: &mut Meter,
) -> Option<Vec<Pattern>> {
    if !search.exact || search.found.len() > TOO_MANY * shapes {
        return Some(Vec::new());
    }
    let stride = 1 + search.found.len() / (KEPT * shapes + 1);
    (!search.step(meter)).then(|| search.found.drain(..).step_by(stride).collect())
}

/// The fractional number of hosts that the scarcest resource fills, if hosts are counted and all
/// alike. The linear program can go no lower.
pub(super) fn fewest_hosts(problem: &Placement) -> Option<f64> {
    let ([host], true) = (problem.types(), problem.has_unit_costs()) else { return None };
    let total = problem.total_demand();
    total
        .iter()
        .zip(&host.limit)
        .map(|(&sum, &limit)| sum as f64 / limit.max(1) as f64)
        .reduce(f64::max)
}
