//! The sums of each resource: limit, demand and failover reserve.

use super::plan::ResourceUsage;
use crate::engine::{Bin, Problem};
use crate::math::SharedSort;
use crate::problems::decimal;
use crate::problems::placement::Placement;

pub(super) fn count_host_failures(problem: &Placement) -> usize {
    let pools = problem.pools().into_iter().flat_map(|pools| &pools.pools);
    pools.filter(|pool| !pool.vms.is_empty()).map(|pool| pool.host_failures).max().unwrap_or(0)
}

/// The usage in each dimension.
pub(super) fn list_dimension_usage(problem: &Placement) -> Vec<ResourceUsage> {
    let pools = problem.pools().into_iter().flat_map(|pools| &pools.pools);
    let pools: Vec<_> = pools
        .filter(|pool| !pool.vms.is_empty())
        .map(|pool| (pool, !problem.list_protected_vms(pool).is_empty()))
        .collect();
    let describe = |(index, demand): (usize, i64)| {
        let get_limit = |&host: &Bin| problem.host_type(host).stated_limit[index];
        let mut reserve = 0.0;
        for &(pool, loses_domains) in &pools {
            let mut limits: Vec<_> = pool.hosts.iter().map(get_limit).collect();
            limits.sort_by_scalar(|&limit| -limit);
            let of_hosts = limits.iter().take(pool.host_failures).sum::<f64>();
            let domains = pool.domains.iter().filter(|_| loses_domains);
            reserve += domains.map(|it| it.iter().map(get_limit).sum()).fold(of_hosts, f64::max);
        }
        let dimension = &problem.columns()[index];
        let limit: f64 = (0..problem.bins()).map(|host| get_limit(&host)).sum();
        let allocated = demand as f64 * dimension.unit;
        ResourceUsage {
            resource: dimension.resource.clone(),
            limit: decimal(limit),
            allocated: decimal(allocated),
            reserve: decimal(reserve),
            free: decimal(decimal(limit) - decimal(allocated + reserve)),
        }
    };
    problem.total_demand().into_iter().enumerate().map(describe).collect()
}

/// The usage of each resource in its fullest time slot.
pub(super) fn list_resource_usage(problem: &Placement) -> Vec<ResourceUsage> {
    let usage = list_dimension_usage(problem);
    let dimensions: Vec<_> = (0..usage.len()).collect();
    problem.worst_slots(&dimensions, &problem.total_demand()).map(|at| usage[at].clone()).collect()
}
