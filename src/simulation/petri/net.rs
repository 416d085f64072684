//! A net, its measures, and the firing rule that both methods share.

use std::cmp::Reverse;

use super::transition::OfMarking;
use super::{Marking, NetError, Place, Transition};
use crate::math::SharedSort;

/// A transition of the net that it was added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TransitionId(usize);

/// The transitions that may fire next, each with its rate or weight.
pub(super) type Choices = Vec<(TransitionId, f64)>;

/// Places, transitions, and what to measure.
#[derive(Default)]
pub struct Net {
    pub(super) initial: Marking,
    place_names: Vec<String>,
    transitions: Vec<Transition>,
    pub(super) timed: Vec<TransitionId>,
    /// By falling priority.
    pub(super) immediate: Vec<TransitionId>,
    measures: usize,
    pub(super) terms: Vec<Term>,
    /// For each transition, the measures that count its firings, and what each adds to them.
    charges: Vec<Vec<(usize, f64)>>,
}

/// A function of the marking that is part of a measure.
pub(super) struct Term {
    pub measure: usize,
    /// The places that it reads, if that is known.
    pub reads: Option<Vec<Place>>,
    pub value: OfMarking<f64>,
}

impl Net {
    /// Adds a place with the tokens that it holds at time zero.
    pub fn place(&mut self, name: impl Into<String>, tokens: u32) -> Place {
        self.place_names.push(name.into());
        self.initial.0.push(tokens);
        Place(self.place_names.len() - 1)
    }

    /// Adds a transition between places of this net.
    pub fn add(&mut self, transition: Transition) -> TransitionId {
        let id = TransitionId(self.transitions.len());
        if transition.priority.is_some() { &mut self.immediate } else { &mut self.timed }.push(id);
        self.transitions.push(transition);
        self.charges.push(Vec::new());
        self.immediate.sort_by_composite(|id| Reverse(self.transitions[id.0].priority));
        id
    }

    /// Measures the mean of a function of the marking. Returns its index in a solution.
    pub fn measure(&mut self, value: impl Fn(&Marking) -> f64 + Send + Sync + 'static) -> usize {
        let measure = self.sum();
        self.terms.push(Term { measure, reads: None, value: Box::new(value) });
        measure
    }

    /// Starts a measure at zero, for [terms](Self::term) and [charges](Self::charge) to add to.
    /// Returns its index in a solution.
    pub fn sum(&mut self) -> usize {
        self.measures += 1;
        self.measures - 1
    }

    /// Adds to a measure a function that `reads` only these places.
    pub fn term(
        &mut self,
        measure: usize,
        reads: &[Place],
        value: impl Fn(&Marking) -> f64 + Send + Sync + 'static,
    ) {
        self.terms.push(Term { measure, reads: Some(reads.to_vec()), value: Box::new(value) });
    }

    /// Adds to a measure an `amount` times the rate at which a transition, timed or immediate, fires.
    pub fn charge(&mut self, measure: usize, id: TransitionId, amount: f64) {
        self.charges[id.0].push((measure, amount));
    }

    pub(super) fn measure_count(&self) -> usize {
        self.measures
    }

    pub(super) fn transition(&self, id: TransitionId) -> &Transition {
        &self.transitions[id.0]
    }

    /// Adds to each measure its terms in a marking.
    pub(super) fn add_values(&self, marking: &Marking, measures: &mut [f64]) {
        self.terms.iter().for_each(|term| measures[term.measure] += (term.value)(marking));
    }

    /// Adds a rate of firing to the measures that count a transition.
    pub(super) fn add_firings(&self, id: TransitionId, rate: f64, measures: &mut [f64]) {
        self.charges[id.0].iter().for_each(|&(measure, amount)| measures[measure] += amount * rate);
    }

    /// Lists the enabled timed transitions, and returns the sum of their rates.
    pub(super) fn timed(&self, marking: &Marking, out: &mut Choices) -> Result<f64, NetError> {
        self.enabled(&self.timed, marking, out)
    }

    /// Lists the enabled immediate transitions of the highest priority, and returns the sum of
    /// their weights.
    pub(super) fn immediate(&self, marking: &Marking, out: &mut Choices) -> Result<f64, NetError> {
        self.enabled(&self.immediate, marking, out)
    }

    fn enabled(
        &self,
        among: &[TransitionId],
        marking: &Marking,
        choices: &mut Choices,
    ) -> Result<f64, NetError> {
        choices.clear();
        let (mut total, mut priority) = (0.0, None);
        for &id in among {
            let transition = &self.transitions[id.0];
            if transition.priority < priority {
                break;
            }
            let rate = transition.rate(marking)?;
            if rate > 0.0 {
                choices.push((id, rate));
                (total, priority) = (transition.checked(total + rate)?, transition.priority);
            }
        }
        Ok(total)
    }

    /// Moves the tokens of an enabled transition.
    pub(super) fn fire(&self, id: TransitionId, marking: &mut Marking) -> Result<(), NetError> {
        let transition = &self.transitions[id.0];
        transition.inputs.iter().for_each(|&(place, tokens)| marking.0[place.0] -= tokens);
        for &(place, tokens) in &transition.outputs {
            let overflow = || NetError::Overflow(self.place_names[place.0].clone());
            marking.0[place.0] = marking[place].checked_add(tokens).ok_or_else(overflow)?;
        }
        Ok(())
    }

    pub(super) fn trap(&self, id: TransitionId) -> NetError {
        NetError::TimelessTrap(self.transitions[id.0].name.clone())
    }
}
