//! The Mann-Whitney rank-sum test of two entrants' runs on one instance.

use statrs::distribution::{ContinuousCDF, Normal};

use super::instance::{Sample, objective};
use super::numbers::{is_level, ranks};
use crate::math::SharedSort;

/// The most runs of both entrants together for which the p-value is exact.
const MAX_EXACT_RUN_COUNT: usize = 20;

pub(super) struct RankSumTest {
    /// The two-sided p-value.
    pub p: f64,
    /// Whether the runs of the first sample have the lower mean rank.
    pub is_first_better: bool,
}

/// `None` unless both samples have two runs or more. Failed runs rank last.
pub(super) fn compare_samples(first: &Sample, second: &Sample) -> Option<RankSumTest> {
    let first_count = first.runs.len();
    let second_count = second.runs.len();
    if first_count.min(second_count) < 2 {
        return None;
    }
    let runs = first.runs.iter().chain(&second.runs);
    let mut values: Vec<_> = runs.map(|run| objective(run)).enumerate().collect();
    values.sort_by_scalar(|&(_, value)| value.unwrap_or(f64::INFINITY));
    let ranks = ranks(&values, |a, b| a.1.zip(b.1).map_or(a.1 == b.1, |(a, b)| is_level(a, b)));
    let run_count = ranks.len() as f64;
    let mean_rank = run_count.midpoint(1.0);
    let first_ranks = values.iter().zip(&ranks).filter(|(value, _)| value.0 < first_count);
    let deviation: f64 = first_ranks.map(|(_, rank)| rank - mean_rank).sum();
    let p = if deviation == 0.0 {
        1.0
    } else if ranks.len() <= MAX_EXACT_RUN_COUNT {
        compute_exact_p(&ranks, first_count, deviation.abs())
    } else {
        // The variance from the ranks themselves allows for ties.
        let squares: f64 = ranks.iter().map(|rank| (rank - mean_rank).powi(2)).sum();
        let weight = first_count as f64 * second_count as f64 / (run_count * (run_count - 1.0));
        2.0 * Normal::standard().sf((deviation.abs() - 0.5) / (weight * squares).sqrt())
    };
    Some(RankSumTest { p: p.min(1.0), is_first_better: deviation < 0.0 })
}

/// The share of the subsets of `size` ranks whose sum is at least `deviation` from its mean.
fn compute_exact_p(ranks: &[f64], size: usize, deviation: f64) -> f64 {
    // Tied ranks end in a half, so sums are doubled to be integers.
    let width = 2 * size * ranks.len() + 1;
    let mut subset_counts = vec![0_u32; (size + 1) * width];
    subset_counts[0] = 1;
    for &rank in ranks {
        // One more element is the next row, and its rank a shift within that row.
        let offset = width + (2.0 * rank) as usize;
        for index in (offset..subset_counts.len()).rev() {
            subset_counts[index] += subset_counts[index - offset];
        }
    }
    let counts_by_sum = &subset_counts[size * width..];
    let mean_sum = size * (ranks.len() + 1);
    let is_extreme = |&sum: &usize| sum.abs_diff(mean_sum) as f64 >= 2.0 * deviation;
    let extreme_count: u32 = (0..width).filter(is_extreme).map(|sum| counts_by_sum[sum]).sum();
    f64::from(extreme_count) / f64::from(counts_by_sum.iter().sum::<u32>())
}
