//! The integer scores that searches work with.
//!
//! Power is looked up in `f32`, in the order of operations that the SIMD kernels use, so that every
//! path gives the same integers.

use std::sync::OnceLock;

use super::objective::FleetObjective;
use super::peak_share::ShareCosts;
use super::types::{HostType, Shape, total_demand};
use crate::engine::Score;
use crate::kernels::Curves;

/// The cost of the hungriest host is about this, which uses the precision of an `f32`.
const PEAK_COST: f64 = (1 << 24) as f64;
/// The highest cost of one violation of a soft rule, so that no sum overflows.
const MAX_PENALTY_COST: f64 = (1u64 << 36) as f64;
/// The most pairs of a shape and a type whose scores are kept in a table.
const MAX_PAIRS: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(crate) struct Costs {
    /// The cost of a watt.
    pub per_watt: f64,
    /// The violation of one integer of overload, in each dimension.
    pub weights: Vec<f32>,
    /// The cost at each point of each type's curve for one slot, and its rise to the next point.
    pub table: Vec<[f32; 2]>,
    /// Where each type's curve lies in the table.
    pub curves: Vec<Curve>,
    /// Whether a VM's score depends on its host through more than the sums of the dimensions.
    pub has_pair_scores: bool,
    /// What scoring a population needs, once one is scored.
    pub rows: OnceLock<Option<HostRows>>,
    /// The pair score of each shape on each type, unless there are too many.
    pub pairs: Vec<Score>,
    /// The smooth term of the objective `balance`.
    pub shares: Option<ShareCosts>,
    /// The share of the fleet's limit that one integer takes in each dimension, times its scarcity.
    size_weights: Vec<f64>,
}

/// What decides the costs, besides the shapes and types.
#[derive(Clone, Copy)]
pub(crate) struct CostBasis {
    pub objective: FleetObjective,
    pub dimension_count: usize,
    pub utilisation_dimension_count: usize,
    /// The highest penalty of a soft rule, in watts.
    pub max_penalty: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Curve {
    pub first: usize,
    pub segments: f32,
    pub segments_per_unit: f32,
    /// The cost of a host that is on and empty.
    pub idle: i64,
}

/// The problem as padded rows across hosts.
#[derive(Clone, Debug)]
pub(crate) struct HostRows {
    pub words: Vec<PackedSums>,
    /// For each dimension, the limit of each host.
    pub limits: Vec<Vec<i32>>,
    pub curves: Curves,
    /// The cost of each host that is on, before its curve is added.
    pub flat: Vec<f32>,
    pub always_on: Vec<i32>,
}

/// Sums of a host that share one 64-bit word. Each field is wide enough for the whole fleet.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackedSums {
    /// What each VM adds.
    pub amounts: Vec<u64>,
    /// From the lowest bits: the dimension, or `None` for the VM count, and the width in bits.
    pub fields: Vec<(Option<usize>, u32)>,
}

impl Curve {
    /// How many segments along the curve a load lies.
    #[inline(always)]
    pub fn position(&self, load: i64) -> f32 {
        (load as f32 * self.segments_per_unit).min(self.segments)
    }
}

impl Costs {
    pub fn new(shapes: &[Shape], types: &[HostType], basis: CostBasis) -> Self {
        let dimensions = basis.dimension_count;
        let utilisation_dimensions = basis.utilisation_dimension_count;
        let peak =
            types.iter().map(|kind| kind.curve.peak()).fold(0.0, f64::max) + busiest(shapes, types);
        let shares = (basis.objective == FleetObjective::Balance)
            .then(|| ShareCosts::new(shapes, types, dimensions));
        let peak_rate = PEAK_COST / if peak > 0.0 { peak } else { 1.0 };
        let rate = shares.as_ref().map_or(peak_rate, |shares| shares.slope);
        let rate = rate.min(MAX_PENALTY_COST / basis.max_penalty);
        let per_watt = libm::exp2(libm::log2(rate).floor().min(200.0));
        let per_slot = per_watt / utilisation_dimensions.max(1) as f64;
        let (mut table, mut curves) = (Vec::new(), Vec::new());
        for kind in types {
            let (first, points) = (table.len(), kind.curve.points());
            let rises = points.windows(2).map(|pair| pair[1] - pair[0]).chain([0.0]);
            table.extend(
                points
                    .iter()
                    .zip(rises)
                    .map(|(watts, rise)| [watts, &rise].map(|w| (w * per_slot) as f32)),
            );
            let segments = kind.curve.segments() as f32;
            let segments_per_unit = (kind.utilisation_per_unit * f64::from(segments)) as f32;
            let idle =
                (0..utilisation_dimensions.max(1)).fold(0.0, |sum, _| sum + table[first][0]) as i64;
            curves.push(Curve { first, segments, segments_per_unit, idle });
        }
        let total = total_demand(shapes, dimensions);
        let vms: usize = shapes.iter().map(|shape| shape.vms.len()).sum();
        let weight =
            |&total: &i64| (Score::BREACH as f64 * vms as f64 / total.max(1) as f64) as f32;
        let size_weight = |dimension: usize| {
            let supply: f64 = types
                .iter()
                .map(|kind| kind.limit[dimension] as f64 * kind.hosts.len() as f64)
                .sum();
            total[dimension] as f64 / (supply * supply).max(1.0)
        };
        let tabled = if shapes.len() * types.len() <= MAX_PAIRS { shapes } else { &[] };
        let pairs = tabled.iter().flat_map(|shape| {
            types.iter().map(move |kind| score_shape_on_type(shape, kind, per_watt))
        });
        Self {
            per_watt,
            shares,
            rows: OnceLock::new(),
            pairs: pairs.collect(),
            weights: total.iter().map(weight).collect(),
            table,
            curves,
            has_pair_scores: types.iter().any(|kind| {
                kind.drain || kind.max_vm_demand != kind.limit || !kind.joules_per.is_empty()
            }),
            size_weights: (0..dimensions).map(size_weight).collect(),
        }
    }

    pub fn size(&self, shape: &Shape) -> f64 {
        self.measure(shape.demand.iter().copied())
    }

    /// One measure of an amount in each dimension.
    pub fn measure(&self, amounts: impl Iterator<Item = i64>) -> f64 {
        amounts.zip(&self.size_weights).map(|(amount, weight)| amount as f64 * weight).sum()
    }
}

pub(crate) fn score_shape_on_type(shape: &Shape, kind: &HostType, per_watt: f64) -> Score {
    Score {
        violation: if kind.admits(shape) { 0 } else { Score::BREACH },
        cost: (kind.activity_watts(shape) * per_watt) as i64,
    }
}

/// At least the watts that any one VM's activity adds to any host.
fn busiest(shapes: &[Shape], types: &[HostType]) -> f64 {
    let kinds = types.first().map_or(0, |kind| kind.joules_per.len());
    let rate = |kind: usize| shapes.iter().map(|shape| shape.activity[kind]).fold(0.0, f64::max);
    let joules = |kind: usize| types.iter().map(|host| host.joules_per[kind]).fold(0.0, f64::max);
    (0..kinds).map(|kind| rate(kind) * joules(kind)).sum()
}
