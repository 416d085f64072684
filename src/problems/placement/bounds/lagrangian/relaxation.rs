//! The relaxation that dualises each host's limits, the move budget and `min_hosts`.
//!
//! A price vector has one entry for each [`Row`], then one for each host's initial VMs, then the
//! price of a move and the price of a host that is on. Any such vector that is not negative proves
//! a bound.

use std::ops::Range;

use crate::engine::{Bin, Item, Problem};
use crate::math::gcd;
use crate::problems::placement::bounds::cost;
use crate::problems::placement::{Placement, placed};

/// Whether a host is on in the assignments that are bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HostStatus {
    Off,
    Optional,
    On,
}

/// A dimension of one host that can reach its limit, or in which its power is not linear.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub dimension: usize,
    /// Pairs of a scaled supply and its watts beyond the host's linear cost. The last is the limit.
    pub(super) vertices: Vec<[f64; 2]>,
}

impl Row {
    /// The scaled limit.
    pub(super) fn get_limit(&self) -> f64 {
        self.vertices.last().map_or(0.0, |vertex| vertex[0])
    }
}

/// A linear function of a host's load that is nowhere above its power, and its rows.
#[derive(Clone, Debug)]
pub(crate) struct HostTerms {
    pub rows: Range<usize>,
    pub intercept: f64,
    /// Watts for each integer of load, in the mean over time slots.
    pub slope: f64,
    pub(super) initial_vm_count: f64,
}

/// A placement problem in the terms that prices apply to.
#[derive(Clone, Debug)]
pub struct Relaxation<'a> {
    pub(crate) problem: &'a Placement,
    pub(crate) hosts: Vec<HostTerms>,
    pub(crate) rows: Vec<Row>,
    /// What holds in every feasible assignment. A host that idles at 0 watts counts as on.
    pub(crate) statuses: Vec<HostStatus>,
    /// The mean demand of a VM in each dimension. Scaled amounts are multiples of it.
    pub(crate) mean_demands: Vec<f64>,
    /// About the watts that a VM of the mean size adds.
    pub(crate) cost_scale: f64,
    /// The scaled demands, shape by shape.
    demands: Vec<f64>,
    /// The mean scaled demand of each shape.
    sizes: Vec<f64>,
    /// The factor on the two prices that all hosts share, which equalises their curvature.
    pub(super) shared_price_scale: f64,
}

impl<'a> Relaxation<'a> {
    /// The relaxation of `problem`, which must have a host and a VM.
    pub fn new(problem: &'a Placement) -> Self {
        let total = problem.total_demand();
        let mean_demands: Vec<_> =
            total.iter().map(|&sum| sum.max(1) as f64 / problem.items().max(1) as f64).collect();
        let mut demands = Vec::new();
        let mut sizes = Vec::new();
        for shape in problem.shapes() {
            let scaled = shape.demand.iter().zip(&mean_demands).map(|(&d, mean)| d as f64 / mean);
            sizes.push((scaled.clone().sum::<f64>() / total.len().max(1) as f64).max(0.05));
            demands.extend(scaled);
        }
        let mut relaxation = Self {
            problem,
            hosts: Vec::new(),
            rows: Vec::new(),
            statuses: list_statuses(problem),
            cost_scale: estimate_vm_watts(problem, &mean_demands),
            mean_demands,
            demands,
            sizes,
            shared_price_scale: 1.0 / (problem.bins().max(1) as f64).sqrt(),
        };
        let load_step = cost::compute_load_step(problem);
        for host in 0..problem.bins() {
            relaxation.add_host(host, &total, load_step);
        }
        for (_, host) in placed(&problem.migration.host_of) {
            relaxation.hosts[host].initial_vm_count += 1.0;
        }
        relaxation
    }

    fn add_host(&mut self, host: Bin, total: &[i64], load_step: i64) {
        let host_type = self.problem.host_type(host);
        let slots = self.problem.utilisation_dimensions();
        let slot_count = slots.len().max(1) as f64;
        let envelope = cost::envelope(self.problem, host_type, load_step);
        let corners = envelope.get_corners();
        let intercept = corners[0][1];
        let (slope, corners) = match corners {
            [[0.0, _], rest @ ..] if !rest.is_empty() => {
                ((rest[0][1] - intercept) / rest[0][0], rest)
            }
            _ => (0.0, corners),
        };
        let first_row = self.rows.len();
        for (dimension, &limit) in host_type.limit.iter().enumerate() {
            let mean = self.mean_demands[dimension];
            let scale_corner = |&[load, watts]: &[f64; 2]| {
                [load / mean, (watts - intercept - slope * load) / slot_count]
            };
            let vertices: Vec<_> = match slots.contains(&dimension) {
                true => corners.iter().map(scale_corner).collect(),
                false => vec![[limit as f64 / mean, 0.0]],
            };
            if !host_type.drain && (total[dimension] > limit || vertices.len() > 1) {
                self.rows.push(Row { dimension, vertices });
            }
        }
        let rows = first_row..self.rows.len();
        self.hosts.push(HostTerms { rows, intercept, slope, initial_vm_count: 0.0 });
    }

    /// The length of a price vector.
    pub(super) fn count_prices(&self) -> usize {
        self.get_move_index() + 2
    }

    /// The index of the price that a VM pays for staying on its initial `host`. It dualises that a
    /// host keeps none of its VMs unless it is on.
    pub(super) fn get_stay_index(&self, host: Bin) -> usize {
        self.rows.len() + host
    }

    /// The index of the price of a move. The price of a host that is on follows it.
    pub(super) fn get_move_index(&self) -> usize {
        self.rows.len() + self.hosts.len()
    }

    /// The right-hand sides that the two shared prices multiply, with the signs of their terms.
    pub(super) fn get_shared_amounts(&self) -> [f64; 2] {
        let max_moves = self.problem.migration.max_moves().min(self.problem.items());
        [-(max_moves as f64), self.problem.min_hosts as f64].map(|x| x * self.shared_price_scale)
    }

    /// What the two shared prices add to the Lagrangian.
    pub(super) fn iter_shared_terms(&self, prices: &[f64]) -> impl Iterator<Item = f64> {
        let pairs = prices[self.get_move_index()..].iter().zip(self.get_shared_amounts());
        pairs.map(|(price, amount)| price * amount)
    }

    /// The watts that `prices` charge for a move.
    pub(crate) fn get_move_price(&self, prices: &[f64]) -> f64 {
        prices[self.get_move_index()] * self.shared_price_scale
    }

    pub(super) fn get_scaled_demand(&self, vm: Item) -> &[f64] {
        let width = self.mean_demands.len();
        &self.demands[self.problem.shape_of(vm) * width..][..width]
    }

    /// The size of `vm` as a multiple of the mean. It is positive.
    pub(crate) fn get_size(&self, vm: Item) -> f64 {
        self.sizes[self.problem.shape_of(vm)]
    }

    /// The priced cost of `host` when it is on, before its rows supply anything.
    pub(super) fn compute_fixed_cost(&self, host: Bin, prices: &[f64]) -> f64 {
        let terms = &self.hosts[host];
        terms.intercept
            - prices[self.get_stay_index(host)] * terms.initial_vm_count
            - prices[self.get_move_index() + 1] * self.shared_price_scale
    }

    /// The minimum over the supplies of `row` of their watts less their value at `prices`.
    pub(super) fn compute_row_cost(&self, row: usize, prices: &[f64]) -> f64 {
        let costs =
            self.rows[row].vertices.iter().map(|[supply, watts]| watts - prices[row] * supply);
        costs.fold(f64::INFINITY, f64::min)
    }

    /// The priced cost of `host` when it is on.
    pub(super) fn compute_margin(&self, host: Bin, prices: &[f64]) -> f64 {
        let rows = self.hosts[host].rows.clone().map(|row| self.compute_row_cost(row, prices));
        self.compute_fixed_cost(host, prices) + rows.sum::<f64>()
    }

    /// `prices`, raised on each optional host as far as it stays off, which can only raise the bound.
    pub(super) fn raise_free_prices(&self, prices: &[f64], statuses: &[HostStatus]) -> Vec<f64> {
        let mut raised = prices.to_vec();
        for host in (0..statuses.len()).filter(|&host| statuses[host] == HostStatus::Optional) {
            let rows = self.hosts[host].rows.clone();
            let margin = self.compute_margin(host, prices);
            let value: f64 = rows.clone().map(|row| prices[row] * self.rows[row].get_limit()).sum();
            if margin > 0.0 && value > 1e-6 * margin {
                raised[rows].iter_mut().for_each(|price| *price *= 1.0 + margin / value);
            }
        }
        raised
    }

    /// The least objective that is possible if `watts` is a bound.
    pub(super) fn round_up(&self, watts: f64) -> f64 {
        match compute_objective_step(self.problem) {
            Some(step) => watts.max((watts * (1.0 - 1e-9) / step).ceil() * step),
            None => watts,
        }
    }
}

impl HostStatus {
    /// The least that a host adds to the Lagrangian, given its `margin` when on.
    pub(super) fn choose_cost(self, margin: f64) -> f64 {
        match self {
            Self::Off => 0.0,
            Self::Optional => margin.min(0.0),
            Self::On => margin,
        }
    }
}

fn list_statuses(problem: &Placement) -> Vec<HostStatus> {
    let get_status = |host| match problem.host_type(host) {
        host_type if host_type.always_on => HostStatus::On,
        host_type if host_type.drain => HostStatus::Off,
        host_type if host_type.curve.idle() == 0.0 => HostStatus::On,
        _ => HostStatus::Optional,
    };
    let mut statuses: Vec<_> = (0..problem.bins()).map(get_status).collect();
    for constraint in problem.constraints().iter().filter(|constraint| !constraint.vms.is_empty()) {
        if let Some(&[host]) = constraint.get_required_hosts() {
            statuses[host] = HostStatus::On;
        }
    }
    statuses
}

/// The watts that a VM of the mean size and activity adds to a full host of the mean type.
fn estimate_vm_watts(problem: &Placement, mean_demands: &[f64]) -> f64 {
    let mut watts = 0.0;
    let mut limits = vec![0.0; mean_demands.len()];
    let mut activity_watts = 0.0;
    for host in 0..problem.bins() {
        let host_type = problem.host_type(host);
        watts += host_type.curve.peak() - f64::from(host_type.always_on) * host_type.curve.idle();
        limits.iter_mut().zip(&host_type.limit).for_each(|(sum, &limit)| *sum += limit as f64);
    }
    for vm in 0..problem.items() {
        activity_watts += problem.host_type(vm % problem.bins()).activity_watts(problem.shape(vm));
    }
    let shares = mean_demands.iter().zip(limits).map(|(mean, limit)| mean / limit.max(1.0));
    let estimate = watts * shares.fold(0.0, f64::max) + activity_watts / problem.items() as f64;
    if estimate > 0.0 { estimate } else { 1.0 }
}

/// The largest multiple of a microwatt that divides every objective, if load changes no host's
/// power, no VM moves, and all watts, rates and joules have at most three decimals.
fn compute_objective_step(problem: &Placement) -> Option<f64> {
    if !problem.utilisation_dimensions.is_empty() || !problem.migration.is_neutral() {
        return None;
    }
    let compute_divisor = |values: &mut dyn Iterator<Item = f64>| {
        let mut divisor = 0;
        for value in values {
            let thousandths = (value * 1e3).round();
            if thousandths / 1e3 != value || !(0.0..1e9).contains(&thousandths) {
                return None;
            }
            divisor = gcd(divisor, thousandths as i64);
        }
        Some(divisor)
    };
    let types = &problem.types;
    let mut step = 1_000 * compute_divisor(&mut types.iter().map(|host| host.curve.idle()))?;
    for event in 0..types.first()?.joules_per.len() {
        let rate = compute_divisor(&mut problem.shapes.iter().map(|shape| shape.activity[event]))?;
        let joules = compute_divisor(&mut types.iter().map(|host| host.joules_per[event]))?;
        step = gcd(step, rate * joules);
    }
    (step > 0).then_some(step as f64 / 1e6)
}
