//! What a VM will demand, from what it has.

use std::ops::{Add, Sub};

use crate::simulation::replay::View;

/// The samples over which a mean and a variance are remembered.
const MEAN_MEMORY: f64 = 12.0;
const VARIANCE_MEMORY: f64 = 120.0;
/// A VM's own variance is blended with that of all VMs, which counts for so many samples.
const PRIOR_SAMPLES: f64 = 3.0;

/// The CPU demand of a VM or, since VMs are taken to vary independently, the sum for a host.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Demand {
    pub now: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            now: self.now + other.now,
            mean: self.mean + other.mean,
            variance: self.variance + other.variance,
        }
    }
}

impl Sub for Demand {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            now: self.now - other.now,
            mean: self.mean - other.mean,
            variance: self.variance - other.variance,
        }
    }
}

/// Exponentially weighted moments of each VM's share of its CPU.
#[derive(Clone, Debug, Default)]
pub(super) struct Forecast {
    samples: usize,
    /// The mean, and the mean square of the errors that it made as a forecast.
    moments: Vec<(f64, f64)>,
}

impl Forecast {
    /// Takes in the samples that are new, and gives each VM's demand.
    pub fn update(&mut self, view: &View) -> Vec<Demand> {
        self.moments.resize(view.histories.len(), (0.0, 0.0));
        for ((mean, variance), history) in self.moments.iter_mut().zip(view.histories) {
            for (before, share) in history.iter().enumerate().skip(self.samples) {
                let error = share - *mean;
                *mean += error / (before as f64 + 1.0).min(MEAN_MEMORY);
                if before > 0 {
                    *variance += (error * error - *variance) / (before as f64).min(VARIANCE_MEMORY);
                }
            }
        }
        self.samples = view.histories.first().map_or(0, |history| history.len());
        let total: f64 = self.moments.iter().map(|(_, variance)| variance).sum();
        let usual = total / self.moments.len() as f64;
        let doubt = PRIOR_SAMPLES / (PRIOR_SAMPLES + self.samples as f64);
        let demand = |(vm, &(mean, variance)): (usize, &(f64, f64))| {
            let cpu = view.datacentre.vms[vm].cpu;
            let variance = cpu * cpu * (variance + doubt * (usual - variance));
            Demand { now: view.demand(vm), mean: cpu * mean, variance }
        };
        self.moments.iter().enumerate().map(demand).collect()
    }
}
