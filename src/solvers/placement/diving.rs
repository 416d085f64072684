//! Gives column generation less of its thread, the longer it goes without a result.

use super::patterns::ColumnGeneration;
use super::placement_problem::PlacementProblem;
use crate::engine::{Bin, Context, Effort};
use crate::problems::placement::Placement;

/// After so much work for nothing, and as much as its results took, a diver has half its share.
const STALL_EFFORT: Effort = 200_000_000;

pub(crate) struct Diving<'a> {
    diver: ColumnGeneration<'a>,
    /// Its work up to its last better bound or answer, and since.
    fruitful: Effort,
    fruitless: Effort,
}

impl<'a> Diving<'a> {
    pub fn new(problem: &'a Placement) -> Option<Self> {
        Some(Self { diver: ColumnGeneration::new(problem)?, fruitful: 0, fruitless: 0 })
    }

    /// The share of its thread that it has earned, from 0 to 1.
    pub fn share(&self) -> f64 {
        let stall_effort = (STALL_EFFORT + self.fruitful) as f64;
        stall_effort / (stall_effort + self.fruitless as f64)
    }

    /// Dives for its share of the budget, or for half of that if its thread is the only one. The
    /// result may violate rules and leave VMs unassigned.
    pub fn dive(
        &mut self,
        best: &[Bin],
        is_alone: bool,
        context: &mut Context<impl PlacementProblem>,
    ) -> Option<Vec<Bin>> {
        let (bound, began) = (context.bound().value(), context.meter.used());
        let effort = (context.meter.left() as f64 * self.share()) as Effort >> u8::from(is_alone);
        let dive = context.within(effort, |context| {
            self.diver.learn(best);
            self.diver.advance(context)
        });
        self.fruitless += context.meter.used() - began;
        if dive.is_some() || context.bound().value() > bound {
            self.fruitful += std::mem::take(&mut self.fruitless);
        }
        dive
    }

    pub fn is_spent(&self) -> bool {
        self.diver.is_spent()
    }
}
