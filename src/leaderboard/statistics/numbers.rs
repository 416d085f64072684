//! Gaps, ranks and summaries.

use statrs::statistics::Statistics;

use crate::leaderboard::Spread;
use crate::math::SharedSort;
use crate::math::Student;

/// Sums in different orders differ by rounding, which must not decide a rank.
const TOLERANCE: f64 = 1e-9;

/// Keeps squares finite when a reference is all but zero.
const GREATEST_GAP: f64 = 1e12;

pub(super) fn is_level(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * a.abs().max(b.abs())
}

/// The share by which `value` lies above `reference`. Anything above zero is 100% above it.
pub(super) fn gap(value: f64, reference: f64) -> f64 {
    if is_level(value, reference) {
        return 0.0;
    }
    let scale = if reference == 0.0 { value } else { reference };
    ((value - reference) / scale.abs()).clamp(-GREATEST_GAP, GREATEST_GAP)
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    Some(values.mean()).filter(|mean| mean.is_finite())
}

/// The sample standard deviation, given two `values` or more. Rounding noise gives zero.
pub(super) fn compute_standard_deviation(values: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let mean = mean(values.clone())?;
    let deviation = Some(values.std_dev()).filter(|deviation| deviation.is_finite())?;
    Some(if is_level(mean, mean + deviation) { 0.0 } else { deviation })
}

pub(super) fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by_scalar(|&value| value);
    values
}

/// The ranks, from 1, of items in rising order. Those tied with the first of a group share a rank.
pub(super) fn ranks<T>(rising: &[T], is_tied: impl Fn(&T, &T) -> bool) -> Vec<f64> {
    let mut ranks = Vec::with_capacity(rising.len());
    while let [first, rest @ ..] = &rising[ranks.len()..] {
        let tied = rest.iter().take_while(|item| is_tied(first, item)).count();
        let rank = ranks.len() as f64 + 1.0 + tied as f64 / 2.0;
        ranks.resize(ranks.len() + 1 + tied, rank);
    }
    ranks
}

pub(super) fn spread(values: impl Iterator<Item = f64>) -> Option<Spread> {
    let values = sorted(values);
    let mean = mean(values.iter().copied())?;
    let count = values.len() as f64;
    let interval = Student::new(values.len()).map(|student| {
        let margin = student.margin(values.iter().copied());
        [mean - margin, mean + margin]
    });
    let quartiles = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
        let place = share * (count - 1.0);
        let [low, high] = [place.floor(), place.ceil()].map(|index| values[index as usize]);
        low + place.fract() * (high - low)
    });
    Some(Spread { mean, interval, quartiles })
}
