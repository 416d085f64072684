//! The objective `balance`: its value, and the smooth term that stands for it in a score.

use super::types::{HostType, Shape, total_demand};

/// The exponent of the smooth term is 2 to this power.
const SQUARING_COUNT: u32 = 3;
const EXPONENT: f32 = (1 << SQUARING_COUNT) as f32;
/// Past this multiple of the mean share the term is linear, so that no sum overflows.
const MAX_RATIO: f32 = 4.0;
/// The cost of one dimension of the largest host at the mean share.
const REFERENCE_COST: f32 = (1 << 20) as f32;

/// A sum over hosts and dimensions of `limit × share^EXPONENT`, which is least at equal shares.
/// Unlike the maximum, it changes with every move.
#[derive(Clone, Debug)]
pub(crate) struct ShareCosts {
    /// For each type and dimension: what one integer adds to the share, as a multiple of the mean
    /// share, and the weight of the term.
    factors: Vec<Vec<[f32; 2]>>,
    /// About the cost of raising the peak share by 1.
    pub slope: f64,
}

impl ShareCosts {
    pub fn new(shapes: &[Shape], types: &[HostType], dimension_count: usize) -> Self {
        let total = total_demand(shapes, dimension_count);
        let mean_shares = compute_mean_shares(types, &total);
        let mean_share = mean_shares.into_iter().filter(|share| share.is_finite());
        let mean_share = mean_share.fold(1e-6, f64::max);
        let find_min_share = |dimension: usize| {
            let shares = types.iter().map(|kind| kind.share_per_unit[dimension]);
            shares.filter(|&share| share > 0.0).fold(f64::INFINITY, f64::min)
        };
        let min_shares: Vec<_> = (0..dimension_count).map(find_min_share).collect();
        let compute_factors = |(&share, min_share): (&f64, &f64)| match share > 0.0 {
            true => [(share / mean_share) as f32, REFERENCE_COST * (min_share / share) as f32],
            false => [0.0; 2],
        };
        let factors = types
            .iter()
            .map(|kind| kind.share_per_unit.iter().zip(&min_shares).map(compute_factors).collect());
        Self {
            factors: factors.collect(),
            slope: f64::from(EXPONENT * REFERENCE_COST) / mean_share,
        }
    }

    /// The cost of a host of type `kind` that uses `used(dimension)`.
    #[inline]
    pub fn compute_cost(&self, kind: usize, used: impl Fn(usize) -> i64) -> i64 {
        let mut cost = 0.0;
        for (dimension, [scale, weight]) in self.factors[kind].iter().enumerate() {
            let ratio = (used(dimension) as f32 * scale).min(64.0 * MAX_RATIO);
            let base = ratio.min(MAX_RATIO);
            let power = (0..SQUARING_COUNT).fold(base, |power, _| power * power);
            cost += weight * power * (1.0 + (ratio - base));
        }
        cost as i64
    }
}

/// For each dimension, the share of the undrained hosts' limits that the `total` demand takes.
pub(crate) fn compute_mean_shares(types: &[HostType], total: &[i64]) -> Vec<f64> {
    let compute_share = |(dimension, &demand): (usize, &i64)| {
        let usable = types.iter().filter(|kind| kind.share_per_unit[dimension] > 0.0);
        let supply: f64 =
            usable.map(|kind| kind.hosts.len() as f64 / kind.share_per_unit[dimension]).sum();
        if demand > 0 { demand as f64 / supply } else { 0.0 }
    };
    total.iter().enumerate().map(compute_share).collect()
}

impl HostType {
    /// The highest share of a limit that `used` takes. A limit of 0 has no share.
    pub(crate) fn compute_peak_share(&self, used: &[i64]) -> f64 {
        let shares =
            used.iter().zip(&self.share_per_unit).map(|(&used, share)| used as f64 * share);
        shares.fold(0.0, f64::max)
    }

    /// The most integers of `dimension` whose share is at most `peak_share`.
    pub(crate) fn scale_limit(&self, dimension: usize, peak_share: f64) -> i64 {
        let fitting = peak_share / self.share_per_unit[dimension] * (1.0 + 1e-13);
        self.limit[dimension].min(fitting as i64)
    }
}
