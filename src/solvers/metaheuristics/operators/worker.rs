//! What one thread of a search works with. The operators are its methods, each in its own file.

use crate::engine::{Bin, Context, Effort, Item, Meter, Move, Problem, State, UNASSIGNED};
use crate::solvers::common::acceptance::is_accepted;
use crate::solvers::common::bandit::Bandit;
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::indexed_state::IndexedState;
use crate::solvers::common::insertion::Inserter;

/// The deltas that making one move counts for.
pub(super) const MOVE_EFFORT: Effort = 2;

/// Which items to take out. Each kind starts at a strained bin, or at a broken constraint.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ruin {
    /// This number of items, from anywhere.
    Items(usize),
    /// The items of this number of bins.
    Bins(usize),
    /// The same, and the first item then goes to a random bin. Greed alone would never open a bin
    /// that pays only once several items share it.
    Relocate(usize),
}

pub(crate) const RUINS: [Ruin; 9] = [
    Ruin::Items(2),
    Ruin::Items(4),
    Ruin::Items(12),
    Ruin::Bins(1),
    Ruin::Bins(2),
    Ruin::Bins(4),
    Ruin::Relocate(1),
    Ruin::Relocate(2),
    Ruin::Relocate(4),
];

/// An operator of the local search.
#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    ShiftOrSwap,
    Rebuild(Ruin),
}

pub(crate) struct Worker<'a, P: Problem + 'a> {
    pub state: IndexedState<P::State<'a>>,
    pub inserter: Inserter<'a, P>,
    /// The items that are out of their bins.
    pub(super) unassigned_items: Vec<Item>,
    /// The best assignment that this worker has noted.
    pub best: BestAssignment,
    pub(super) bandit: Bandit<Operator>,
}

impl<'a, P: Problem> Worker<'a, P> {
    /// One worker for each thread.
    pub fn create_workers(context: &Context<'a, P>) -> Vec<Self> {
        let worker = |_| Self {
            state: IndexedState::new(context.problem),
            inserter: Inserter::new(context.problem),
            unassigned_items: Vec::new(),
            best: BestAssignment::default(),
            bandit: Bandit::new(
                RUINS.map(Operator::Rebuild).into_iter().chain([Operator::ShiftOrSwap]),
            ),
        };
        (0..context.threads()).map(worker).collect()
    }

    /// Begins again from `assignment`.
    pub fn load(&mut self, assignment: &[Bin], meter: &mut Meter) {
        let items = list_differences(self.state.assignment(), assignment, meter);
        let moves: Vec<_> =
            items.into_iter().map(|item| Move { item, to: assignment[item] }).collect();
        meter.spend_deltas(MOVE_EFFORT * moves.len() as Effort);
        self.state.apply_all(&moves);
        self.state.checkpoint();
    }

    /// Records the state if it is the best so far.
    pub fn update_best(&mut self) {
        self.best.update_if_better(self.state.assignment(), self.state.score());
    }

    /// Makes a `change`, and takes it back unless it is accepted at this `temperature`. Returns the
    /// guided cost that it saved.
    pub fn attempt(
        &mut self,
        temperature: f64,
        context: &mut Context<P>,
        change: impl FnOnce(&mut Self, &mut Context<P>),
    ) -> f64 {
        self.state.checkpoint();
        let before = self.state.guided_score();
        change(self, context);
        let delta = self.state.guided_score() - before;
        // Being late cuts an insertion short, and half a change is worth nothing.
        if is_accepted(delta, temperature, &mut context.random) && !context.meter.is_late() {
            return (-delta.cost).max(0) as f64;
        }
        context.meter.spend_deltas(2 * MOVE_EFFORT * self.state.rollback() as Effort);
        0.0
    }

    /// Takes an item out of its bin, if it is in one.
    pub(super) fn unassign_item(&mut self, item: Item) {
        if self.state.assignment()[item] != UNASSIGNED {
            self.state.apply(Move { item, to: UNASSIGNED });
            self.unassigned_items.push(item);
        }
    }
}

/// The items that two assignments put in different bins, in order.
pub(crate) fn list_differences(one: &[Bin], other: &[Bin], meter: &mut Meter) -> Vec<Item> {
    const BLOCK_SIZE: usize = 32;
    meter.spend(1 + (one.len() / BLOCK_SIZE) as Effort);
    // Most blocks of related assignments are equal, and a block is compared with SIMD.
    let blocks = one.chunks(BLOCK_SIZE).zip(other.chunks(BLOCK_SIZE)).enumerate();
    let mut items = Vec::new();
    for (index, (block, _)) in blocks.filter(|(_, (block, other_block))| block != other_block) {
        let first = index * BLOCK_SIZE;
        items.extend((first..first + block.len()).filter(|&item| one[item] != other[item]));
    }
    items
}
