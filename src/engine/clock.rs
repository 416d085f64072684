//! The source of the time that a [`Meter`](super::Meter) measures.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Where a run reads the current time.
#[derive(Clone, Debug)]
pub enum Clock {
    /// The monotonic clock of the operating system.
    System,
    /// A clock that a test controls.
    Manual(ManualClock),
}

impl Clock {
    /// The current time.
    pub fn now(&self) -> Instant {
        match self {
            Self::System => Instant::now(),
            Self::Manual(clock) => clock.now(),
        }
    }
}

/// A clock that is independent of real time. Its clones share one time.
#[derive(Clone, Debug)]
pub struct ManualClock {
    time: Arc<Mutex<Instant>>,
    step: Duration,
}

impl ManualClock {
    /// A clock that begins at `start` and advances by `step`, which may be zero, at each reading.
    pub fn new(start: Instant, step: Duration) -> Self {
        Self { time: Arc::new(Mutex::new(start)), step }
    }

    /// The current time.
    pub fn now(&self) -> Instant {
        self.advance(self.step);
        *self.time.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `duration` to the current time.
    pub fn advance(&self, duration: Duration) {
        *self.time.lock().unwrap_or_else(PoisonError::into_inner) += duration;
    }
}
