//! Lowers the makespan by packing at targets between the bound and the best schedule.

use rand::RngExt;

use super::balance::Schedule;
use super::reduction::build_placement;
use crate::engine::{Bin, Effort, Meter, Random};
use crate::problems::mapping::ProportionalModel;
use crate::solvers::placement::remove_overload;

/// The steps of the shortest attempt at a packing, for each VM and each task.
const EFFORT_PER_VM: Effort = 2_000;
const EFFORT_PER_TASK: Effort = 200;
/// An attempt takes at most 2 to this power times the steps of the shortest.
const MAX_DOUBLINGS: u32 = 6;
/// The share of the gap that a target asks for: at first, and at least.
const FIRST_STEP: f64 = 0.5;
const MIN_STEP: f64 = 0.05;
/// Makespans within this share of each other count as equal.
const TOLERANCE: f64 = 1e-9;
/// A gap below this share of the makespan counts as closed.
const CLOSED_GAP: f64 = 2e-7;

/// The interval that holds the optimal makespan.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub lower: f64,
    pub upper: f64,
}

impl Interval {
    pub fn is_closed(self) -> bool {
        self.lower >= self.upper * (1.0 - CLOSED_GAP)
    }

    /// The makespan that is below `upper` by `share` of the gap, from 0 to 1.
    pub fn select_target(self, share: f64) -> f64 {
        let target = self.upper - share * (self.upper - self.lower);
        target.min(self.upper * (1.0 - TOLERANCE)).max(self.lower * (1.0 + TOLERANCE))
    }
}

/// The steps of the shortest attempt at a packing.
pub(super) fn get_attempt_effort(model: &ProportionalModel) -> Effort {
    EFFORT_PER_VM * model.speeds.len() as Effort + EFFORT_PER_TASK * model.sizes.len() as Effort
}

/// One thread's descent.
#[derive(Clone, Debug)]
pub(super) struct Descent {
    pub best: Schedule,
    /// Where the last attempt ended, and the next starts.
    current: Vec<Bin>,
    /// The share of the gap that the next target asks for.
    step: f64,
    failure_count: u32,
}

impl Descent {
    pub fn new(best: Schedule) -> Self {
        Self { current: best.assignment.clone(), best, step: FIRST_STEP, failure_count: 0 }
    }

    /// Continues from `schedule` if that is better than this descent's best.
    pub fn adopt_if_better(&mut self, schedule: &Schedule) {
        if schedule.makespan < self.best.makespan {
            self.best.clone_from(schedule);
            self.current.clone_from(&schedule.assignment);
        }
    }

    /// Attempts one packing at a target in the `interval` that ends at the best schedule.
    pub fn attempt_packing(
        &mut self,
        model: &ProportionalModel,
        interval: Interval,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let target = interval.select_target(self.step);
        let Some(placement) = build_placement(model, target, meter) else { return };
        // The ruler sequence gives short and long attempts similar shares of the time.
        let doublings = (self.failure_count + 1).trailing_zeros().min(MAX_DOUBLINGS);
        let uses_pool = random.random_bool(0.5);
        let is_packed = meter.within(get_attempt_effort(model) << doublings, |meter| {
            remove_overload(&placement, &mut self.current, uses_pool, meter, random)
        });
        let mut schedule = Schedule::new(model, self.current.clone());
        schedule.balance_loads(model, interval.lower, meter);
        self.adopt_if_better(&schedule);
        if !is_packed {
            self.failure_count += 1;
            // A target far below the best often escapes where a near one does not.
            self.step = libm::pow(MIN_STEP, random.random());
        }
    }
}
