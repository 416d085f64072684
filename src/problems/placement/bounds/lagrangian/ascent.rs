//! Finds prices by maximising a smoothed Lagrangian (Nesterov 2005) at falling temperatures.
//!
//! Each minimum becomes a soft minimum, and each VM sees only a short list of hosts that is renewed
//! at each temperature. Both affect only how good the prices are, and not what they prove.

use super::cost_table::CostTable;
use super::host_lists::{DualSolution, LIST_LENGTH};
use super::relaxation::{HostStatus, Relaxation};
use crate::engine::{Effort, Meter, Problem, Random};
use crate::math::lbfgs::maximise_concave;

/// The first temperature, as a share of a VM's cost, and the most evaluations at each temperature.
const COLD_START: (f64, Effort) = (0.2, 40);
const WARM_START: (f64, Effort) = (0.01, 16);
const MIN_TEMPERATURE: f64 = 3e-4;
const COOLING_FACTOR: f64 = 0.4;
const MAX_STAGES: usize = 16;
/// A stage changes no price by more than this many temperatures, since the lists hold only nearby.
const TRUST_RADIUS: f64 = 16.0;

impl Relaxation<'_> {
    /// Prices for all feasible assignments, as good as `meter` allows.
    pub fn solve_dual(&self, meter: &mut Meter, random: &mut Random) -> DualSolution {
        let mut dual = DualSolution {
            statuses: self.statuses.clone(),
            prices: self.compute_initial_prices(),
            open_shares: vec![1.0; self.hosts.len()],
            mean_open_shares: vec![0.0; self.hosts.len()],
            estimate: 0.0,
            lists: vec![Vec::new(); self.problem.items()],
        };
        self.anneal_prices(&mut dual, COLD_START, f64::INFINITY, meter, random);
        dual
    }

    /// Prices for other `statuses`, from those of `start`. It stops once they exceed `cutoff` watts.
    pub(crate) fn resolve_dual(
        &self,
        start: &DualSolution,
        statuses: Vec<HostStatus>,
        cutoff: f64,
        meter: &mut Meter,
        random: &mut Random,
    ) -> DualSolution {
        let mut dual = DualSolution { statuses, ..start.clone() };
        self.anneal_prices(&mut dual, WARM_START, cutoff, meter, random);
        dual
    }

    /// No feasible assignment with the statuses of `dual` costs fewer watts, its moves included.
    /// `None` if `meter` ends first.
    pub fn compute_bound(&self, dual: &DualSolution, meter: &mut Meter) -> Option<f64> {
        let prices = self.raise_free_prices(&dual.prices, &dual.statuses);
        let bound = CostTable::new(self, &prices, &dual.statuses).compute_bound(meter)?;
        Some(self.round_up(bound))
    }

    /// Prices at which each optional host about breaks even, mostly on the scarcest dimensions.
    fn compute_initial_prices(&self) -> Vec<f64> {
        let mut supplies = vec![0.0; self.mean_demands.len()];
        self.rows.iter().for_each(|row| supplies[row.dimension] += row.get_limit());
        let min_supply = supplies.iter().filter(|&&x| x > 0.0).fold(f64::MAX, |min, &x| min.min(x));
        let mut prices = vec![0.0; self.count_prices()];
        for (price, row) in prices.iter_mut().zip(&self.rows) {
            let scarcity = min_supply / supplies[row.dimension].max(min_supply);
            *price = 1e-3 * self.cost_scale * libm::pow(scarcity, 4.0);
        }
        for _ in 0..4 {
            prices = self.raise_free_prices(&prices, &self.statuses);
        }
        prices
    }

    fn anneal_prices(
        &self,
        dual: &mut DualSolution,
        (mut relative_temperature, max_evaluations): (f64, Effort),
        cutoff: f64,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let row_count = self.rows.len() / self.hosts.len();
        let pair_count = self.problem.items() * LIST_LENGTH.min(self.hosts.len());
        let effort = (pair_count * (4 + row_count) / 8 + 4 * dual.prices.len()) as Effort;
        let max_evaluations = (meter.left() / (12 * effort)).clamp(8, max_evaluations);
        for stage in 1..=MAX_STAGES {
            let temperature = relative_temperature * self.cost_scale;
            self.renew_lists(dual, temperature, meter, random);
            let bounds = self.list_price_bounds(dual, TRUST_RADIUS * temperature);
            let mut prices = std::mem::take(&mut dual.prices);
            let mut evaluations = 0;
            let tolerance = 1e-6 * temperature * self.problem.items() as f64;
            maximise_concave(
                &mut prices,
                &bounds,
                temperature,
                tolerance,
                &mut |prices, gradient| {
                    evaluations += 1;
                    let is_affordable = evaluations <= max_evaluations && meter.spend(effort);
                    is_affordable
                        .then(|| self.evaluate_smoothed(dual, prices, temperature, gradient))
                },
            );
            // The last evaluation may have been of a step that was rejected.
            self.evaluate_smoothed(dual, &prices, temperature, &mut vec![0.0; prices.len()]);
            for (mean, share) in dual.mean_open_shares.iter_mut().zip(&dual.open_shares) {
                *mean += (share - *mean) / stage as f64;
            }
            let is_at_radius =
                prices.iter().zip(&bounds).any(|(&price, &[_, max])| price > 0.0 && price >= max);
            dual.prices = prices;
            dual.estimate = self.evaluate_lists(dual);
            let is_last = relative_temperature <= MIN_TEMPERATURE / COOLING_FACTOR;
            if is_last || dual.estimate > cutoff || !meter.spend(2 * effort) {
                return;
            }
            if !is_at_radius || stage > MAX_STAGES / 2 {
                relative_temperature *= COOLING_FACTOR;
            }
        }
    }

    /// The range of each price within `radius` of its present value. That of a constraint that
    /// cannot bind is 0.
    fn list_price_bounds(&self, dual: &DualSolution, radius: f64) -> Vec<[f64; 2]> {
        let get_range = |price: f64, radius: f64| [(price - radius).max(0.0), price + radius];
        let mut bounds: Vec<_> =
            dual.prices.iter().map(|&price| get_range(price, radius)).collect();
        for (host, &status) in dual.statuses.iter().enumerate() {
            if status != HostStatus::Optional {
                bounds[self.get_stay_index(host)] = [0.0; 2];
            }
        }
        let vms_per_host = self.problem.items().div_ceil(self.hosts.len()) as f64;
        for (index, factor) in (self.get_move_index()..).zip([1.0, vms_per_host]) {
            bounds[index] =
                get_range(dual.prices[index], factor * radius / self.shared_price_scale);
        }
        bounds
    }

    /// The Lagrangian of `dual` on its lists.
    fn evaluate_lists(&self, dual: &DualSolution) -> f64 {
        let vm_costs = (0..self.problem.items())
            .map(|vm| dual.iter_costs(self, vm).fold(f64::INFINITY, |min, pair| min.min(pair.0)));
        let host_costs = (dual.statuses.iter().enumerate())
            .map(|(host, status)| status.choose_cost(self.compute_margin(host, &dual.prices)));
        vm_costs.chain(host_costs).chain(self.iter_shared_terms(&dual.prices)).sum()
    }

    /// The smoothed Lagrangian at `prices`. It writes `gradient` and the open shares of `dual`.
    fn evaluate_smoothed(
        &self,
        dual: &mut DualSolution,
        prices: &[f64],
        temperature: f64,
        gradient: &mut [f64],
    ) -> f64 {
        let move_index = self.get_move_index();
        gradient.fill(0.0);
        gradient[move_index..].copy_from_slice(&self.get_shared_amounts());
        let mut value: f64 = self.iter_shared_terms(prices).sum();
        let mut weights = Vec::new();
        for (vm, list) in dual.lists.iter().enumerate().filter(|(_, list)| !list.is_empty()) {
            weights.clear();
            weights
                .extend(list.iter().map(|c| c.base_cost + self.compute_charge(vm, c.host, prices)));
            value += apply_softmin(&mut weights, temperature * self.get_size(vm));
            for (candidate, &weight) in list.iter().zip(&weights).filter(|pair| *pair.1 > 0.0) {
                self.visit_usage(vm, candidate.host, |index, x| gradient[index] += weight * x);
            }
        }
        let vms_per_host = self.problem.items().div_ceil(self.hosts.len()) as f64;
        let mut supplies = Vec::new();
        for (host, terms) in self.hosts.iter().enumerate() {
            if dual.statuses[host] == HostStatus::Off {
                dual.open_shares[host] = 0.0;
                continue;
            }
            let mut margin = self.compute_fixed_cost(host, prices);
            supplies.clear();
            for row in terms.rows.clone() {
                let vertices = &self.rows[row].vertices;
                weights.clear();
                weights.extend(vertices.iter().map(|[supply, watts]| watts - prices[row] * supply));
                margin += apply_softmin(&mut weights, temperature);
                supplies.push(vertices.iter().zip(&weights).map(|(v, w)| v[0] * w).sum::<f64>());
            }
            let is_optional = dual.statuses[host] == HostStatus::Optional;
            let mut shares = [margin, if is_optional { 0.0 } else { f64::INFINITY }];
            value += apply_softmin(&mut shares, temperature * vms_per_host);
            let [open_share, _] = shares;
            dual.open_shares[host] = open_share;
            for (row, supply) in terms.rows.clone().zip(&supplies) {
                gradient[row] -= open_share * supply;
            }
            gradient[self.get_stay_index(host)] -= open_share * terms.initial_vm_count;
            gradient[move_index + 1] -= open_share * self.shared_price_scale;
        }
        value
    }
}

/// Returns the soft minimum of `values` at `temperature`, and replaces each by its derivative.
#[inline]
fn apply_softmin(values: &mut [f64], temperature: f64) -> f64 {
    let min = values.iter().fold(f64::INFINITY, |min, &x| if x < min { x } else { min });
    let rate = 1.0 / temperature;
    let mut sum = 0.0;
    for value in values.iter_mut() {
        let exponent = ((min - *value) * rate) as f32;
        *value = if exponent > -14.0 { f64::from(libm::expf(exponent)) } else { 0.0 };
        sum += *value;
    }
    let scale = 1.0 / sum;
    values.iter_mut().for_each(|value| *value *= scale);
    min - temperature * libm::log(sum)
}
