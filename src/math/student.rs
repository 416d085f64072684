//! Confidence intervals of means.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// Student's 95% intervals for samples of one size.
pub struct Student {
    quantile: f64,
    size: f64,
}

impl Student {
    /// `None` for fewer than two values, which have no interval.
    pub fn new(size: usize) -> Option<Self> {
        let size = size as f64;
        let distribution = StudentsT::new(0.0, 1.0, size - 1.0).ok()?;
        Some(Self { quantile: distribution.inverse_cdf(0.975), size })
    }

    /// Half the width of the interval around the mean of `sample`.
    pub fn margin(&self, sample: impl Iterator<Item = f64>) -> f64 {
        self.quantile * sample.std_dev() / self.size.sqrt()
    }
}
