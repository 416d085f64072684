//! A bound pool by pool, which knows that VMs cannot leave theirs for better hosts.

use crate::engine::Bin;
use crate::math::SharedSort;
use crate::problems::placement::failover::Pool;
use crate::problems::placement::{HostType, Placement};

/// The least watts, activity aside, of the failover pools and of the drained hosts that stay on.
pub(super) fn bound(problem: &Placement) -> f64 {
    let pools = problem.pools().into_iter().flat_map(|pools| &pools.pools);
    let slopes: Vec<_> = problem.types.iter().map(|kind| least_slope(problem, kind)).collect();
    // Under a curve that dips, load could lower the power.
    if slopes.iter().any(|&slope| slope < 0.0) {
        return 0.0;
    }
    let drained = problem.iter_drained_hosts_on().map(|host| problem.host_type(host).curve.idle());
    pools.map(|pool| idle(problem, pool) + load(problem, pool, &slopes)).chain(drained).sum()
}

fn idle(problem: &Placement, pool: &Pool) -> f64 {
    let mut hosts = pool.hosts.clone();
    hosts.sort_by_scalar(|&host| !problem.host_type(host).always_on);
    hosts.truncate(problem.fewest_hosts(pool).unwrap_or(0));
    hosts.into_iter().map(|host| problem.host_type(host).curve.idle()).sum()
}

fn load(problem: &Placement, pool: &Pool, slopes: &[f64]) -> f64 {
    let slope = |&host: &Bin| slopes[problem.type_of(host)];
    let slope = pool.hosts.iter().map(slope).reduce(f64::min).unwrap_or(0.0);
    let utilisation_dimensions = &problem.demand_of(&pool.vms)[problem.utilisation_dimensions()];
    slope * utilisation_dimensions.iter().map(|&demand| demand as f64).sum::<f64>()
        / utilisation_dimensions.len().max(1) as f64
}

/// The least watts above idle for each integer of load. An overcommitted host draws no more past
/// its full load.
fn least_slope(problem: &Placement, kind: &HostType) -> f64 {
    let limit = kind.limit[problem.utilisation_dimensions()]
        .iter()
        .max()
        .map_or(0.0, |&limit| limit as f64);
    let (curve, most) = (&kind.curve, (limit * kind.utilisation_per_unit).max(1.0));
    let corners = (1..=curve.segments()).map(|point| point as f64 / curve.segments() as f64);
    let slopes = corners.chain([most]).map(|at| (curve.watts(at) - curve.idle()) / at);
    slopes.fold(f64::INFINITY, f64::min) * kind.utilisation_per_unit
}
