//! The free capacity of each host, and the penalty for overload.

use crate::engine::{Bin, Score};
use crate::problems::placement::{Placement, add};

/// The overload of a host that is past a limit by any amount, in mean VMs. Without it a small
/// excess would need many weight increases to outweigh a rule.
const MIN_OVERLOAD: f32 = 0.3;

pub(super) struct Capacity {
    /// The limit minus the usage in each dimension, host by host.
    free: Vec<i64>,
    /// The mean VMs that one integer stands for in each dimension.
    scales: Vec<f32>,
    overloads: Vec<f32>,
    pub weights: Vec<f32>,
}

impl Capacity {
    pub fn new(problem: &Placement) -> Self {
        let limits = problem.type_of.iter().flat_map(|&kind| &problem.types[kind].limit);
        // An excess in one time slot mostly comes with an excess in others.
        let damping = (2.0 / problem.dimensions.len().max(2) as f32).sqrt() / Score::BREACH as f32;
        Self {
            free: limits.copied().collect(),
            scales: problem.overload_weights().iter().map(|weight| weight * damping).collect(),
            overloads: vec![0.0; problem.type_of.len()],
            weights: vec![1.0; problem.type_of.len()],
        }
    }

    #[inline]
    pub fn is_overloaded(&self, host: Bin) -> bool {
        self.overloads[host] > 0.0
    }

    /// Adds `demand` to the usage of `host` if `sign` is 1, and subtracts it if `sign` is -1.
    #[inline]
    pub fn update(&mut self, host: Bin, demand: &[i64], sign: i64) {
        let width = self.scales.len();
        add(&mut self.free[host * width..][..width], demand, -sign);
        self.overloads[host] = self.compute_overload(host, std::iter::repeat(0));
    }

    /// The change in the penalty of `host` if its usage changes by `changes`.
    #[inline]
    pub fn compute_delta(&self, host: Bin, changes: impl Iterator<Item = i64>) -> f32 {
        self.weights[host] * (self.compute_overload(host, changes) - self.overloads[host])
    }

    /// A positive number that is lower the more capacity `demand` leaves where it needs most.
    #[inline]
    pub fn compute_tightness(&self, host: Bin, demand: &[i64]) -> f32 {
        let dimensions = self.get_free(host).iter().zip(demand).zip(&self.scales);
        let terms = dimensions.map(|((free, &demand), scale)| {
            demand as f32 * scale / (1.0 + (free - demand).max(0) as f32 * scale)
        });
        terms.sum()
    }

    #[inline]
    fn get_free(&self, host: Bin) -> &[i64] {
        &self.free[host * self.scales.len()..][..self.scales.len()]
    }

    #[inline]
    fn compute_overload(&self, host: Bin, changes: impl Iterator<Item = i64>) -> f32 {
        let mut overload = 0.0;
        for ((free, change), scale) in self.get_free(host).iter().zip(changes).zip(&self.scales) {
            overload += (change - free).max(0) as f32 * scale;
        }
        if overload > 0.0 { overload + MIN_OVERLOAD } else { 0.0 }
    }
}
