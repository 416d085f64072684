//! Removes the markings that immediate transitions leave at once.

use super::chain::Rows;
use super::marking::Markings;
use super::net::Choices;
use super::{Marking, Net, NetError, TransitionId, steady};
use crate::engine::Cancel;

/// The immediate firings that are followed without looking for a loop.
const SHORT_WALK: usize = 32;

/// Follows immediate firings to the *tangible* markings, in which time passes.
pub(super) struct Resolver<'a> {
    pub tangible: Markings,
    net: &'a Net,
    limit: usize,
    cancel: &'a Cancel,
    /// The markings after a random switch, and the firings between them by rising source.
    seen: Markings,
    steps: Vec<Step>,
    /// The tangible ones among those seen, each with its number as a state.
    ends: Vec<(usize, usize)>,
    visits: Vec<f64>,
    choices: Choices,
    marking: Marking,
    next: Marking,
}

struct Step {
    from: usize,
    to: usize,
    transition: TransitionId,
    probability: f64,
}

impl<'a> Resolver<'a> {
    pub fn new(net: &'a Net, limit: usize, cancel: &'a Cancel) -> Self {
        let (tangible, seen, steps, ends, visits, choices, marking, next) = Default::default();
        Self { tangible, net, limit, cancel, seen, steps, ends, visits, choices, marking, next }
    }

    /// Splits a flow into a marking among the states that it ends in, and adds the immediate
    /// firings on the way to the measures.
    pub fn resolve(
        &mut self,
        marking: &Marking,
        flow: f64,
        arcs: &mut Vec<(usize, f64)>,
        measures: &mut [f64],
    ) -> Result<(), NetError> {
        self.marking.copy_from(marking);
        for _ in 0..SHORT_WALK {
            self.net.immediate(&self.marking, &mut self.choices)?;
            match self.choices[..] {
                [] => {
                    arcs.push((self.tangible.number(&self.marking), flow));
                    return Ok(());
                }
                [(only, _)] => {
                    self.net.fire(only, &mut self.marking)?;
                    self.net.add_firings(only, flow, measures);
                }
                _ => break,
            }
        }
        self.explore()?;
        self.count_visits()?;
        for step in &self.steps {
            let rate = flow * self.visits[step.from] * step.probability;
            self.net.add_firings(step.transition, rate, measures);
        }
        arcs.extend(self.ends.iter().map(|&(end, state)| (state, flow * self.visits[end])));
        Ok(())
    }

    /// Finds all that can follow the current marking before time passes.
    fn explore(&mut self) -> Result<(), NetError> {
        self.seen.clear();
        self.steps.clear();
        self.ends.clear();
        let mut from = self.seen.number(&self.marking);
        while from < self.seen.len() {
            if self.seen.len() > self.limit {
                return Err(NetError::TooManyStates { limit: self.limit });
            }
            self.seen.unpack(from, &mut self.marking);
            let total = self.net.immediate(&self.marking, &mut self.choices)?;
            if self.choices.is_empty() {
                self.ends.push((from, self.tangible.number(&self.marking)));
            }
            for &(transition, weight) in &self.choices {
                self.next.copy_from(&self.marking);
                self.net.fire(transition, &mut self.next)?;
                let to = self.seen.number(&self.next);
                self.steps.push(Step { from, to, transition, probability: weight / total });
            }
            from += 1;
        }
        Ok(())
    }

    /// How often each marking seen is visited, on average.
    fn count_visits(&mut self) -> Result<(), NetError> {
        let count = self.seen.len();
        let Some(back) = self.steps.iter().rfind(|step| step.to <= step.from) else {
            self.visits.clear();
            self.visits.resize(count, 0.0);
            self.visits[0] = 1.0;
            for step in &self.steps {
                self.visits[step.to] += self.visits[step.from] * step.probability;
            }
            return Ok(());
        };

        // With loops, lead every end back to the start through one further state. Visits are then
        // in proportion to the steady state, in which only a trap leaves that state no share.
        let (mut rows, mut arcs) = (Rows::new(), Vec::new());
        let mut steps = self.steps.iter().peekable();
        for from in 0..=count {
            while let Some(step) = steps.next_if(|step| step.from == from) {
                arcs.push((step.to, step.probability));
            }
            if arcs.is_empty() {
                arcs.push((if from == count { 0 } else { count }, 1.0));
            }
            rows.push(&mut arcs);
        }
        match steady::distribution(&rows.into_chain(), self.cancel) {
            Ok(shares) if shares[count] > 0.0 => {
                self.visits = shares.iter().map(|share| share / shares[count]).collect();
                Ok(())
            }
            Ok(_) | Err(NetError::SeveralSteadyStates) => Err(self.net.trap(back.transition)),
            Err(error) => Err(error),
        }
    }
}
