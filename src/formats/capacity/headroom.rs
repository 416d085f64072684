//! How many copies of a VM fit: a bisection on proofs, then one on checked solutions.

use super::cluster::Cluster;
use super::plan::Headroom;
use super::template::{Template, find_demand};
use super::time_budget::TimeBudget;
use super::usage::list_dimension_usage;
use crate::engine::Bound;
use crate::problems::Invalid;
use crate::problems::placement::Fleet;

/// The most copies that are tried. `upper_bound` may be higher.
const MAX_COPIES: u64 = 1_000_000;
/// One search takes at most one of this many shares of the remaining time.
const SEARCH_SHARES: usize = 4;

pub(super) fn compute_headroom(
    cluster: &Cluster,
    template: &Template,
    budget: &TimeBudget,
) -> Result<Headroom, Invalid> {
    let (fleet, keeps_rules) = template.add_entry(cluster);
    let mut search = HeadroomSearch {
        cluster,
        // More VMs can repair a `spread` rule, so a proof then says nothing about higher counts.
        is_monotone: !keeps_rules
            || cluster.placement.constraints().iter().all(|it| it.get_balance_level().is_none()),
        fleet,
        result: Headroom {
            vm: template.source.clone().filter(|_| keeps_rules),
            demand: template.list_demand(),
            is_counted: keeps_rules || template.source.is_none(),
            is_feasible: false,
            additional_vms: 0,
            upper_bound: u64::MAX,
            moves: 0,
            limiting_resource: String::new(),
            reasons: Vec::new(),
        },
    };
    let free_count = search.bound_by_sums(template)?;
    search.bound_by_proofs(&budget.take_share(SEARCH_SHARES))?;
    search.place_copies(budget)?;
    if search.result.is_feasible && search.result.upper_bound >= free_count - free_count / 10 {
        search.result.reasons.clear();
    }
    Ok(search.result)
}

struct HeadroomSearch<'a> {
    cluster: &'a Cluster,
    /// Its last VM entry stands for the copies.
    fleet: Fleet,
    is_monotone: bool,
    result: Headroom,
}

impl HeadroomSearch<'_> {
    fn set_count(&mut self, count: u64) {
        if let Some(copies) = self.fleet.vms.last_mut() {
            copies.count = Some(count as usize);
        }
    }

    /// Bounds the count by the limits alone, and returns the count that the free amounts hold.
    fn bound_by_sums(&mut self, template: &Template) -> Result<u64, Invalid> {
        self.set_count(1);
        let with_one = Cluster::new(String::new(), self.fleet.clone(), self.cluster.is_running)?;
        let problem = &with_one.placement;
        let mut free_count = f64::INFINITY;
        for (dimension, usage) in problem.columns().iter().zip(list_dimension_usage(problem)) {
            let demand = find_demand(&template.vm, &dimension.resource);
            let size = demand.map_or(0.0, |demand| demand.at(dimension.slot.unwrap_or(0)));
            if size > 0.0 {
                let count_copies = |room: f64| 1.0 + (room + 1e-8 * usage.limit) / size;
                let upper_bound = count_copies(usage.limit - usage.allocated) as u64;
                self.result.upper_bound = self.result.upper_bound.min(upper_bound);
                if count_copies(usage.free) < free_count {
                    free_count = count_copies(usage.free);
                    self.result.limiting_resource = usage.resource;
                }
            }
        }
        Ok(free_count as u64)
    }

    fn record_proof(&mut self, infeasible_count: u64, reasons: Vec<String>) {
        if self.is_monotone {
            self.result.upper_bound = infeasible_count.saturating_sub(1);
            self.result.reasons = reasons;
        }
    }

    fn bound_by_proofs(&mut self, budget: &TimeBudget) -> Result<(), Invalid> {
        let mut counts = 1..self.result.upper_bound.min(MAX_COPIES) + 1;
        while !counts.is_empty() && self.is_monotone && !budget.is_exhausted() {
            let count = counts.start.midpoint(counts.end - 1);
            self.set_count(count);
            match self.cluster.prove_infeasible(&self.fleet)? {
                Some(reasons) => {
                    counts.end = count;
                    self.record_proof(count, reasons);
                }
                None => counts.start = count + 1,
            }
        }
        Ok(())
    }

    /// Tries no copies, then the upper bound, and then bisects. A search that succeeds ends at once
    /// and one that fails takes its whole share, so the counts that are tried lean to the low side.
    /// A second pass gives the counts that failed the time that is left.
    fn place_copies(&mut self, budget: &TimeBudget) -> Result<(), Invalid> {
        self.try_count(0, &budget.take_share(2))?;
        if !self.result.is_feasible && self.is_monotone {
            return Ok(());
        }
        let mut first_count = Some(self.result.upper_bound.min(MAX_COPIES));
        for share_count in [SEARCH_SHARES, 2] {
            let mut counts =
                self.result.additional_vms + 1..self.result.upper_bound.min(MAX_COPIES) + 1;
            while !counts.is_empty() && !budget.is_exhausted() {
                let length = counts.end - counts.start;
                let count = first_count.take().unwrap_or(counts.start + length / 3);
                if self.try_count(count, &budget.take_share(share_count.min(length as usize)))? {
                    counts.start = count + 1;
                } else {
                    counts.end = count;
                }
            }
        }
        Ok(())
    }

    /// Whether a solution with `count` copies was found.
    fn try_count(&mut self, count: u64, budget: &TimeBudget) -> Result<bool, Invalid> {
        self.set_count(count);
        let attempt = self.cluster.solve_variant(&self.fleet, Some(f64::MAX), budget)?;
        let Some(solution) = attempt.solution else {
            if count == 0 {
                self.result.reasons.clone_from(&attempt.reasons);
            }
            if let Bound::Infeasible(reasons) = attempt.bound {
                self.record_proof(count, reasons);
            }
            return Ok(false);
        };
        self.result.is_feasible = true;
        self.result.additional_vms = count;
        self.result.moves = solution.move_count;
        Ok(true)
    }
}
