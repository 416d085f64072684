//! How much waiting a search may trade for energy.

use crate::engine::Problem;
use crate::problems::timed_mapping::{Schedule, TimedMapping};

/// Limits on waiting, in seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    /// For one task.
    pub each: f64,
    /// For all tasks together.
    pub total: f64,
}

/// How good a schedule is. Lower is better, and waiting comes first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Standing {
    /// The seconds of waiting past the allowance.
    pub excess: f64,
    pub energy: f64,
}

impl Allowance {
    /// The instance's own limit if it has one, or else a little more than the `reference` takes.
    pub fn new(problem: &TimedMapping, reference: &Schedule, patience: f64) -> Self {
        if let Some(each) = problem.max_wait() {
            return Self { each, total: f64::INFINITY };
        }
        let (usage, duration) = (problem.usage(reference), problem.mean_duration());
        let mean = usage.mean_wait + patience * (usage.mean_wait + duration);
        let each = usage.longest_wait + patience * (usage.longest_wait + 10.0 * duration);
        Self { each, total: (mean + TimedMapping::TOLERANCE) * problem.items() as f64 }
    }

    /// Allows whatever `other` does too.
    pub fn extend_to(&mut self, other: Self) {
        (self.each, self.total) = (self.each.max(other.each), self.total.max(other.total));
    }

    /// The seconds by which one task waits too long.
    pub fn overrun(&self, wait: f64) -> f64 {
        (wait - self.each - TimedMapping::TOLERANCE / 2.0).max(0.0)
    }

    pub fn standing(&self, problem: &TimedMapping, schedule: &Schedule) -> Standing {
        let usage = problem.usage(schedule);
        let waits = problem.jobs().iter().zip(&schedule.starts).map(|(job, at)| at - job.arrival);
        let overruns: f64 = waits.map(|wait| self.overrun(wait)).sum();
        let beyond = (usage.mean_wait * problem.items() as f64 - self.total).max(0.0);
        Standing { excess: overruns + beyond, energy: usage.energy() }
    }
}
