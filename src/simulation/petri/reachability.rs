//! The markings that a net can reach, as a Markov chain.

use super::chain::{Chain, Rows};
use super::error::check_cancel;
use super::net::Choices;
use super::vanishing::Resolver;
use super::{Net, NetError};
use crate::engine::Cancel;

/// The places that a net may have before its limit on states falls, to bound time and memory.
const FULL_LIMIT_PLACES: usize = 64;

/// The markings in which time passes, numbered breadth first.
pub(super) struct StateSpace {
    pub chain: Chain,
    /// The states at time zero, with their probabilities.
    pub initial: Vec<(usize, f64)>,
    /// Every measure's value, state by state.
    values: Vec<f64>,
}

impl StateSpace {
    pub fn explore(net: &Net, max_states: usize, cancel: &Cancel) -> Result<Self, NetError> {
        let places = net.initial.0.len().max(FULL_LIMIT_PLACES);
        let limit = max_states.min(i32::MAX as usize).saturating_mul(FULL_LIMIT_PLACES) / places;
        let count = net.measure_count();
        let mut resolver = Resolver::new(net, limit, cancel);
        let mut initial = Vec::new();
        resolver.resolve(&net.initial, 1.0, &mut initial, &mut vec![0.0; count])?;

        let (mut rows, mut values, mut arcs) = (Rows::new(), Vec::new(), Vec::new());
        let (mut marking, mut next) = (net.initial.clone(), net.initial.clone());
        let mut choices = Choices::new();
        while rows.len() < resolver.tangible.len() {
            check_cancel(cancel)?;
            if resolver.tangible.len() > limit {
                return Err(NetError::TooManyStates { limit });
            }
            resolver.tangible.unpack(rows.len(), &mut marking);
            values.resize(values.len() + count, 0.0);
            let measures = &mut values[rows.len() * count..];
            net.add_values(&marking, measures);
            net.timed(&marking, &mut choices)?;
            for &(id, rate) in &choices {
                next.copy_from(&marking);
                net.fire(id, &mut next)?;
                net.add_firings(id, rate, measures);
                resolver.resolve(&next, rate, &mut arcs, measures)?;
            }
            rows.push(&mut arcs);
        }
        drop(resolver);
        Ok(Self { chain: rows.into_chain(), initial, values })
    }

    /// Each measure's mean under a distribution over the first states.
    pub fn measures(&self, shares: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.values.len() / self.chain.states()];
        for (values, share) in self.values.chunks_exact(means.len().max(1)).zip(shares) {
            means.iter_mut().zip(values).for_each(|(mean, value)| *mean += share * value);
        }
        means
    }
}
