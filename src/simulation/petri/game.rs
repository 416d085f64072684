//! A net as a model on the event loop.

use rand::RngExt;

use super::net::Term;
use super::sums::{Sums, Terms};
use super::transition::Arcs;
use super::{Marking, Net, NetError, TransitionId};
use crate::engine::Random;
use crate::simulation::events::{Calendar, Model};

/// This many immediate firings in a row are taken for a timeless trap.
const MAX_IMMEDIATE: usize = 1_000_000;

/// Since delays are exponential, the calendar needs only the winner of the race.
pub(super) struct Game<'a> {
    net: &'a Net,
    /// The immediate transitions by falling priority, and last the timed ones.
    races: Vec<Race>,
    measures: Terms<&'a Term>,
}

/// Transitions that compete. Those behind one gate make one sum, which counts only while the gate's
/// places hold their tokens. So a place that many transitions share costs nothing to change.
struct Race {
    gates: Vec<Arcs>,
    rates: Terms<TransitionId>,
}

pub(super) struct Position<'a> {
    /// Where the next firing leads. It is drawn in advance, so that the firings on the way there
    /// can count towards the present `levels`.
    marking: Marking,
    levels: Vec<f64>,
    rates: Vec<Sums<'a, TransitionId>>,
    measures: Sums<'a, &'a Term>,
}

impl<'a> Game<'a> {
    pub fn new(net: &'a Net) -> Self {
        let priority = |&id: &TransitionId| net.transition(id).priority;
        let immediate = net.immediate.chunk_by(|a, b| priority(a) == priority(b));
        let races = immediate.chain([&net.timed[..]]).map(|ids| Race::new(net, ids)).collect();
        let mut measures = Terms::new(net.measure_count(), net.initial.0.len());
        net.terms.iter().for_each(|term| measures.add(term.measure, term.reads.as_deref(), term));
        Self { net, races, measures }
    }

    /// One of the enabled transitions of a race, by its share of their total, and that total.
    fn draw(
        &self,
        race: usize,
        Position { marking, rates, .. }: &mut Position,
        random: &mut Random,
    ) -> Result<Option<(TransitionId, f64)>, NetError> {
        let rates = &mut rates[race];
        rates.refresh(marking, |&id| self.net.transition(id).rate_past_gate(marking))?;
        let gates = self.races[race].gates.iter().zip(&rates.totals).enumerate();
        let open = gates.filter(|&(_, (gate, &sum))| sum > 0.0 && marking.holds(gate));
        let open = open.map(|(gate, (_, &sum))| (gate, sum));
        let total: f64 = open.clone().map(|(_, sum)| sum).sum();
        let (mut left, mut drawn) = (total * random.random::<f64>(), None);
        for (gate, sum) in open {
            drawn = Some((gate, left));
            left -= sum;
            if left < 0.0 {
                break;
            }
        }
        let Some(id) = drawn.map(|(gate, left)| *rates.term_at(gate, left)) else {
            return Ok(None);
        };
        Ok(Some((id, self.net.transition(id).checked(total)?)))
    }

    /// Fires a transition, which counts at a `rate`.
    fn fire(&self, id: TransitionId, rate: f64, at: &mut Position) -> Result<(), NetError> {
        let transition = self.net.transition(id);
        for &(place, _) in transition.inputs.iter().chain(&transition.outputs) {
            at.rates.iter_mut().for_each(|rates| rates.touch(place));
            at.measures.touch(place);
        }
        self.net.add_firings(id, rate, &mut at.levels);
        self.net.fire(id, &mut at.marking)
    }

    /// Fires immediate transitions until time can pass, counting each at a `rate`.
    fn settle(&self, rate: f64, at: &mut Position, random: &mut Random) -> Result<(), NetError> {
        let (mut race, mut firings) = (0, 0);
        while race + 1 < self.races.len() {
            race += 1;
            if let Some((id, _)) = self.draw(race - 1, at, random)? {
                self.fire(id, rate, at)?;
                (race, firings) = (0, firings + 1);
                if firings == MAX_IMMEDIATE {
                    return Err(self.net.trap(id));
                }
            }
        }
        Ok(())
    }
}

impl Race {
    fn new(net: &Net, ids: &[TransitionId]) -> Self {
        let gate = |&id: &TransitionId| net.transition(id).gate();
        let gates: indexmap::IndexSet<_> = ids.iter().map(gate).collect();
        let mut rates = Terms::new(gates.len(), net.initial.0.len());
        for id in ids {
            let sum = gates.get_index_of(&gate(id)).unwrap_or_default();
            rates.add(sum, net.transition(*id).reads.as_deref(), *id);
        }
        Self { gates: gates.into_iter().collect(), rates }
    }
}

impl<'a> Model for &'a Game<'a> {
    type State = Position<'a>;
    type Event = ();
    type Error = NetError;

    fn level_count(&self) -> usize {
        self.net.measure_count()
    }

    fn start(&self, calendar: &mut Calendar<()>) -> Result<Position<'a>, NetError> {
        let mut at = Position {
            marking: self.net.initial.clone(),
            levels: vec![0.0; self.level_count()],
            rates: self.races.iter().map(|race| Sums::new(&race.rates)).collect(),
            measures: Sums::new(&self.measures),
        };
        self.settle(0.0, &mut at, &mut calendar.random)?;
        self.handle(&mut at, (), calendar)?;
        Ok(at)
    }

    fn handle(
        &self,
        at: &mut Position,
        (): (),
        calendar: &mut Calendar<()>,
    ) -> Result<(), NetError> {
        at.measures.refresh(&at.marking, |term| Ok((term.value)(&at.marking)))?;
        at.levels.copy_from_slice(&at.measures.totals);
        if let Some((id, total)) = self.draw(self.races.len() - 1, at, &mut calendar.random)? {
            self.fire(id, total, at)?;
            self.settle(total, at, &mut calendar.random)?;
            let delay = calendar.exponential(total);
            calendar.schedule(delay, ());
        }
        Ok(())
    }

    fn levels(&self, at: &Position, levels: &mut [f64]) {
        levels.copy_from_slice(&at.levels);
    }
}
