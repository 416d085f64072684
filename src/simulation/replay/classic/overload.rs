//! The tests by which the classic policies call a host overloaded.

use crate::engine::Item;
use crate::math::median;
use crate::simulation::replay::View;

/// The samples that a line is fitted to.
const LINE: usize = 10;
/// The most and the fewest samples whose spread is taken.
const SPREAD: usize = 30;
const FEWEST_FOR_SPREAD: usize = 12;
/// The threshold while the history is too short for either.
const FALLBACK: f64 = 0.7;

/// When a host is overloaded.
#[derive(Clone, Copy, Debug)]
pub(in crate::simulation::replay) enum Overload {
    /// Above this utilisation.
    Threshold(f64),
    /// Above 1 less so many median absolute deviations.
    Deviation(f64),
    /// When this multiple of the least-squares line, one tick ahead, reaches 1.
    Regression(f64),
}

impl Overload {
    /// The test that can be made with so many samples.
    pub fn given(self, samples: usize) -> Self {
        match self {
            Self::Deviation(_) if samples < FEWEST_FOR_SPREAD => Self::Threshold(FALLBACK),
            Self::Regression(_) if samples < LINE => Self::Threshold(FALLBACK),
            _ => self,
        }
    }

    /// The CPU that a VM counts for. The line through a sum is the sum of the lines, so that no
    /// line is fitted for a host.
    pub fn weight(self, view: &View, vm: Item) -> f64 {
        let Self::Regression(_) = self else { return view.demand(vm) };
        let (n, recent) = (LINE as f64, last(view.histories[vm], LINE));
        let pull = |index: usize| (6.0 * index as f64 - 2.0 * (n - 1.0)) / (n * (n - 1.0));
        let ahead: f64 = recent.iter().enumerate().map(|(index, share)| pull(index) * share).sum();
        ahead * view.datacentre.vms[vm].cpu
    }

    /// Whether a host with so much `cpu` is overloaded by these VMs, whose weights have this sum.
    pub fn holds(
        self,
        view: &View,
        cpu: f64,
        weight: f64,
        vms: impl Iterator<Item = Item>,
    ) -> bool {
        self.is_implied_by_weight(cpu, weight)
            || matches!(self, Self::Deviation(safety) if weight > cpu - safety * deviation(view, vms))
    }

    /// Whether any VMs whose weights sum to `weight` or more overload a host with so much `cpu`.
    pub fn is_implied_by_weight(self, cpu: f64, weight: f64) -> bool {
        match self {
            Self::Threshold(threshold) => weight > threshold * cpu,
            Self::Regression(safety) => safety * weight >= cpu,
            Self::Deviation(_) => weight > cpu,
        }
    }
}

fn last(history: &[f64], count: usize) -> &[f64] {
    &history[history.len().saturating_sub(count)..]
}

/// The median absolute deviation of the CPU that some VMs demanded together.
fn deviation(view: &View, vms: impl Iterator<Item = Item>) -> f64 {
    let sums = &mut [0.0; SPREAD][..last(view.histories[0], SPREAD).len()];
    for vm in vms {
        let (shares, cpu) = (last(view.histories[vm], SPREAD), view.datacentre.vms[vm].cpu);
        sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share * cpu);
    }
    let middle = median(sums);
    sums.iter_mut().for_each(|sum| *sum = (*sum - middle).abs());
    median(sums)
}
