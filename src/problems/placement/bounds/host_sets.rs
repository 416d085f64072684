//! Sets of hosts to which constraints confine VMs, and of which some hosts must therefore be on.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::engine::{Bin, Effort, Item, Meter, Problem};
use crate::math::covering::{Need, Proof};
use crate::math::{ROUNDING, SharedSort};
use crate::problems::placement::Placement;

/// The VMs that constraints confine to each list of hosts, in order.
pub(super) fn group_confined_vms(
    problem: &Placement,
) -> IndexMap<&[Bin], Vec<Item>, FxBuildHasher> {
    let mut confined = IndexMap::<_, Vec<Item>, _>::default();
    for constraint in problem.constraints() {
        if let Some(hosts) = constraint.get_required_hosts() {
            confined.entry(hosts).or_default().extend(&constraint.vms);
        }
    }
    for vms in confined.values_mut() {
        vms.sort_unstable();
        vms.dedup();
    }
    confined
}

/// At least `min_count` of the undrained `hosts` are on.
struct HostSet {
    hosts: Vec<Bin>,
    min_count: usize,
}

/// The sets of a problem, those with the fewest hosts for each that must be on first.
pub(super) struct HostSets<'a> {
    problem: &'a Placement,
    sets: Vec<HostSet>,
}

impl<'a> HostSets<'a> {
    /// As many sets as `meter` allows. Each holds alone, so any may be left out.
    pub fn new(problem: &'a Placement, meter: &mut Meter) -> Self {
        let confined = group_confined_vms(problem);
        let allow_lists = confined.iter().map(|(hosts, vms)| (hosts.to_vec(), vms));
        // The complement of a long deny list is no longer than the list.
        let complements = problem.constraints().iter().filter_map(|constraint| {
            let listed = constraint.get_listed_hosts()?;
            let is_long =
                constraint.get_required_hosts().is_none() && 2 * listed.len() >= problem.bins();
            let allowed = (0..problem.bins()).filter(|&host| constraint.allows(host));
            is_long.then(|| (allowed.collect(), &constraint.vms))
        });
        let mut sets = Vec::new();
        for (mut hosts, vms) in allow_lists.chain(complements) {
            let cell_count = (hosts.len() + vms.len()) * problem.dimensions.len().max(1);
            if !meter.spend(8 + cell_count as Effort) {
                break;
            }
            hosts.retain(|&host| !problem.host_type(host).drain);
            if !hosts.is_empty() {
                sets.push(HostSet { min_count: count_needed_hosts(problem, vms, &hosts), hosts });
            }
        }
        sets.sort_by_scalar(|set| set.hosts.len() as f64 / set.min_count as f64);
        Self { problem, sets }
    }

    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    /// A lower bound on the number of hosts that are on.
    pub fn count_min_hosts(&self, meter: &mut Meter) -> usize {
        self.compute_min_cost(|_| 1.0, meter) as usize
    }

    /// What the sets add to the bound of `proof`, which counts no optional host that has a positive
    /// margin.
    pub fn compute_regret(&self, proof: &Proof, meter: &mut Meter) -> f64 {
        let get_margin = |host: Bin| match self.problem.host_type(host).always_on {
            true => 0.0,
            false => proof.margins[self.problem.type_of(host)].max(0.0),
        };
        self.compute_min_cost(get_margin, meter) * (1.0 - ROUNDING)
    }

    /// A lower bound on the cost of the hosts that are on, by dual ascent. Each set takes from every
    /// host up to the cost of its `min_count`-th cheapest, and leaves the rest to later sets.
    fn compute_min_cost(&self, get_cost: impl Fn(Bin) -> f64, meter: &mut Meter) -> f64 {
        if self.is_empty() {
            return 0.0;
        }
        let mut residuals: Vec<_> = (0..self.problem.bins()).map(get_cost).collect();
        meter.spend(residuals.len() as Effort / 8);
        let mut costs = Vec::new();
        let mut total = 0.0;
        for HostSet { hosts, min_count } in &self.sets {
            if !meter.spend(1 + hosts.len() as Effort / 2) {
                break;
            }
            costs.clear();
            costs.extend(hosts.iter().map(|&host| residuals[host]));
            costs.sort_unstable_by(f64::total_cmp);
            total += costs[..*min_count].iter().sum::<f64>();
            for &host in hosts {
                residuals[host] = (residuals[host] - costs[min_count - 1]).max(0.0);
            }
        }
        total
    }
}

/// A lower bound on the number of `hosts` that hold `vms`, from 1 to all of them.
fn count_needed_hosts(problem: &Placement, vms: &[Item], hosts: &[Bin]) -> usize {
    if vms.len() == 1 {
        return 1;
    }
    let counts = vec![[0, 1]; hosts.len()];
    let count_hosts = |(dimension, demand): (usize, i64)| {
        let limits = hosts.iter().map(|&host| problem.host_type(host).limit[dimension]);
        Need::new(demand, limits).fewest_units(&counts)
    };
    problem.demand_of(vms).into_iter().enumerate().map(count_hosts).fold(1, usize::max)
}
