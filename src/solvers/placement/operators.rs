//! The operators of the large neighbourhood search, and which suit a fleet.

use crate::engine::Problem;
use crate::problems::placement::{Placement, PlacementState};

/// With fewer hosts on, `Shrink` empties them as quickly, and sweeps would only take its time.
const MIN_SWEPT_HOSTS: usize = 90;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    /// Anneal this number of `hosts`, from this share of the cost of a mean VM.
    Anneal { hosts: usize, temperature: f64 },
    /// Anneal the hosts of a violated soft rule and a few others, from this share of the cost of a
    /// mean VM.
    ReducePenalty { temperature: f64 },
    /// Anneal this number of `hosts` at a temperature near the cost of a move that only breaks ties.
    ReduceMoves { hosts: usize },
    /// Swap some of this number of `hosts` for cheaper ones, and pack again.
    Shrink { hosts: usize, packing: Packing },
    /// Press part of one host's VMs onto the others: where curves bend down, uneven loads are cheaper.
    Squeeze { hosts: usize },
    /// Try to empty each of this many hosts in turn, under every rule.
    Sweep { hosts: usize },
    /// Move VMs that belong together among this number of `hosts`.
    Regroup { hosts: usize, temperature: f64 },
}

/// How unassigned VMs are fitted in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Packing {
    Overload,
    /// Through a pool, and what is left of that by overload.
    Pool,
    /// By the weighted search that sees every rule, on all hosts that are on.
    Repair,
}

impl Operator {
    /// Those that suit a fleet.
    pub fn list_for(state: &PlacementState) -> Vec<Self> {
        let problem = state.problem();
        let busy = (0..problem.bins()).filter(|&host| state.is_on(host)).count();
        let sizes = |sizes: &'static [usize]| {
            sizes.iter().copied().filter(move |&size| size == sizes[0] || size / 4 < busy)
        };
        let mut operators = Vec::new();
        let is_whole = is_plain_packing(problem) && busy <= 1024;
        let regions = if is_whole { vec![busy] } else { sizes(&[16, 64, 256, 1024]).collect() };
        let is_capacity_binding = !is_limited_by_rules(state);
        let packings = [
            (Packing::Overload, is_capacity_binding),
            (Packing::Pool, is_capacity_binding && problem.has_flat_costs()),
            (Packing::Repair, problem.iter_all_constraints().next().is_some()),
        ];
        for (packing, _) in packings.into_iter().filter(|&(_, applies)| applies) {
            operators.extend(regions.iter().map(|&hosts| Operator::Shrink { hosts, packing }));
        }
        if !problem.constraints().is_empty() && busy >= MIN_SWEPT_HOSTS {
            operators.extend(sizes(&[16, 256]).map(|hosts| Operator::Sweep { hosts }));
        }
        if !is_plain_packing(problem) {
            for temperature in [0.0005, 0.01, 0.05] {
                operators.extend(
                    sizes(&[6, 24, 96]).map(|hosts| Operator::Anneal { hosts, temperature }),
                );
            }
        }
        if !problem.soft_rules.is_empty() {
            operators
                .extend([0.002, 0.05].map(|temperature| Operator::ReducePenalty { temperature }));
        }
        if !problem.migration().is_neutral() && !problem.has_power() {
            operators.extend(sizes(&[6, 24]).map(|hosts| Operator::ReduceMoves { hosts }));
        }
        operators.extend((!problem.has_flat_costs()).then_some(Operator::Squeeze { hosts: 32 }));
        for temperature in [0.03, 0.3].into_iter().filter(|_| !problem.groups().is_empty()) {
            operators
                .extend(sizes(&[10, 32]).map(|hosts| Operator::Regroup { hosts, temperature }));
        }
        operators
    }
}

/// Whether all that matters is how many identical hosts are on.
pub(super) fn is_plain_packing(problem: &Placement) -> bool {
    problem.has_flat_costs() && problem.types().len() == 1
}

/// Whether only the set of hosts matters, and those that are on are less than half full.
pub(super) fn is_limited_by_rules(state: &PlacementState) -> bool {
    let problem = state.problem();
    let hosts = || (0..problem.bins()).filter(|&host| state.is_on(host));
    let has_slack = |(dimension, &demand): (usize, &i64)| {
        let limits = hosts().map(|host| problem.host_type(host).limit[dimension]);
        demand <= limits.fold(0, i64::saturating_add) / 2
    };
    problem.has_flat_costs()
        && !problem.constraints().is_empty()
        && problem.total_demand().iter().enumerate().all(has_slack)
}
