//! The short list of hosts that each VM sees while prices are sought.

use rand::RngExt;

use super::cost_table::CostTable;
use super::relaxation::{HostStatus, Relaxation};
use crate::engine::{Bin, Effort, Item, Meter, Problem, Random, UNASSIGNED};
use crate::math::SharedSort;

/// The most hosts on a list, and how many of them a renewal keeps and draws regardless of cost.
pub(super) const LIST_LENGTH: usize = 14;
const KEPT_COUNT: usize = 5;
const RANDOM_COUNT: usize = 3;
/// A renewal compares about this many pairs of a VM and a host, and at least this many hosts for a VM.
const SCANNED_PAIRS: usize = 2_000_000;
const MIN_SCANNED_HOSTS: usize = 64;

/// A host on a VM's list.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub host: Bin,
    /// The VM's cost there at zero prices.
    pub base_cost: f64,
}

/// Prices for the assignments in which the hosts have the given statuses.
#[derive(Clone, Debug)]
pub struct DualSolution {
    pub(crate) statuses: Vec<HostStatus>,
    pub(crate) prices: Vec<f64>,
    /// The share of each host that is on in the smoothed solution.
    pub(crate) open_shares: Vec<f64>,
    /// The same, as a mean over the temperatures, which also ranks the hosts that end off.
    pub(crate) mean_open_shares: Vec<f64>,
    /// The Lagrangian on the lists. It is not a bound.
    pub(crate) estimate: f64,
    pub(super) lists: Vec<Vec<Candidate>>,
}

impl DualSolution {
    /// The hosts on which `vm` is cheapest, with its priced cost on each.
    pub(crate) fn iter_costs(
        &self,
        relaxation: &Relaxation,
        vm: Item,
    ) -> impl Iterator<Item = (f64, Bin)> {
        self.lists[vm].iter().map(move |candidate| {
            let charge = relaxation.compute_charge(vm, candidate.host, &self.prices);
            (candidate.base_cost + charge, candidate.host)
        })
    }
}

impl Relaxation<'_> {
    /// Keeps the cheapest hosts of each VM's list, so that the last solution stays nearly feasible,
    /// adds random hosts that are on, so that each is on some lists, and samples the others from the
    /// soft minimum at `temperature` by Gumbel noise. In a large fleet a VM sees a random range of hosts.
    pub(super) fn renew_lists(
        &self,
        dual: &mut DualSolution,
        temperature: f64,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let host_count = self.hosts.len();
        let width = (SCANNED_PAIRS / self.problem.items()).max(MIN_SCANNED_HOSTS).min(host_count);
        let sample_noise = |_| libm::log(-libm::log(random.random::<f64>().max(1e-9)));
        let noise: Vec<_> = (0..2 * host_count).map(sample_noise).collect();
        let prices = self.raise_free_prices(&dual.prices, &dual.statuses);
        let table = CostTable::new(self, &prices, &dual.statuses);
        let mut costs = Vec::new();
        let mut options: Vec<(f64, Bin)> = Vec::new();
        for (vm, list) in dual.lists.iter_mut().enumerate() {
            let initial_host = self.problem.migration.get_initial_host(vm);
            let create_candidate = |host: Bin, cost: f64| Candidate {
                host,
                base_cost: cost - self.compute_charge(vm, host, &prices),
            };
            list.retain(|c| dual.statuses[c.host] != HostStatus::Off && c.host != initial_host);
            list.sort_by_scalar(|c| c.base_cost + self.compute_charge(vm, c.host, &dual.prices));
            list.truncate(KEPT_COUNT);
            if initial_host != UNASSIGNED {
                table.write_costs(vm, initial_host..initial_host + 1, &mut costs);
                list.extend(costs[0].is_finite().then(|| create_candidate(initial_host, costs[0])));
            }
            // Clamping a wider range gives the first and last hosts their share of the scans.
            let end = random.random_range(0..(host_count + width) as u32) as usize;
            let first = end.saturating_sub(width).min(host_count - width);
            let mut hosts = first..first + width;
            table.write_costs(vm, hosts.clone(), &mut costs);
            if list.is_empty() && costs.iter().all(|cost| cost.is_infinite()) {
                hosts = 0..host_count;
                table.write_costs(vm, hosts.clone(), &mut costs);
            }
            if meter.is_late() {
                return;
            }
            meter.spend(16 + table.estimate_effort(hosts.len()) + hosts.len() as Effort / 3);
            for candidate in list.iter().filter(|candidate| hosts.contains(&candidate.host)) {
                costs[candidate.host - hosts.start] = f64::INFINITY;
            }
            for _ in 0..RANDOM_COUNT {
                let index = random.random_range(0..hosts.len() as u32) as usize;
                let threshold = random.random::<f64>();
                let is_eligible = |&index: &usize| {
                    let host = hosts.start + index;
                    let is_on = dual.statuses[host] == HostStatus::On;
                    costs[index].is_finite() && (is_on || dual.open_shares[host] > threshold)
                };
                if let Some(index) = (index..hosts.len()).chain(0..index).find(is_eligible) {
                    list.push(create_candidate(hosts.start + index, costs[index]));
                    costs[index] = f64::INFINITY;
                }
            }
            let scale = temperature * self.get_size(vm);
            let noise = &noise[random.random_range(0..host_count as u32) as usize..];
            let noisy_costs = costs.iter().zip(noise).map(|(cost, noise)| cost + scale * noise);
            options.clear();
            options.extend(noisy_costs.zip(hosts.clone()).filter(|option| option.0.is_finite()));
            let count = LIST_LENGTH - list.len();
            if options.len() > count {
                options.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
            }
            let added = options.iter().take(count);
            list.extend(added.map(|&(_, host)| create_candidate(host, costs[host - hosts.start])));
        }
    }

    /// What `prices` add to the cost of `vm` on `host`.
    #[inline]
    pub(super) fn compute_charge(&self, vm: Item, host: Bin, prices: &[f64]) -> f64 {
        let mut charge = 0.0;
        self.visit_usage(vm, host, |index, amount| charge += prices[index] * amount);
        charge
    }

    /// Calls `visit` with the index of each price that `vm` pays on `host`, and the amount.
    #[inline(always)]
    pub(super) fn visit_usage(&self, vm: Item, host: Bin, mut visit: impl FnMut(usize, f64)) {
        let demand = self.get_scaled_demand(vm);
        for row in self.hosts[host].rows.clone() {
            visit(row, demand[self.rows[row].dimension]);
        }
        match self.problem.migration.get_initial_host(vm) {
            UNASSIGNED => {}
            initial_host if initial_host == host => visit(self.get_stay_index(host), 1.0),
            _ => visit(self.get_move_index(), self.shared_price_scale),
        }
    }
}
