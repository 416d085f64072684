//! A net's measures, estimated by playing it.

use super::game::Game;
use super::{Net, NetError, Solution, Work};
use crate::engine::Cancel;
use crate::simulation::events::{Estimate, Experiment, replicate};

/// The most short runs, and the most numbers that they read and set up together.
const MAX_SHORT_RUNS: usize = 10_000;
const MAX_READINGS: usize = 10_000_000;

/// What to ask of [`simulate`].
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The times at which to give the measures, besides the steady state.
    pub times: Vec<f64>,
    /// The long runs that give the steady state.
    pub replications: usize,
    /// The time at which each stops.
    pub horizon: f64,
    /// The time that each runs before it is measured.
    pub warm_up: f64,
    /// The same seed gives the same result on any number of threads.
    pub seed: u64,
    /// Ends the simulation with an error.
    pub cancel: Cancel,
}

/// Estimates a net's measures. Long runs give the steady state, and many short ones the given times.
pub fn simulate(net: &Net, simulation: &Simulation) -> Result<Solution, NetError> {
    let Simulation { horizon, warm_up, .. } = *simulation;
    let long = Experiment { warm_up, horizon: Some(horizon), ..simulation.experiment() };
    let steady = replicate(&&Game::new(net), &long)?.averages;
    Ok(Solution { steady, at_times: simulate_times(net, simulation)?, work: Work::Simulated })
}

/// The short runs of [`simulate`] alone: for each of the times, each measure then.
pub fn simulate_times(net: &Net, simulation: &Simulation) -> Result<Vec<Vec<Estimate>>, NetError> {
    let Simulation { ref times, replications, horizon, .. } = *simulation;
    let Some(last) = times.iter().copied().reduce(f64::max) else { return Ok(Vec::new()) };
    // The short runs together take about half as long as the long ones.
    let affordable = (replications as f64 * horizon / last / 2.0) as usize;
    let size = times.len() * net.measure_count() + net.terms.len() + net.timed.len();
    let most = (MAX_READINGS / size.max(1)).clamp(2, MAX_SHORT_RUNS);
    let short = Experiment {
        replications: affordable.max(replications).min(most),
        horizon: Some(0.0),
        times: times.clone(),
        ..simulation.experiment()
    };
    Ok(replicate(&&Game::new(net), &short)?.at_times)
}

impl Simulation {
    fn experiment(&self) -> Experiment {
        let Self { replications, seed, .. } = *self;
        Experiment { replications, seed, cancel: self.cancel.clone(), ..Experiment::default() }
    }
}
