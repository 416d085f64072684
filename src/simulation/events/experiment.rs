//! The parameters, results and errors of an experiment.

use std::fmt;

use super::Estimate;
use crate::engine::Cancel;

/// The most replications of one experiment.
pub const MAX_REPLICATIONS: usize = 100_000;

/// How long and how often to run a model.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// How many independent runs there are: from 2 to [`MAX_REPLICATIONS`].
    pub replications: usize,
    /// The time before which levels do not count towards their averages.
    pub warm_up: f64,
    /// The time at which a run stops. Without one, it stops when no event is left.
    pub horizon: Option<f64>,
    /// The times at which the levels are read, in any order. They may lie past the horizon.
    pub times: Vec<f64>,
    /// The most events that one run may handle.
    pub max_events: u64,
    /// The same seed gives the same result on any number of threads.
    pub seed: u64,
    /// Ends the experiment with [`SimulationError::Cancelled`].
    pub cancel: Cancel,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            replications: 32,
            warm_up: 0.0,
            horizon: None,
            times: Vec::new(),
            max_events: 100_000_000,
            seed: 0,
            cancel: Cancel::default(),
        }
    }
}

/// What the replications of an experiment say together.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimates {
    /// Each level's average over time, after the warm-up.
    pub averages: Vec<Estimate>,
    /// For each of the experiment's times, each level then.
    pub at_times: Vec<Vec<Estimate>>,
    /// Each of [`Model::totals`](super::Model::totals).
    pub totals: Vec<Estimate>,
}

/// Why an experiment gave no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SimulationError {
    /// Too few or too many replications.
    Replications(usize),
    /// A time or delay is negative or not finite.
    Time(f64),
    /// Nothing is left to measure after the warm-up.
    WarmUp {
        /// When measuring starts.
        warm_up: f64,
        /// When it ends.
        horizon: f64,
    },
    /// A run passed [`Experiment::max_events`].
    TooManyEvents(u64),
    /// The experiment's [`Cancel`] was used.
    Cancelled,
}

impl SimulationError {
    /// Returns the cause, and the remedy if there is one.
    pub(crate) fn explain(&self) -> (String, Option<String>) {
        let (cause, remedy) = match self {
            Self::Replications(count) => (
                format!("{count} replications were asked for"),
                format!("give from 2 to {MAX_REPLICATIONS}"),
            ),
            Self::Time(time) => (
                format!("{time} is not a time"),
                "give a finite number that is not negative".into(),
            ),
            Self::WarmUp { warm_up, horizon } => (
                format!("the warm-up lasts until {warm_up}, but a run ends at {horizon}"),
                "shorten the warm-up".into(),
            ),
            Self::TooManyEvents(limit) => {
                (format!("a run needs more than {limit} events"), "ask for a shorter time".into())
            }
            Self::Cancelled => return ("cancelled".into(), None),
        };
        (cause, Some(remedy))
    }
}

impl fmt::Display for SimulationError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.explain() {
            (cause, Some(remedy)) => write!(f, "{cause}; {remedy}"),
            (cause, None) => f.write_str(&cause),
        }
    }
}

/// Refuses times that are negative or not finite.
pub fn check_times<'a>(times: impl IntoIterator<Item = &'a f64>) -> Result<(), SimulationError> {
    let wrong = times.into_iter().find(|time| !(0.0..f64::INFINITY).contains(*time));
    wrong.map_or(Ok(()), |&time| Err(SimulationError::Time(time)))
}
