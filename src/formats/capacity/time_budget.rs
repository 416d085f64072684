//! Divides one time limit among many searches.

use std::time::{Duration, Instant};

use crate::engine::{Budget, Settings};

/// A search of a small fleet ends after this many evaluations, so that it does not wait for its time.
const MAX_EVALUATIONS: u64 = 300_000;
/// The time that one evaluation stands for, for each VM.
const NANOS_PER_STEP: u128 = 20;

#[derive(Clone)]
pub(super) struct TimeBudget<'a> {
    settings: &'a Settings<'a>,
    started: Instant,
    duration: Duration,
}

impl<'a> TimeBudget<'a> {
    /// A tenth of the time limit is left for the last check and the output.
    pub fn new(settings: &'a Settings<'a>) -> Self {
        let limit = settings.budget.time.unwrap_or(Budget::DEFAULT_TIME);
        let started = settings.started.unwrap_or_else(Instant::now);
        Self { settings, started, duration: limit - limit / 10 }
    }

    fn get_remaining(&self) -> Duration {
        self.duration.saturating_sub(self.started.elapsed())
    }

    pub fn is_exhausted(&self) -> bool {
        self.get_remaining().is_zero() || self.settings.cancel.is_cancelled()
    }

    /// One of `share_count` equal shares of the remaining time, starting now.
    pub fn take_share(&self, share_count: usize) -> Self {
        let duration = self.get_remaining() / share_count.max(1) as u32;
        Self { started: Instant::now(), duration, ..*self }
    }

    /// The settings for one search of `vm_count` VMs with the remaining time.
    pub fn create_settings(&self, vm_count: usize, target: Option<f64>) -> Settings<'a> {
        let time = self.get_remaining();
        let nanos = u128::from(MAX_EVALUATIONS) * vm_count as u128 * NANOS_PER_STEP;
        let evaluations = (2 * nanos < time.as_nanos()).then_some(MAX_EVALUATIONS);
        Settings {
            budget: Budget { time: Some(time), evaluations, target },
            started: None,
            observer: None,
            start: None,
            bound: true,
            ..self.settings.clone()
        }
    }
}
