//! Means with confidence intervals.

use statrs::statistics::Statistics;

use crate::math::Student;

/// A value, and how far the truth may lie from it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The mean over the replications, or the exact value.
    pub mean: f64,
    /// Half the width of the 95% Student-t confidence interval. Zero for an exact value.
    pub margin: f64,
}

impl Estimate {
    /// A value that was computed rather than sampled.
    pub fn exact(mean: f64) -> Self {
        Self { mean, margin: 0.0 }
    }

    /// An estimate for each of the values that every run has.
    pub(super) fn of_columns<R>(runs: &[R], values: impl Fn(&R) -> &[f64]) -> Vec<Self> {
        let student = Student::new(runs.len());
        let columns = runs.iter().map(|run| values(run).len()).min().unwrap_or(0);
        let estimate = |column: usize| {
            let sample = || runs.iter().map(|run| values(run)[column]);
            let margin = student.as_ref().map_or(f64::INFINITY, |student| student.margin(sample()));
            Self { mean: sample().mean(), margin }
        };
        (0..columns).map(estimate).collect()
    }
}
