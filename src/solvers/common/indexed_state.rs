//! A state with an index of items by bin, an undo log and a displacement penalty.

use rand::RngExt;

use super::displacement_penalty::DisplacementPenalty;
use crate::engine::{Bin, Item, Journal, Move, Problem, Random, Score, State, UNASSIGNED};

/// How many items are tried in looking for one that breaks a constraint.
const MAX_VIOLATION_SAMPLES: usize = 64;

/// What is derived from the assignment.
#[derive(Clone)]
struct BinIndex {
    items_by_bin: Vec<Vec<Item>>,
    /// Each item's bin, and its position in that bin's `items_by_bin`.
    positions: Vec<(Bin, usize)>,
    /// It counts in the guided score only.
    penalty: DisplacementPenalty,
}

impl BinIndex {
    /// Updates the index for `change`, and returns the inverse move.
    #[inline]
    fn apply_move(&mut self, change: Move) -> Move {
        let (from, position) = self.positions[change.item];
        self.penalty.apply_move(change, from);
        if let Some(items) = self.items_by_bin.get_mut(from) {
            items.swap_remove(position);
            if let Some(&moved) = items.get(position) {
                self.positions[moved].1 = position;
            }
        }
        self.positions[change.item].0 = change.to;
        if let Some(items) = self.items_by_bin.get_mut(change.to) {
            self.positions[change.item].1 = items.len();
            items.push(change.item);
        }
        Move { to: from, ..change }
    }
}

/// A state under search.
#[derive(Clone)]
pub(crate) struct IndexedState<S> {
    state: S,
    index: BinIndex,
    journal: Journal,
}

impl<S: State> IndexedState<S> {
    pub fn new<'a, P: Problem<State<'a> = S>>(problem: &'a P) -> Self {
        Self {
            state: problem.empty_state(),
            index: BinIndex {
                items_by_bin: vec![Vec::new(); problem.bins()],
                positions: vec![(UNASSIGNED, 0); problem.items()],
                penalty: DisplacementPenalty::default(),
            },
            journal: Journal::default(),
        }
    }

    /// Penalises each item by its weight while it is outside its bin in `start`. No item may be
    /// assigned yet.
    pub fn penalise_displacement(&mut self, start: &[Bin], weights: impl Iterator<Item = f64>) {
        self.index.penalty = DisplacementPenalty::new(start, weights);
    }

    /// Sets what a unit of weight costs while it is away from its start.
    pub fn set_penalty_weight(&mut self, penalty_weight: f64) {
        self.index.penalty.set_penalty_weight(penalty_weight);
    }

    /// The bin in which `item` has no displacement penalty.
    #[inline]
    pub fn initial_bin(&self, item: Item) -> Option<Bin> {
        self.index.penalty.initial_bin(item)
    }

    /// The moves that lead from the last checkpoint to here.
    pub fn recent_moves(&self) -> impl Iterator<Item = Move> {
        let moves = self
            .journal
            .inverse_moves()
            .iter()
            .map(|undo| (undo.to, Move { to: self.assignment()[undo.item], ..*undo }));
        moves
            .filter(|&(from, change)| from != UNASSIGNED && from != change.to)
            .map(|(_, change)| change)
    }

    /// Takes back the last move.
    pub fn undo_last_move(&mut self) {
        if let Some(change) = self.journal.pop_inverse() {
            self.index.apply_move(change);
            self.state.apply(change);
        }
    }

    pub fn bins(&self) -> usize {
        self.index.items_by_bin.len()
    }

    /// The items in a bin.
    pub fn items_in(&self, bin: Bin) -> &[Item] {
        &self.index.items_by_bin[bin]
    }

    /// Keeps the moves made so far.
    pub fn checkpoint(&mut self) {
        self.journal.checkpoint();
    }

    /// Undoes every move since the last checkpoint, and returns their count.
    pub fn rollback(&mut self) -> usize {
        self.journal.rollback_with(|moves| {
            moves.iter().for_each(|&change| _ = self.index.apply_move(change));
            self.state.apply_all(moves);
        })
    }

    pub fn random_item(&self, random: &mut Random) -> Item {
        random.random_range(0..self.index.positions.len())
    }

    /// The item in the most strained bin, of so many random `entrants`.
    pub fn strained_item(&self, entrants: usize, random: &mut Random) -> Item {
        let items = (0..entrants).map(|_| self.random_item(random));
        let strains = items.map(|item| (item, self.state.strain(self.assignment()[item])));
        strains.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(item, _)| item)
    }

    /// An item that has a part in a violation, if a short look finds one.
    pub fn sample_violating_item(&mut self, random: &mut Random) -> Option<Item> {
        let tries = if self.state.score().is_feasible() { 0 } else { MAX_VIOLATION_SAMPLES };
        (0..tries).find_map(|_| {
            let item = self.random_item(random);
            (self.state.delta(&[Move { item, to: UNASSIGNED }]).violation < 0).then_some(item)
        })
    }
}

impl<S: State> State for IndexedState<S> {
    fn assignment(&self) -> &[Bin] {
        self.state.assignment()
    }

    fn score(&self) -> Score {
        self.state.score()
    }

    fn apply(&mut self, change: Move) {
        self.apply_all(&[change]);
    }

    #[inline]
    fn apply_all(&mut self, changes: &[Move]) {
        for &change in changes {
            self.journal.push_inverse(self.index.apply_move(change));
        }
        self.state.apply_all(changes);
    }

    fn delta(&mut self, changes: &[Move]) -> Score {
        self.state.delta(changes)
    }

    /// A search inserts by its guide.
    fn price_bins(&mut self, item: Item, prices: &mut [f32]) {
        self.state.guided_prices(item, prices);
        self.index.penalty.discount_initial_bin(item, prices);
    }

    fn suspect(&self, item: Item, draw: u32) -> Option<Item> {
        self.state.suspect(item, draw)
    }

    fn refocus(&mut self) {
        self.state.refocus();
    }

    fn guided_score(&mut self) -> Score {
        self.state.guided_score() + Score { violation: 0, cost: self.index.penalty.cost() }
    }

    fn guided_delta(&mut self, changes: &[Move]) -> Score {
        let cost = self.index.penalty.delta(changes, self.assignment());
        self.state.guided_delta(changes) + Score { violation: 0, cost }
    }

    #[inline]
    fn rules_out(&self, changes: &[Move], most_cost: i64) -> bool {
        let most_cost = most_cost - self.index.penalty.delta(changes, self.assignment());
        self.state.score().is_feasible() && self.state.rules_out(changes, most_cost)
    }
}
