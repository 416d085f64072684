//! The covering bound with a need for each failure domain: the hosts that are on outside it hold
//! the demand of every VM that must restart.

use indexmap::IndexMap;

use crate::engine::{Meter, Problem};
use crate::math::covering::{Covering, Need};
use crate::problems::placement::Placement;

/// The most groups of hosts that share a type, a pool and a domain.
const MAX_GROUPS: usize = 256;
/// The most needs that are added.
const MAX_NEEDS: usize = 1_024;

/// The least watts, activity and moves aside. It is 0 without domains or with too many.
pub(super) fn compute_bound(problem: &Placement, by_type: &Covering, meter: &mut Meter) -> f64 {
    let Some((domains, pools)) = problem.failure_domains().zip(problem.pools()) else { return 0.0 };
    let domain_of = &domains.level.domain_of;
    let mut groups = IndexMap::<_, usize>::new();
    for host in (0..problem.bins()).filter(|&host| problem.host_type(host).may_be_on()) {
        *groups
            .entry((problem.type_of(host), pools.pool_of[host], domain_of[host]))
            .or_default() += 1;
        if groups.len() > MAX_GROUPS {
            return 0.0;
        }
    }
    let types: Vec<_> = groups.keys().map(|key| key.0).collect();
    let mut needs: Vec<_> = by_type.needs.iter().map(|need| need.split_kinds(&types)).collect();
    for (pool_index, pool) in pools.pools.iter().enumerate() {
        let demand = problem.demand_of(&problem.list_protected_vms(pool));
        for failed in pool.domains.iter().map(|hosts| domain_of[hosts[0]]) {
            let amounts = demand.iter().enumerate().filter(|(_, amount)| **amount > 0);
            for (dimension, &amount) in amounts.take(MAX_NEEDS.saturating_sub(needs.len())) {
                let supply = groups.keys().map(|&(kind, pool, domain)| {
                    let survives = pool == pool_index && domain != failed;
                    problem.types[kind].limit[dimension] * i64::from(survives)
                });
                needs.push(Need::new(amount, supply));
            }
        }
    }
    let counts = groups
        .iter()
        .map(|(key, &count)| [if problem.types[key.0].always_on { count } else { 0 }, count]);
    let covering = Covering {
        costs: types.iter().map(|&kind| by_type.costs[kind].clone()).collect(),
        counts: counts.collect(),
        needs,
        periods: by_type.periods.clone(),
        grain: by_type.grain,
    };
    covering.bound(meter).unwrap_or(0.0)
}
