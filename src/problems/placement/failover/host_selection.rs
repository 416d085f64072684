//! Selects cheap hosts whose summed limits survive the loss of any domain.
//!
//! The reserve equals the largest domain. So hosts are taken by rising cost per capacity under a
//! cap on each domain's capacity, and the cheapest selection over a range of caps is kept.

use super::pool::Pool;
use crate::engine::{Bin, Effort};
use crate::math::SharedSort;
use crate::problems::placement::{Placement, add};

/// The caps that one pass tries. Each pass narrows the range around the best cap.
const CAPS_PER_PASS: usize = 8;
const PASS_COUNT: usize = 3;
/// The most dimensions that are summed. Those with the highest utilisation are kept.
const MAX_DIMENSIONS: usize = 8;

struct Candidate {
    host: Bin,
    /// An index of the pool's `domains`.
    domain: usize,
    cost: f64,
    /// Its limits, in units of 2⁻³² of the demand in each dimension.
    shares: Vec<i64>,
    /// The lowest of `shares`, plus a tenth of their mean so that no host counts for nothing.
    capacity: f64,
    is_fixed: bool,
}

/// The value of `Candidate::shares` that stands for the whole demand.
const WHOLE_DEMAND: f64 = (1u64 << 32) as f64;

impl Placement {
    /// The hosts of `pool` to add to those that are fixed, so that `demand` times `factor` remains
    /// after the loss of any domain. Empty if no selection is enough. Also returns the work done.
    pub(crate) fn select_reserve_hosts(
        &self,
        pool: &Pool,
        factor: f64,
        is_fixed: &dyn Fn(Bin) -> bool,
        get_cost: &dyn Fn(Bin) -> f64,
    ) -> (Vec<Bin>, Effort) {
        let demand = self.demand_of(&self.list_protected_vms(pool));
        let limits = self.sum_limits(pool.hosts.iter().copied());
        let mut dimensions: Vec<_> = (0..demand.len()).filter(|&at| demand[at] > 0).collect();
        dimensions.sort_by_scalar(|&at| limits[at] as f64 / demand[at] as f64);
        dimensions.truncate(MAX_DIMENSIONS);
        if dimensions.is_empty() {
            return (Vec::new(), 0);
        }
        let mut candidates = Vec::new();
        for (domain, hosts) in pool.domains.iter().enumerate() {
            for &host in hosts {
                let limit = &self.host_type(host).limit;
                let share = |&at: &usize| (limit[at] as f64 / demand[at] as f64 / factor).min(1.0);
                let shares: Vec<_> =
                    dimensions.iter().map(|at| (share(at) * WHOLE_DEMAND).ceil() as i64).collect();
                let mean = shares.iter().sum::<i64>() as f64 / shares.len() as f64;
                let capacity = shares.iter().min().map_or(0.0, |&min| min as f64) + 0.1 * mean;
                let (cost, is_fixed) = (get_cost(host), is_fixed(host));
                candidates.push(Candidate { host, domain, cost, shares, capacity, is_fixed });
            }
        }
        candidates.retain(|candidate| candidate.capacity > 0.0);
        candidates.sort_by_scalar(|candidate| match candidate.is_fixed {
            true => f64::NEG_INFINITY,
            false => candidate.cost / candidate.capacity,
        });
        let effort = (PASS_COUNT * CAPS_PER_PASS + 8) * candidates.len() * dimensions.len();
        (search_caps(&candidates, pool.domains.len()), effort as Effort)
    }
}

fn search_caps(candidates: &[Candidate], domain_count: usize) -> Vec<Bin> {
    let mut capacities = vec![0.0; domain_count];
    for candidate in candidates {
        capacities[candidate.domain] += candidate.capacity;
    }
    let mut high = capacities.into_iter().fold(1.0, f64::max) * (1.0 + 1e-9);
    let mut low = (WHOLE_DEMAND / domain_count as f64).min(high);
    let mut best = (f64::INFINITY, high, Vec::new());
    for _ in 0..PASS_COUNT {
        let ratio = libm::pow(high / low, 1.0 / CAPS_PER_PASS as f64);
        let mut cap = high;
        for _ in 0..CAPS_PER_PASS {
            let Some((cost, hosts)) = select_under_cap(candidates, domain_count, cap) else {
                break;
            };
            if cost <= best.0 {
                best = (cost, cap, hosts);
            }
            cap /= ratio;
        }
        (low, high) = (best.1 / ratio, best.1 * ratio);
    }
    best.2
}

/// The cost and the hosts of the greedy selection, or `None` if `cap` leaves too little.
fn select_under_cap(
    candidates: &[Candidate],
    domain_count: usize,
    cap: f64,
) -> Option<(f64, Vec<Bin>)> {
    let width = candidates.first()?.shares.len();
    let mut capacities = vec![0.0; domain_count];
    let mut domain_sums = vec![0; domain_count * width];
    let mut totals = vec![0; width];
    let mut largest = vec![0; width];
    let mut selection = (0.0, Vec::new());
    for candidate in candidates {
        if !candidate.is_fixed {
            if capacities[candidate.domain] + candidate.capacity > cap {
                continue;
            }
            selection.0 += candidate.cost;
            selection.1.push(candidate.host);
        }
        capacities[candidate.domain] += candidate.capacity;
        let sums = &mut domain_sums[candidate.domain * width..][..width];
        add(sums, &candidate.shares, 1);
        add(&mut totals, &candidate.shares, 1);
        for (largest, &sum) in largest.iter_mut().zip(&*sums) {
            *largest = sum.max(*largest);
        }
        if totals.iter().zip(&largest).all(|(total, lost)| total - lost >= WHOLE_DEMAND as i64) {
            return Some(selection);
        }
    }
    None
}
