//! A stronger bound, which dualises that each VM is assigned once. Each host then solves a 0-1
//! knapsack in its most valuable dimension, and its other limits keep their prices.

use super::cost_table::{CheckedSum, CostTable};
use super::host_lists::DualSolution;
use super::relaxation::{HostStatus, Relaxation};
use crate::engine::{Bin, Effort, Meter, Problem};
use crate::math::knapsack::{KnapsackItem, solve_knapsack};

/// The most pairs of a VM and a host, all of whose costs are stored and read in each iteration.
const MAX_PAIRS: usize = 1 << 17;
/// The step is halved after this many iterations without a better bound, down to the minimum.
const STALL_LIMIT: usize = 12;
const MIN_STEP_FACTOR: f64 = 1e-3;
/// The weight of the last direction in the next (Camerini, Fratta and Maffioli 1975).
const DEFLECTION: f64 = 0.7;

/// The subproblem of one host.
struct HostKnapsack {
    status: HostStatus,
    /// The priced cost of being on, and of each VM, without the price of the knapsack's dimension.
    margin: f64,
    costs: Vec<f64>,
    weights: Vec<i64>,
    capacity: i64,
    /// At least the operands of `margin`.
    magnitude: f64,
}

impl Relaxation<'_> {
    /// A bound like [`Self::compute_bound`], by subgradient steps from `dual` towards the watts of a
    /// known assignment, `target`. `None` if the fleet is too large for it or for `meter`.
    pub fn compute_knapsack_bound(
        &self,
        dual: &DualSolution,
        target: f64,
        meter: &mut Meter,
    ) -> Option<f64> {
        let pair_count = self.problem.items().saturating_mul(self.hosts.len());
        (pair_count <= MAX_PAIRS && meter.spend(pair_count as Effort)).then_some(())?;
        let (knapsacks, mut multipliers) = self.build_knapsacks(dual);
        let mut direction = vec![0.0; multipliers.len()];
        let mut best = f64::MIN;
        let mut step_factor = 0.5;
        let mut stall_count = 0;
        while step_factor > MIN_STEP_FACTOR && meter.running() {
            let mut sum = CheckedSum::default();
            self.iter_shared_terms(&dual.prices).for_each(|term| sum.add(term));
            multipliers.iter().for_each(|&multiplier| sum.add(multiplier));
            direction.iter_mut().for_each(|x| *x = DEFLECTION * *x + 1.0);
            let mut effort = pair_count as Effort / 8;
            for knapsack in &knapsacks {
                knapsack.solve(&multipliers, &mut sum, &mut direction, &mut effort);
            }
            meter.spend(effort);
            let bound = sum.get_lower_bound()?;
            stall_count = if bound > best { 0 } else { stall_count + 1 };
            best = best.max(bound);
            if stall_count == STALL_LIMIT {
                stall_count = 0;
                step_factor /= 2.0;
            }
            if self.round_up(best) >= target * (1.0 - 1e-7) {
                break;
            }
            let norm = direction.iter().map(|x| x * x).sum::<f64>().max(1.0);
            let step = step_factor * (target - best) / norm;
            multipliers
                .iter_mut()
                .zip(&direction)
                .for_each(|(multiplier, x)| *multiplier += step * x);
        }
        (best > f64::MIN).then(|| self.round_up(best))
    }

    /// The subproblems, and a multiplier for each VM between its two lowest priced costs.
    fn build_knapsacks(&self, dual: &DualSolution) -> (Vec<HostKnapsack>, Vec<f64>) {
        let table = CostTable::new(self, &dual.prices, &dual.statuses);
        let mut costs_by_host = vec![Vec::new(); self.hosts.len()];
        let mut multipliers = Vec::new();
        let mut costs = Vec::new();
        for vm in 0..self.problem.items() {
            table.write_costs(vm, 0..self.hosts.len(), &mut costs);
            let mut lowest = [f64::INFINITY; 2];
            for (host_costs, &cost) in costs_by_host.iter_mut().zip(&costs) {
                host_costs.push(cost);
                lowest = [lowest[0].min(cost), lowest[1].min(lowest[0].max(cost))];
            }
            multipliers.push(lowest[0].midpoint(lowest[1].min(lowest[0] + self.cost_scale)));
        }
        let hosts = costs_by_host.into_iter().enumerate();
        (hosts.map(|(host, costs)| self.build_knapsack(dual, host, costs)).collect(), multipliers)
    }

    fn build_knapsack(&self, dual: &DualSolution, host: Bin, costs: Vec<f64>) -> HostKnapsack {
        let host_type = self.problem.host_type(host);
        let margin = self.compute_margin(host, &dual.prices);
        let mut knapsack = HostKnapsack {
            status: dual.statuses[host],
            margin,
            weights: vec![0; costs.len()],
            costs,
            capacity: 0,
            magnitude: margin.abs() + host_type.curve.peak(),
        };
        let get_value = |row: usize| dual.prices[row] * self.rows[row].get_limit();
        let rows = self.hosts[host].rows.clone();
        let Some(row) = rows.max_by(|&a, &b| get_value(a).total_cmp(&get_value(b))) else {
            return knapsack;
        };
        let dimension = self.rows[row].dimension;
        // The price of a curve's row stands for its watts too, and stays.
        let price = if self.rows[row].vertices.len() == 1 { dual.prices[row] } else { 0.0 };
        knapsack.margin += price * self.rows[row].get_limit();
        knapsack.capacity = host_type.limit[dimension];
        for vm in 0..self.problem.items() {
            knapsack.weights[vm] = self.problem.shape(vm).demand[dimension];
            knapsack.costs[vm] -= price * self.get_scaled_demand(vm)[dimension];
        }
        knapsack
    }
}

impl HostKnapsack {
    /// Adds the host's term to `sum`, and subtracts 1 from `direction` for each VM that it takes.
    fn solve(
        &self,
        multipliers: &[f64],
        sum: &mut CheckedSum,
        direction: &mut [f64],
        effort: &mut Effort,
    ) {
        let profits = multipliers.iter().zip(&self.costs).map(|(income, cost)| income - cost);
        let profitable = profits.enumerate().filter(|&(_, profit)| profit > 0.0);
        let create_item = |(id, profit)| KnapsackItem { id, profit, weight: self.weights[id] };
        let mut items: Vec<_> = profitable.map(create_item).collect();
        let profit = solve_knapsack(&mut items, self.capacity, effort);
        sum.add(self.status.choose_cost(self.margin - profit));
        sum.add_error_of(self.magnitude + profit);
        if self.status == HostStatus::On || profit > self.margin {
            items.iter().for_each(|item| direction[item.id] -= 1.0);
        }
    }
}
