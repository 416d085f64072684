//! A bound on the objective `balance`.

use crate::engine::{Effort, Meter, Problem};
use crate::problems::placement::{Placement, Shape, add, placed};

/// Halving the interval so often leaves less than the tolerance of a proof.
const BISECTION_COUNT: usize = 48;
/// The most pairs of a shape and a host type that are compared.
const MAX_PAIRS: usize = 1_000_000;

/// No feasible assignment has a lower peak share.
pub(super) fn compute_bound(problem: &Placement, meter: &mut Meter) -> f64 {
    let cell_count = problem.types.len() * problem.dimensions.len();
    let shape_count = problem.shapes.len().min(MAX_PAIRS / cell_count.max(1));
    meter.spend((cell_count * (BISECTION_COUNT + shape_count) / 4 + problem.items()) as Effort);
    let single_vms = problem.shapes[..shape_count].iter().map(|it| compute_min_share(problem, it));
    single_vms.fold(bisect_volume(problem).max(compute_pinned_share(problem)), f64::max)
}

/// The share below which the limits, rounded down to whole demand units, cannot hold the demand.
fn bisect_volume(problem: &Placement) -> f64 {
    let total = problem.total_demand();
    let has_room = |peak_share: f64| {
        total.iter().enumerate().all(|(dimension, &demand)| {
            let limits = problem.types.iter().map(|kind| {
                kind.scale_limit(dimension, peak_share).saturating_mul(kind.hosts.len() as i64)
            });
            limits.fold(0, i64::saturating_add) >= demand
        })
    };
    let mut lower = 0.0;
    let mut upper = 1.0;
    for _ in 0..BISECTION_COUNT {
        let middle = f64::midpoint(lower, upper);
        *if has_room(middle) { &mut upper } else { &mut lower } = middle;
    }
    lower
}

/// The share of one VM of `shape` on the host where that is least, or 0 if no host admits it.
fn compute_min_share(problem: &Placement, shape: &Shape) -> f64 {
    let admitting = problem.types.iter().filter(|kind| kind.admits(shape));
    admitting.map(|kind| kind.compute_peak_share(&shape.demand)).reduce(f64::min).unwrap_or(0.0)
}

/// The highest share that VMs which cannot move take of their host.
fn compute_pinned_share(problem: &Placement) -> f64 {
    let width = problem.dimensions.len();
    let mut used = vec![0; problem.bins() * width];
    let mut peak_share = 0.0f64;
    for (vm, host) in placed(&problem.migration.host_of).filter(|&(vm, _)| problem.is_pinned(vm)) {
        let used = &mut used[host * width..][..width];
        add(used, &problem.shape(vm).demand, 1);
        peak_share = peak_share.max(problem.host_type(host).compute_peak_share(used));
    }
    peak_share
}
