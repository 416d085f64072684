//! Wilcoxon's signed-rank test of each pair of entrants, with Holm's correction.

use statrs::distribution::{ContinuousCDF, Normal};

use super::instance::Placing;
use super::numbers::{is_level, ranks};
use super::rank_sum::compare_samples;
use crate::leaderboard::{Comparison, SIGNIFICANCE_LEVEL};
use crate::math::SharedSort;

/// The most differences for which the p-value is exact.
const EXACT: usize = 50;

/// More than any relative difference of two objectives, which is at most 2.
const FAILURE: f64 = 3.0;

/// Compares each entrant's placings with those of each later one.
pub(super) fn compare_pairs(columns: &[Vec<Placing>]) -> Vec<Comparison> {
    let mut pairs = Vec::new();
    for (place, first) in columns.iter().enumerate() {
        for second in &columns[place + 1..] {
            let entrants = [first, second].map(|column| column[0].sample.entrant);
            let leads = first.iter().zip(second).map(|(a, b)| lead(a, b)).collect();
            let seed_record = count_seed_tests(first, second);
            pairs.push(Comparison { entrants, seed_record, ..test(leads) });
        }
    }
    holm(&mut pairs);
    pairs
}

/// The instances on which `first` is significantly better, not different and significantly worse.
fn count_seed_tests(first: &[Placing], second: &[Placing]) -> [usize; 3] {
    let mut record = [0; 3];
    for test in first.iter().zip(second).filter_map(|(a, b)| compare_samples(a.sample, b.sample)) {
        match (test.p < SIGNIFICANCE_LEVEL, test.is_first_better) {
            (true, true) => record[0] += 1,
            (false, _) => record[1] += 1,
            (true, false) => record[2] += 1,
        }
    }
    record
}

/// By how much `first` is better than `second`, as a share of the greater objective.
fn lead(first: &Placing, second: &Placing) -> f64 {
    let fail_alike = first.sample.by_failures(second.sample).is_eq();
    match first.sample.mean.zip(second.sample.mean) {
        _ if first.rank == second.rank => 0.0,
        Some((a, b)) if fail_alike => ((b - a) / a.abs().max(b.abs())).clamp(-2.0, 2.0),
        _ => FAILURE.copysign(second.rank - first.rank),
    }
}

fn test(mut leads: Vec<f64>) -> Comparison {
    let instances = leads.len();
    leads.retain(|&lead| lead != 0.0);
    leads.sort_by_scalar(|entry| entry.abs());
    let ranks = ranks(&leads, |a, b| is_level(a.abs(), b.abs()));
    let better = leads.iter().filter(|&&lead| lead > 0.0).count();
    let record = [better, instances - leads.len(), leads.len() - better];
    let total: f64 = ranks.iter().sum();
    let signed: f64 = ranks.iter().zip(&leads).map(|(rank, &lead)| rank.copysign(lead)).sum();
    let tail = if ranks.len() <= EXACT {
        exact_tail(&ranks, (total - signed.abs()) / 2.0)
    } else {
        // The variance from the ranks themselves allows for ties.
        let variance: f64 = ranks.iter().map(|rank| rank * rank).sum();
        Normal::standard().sf(signed.abs() / variance.sqrt())
    };
    let effect = if ranks.is_empty() { 0.0 } else { signed / total };
    Comparison { record, p: (2.0 * tail).min(1.0), effect, ..Comparison::default() }
}

/// The share of the subsets of `ranks` that sum to at most `limit`.
fn exact_tail(ranks: &[f64], limit: f64) -> f64 {
    // Tied ranks end in a half, so their doubles are whole.
    let doubled = |rank: f64| (2.0 * rank) as usize;
    let mut subsets = vec![0_u64; doubled(limit) + 1];
    subsets[0] = 1;
    for &rank in ranks {
        for sum in (doubled(rank)..subsets.len()).rev() {
            subsets[sum] += subsets[sum - doubled(rank)];
        }
    }
    subsets.iter().sum::<u64>() as f64 / (1_u64 << ranks.len()) as f64
}

fn holm(pairs: &mut [Comparison]) {
    let mut rising = Vec::from_iter(pairs.iter_mut().map(|pair| &mut pair.p));
    rising.sort_by_scalar(|value| **value);
    let mut floor = 0.0;
    for (left, p) in (1..=rising.len()).rev().zip(rising) {
        *p = (*p * left as f64).clamp(floor, 1.0);
        floor = *p;
    }
}
