//! Path relinking: moves items to their bins in another assignment, a chain at a time.

use rand::seq::SliceRandom;

use super::worker::{MOVE_EFFORT, Worker, list_differences};
use crate::engine::{Bin, Context, Effort, Item, Move, Problem, State};

/// The most moves in one chain.
const MAX_CHAIN_LENGTH: usize = 12;
/// The most chains that one call tries.
const MAX_CHAIN_COUNT: usize = 64;

impl<P: Problem> Worker<'_, P> {
    /// Starts chains at items that `target` has elsewhere, and keeps those that leave the state no
    /// worse.
    pub fn relink_path(&mut self, target: &[Bin], context: &mut Context<P>) {
        let mut items = list_differences(self.state.assignment(), target, &mut context.meter);
        for &mut item in items.partial_shuffle(&mut context.random, MAX_CHAIN_COUNT).0 {
            if self.state.assignment()[item] != target[item] {
                self.attempt(0.0, context, |worker, context| {
                    let move_count = worker.follow_chain(item, target);
                    context.meter.spend_deltas(2 * MOVE_EFFORT * move_count as Effort);
                });
            }
        }
    }

    /// Moves `first` to its bin in `target`. Until the state is no worse than it was, an item of the
    /// last destination follows, or else one of the first source. Returns the number of moves.
    fn follow_chain(&mut self, first: Item, target: &[Bin]) -> usize {
        let initial_score = self.state.guided_score();
        let source = self.state.assignment()[first];
        let mut item = first;
        for move_count in 1..MAX_CHAIN_LENGTH {
            self.state.apply(Move { item, to: target[item] });
            let find_leaving = |bin| self.state.items_in(bin).iter().find(|&&at| target[at] != bin);
            match find_leaving(target[item]).or_else(|| find_leaving(source)).copied() {
                Some(next) if self.state.guided_score() > initial_score => item = next,
                _ => return move_count,
            }
        }
        MAX_CHAIN_LENGTH
    }
}
