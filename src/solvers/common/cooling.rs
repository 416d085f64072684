//! The cooling schedule of every annealing loop.

use crate::engine::{Effort, Meter, Score};

/// The length of the first cooling cycle, in evaluations.
const FIRST_CYCLE_LENGTH: Effort = 2_000;
/// The ratio of a cycle's length to that of the one before.
const CYCLE_GROWTH: Effort = 8;

/// The cost of an average item, which is the unit of temperatures.
pub(crate) fn cost_per_item(score: Score, items: usize) -> f64 {
    (score.cost as f64).abs().max(1.0) / items as f64
}

/// The temperature as a function of progress.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CoolingSchedule {
    /// Falls geometrically from `initial` to `initial * final_ratio`.
    Geometric { initial: f64, final_ratio: f64 },
    /// Falls from `initial` to 0 as the square of the remaining progress.
    Quadratic { initial: f64 },
}

impl CoolingSchedule {
    /// The geometric schedule from `initial` to `last`. It is constant if `last` is higher.
    pub const fn between(initial: f64, last: f64) -> Self {
        Self::Geometric { initial, final_ratio: last.min(initial) / initial.max(f64::MIN_POSITIVE) }
    }

    /// The temperature at `progress`, from 0 to 1.
    #[inline]
    pub fn get_temperature(self, progress: f64) -> f64 {
        match self {
            Self::Geometric { initial, final_ratio } => initial * libm::pow(final_ratio, progress),
            Self::Quadratic { initial } => initial * (1.0 - progress) * (1.0 - progress),
        }
    }
}

/// Repeats a schedule in cycles of growing length, so that a run that ends early has finished one.
pub(crate) struct CoolingCycles {
    schedule: CoolingSchedule,
    start: Effort,
    length: Effort,
}

impl CoolingCycles {
    /// Cycles that each fall geometrically from `initial` to `last`.
    pub fn new(initial: f64, last: f64) -> Self {
        Self { schedule: CoolingSchedule::between(initial, last), start: 0, length: 0 }
    }

    /// Returns the temperature at the effort that `meter` has used, and starts a cycle if one is due.
    pub fn update_temperature(&mut self, meter: &Meter) -> f64 {
        let now = meter.used();
        if now - self.start >= self.length {
            let min_length = FIRST_CYCLE_LENGTH * meter.steps_per_evaluation();
            let length = self.length.saturating_mul(CYCLE_GROWTH).max(min_length);
            let left = meter.left();
            self.start = now;
            // The last cycle takes the rest of the budget.
            self.length = if left / CYCLE_GROWTH < length { left } else { length };
        }
        self.schedule.get_temperature((now - self.start) as f64 / self.length.max(1) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample_temperatures(schedule: CoolingSchedule) -> [f64; 3] {
        [0.0, 0.5, 1.0].map(|progress| schedule.get_temperature(progress))
    }

    #[test]
    fn schedules_fall_from_the_initial_to_the_final_temperature() {
        assert_eq!(sample_temperatures(CoolingSchedule::between(8.0, 2.0)), [8.0, 4.0, 2.0]);
        assert_eq!(
            sample_temperatures(CoolingSchedule::Quadratic { initial: 8.0 }),
            [8.0, 2.0, 0.0]
        );
    }

    #[test]
    fn geometric_schedule_is_constant_if_the_final_temperature_is_higher() {
        assert_eq!(sample_temperatures(CoolingSchedule::between(2.0, 8.0)), [2.0; 3]);
        assert_eq!(sample_temperatures(CoolingSchedule::between(0.0, 8.0)), [0.0; 3]);
    }
}
