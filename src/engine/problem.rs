use std::hash::Hash;

use ndarray::ArrayView2;

use super::{Bin, Bound, Effort, Item, Meter, Part, Random, Score, State, TieBreaker, Verdict};

/// A validated, immutable question of which item goes in which bin.
pub trait Problem: Sync {
    /// What a search changes.
    type State<'a>: State
    where
        Self: 'a;
    /// The assignment, with whatever else a user needs to act on it.
    type Answer: AsRef<[Bin]> + Clone + Send + Sync;

    /// The number of items.
    fn items(&self) -> usize;

    /// The number of bins.
    fn bins(&self) -> usize;

    /// A state with no item assigned.
    fn empty_state(&self) -> Self::State<'_>;

    /// The score of a complete assignment, from scratch.
    fn evaluate(&self, assignment: &[Bin]) -> Score;

    /// Exactly what [`evaluate`](Self::evaluate) gives for each row of `population`.
    fn evaluate_all(&self, population: ArrayView2<Bin>, scores: &mut [Score]) {
        for (row, score) in population.as_standard_layout().rows().into_iter().zip(scores) {
            *score = self.evaluate(row.as_slice().unwrap_or_default());
        }
    }

    /// The objective of a complete `assignment` with this `score`, if that takes no check. It is as
    /// precise as the score.
    #[doc(hidden)]
    fn convert_score(&self, _assignment: &[Bin], _score: Score) -> Option<f64> {
        None
    }

    /// Completes an assignment to an answer, if that can be done.
    fn finish(&self, assignment: &[Bin]) -> Option<Self::Answer>;

    /// Judges an answer from the instance alone, whoever made it.
    fn check(&self, answer: &Self::Answer) -> Verdict;

    /// How badly an infeasible answer is broken. It ranks those with equally many violations.
    fn severity(&self, _answer: &Self::Answer) -> i64 {
        0
    }

    /// What ranks a feasible answer among those of the same objective.
    #[doc(hidden)]
    fn compute_tie_breaker(&self, _answer: &Self::Answer) -> TieBreaker {
        TieBreaker::default()
    }

    /// What can be proved about all answers before `meter` runs out.
    fn lower_bound(&self, _meter: &mut Meter) -> Bound {
        Bound::Unknown
    }

    /// The steps that one delta or move of a state costs. Generic solvers scale by it all that they
    /// charge for deltas, moves and scans.
    fn delta_effort(&self) -> Effort {
        1
    }

    /// Whether, in a feasible state, a [price](State::price_bins) is finite exactly where the move
    /// breaks nothing. [`verify`](super::verify()) holds a problem to this unless it says no.
    fn prices_show_violations(&self) -> bool {
        true
    }

    /// Whether pricing `item` takes far longer than a scan of the bins, so that a construction that
    /// is past the time limit should try only a few.
    #[doc(hidden)]
    fn is_slow_to_price(&self, _item: Item) -> bool {
        false
    }

    /// Whether the best `haste` of a [blend](State::blend) depends so much on the instance that a
    /// construction should try several.
    #[doc(hidden)]
    fn trades_time_for_cost(&self) -> bool {
        false
    }

    /// How hard an item is to place. Only the order matters.
    fn size(&self, _item: Item) -> f64 {
        1.0
    }

    /// Every item, in the order in which they come. First-fit takes them so.
    fn arrivals(&self) -> Vec<Item> {
        (0..self.items()).collect()
    }

    /// Every item, in batches for Min-Min to place one after another, each the largest item first.
    /// Without any, all items compete at once.
    fn batches(&self) -> Vec<Vec<Item>> {
        Vec::new()
    }

    /// A key that items share only if they can stand in for each other.
    fn kind(&self, item: Item) -> impl Hash + Eq {
        item
    }

    /// Disjoint sets of items that constraints tie to each other, best placed and moved as one.
    fn groups(&self) -> &[Vec<Item>] {
        &[]
    }

    /// A known assignment for searches to begin from. It may leave items [`UNASSIGNED`](super::UNASSIGNED).
    fn start(&self) -> Option<&[Bin]> {
        None
    }

    /// Whether every item may leave its bin in the [`start`](Self::start) at once.
    fn may_move_all(&self) -> bool {
        true
    }

    /// About so many smaller problems that share out the items and the bins, or none if it cannot be
    /// split. An item that has a bin in `assignment` goes with it. The generic solvers ask for parts
    /// only where the problem is very large.
    fn parts(&self, _assignment: &[Bin], _count: usize, _random: &mut Random) -> Vec<Part<Self>>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// A complete assignment in place of the infeasible or partial `assignment`, by a method of the problem's
    /// own that aims at feasibility alone. It may be infeasible too if `meter` ends first. Searches
    /// call this when their construction fails.
    fn repair(
        &self,
        _assignment: &[Bin],
        _meter: &mut Meter,
        _random: &mut Random,
    ) -> Option<Vec<Bin>> {
        None
    }

    /// A state that holds `assignment`.
    fn state_of(&self, assignment: &[Bin]) -> Self::State<'_> {
        let mut state = self.empty_state();
        state.adopt(assignment);
        state
    }
}
