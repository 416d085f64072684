//! A net solved as a Markov chain.

use super::reachability::StateSpace;
use super::{Net, NetError, Solution, Work, steady, transient};
use crate::engine::Cancel;
use crate::simulation::events::{Estimate, check_times};

/// The states past which [`exact`] refuses a net by default.
pub const MAX_STATES: usize = 2_000_000;

/// What to ask of [`exact`].
#[derive(Clone, Debug)]
pub struct Exact {
    /// The times at which to give the measures, besides the steady state.
    pub times: Vec<f64>,
    /// The most states. For a net of more than 64 places, the limit falls in proportion.
    pub max_states: usize,
    /// Ends the solution with an error.
    pub cancel: Cancel,
}

impl Default for Exact {
    fn default() -> Self {
        Self { times: Vec::new(), max_states: MAX_STATES, cancel: Cancel::default() }
    }
}

/// Computes a net's measures from the Markov chain of its reachable markings.
pub fn exact(net: &Net, settings: &Exact) -> Result<Solution, NetError> {
    let Exact { times, max_states, cancel } = settings;
    check_times(times)?;
    let space = StateSpace::explore(net, *max_states, cancel)?;
    let limit = steady::distribution(&space.chain, cancel)?;
    let at_times = transient::measures(&space, &limit, times, cancel)?;
    let estimates = |values: Vec<f64>| values.into_iter().map(Estimate::exact).collect();
    Ok(Solution {
        steady: estimates(space.measures(&limit)),
        at_times: at_times.into_iter().map(estimates).collect(),
        work: Work::Exact { states: space.chain.states() },
    })
}
