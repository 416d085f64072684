//! Transitions, their arcs and their guards.

use smallvec::SmallVec;

use super::{Marking, NetError, Place};

pub(super) type OfMarking<T> = Box<dyn Fn(&Marking) -> T + Send + Sync>;
/// Places, each with a number of tokens.
pub(super) type Arcs = SmallVec<[(Place, u32); 2]>;

/// A way in which tokens move. It is enabled when its input places hold enough tokens, its guards
/// hold, and its rate or weight is above zero.
pub struct Transition {
    pub(super) name: String,
    /// Only an immediate transition has one.
    pub(super) priority: Option<u32>,
    pub(super) inputs: Arcs,
    pub(super) outputs: Arcs,
    /// The places that its rate and guards read, if that is known.
    pub(super) reads: Option<Vec<Place>>,
    guards: Vec<OfMarking<bool>>,
    rate: OfMarking<f64>,
}

impl Transition {
    /// Fires after an exponential delay, at a rate that may depend on the marking.
    pub fn timed(
        name: impl Into<String>,
        rate: impl Fn(&Marking) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            priority: None,
            inputs: SmallVec::new(),
            outputs: SmallVec::new(),
            reads: None,
            guards: Vec::new(),
            rate: Box::new(rate),
        }
    }

    /// Fires before any time passes. Among the enabled ones of the highest priority, one is drawn
    /// in proportion to its weight: a random switch.
    pub fn immediate(
        name: impl Into<String>,
        priority: u32,
        weight: impl Fn(&Marking) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { priority: Some(priority), ..Self::timed(name, weight) }
    }

    /// Needs and takes tokens from a place.
    pub fn input(mut self, place: Place, tokens: u32) -> Self {
        match self.inputs.iter_mut().find(|input| input.0 == place) {
            Some(input) => input.1 = input.1.saturating_add(tokens),
            None => self.inputs.push((place, tokens)),
        }
        self
    }

    /// Puts tokens in a place.
    pub fn output(mut self, place: Place, tokens: u32) -> Self {
        self.outputs.push((place, tokens));
        self
    }

    /// Is enabled only where this holds, as well as any earlier guard.
    pub fn guard(mut self, holds: impl Fn(&Marking) -> bool + Send + Sync + 'static) -> Self {
        self.guards.push(Box::new(holds));
        self
    }

    /// Promises that its rate and guards read only these `places`, so that a simulation looks at
    /// it again only when one of them changes.
    pub fn reading(mut self, places: &[Place]) -> Self {
        self.reads = Some(places.to_vec());
        self
    }

    /// The rate or weight in a marking: zero where it is not enabled.
    #[inline]
    pub(super) fn rate(&self, marking: &Marking) -> Result<f64, NetError> {
        if marking.holds(&self.inputs) { self.guarded_rate(marking) } else { Ok(0.0) }
    }

    /// The inputs that its rate and guards do not read.
    pub(super) fn gate(&self) -> Arcs {
        self.inputs.iter().copied().filter(|&(place, _)| self.ignores(place)).collect()
    }

    /// The rate or weight that it has whenever its [gate](Self::gate) holds its tokens.
    #[inline]
    pub(super) fn rate_past_gate(&self, marking: &Marking) -> Result<f64, NetError> {
        let is_fed = |&(place, tokens): &_| marking[place] >= tokens || self.ignores(place);
        if self.inputs.iter().all(is_fed) { self.guarded_rate(marking) } else { Ok(0.0) }
    }

    /// Refuses a rate or weight, or a sum with its own in it, that is negative or not finite.
    #[inline]
    pub(super) fn checked(&self, value: f64) -> Result<f64, NetError> {
        match value {
            0.0..f64::INFINITY => Ok(value),
            _ => Err(NetError::Rate { transition: self.name.clone(), value }),
        }
    }

    fn ignores(&self, place: Place) -> bool {
        self.reads.as_ref().is_some_and(|reads| !reads.contains(&place))
    }

    #[inline]
    fn guarded_rate(&self, marking: &Marking) -> Result<f64, NetError> {
        let is_allowed = self.guards.iter().all(|holds| holds(marking));
        if is_allowed { self.checked((self.rate)(marking)) } else { Ok(0.0) }
    }
}
