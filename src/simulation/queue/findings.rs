//! What a model was found to do.

use serde::Serialize;

use super::Method;
use crate::problems::Named;
use crate::simulation::events::Estimate;

/// The measures of a model, by their keys in JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Findings {
    /// The kind of model.
    pub problem: &'static str,
    /// How it was solved.
    pub method: Method,
    /// Its migration or its dispatch.
    pub policy: &'static str,
    /// Means: in the steady state for a queue, and over the whole batch for load balancing.
    #[serde(flatten)]
    pub means: Named<f64>,
    /// The 95% confidence interval of each simulated mean.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub intervals: Named<[f64; 2]>,
    /// The work behind them.
    #[serde(flatten)]
    pub effort: Effort,
    /// Each server or VM.
    pub machines: Vec<Machine>,
    /// The first seconds after an empty start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub over_time: Option<Course>,
    /// Reasons to distrust the figures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The work behind [`Findings`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Effort {
    /// A Markov chain was solved.
    Chain {
        /// Its states.
        states: usize,
    },
    /// Independent runs were simulated.
    Runs {
        /// How many.
        replications: usize,
        /// The seed of their random streams.
        seed: u64,
        /// The seconds that each measured, unless it ran a batch to its end.
        #[serde(skip_serializing_if = "Option::is_none")]
        horizon: Option<f64>,
    },
}

/// The means of one server or VM.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Machine {
    /// Its name.
    pub id: String,
    /// Its means.
    #[serde(flatten)]
    pub means: Named<f64>,
}

/// Expected values at evenly spaced moments.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Course {
    /// The moments, in seconds.
    pub time: Vec<f64>,
    /// Each measure at those moments.
    #[serde(flatten)]
    pub values: Named<Vec<f64>>,
}

pub(super) fn means(estimates: &[(&str, Estimate)]) -> Named<f64> {
    estimates.iter().map(|&(key, estimate)| (key, estimate.mean)).collect()
}

pub(super) fn intervals(estimates: &[(&str, Estimate)]) -> Named<[f64; 2]> {
    let ends = |Estimate { mean, margin }| [mean - margin, mean + margin];
    estimates.iter().map(|&(key, estimate)| (key, ends(estimate))).collect()
}
