//! The tables and rates from which a score is computed.

use crate::engine::Score;
use crate::kernels::{Rates, Totals};

#[derive(Clone, Debug, Default)]
pub(super) struct Costs {
    /// [`Mapping::times`](super::Mapping::times) in ticks. Empty if the times are not stored.
    pub ticks: Vec<f64>,
    pub ticks_per_second: f64,
    /// What a cost of 1 stands for, in the unit of the objective.
    pub objective_per_cost: f64,
    /// The most seconds that one task counts for.
    pub max_seconds: f64,
    /// The ticks up to which first-fit fills a VM: the deadline, or else a lower bound on the makespan.
    pub target_makespan: f64,
    pub rates: Rates,
    /// The mean time of each row, and more for one that few VMs allow.
    pub sizes: Vec<f64>,
    /// The violation of a task on a VM that is not allowed: more than any overrun that it avoids.
    pub forbidden_penalty: i64,
    /// The cost of a tick of makespan that does not depend on the assignment.
    pub fixed_cost_rate: f64,
    /// The energy of a tick of work on each VM, as a multiple of the mean.
    pub relative_energy_rates: Vec<f64>,
}

impl Costs {
    /// The ticks of a task that takes `seconds`: at least 1, and infinite if `seconds` is.
    #[inline]
    pub fn convert_to_ticks(&self, seconds: f64) -> f64 {
        match seconds.is_finite() {
            true => ((seconds.min(self.max_seconds) * self.ticks_per_second) as i64).max(1) as f64,
            false => seconds,
        }
    }

    /// The score of VMs with these totals, and of so many tasks on VMs that they may not use.
    #[inline]
    pub fn score(&self, totals: Totals, makespan: f64, forbidden_count: i64) -> Score {
        let waiting = makespan * (self.fixed_cost_rate + totals.standing);
        Score {
            violation: totals.overrun + forbidden_count * self.forbidden_penalty,
            cost: totals.work + waiting as i64,
        }
    }
}
