//! Hosts as ejection chains see them: each has `N` lanes for the dimensions that matter on it.

use std::ops::{Add, Sub};

use super::profile::Profile;
use crate::engine::{Bin, Item};
use crate::math::SharedSort;
use crate::problems::placement::{DualSolution, PlacementState, Relaxation};
use crate::solvers::common::ejection::{LoadModel, compute_penalty};

const BEAM_WIDTH: usize = 20;
/// The least base weight of an overload by one mean VM, as a share of such a VM's watts.
const MIN_OVERLOAD_PRICE: f64 = 0.3;

/// An amount in each lane of a host, in the integers of its dimension.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lanes<const N: usize>([f32; N]);

impl<const N: usize> Default for Lanes<N> {
    fn default() -> Self {
        Self([0.0; N])
    }
}

impl<const N: usize> Add for Lanes<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl<const N: usize> Sub for Lanes<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] - other.0[lane]))
    }
}

/// The part of a host's power that is not linear in its load.
#[derive(Clone, Debug, Default)]
struct CurveResidual {
    /// The lanes that set the utilisation. None if the curve is linear.
    lanes: Vec<usize>,
    /// The position on the curve of the limit, and of one integer more, in segments.
    limit_position: f32,
    segments_per_unit: f32,
    /// The watts for one slot at each point of the curve, and their rise to the next point.
    points: Vec<[f32; 2]>,
}

impl CurveResidual {
    #[inline]
    fn compute_watts(&self, excess: f32) -> f32 {
        let position = self.limit_position + excess.min(0.0) * self.segments_per_unit;
        let segment = (position as usize).min(self.points.len() - 1);
        let [watts, rise] = self.points[segment];
        watts + rise * (position - segment as f32)
    }
}

#[derive(Clone, Debug)]
struct HostLoad<const N: usize> {
    /// The dimensions that can bind. The first `N` have lanes.
    dimensions: Vec<usize>,
    excess: Lanes<N>,
    slack_weights: [f32; N],
    overload_weights: [f32; N],
    /// The rows of the lanes, and their weights when their factors are 1.
    rows: Vec<usize>,
    base_weights: [[f32; 2]; N],
    residual: CurveResidual,
}

/// For each row of the relaxation, the factors on its overload weight and on its slack weight.
pub(super) type WeightFactors = Vec<[f32; 2]>;

pub(super) struct HostLoads<const N: usize> {
    pub factors: WeightFactors,
    pub defers_source_penalty: bool,
    factor_ranges: [[f32; 2]; 2],
    hosts: Vec<HostLoad<N>>,
}

impl<const N: usize> HostLoads<N> {
    /// Where a host has more than `N` dimensions that can bind, the fullest in `state` get lanes.
    pub fn new(
        relaxation: &Relaxation,
        dual: &DualSolution,
        state: &PlacementState,
        factors: WeightFactors,
        profile: &Profile,
    ) -> Self {
        let problem = relaxation.problem;
        let slots = problem.utilisation_dimensions();
        let create_host = |host: Bin| {
            let host_type = problem.host_type(host);
            let terms = &relaxation.hosts[host];
            let mut rows: Vec<_> = terms.rows.clone().collect();
            if rows.len() > N {
                rows.sort_by_scalar(|&row| {
                    let dimension = relaxation.rows[row].dimension;
                    -(state.used(host)[dimension] as f64) / host_type.limit[dimension].max(1) as f64
                });
            }
            let mut load = HostLoad {
                dimensions: rows.iter().map(|&row| relaxation.rows[row].dimension).collect(),
                excess: Lanes::default(),
                slack_weights: [0.0; N],
                overload_weights: [0.0; N],
                rows: rows.iter().copied().take(N).collect(),
                base_weights: [[0.0; 2]; N],
                residual: CurveResidual::default(),
            };
            for (lane, &row) in rows.iter().enumerate().take(N) {
                let mean_demand = relaxation.mean_demands[load.dimensions[lane]];
                let price = dual.prices[row];
                let overload_price = price.max(MIN_OVERLOAD_PRICE * relaxation.cost_scale);
                load.base_weights[lane] = [overload_price, price].map(|x| (x / mean_demand) as f32);
                load.set_weights(lane, factors[row]);
                if host_type.curve.segments() > 1 && slots.contains(&load.dimensions[lane]) {
                    load.residual.lanes.push(lane);
                }
            }
            if !load.residual.lanes.is_empty() {
                let rate = host_type.utilisation_per_unit * host_type.curve.segments() as f64;
                let get_residual = |(&watts, index): (&f64, u32)| {
                    let linear = terms.intercept + terms.slope * f64::from(index) / rate;
                    ((watts - linear) / slots.len() as f64) as f32
                };
                let watts: Vec<_> =
                    host_type.curve.points().iter().zip(0..).map(get_residual).collect();
                let rises = watts.windows(2).map(|pair| pair[1] - pair[0]).chain([0.0]);
                load.residual.points =
                    watts.iter().zip(rises).map(|(&w, rise)| [w, rise]).collect();
                load.residual.segments_per_unit = rate as f32;
                load.residual.limit_position = (host_type.limit[slots.start] as f64 * rate) as f32;
            }
            load
        };
        let mut loads = Self {
            hosts: (0..relaxation.hosts.len()).map(create_host).collect(),
            factors,
            defers_source_penalty: false,
            factor_ranges: profile.factor_ranges,
        };
        (0..relaxation.hosts.len()).for_each(|host| loads.update_excess(state, host));
        loads
    }

    /// The demand of `vm` in the lanes of `host`.
    pub fn get_load(&self, state: &PlacementState, vm: Item, host: Bin) -> Lanes<N> {
        let demand = &state.problem().shape(vm).demand;
        self.gather_lanes(host, |dimension| demand[dimension])
    }

    /// Reads the usage of `host` from `state`.
    pub fn update_excess(&mut self, state: &PlacementState, host: Bin) {
        let used = state.used(host);
        let limit = &state.problem().host_type(host).limit;
        self.hosts[host].excess = self.gather_lanes(host, |d| used[d] - limit[d]);
    }

    fn gather_lanes(&self, host: Bin, get_amount: impl Fn(usize) -> i64) -> Lanes<N> {
        let mut lanes = Lanes::default();
        for (lane, &dimension) in lanes.0.iter_mut().zip(&self.hosts[host].dimensions) {
            *lane = get_amount(dimension) as f32;
        }
        lanes
    }

    /// Whether `host` is overloaded in a dimension that has no lane.
    pub fn has_hidden_overload(&self, state: &PlacementState, host: Bin) -> bool {
        let mut hidden = self.hosts[host].dimensions.iter().skip(N);
        hidden.any(|&d| state.used(host)[d] > state.problem().host_type(host).limit[d])
    }

    /// Multiplies the overload weights and the slack weights of `host` by the two `multipliers`.
    /// One above 1 applies only to the lanes that are overloaded, or that have slack.
    pub fn scale_weights(&mut self, host: Bin, multipliers: [f32; 2]) {
        let load = &mut self.hosts[host];
        for lane in 0..load.rows.len() {
            let factors = &mut self.factors[load.rows[lane]];
            let is_active = [load.excess.0[lane] > 0.0, load.excess.0[lane] < 0.0];
            for side in (0..2).filter(|&side| multipliers[side] < 1.0 || is_active[side]) {
                let [min, max] = self.factor_ranges[side];
                factors[side] = (factors[side] * multipliers[side]).clamp(min, max);
            }
            load.set_weights(lane, *factors);
        }
    }
}

impl<const N: usize> HostLoad<N> {
    fn set_weights(&mut self, lane: usize, factors: [f32; 2]) {
        self.overload_weights[lane] = self.base_weights[lane][0] * factors[0];
        self.slack_weights[lane] = self.base_weights[lane][1] * factors[1];
    }
}

impl<const N: usize> LoadModel for HostLoads<N> {
    type Load = Lanes<N>;

    fn get_beam_width(&self) -> usize {
        BEAM_WIDTH
    }

    fn defers_source_penalty(&self) -> bool {
        self.defers_source_penalty
    }

    #[inline]
    fn get_excess(&self, host: Bin) -> Lanes<N> {
        self.hosts[host].excess
    }

    #[inline]
    fn get_penalty_function(&self, host: Bin) -> impl Fn(Lanes<N>) -> f32 {
        let &HostLoad { overload_weights, slack_weights, ref residual, .. } = &self.hosts[host];
        move |Lanes(excess)| {
            let penalties: [f32; N] = std::array::from_fn(|lane| {
                compute_penalty(excess[lane], overload_weights[lane], slack_weights[lane])
            });
            let mut sum = penalties.iter().sum();
            for &lane in &residual.lanes {
                sum += residual.compute_watts(excess[lane]);
            }
            sum
        }
    }
}
