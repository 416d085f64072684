use smallvec::SmallVec;

use super::{Bin, Item, Score};
use crate::kernels::{Level, first_finite};

/// Puts one item in a bin, or with [`UNASSIGNED`](super::UNASSIGNED) takes it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The item that moves.
    pub item: Item,
    /// Where it goes.
    pub to: Bin,
}

/// An assignment under search, with its score kept up to date.
///
/// Unassigned items add nothing to the score. Once all are assigned, the score is exactly that of
/// [`Problem::evaluate`](super::Problem::evaluate).
pub trait State: Clone + Send + Sync {
    /// The bin of each item.
    fn assignment(&self) -> &[Bin];

    /// The score of the items that are assigned.
    fn score(&self) -> Score;

    /// Makes a move, whatever it breaks.
    fn apply(&mut self, change: Move);

    /// Makes the moves one after another. A state whose moves are costly can share work among them.
    fn apply_all(&mut self, changes: &[Move]) {
        changes.iter().for_each(|&change| self.apply(change));
    }

    /// The exact change in score that the moves, each of another item, would make together.
    fn delta(&mut self, changes: &[Move]) -> Score {
        self.delta_by_trial(changes)
    }

    /// Whether a quick look shows that moves from bin to bin would break a constraint, or raise the
    /// cost by more than `most_cost`. Most moves that a search tries do, so this can save most of
    /// its deltas. It is asked only of a complete, feasible state, and `false` is always right.
    fn rules_out(&self, _changes: &[Move], _most_cost: i64) -> bool {
        false
    }

    /// Where `item` has just broken a constraint that reaches beyond its bin, another item whose
    /// moving could mend it. `draw` is a random number to choose among several.
    fn suspect(&self, _item: Item, _draw: u32) -> Option<Item> {
        None
    }

    /// Writes the greedy price of putting the unassigned `item` in each bin: infinite where that
    /// would break a constraint. A price need not be the change in cost.
    fn price_bins(&mut self, item: Item, prices: &mut [f32]) {
        for (to, price) in prices.iter_mut().enumerate() {
            let delta = self.delta(&[Move { item, to }]);
            *price = if delta.violation > 0 { f32::INFINITY } else { delta.cost as f32 };
        }
    }

    /// The first bin whose price for the unassigned `item` is finite. `prices` is scratch space.
    ///
    /// Where prices do not [show violations](super::Problem::prices_show_violations), it may be a
    /// later bin with a finite price, since an earlier one may still break a constraint.
    fn first_fit(&mut self, item: Item, prices: &mut [f32]) -> Option<Bin> {
        self.price_bins(item, prices);
        first_finite(Level::new(), prices)
    }

    /// The bin that the solver `first-fit` gives the unassigned `item`. A problem whose bins have no
    /// capacity states here when one counts as full.
    #[doc(hidden)]
    fn select_first_fit(&mut self, item: Item, prices: &mut [f32]) -> Option<Bin> {
        self.first_fit(item, prices)
    }

    /// Like [`price_bins`](Self::price_bins), but where items take time, the price is `haste` (0 to
    /// 1) times the moment that the item would end, plus the rest times what it costs on its own.
    fn blend_bins(&mut self, item: Item, _haste: f64, prices: &mut [f32]) {
        self.price_bins(item, prices);
    }

    /// One price of [`blend_bins`](Self::blend_bins), in full precision and without a tie-breaker.
    ///
    /// Where blends differ from prices, [`verify`](super::verify()) allows a tie-breaker of 0.1% of
    /// the item's largest blend.
    fn blend(&mut self, item: Item, to: Bin, _haste: f64) -> f64 {
        let delta = self.delta(&[Move { item, to }]);
        if delta.violation > 0 { f64::INFINITY } else { delta.cost as f64 }
    }

    /// Whether assigning an item never lowers a [`blend`](Self::blend) of another.
    const BLENDS_ONLY_RISE: bool = false;

    /// Whether blends only rise, and rank the items that fit a bin alike whatever it holds.
    const BLENDS_KEEP_ORDER: bool = false;

    /// The bin that all others wait for, where the problem has one.
    fn bottleneck(&self) -> Option<Bin> {
        None
    }

    /// The score with its cost smoothed, on the same scale. A cost that most moves leave as it
    /// was, such as a maximum, needs this and the next method to show a search the way.
    fn guided_score(&mut self) -> Score {
        self.score()
    }

    /// About the change that the moves would make in [`guided_score`](Self::guided_score). The
    /// violation is exact.
    fn guided_delta(&mut self, changes: &[Move]) -> Score {
        self.delta(changes)
    }

    /// Like [`price_bins`](Self::price_bins), but by the guided score where that differs.
    fn guided_prices(&mut self, item: Item, prices: &mut [f32]) {
        self.price_bins(item, prices);
    }

    /// Lets the guide learn from an assignment that a search has settled on. Guided scores from
    /// before and after do not compare.
    fn refocus(&mut self) {}

    /// How much there is to gain by taking items out of a bin that holds some. Only the order
    /// matters.
    fn strain(&self, _bin: Bin) -> f64 {
        0.0
    }

    /// Finds [`delta`](Self::delta) by making the moves and undoing them.
    fn delta_by_trial(&mut self, changes: &[Move]) -> Score {
        let before = self.score();
        let undo: SmallVec<[Move; 8]> =
            changes.iter().map(|&change| self.replace(change)).collect();
        let after = self.score();
        undo.into_iter().rev().for_each(|change| self.apply(change));
        after - before
    }

    /// Makes a move and returns the one that undoes it.
    fn replace(&mut self, change: Move) -> Move {
        let undo = Move { to: self.assignment()[change.item], ..change };
        self.apply(change);
        undo
    }

    /// Moves every item that is not where `assignment` has it.
    fn adopt(&mut self, assignment: &[Bin]) {
        for (item, &to) in assignment.iter().enumerate() {
            if self.assignment()[item] != to {
                self.apply(Move { item, to });
            }
        }
    }
}
