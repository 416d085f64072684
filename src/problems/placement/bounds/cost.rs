//! Costs that are never above the true watts.

use crate::math::covering::{Envelope, Period};
use crate::math::gcd;
use crate::problems::placement::{HostType, Placement, Shape};

/// The most pairs of a host type and a period that are priced.
const TYPE_PERIODS: usize = 96;
const PERIODS: usize = 24;
/// The most pairs of a shape and a host type whose activity is compared.
const PAIRS: usize = 100_000;
/// With more multiples of the load step on a host, they add corners to its envelope and gain nothing.
const MAX_LOAD_STEPS: i64 = 512;

/// The greatest common divisor of the VMs' loads, and so of every host's load. It is at least 1.
pub(super) fn compute_load_step(problem: &Placement) -> i64 {
    let loads = problem.shapes.iter().flat_map(|s| &s.demand[problem.utilisation_dimensions()]);
    loads.fold(0, |step, &load| gcd(load, step)).max(1)
}

/// The lower convex envelope of a host's curve at the multiples of `load_step`, up to its limit.
pub(super) fn envelope(problem: &Placement, kind: &HostType, load_step: i64) -> Envelope {
    let limit =
        problem.utilisation_dimensions().next().map_or(0, |dimension| kind.limit[dimension]);
    let limit = limit - limit % load_step;
    let spacing = 1.0 / (kind.utilisation_per_unit * kind.curve.segments() as f64);
    let points = kind.curve.points().iter().enumerate();
    let points = points.map(|(i, &watts)| [if i == 0 { 0.0 } else { i as f64 * spacing }, watts]);
    let get_point = |load: i64| [load as f64, kind.watts(&[load])];
    let points = points.take_while(|point| point[0] < limit as f64);
    if limit / load_step > MAX_LOAD_STEPS {
        return Envelope::below(points.chain([get_point(limit)]));
    }
    // The curve is linear between the two multiples around one point and those around the next.
    let list_multiples = |[load, _]: [f64; 2]| {
        let steps = load / load_step as f64;
        [steps.floor(), steps.ceil()].map(|steps| steps as i64 * load_step)
    };
    let mut loads: Vec<_> = points.flat_map(list_multiples).chain([limit]).collect();
    loads.sort_unstable();
    loads.dedup();
    Envelope::below(loads.into_iter().map(get_point))
}

/// The time slots, with those of similar load merged. A convex cost of their mean load is no more
/// than the mean of their costs.
pub(super) fn periods(problem: &Placement, total: &[i64]) -> Vec<Period> {
    let mut loads = total[problem.utilisation_dimensions()].to_vec();
    loads.sort_unstable();
    let most = (TYPE_PERIODS / problem.types.len().max(1)).clamp(1, PERIODS);
    let merge = |slots: &[i64]| Period {
        share: slots.len() as f64 / loads.len() as f64,
        load: slots.iter().map(|&load| load as f64).sum::<f64>() / slots.len() as f64,
    };
    loads.chunks(loads.len().div_ceil(most).max(1)).map(merge).collect()
}

/// The largest multiple of a milliwatt that divides every host's power, if load changes none.
pub(super) fn grain(problem: &Placement) -> Option<f64> {
    let mut grain = 0;
    for kind in &problem.types {
        let milliwatts = (kind.curve.idle() * 1e3).round();
        if milliwatts / 1e3 != kind.curve.idle() || milliwatts > 1e15 {
            return None;
        }
        grain = gcd(grain, milliwatts as i64);
    }
    (grain > 0 && problem.utilisation_dimensions.is_empty()).then_some(grain as f64 / 1e3)
}

/// The watts of all activity, were each VM on the host where its own costs least.
pub(super) fn least_activity(problem: &Placement) -> f64 {
    let Some(first) = problem.types.first().filter(|kind| !kind.joules_per.is_empty()) else {
        return 0.0;
    };
    let mut ideal = first.clone();
    for kind in &problem.types {
        ideal.joules_per.iter_mut().zip(&kind.joules_per).for_each(|(a, &b)| *a = a.min(b));
    }
    let pairs = problem.shapes.len() * problem.types.len();
    let compared = if pairs <= PAIRS { problem.types.as_slice() } else { &[] };
    let least = |shape: &Shape| {
        let admitting = compared.iter().filter(|kind| kind.admits(shape));
        let least = admitting.map(|kind| kind.activity_watts(shape)).reduce(f64::min);
        least.unwrap_or_else(|| ideal.activity_watts(shape)) * shape.vms.len() as f64
    };
    problem.shapes.iter().map(least).sum()
}
