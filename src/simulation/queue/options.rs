//! The options of a study.

use serde::Serialize;

use crate::engine::Cancel;

/// A way to solve a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// As a Markov chain.
    Exact,
    /// By discrete events, with confidence intervals.
    Simulate,
}

/// How to study a model. What is left out is fitted to the model.
#[derive(Clone, Debug)]
pub struct Options {
    /// The method. By default it is exact, if the kind of model allows.
    pub method: Option<Method>,
    /// Where a station's values over time end.
    pub until: Option<f64>,
    /// The time that each simulated run of a station measures.
    pub horizon: Option<f64>,
    /// The runs of a simulation.
    pub replications: usize,
    /// The seed of a simulation.
    pub seed: u64,
    /// Ends the study with [`StudyError::Cancelled`](super::StudyError::Cancelled).
    pub cancel: Cancel,
}

impl Default for Options {
    fn default() -> Self {
        let cancel = Cancel::default();
        Self { method: None, until: None, horizon: None, replications: 16, seed: 1, cancel }
    }
}
