//! The priced cost of a VM on every host, and the bound that follows from it.

use std::ops::Range;

use super::relaxation::{HostStatus, Relaxation};
use crate::energy::{transfer_energy, watt_hours};
use crate::engine::{Bin, Effort, Item, Meter, Problem, UNASSIGNED};
use crate::math::ROUNDING;
use crate::math::lbfgs::add_scaled;

/// The coefficients of the priced costs, as rows across hosts so that a VM's costs vectorise.
pub(crate) struct CostTable<'a> {
    relaxation: &'a Relaxation<'a>,
    prices: &'a [f64],
    statuses: &'a [HostStatus],
    /// 0 for each host that may receive VMs, and otherwise infinity.
    offsets: Vec<f64>,
    /// For each dimension, the watts of one integer of demand on each host.
    demand_costs: Vec<Vec<f64>>,
    /// For each dimension, the least `max_vm_demand` of the hosts that may receive VMs.
    safe_demands: Vec<i64>,
    /// For each kind of event, its joules on each host.
    event_costs: Vec<Vec<f64>>,
    /// The watts over the horizon of moving a GiB at each host's bandwidth.
    transfer_costs: Vec<f64>,
}

impl<'a> CostTable<'a> {
    pub fn new(relaxation: &'a Relaxation, prices: &'a [f64], statuses: &'a [HostStatus]) -> Self {
        let problem = relaxation.problem;
        let hosts = 0..problem.bins();
        let slots = problem.utilisation_dimensions();
        let mut offsets = vec![f64::INFINITY; hosts.len()];
        let mut demand_costs = vec![vec![0.0; hosts.len()]; problem.dimensions.len()];
        let mut safe_demands = vec![i64::MAX; problem.dimensions.len()];
        for (host, terms) in relaxation.hosts.iter().enumerate() {
            let host_type = problem.host_type(host);
            if statuses[host] == HostStatus::Off || host_type.drain {
                continue;
            }
            offsets[host] = 0.0;
            for dimension in slots.clone() {
                demand_costs[dimension][host] = terms.slope / slots.len() as f64;
            }
            for row in terms.rows.clone() {
                let dimension = relaxation.rows[row].dimension;
                demand_costs[dimension][host] += prices[row] / relaxation.mean_demands[dimension];
            }
            for (safe, &max) in safe_demands.iter_mut().zip(&host_type.max_vm_demand) {
                *safe = max.min(*safe);
            }
        }
        let list_joules =
            |event| hosts.clone().map(|host| problem.host_type(host).joules_per[event]).collect();
        let event_costs = (0..problem.types[0].joules_per.len()).map(list_joules).collect();
        let migration = &problem.migration;
        let compute_transfer_cost = |&bandwidth: &f64| {
            transfer_energy(1.0, bandwidth, migration.terms.power)
                / watt_hours(1.0, migration.horizon)
        };
        let transfer_costs = migration.bandwidth.iter().map(compute_transfer_cost).collect();
        Self {
            relaxation,
            prices,
            statuses,
            offsets,
            demand_costs,
            safe_demands,
            event_costs,
            transfer_costs,
        }
    }

    /// Writes the priced cost of `vm` on each of `hosts`, which is infinite where it may not go.
    pub fn write_costs(&self, vm: Item, hosts: Range<Bin>, costs: &mut Vec<f64>) {
        let problem = self.relaxation.problem;
        let shape = problem.shape(vm);
        self.offsets[hosts.clone()].clone_into(costs);
        for (&demand, row) in shape.demand.iter().zip(&self.demand_costs) {
            add_scaled(costs, demand as f64, &row[hosts.clone()]);
        }
        for (&rate, row) in shape.activity.iter().zip(&self.event_costs) {
            add_scaled(costs, rate, &row[hosts.clone()]);
        }
        let initial_host = problem.migration.get_initial_host(vm);
        if initial_host != UNASSIGNED {
            let fee = problem.migration.in_watts(0.0) + self.relaxation.get_move_price(self.prices);
            let memory = problem.migration.memory[vm];
            let min_rate = self.transfer_costs[initial_host];
            for (cost, host) in costs.iter_mut().zip(hosts.clone()) {
                *cost += match host == initial_host {
                    true => self.prices[self.relaxation.get_stay_index(host)],
                    false => fee + memory * self.transfer_costs[host].max(min_rate),
                };
            }
        }
        let mut forbid_unless = |is_allowed: &dyn Fn(Bin) -> bool| {
            let forbidden = costs.iter_mut().zip(hosts.clone()).filter(|pair| !is_allowed(pair.1));
            forbidden.for_each(|(cost, _)| *cost = f64::INFINITY);
        };
        if shape.demand.iter().zip(&self.safe_demands).any(|(demand, safe)| demand > safe) {
            forbid_unless(&|host| problem.host_type(host).admits(shape));
        }
        for &index in problem.constraints_of(vm) {
            let constraint = &problem.constraints()[index];
            if constraint.restricts_hosts() {
                forbid_unless(&|host| constraint.allows(host));
            }
        }
    }

    /// The steps that [`Self::write_costs`] and one pass over its result take on `host_count` hosts.
    pub fn estimate_effort(&self, host_count: usize) -> Effort {
        let row_count = self.demand_costs.len() + self.event_costs.len();
        (2 + (row_count + 6) * (host_count + 12) / 48) as Effort
    }

    /// The Lagrangian at the prices: every VM on its cheapest host, and every host at its cheapest
    /// supply. `None` if `meter` ends first, or if a VM has no host.
    pub(super) fn compute_bound(&self, meter: &mut Meter) -> Option<f64> {
        let relaxation = self.relaxation;
        let host_count = relaxation.hosts.len();
        let mut costs = Vec::new();
        let mut sum = CheckedSum::default();
        let effort = self.estimate_effort(host_count) * relaxation.problem.items() as Effort;
        (effort < meter.left()).then_some(())?;
        for vm in 0..relaxation.problem.items() {
            meter.spend(self.estimate_effort(host_count)).then_some(())?;
            self.write_costs(vm, 0..host_count, &mut costs);
            sum.add(costs.iter().fold(f64::INFINITY, |min, &x| if x < min { x } else { min }));
        }
        for (host, status) in self.statuses.iter().enumerate() {
            let margin = relaxation.compute_margin(host, self.prices);
            sum.add(status.choose_cost(margin));
            sum.add_error_of(relaxation.problem.host_type(host).curve.peak());
        }
        relaxation.iter_shared_terms(self.prices).for_each(|term| sum.add(term));
        sum.get_lower_bound()
    }
}

/// A sum with the magnitude of its terms, which bounds its rounding error.
#[derive(Clone, Copy, Default)]
pub(super) struct CheckedSum {
    value: f64,
    magnitude: f64,
}

impl CheckedSum {
    pub fn add(&mut self, term: f64) {
        self.value += term;
        self.add_error_of(term);
    }

    /// Allows for an `operand` that has cancelled within a term.
    pub fn add_error_of(&mut self, operand: f64) {
        self.magnitude += operand.abs();
    }

    /// A number that is not above the exact sum, unless that is not finite.
    pub fn get_lower_bound(self) -> Option<f64> {
        Some(self.value - ROUNDING * self.magnitude).filter(|bound| bound.is_finite())
    }
}
