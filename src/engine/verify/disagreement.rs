//! The contract violations that [`verify`](super::verify) reports.

use crate::engine::{Bin, Item, Move, Score};
#[cfg(doc)]
use crate::engine::{Problem, State};

/// Where a problem contradicts itself. The same seed finds it again.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Disagreement {
    /// [`State::delta`] is not the change that [`State::apply`] makes.
    #[error("the delta of {moves:?} is {delta:?}, but making the moves gives {applied:?}")]
    Delta {
        /// The assignment before the moves.
        from: Vec<Bin>,
        /// The moves.
        moves: Vec<Move>,
        /// The change that was foretold.
        delta: Score,
        /// The change that was made.
        applied: Score,
    },
    /// A state does not hold the assignment that its moves lead to.
    #[error("after {moves:?}, the state does not have item {item} where it was last put")]
    Assignment {
        /// The last moves.
        moves: Vec<Move>,
        /// The first item that is out of place.
        item: Item,
    },
    /// [`State::score`] is not what [`Problem::evaluate`] gives, or for a partial assignment what
    /// a new state gives.
    #[error("after {moves:?}, the state scores {kept:?}, but from scratch the score is {fresh:?}")]
    Score {
        /// The assignment after the moves.
        assignment: Vec<Bin>,
        /// The last moves. None if the state was just built.
        moves: Vec<Move>,
        /// The state's score.
        kept: Score,
        /// The score from scratch.
        fresh: Score,
    },
    /// [`Problem::evaluate_all`] is not [`Problem::evaluate`] of each row.
    #[error("row {row} of a batch scores {batch:?}, but alone it scores {single:?}")]
    Batch {
        /// The row's place in the batch.
        row: usize,
        /// The row.
        assignment: Vec<Bin>,
        /// Its score in the batch.
        batch: Score,
        /// Its score alone.
        single: Score,
    },
    /// In a feasible state, [`State::price_bins`] is finite for a move that breaks a constraint,
    /// or infinite for one that breaks none.
    #[error("the price of {change:?} is {price}, but it adds a violation of {violation}")]
    Price {
        /// The assignment before the move.
        from: Vec<Bin>,
        /// The move.
        change: Move,
        /// Its price.
        price: f32,
        /// The violation that it adds.
        violation: i64,
    },
    /// [`State::rules_out`] rules out moves that it should not.
    #[error("{moves:?} from {from:?} are ruled out at a cost of {cost}, which they keep to")]
    RuledOut {
        /// The assignment before the moves.
        from: Vec<Bin>,
        /// The moves, which break nothing.
        moves: Vec<Move>,
        /// What they add to the cost.
        cost: i64,
    },
    /// [`State::first_fit`] is not the first bin with a finite price.
    #[error(
        "first_fit of item {item} gives {actual:?}, but the first finite price is at {expected:?}"
    )]
    FirstFit {
        /// The assignment, in which `item` is unassigned.
        from: Vec<Bin>,
        /// The item.
        item: Item,
        /// The result of `first_fit`.
        actual: Option<Bin>,
        /// The first bin with a finite price.
        expected: Option<Bin>,
    },
    /// [`State::blend`] is not the price that [`State::blend_bins`] writes.
    #[error("at haste {haste}, blend of {change:?} is {single}, but blend_bins gives {batch}")]
    Blend {
        /// The assignment before the move.
        from: Vec<Bin>,
        /// The move.
        change: Move,
        /// The `haste` of both calls.
        haste: f64,
        /// The result of `blend`.
        single: f64,
        /// The price from `blend_bins`.
        batch: f32,
    },
    /// A blend fell, although [`State::BLENDS_ONLY_RISE`] or [`State::BLENDS_KEEP_ORDER`] is set.
    #[error(
        "at haste {haste}, {applied:?} lowers the blend of {change:?} from {before} to {after}"
    )]
    BlendDecrease {
        /// The assignment before `applied`.
        from: Vec<Bin>,
        /// The move that was made.
        applied: Move,
        /// The move whose blend fell.
        change: Move,
        /// The `haste` of both blends.
        haste: f64,
        /// The blend before `applied`.
        before: f64,
        /// The blend after it.
        after: f64,
    },
    /// Two blends changed their order, although [`State::BLENDS_KEEP_ORDER`] is set.
    #[error("at haste {haste}, {applied:?} reverses the blends of items {items:?} in its bin")]
    BlendOrder {
        /// The assignment before `applied`.
        from: Vec<Bin>,
        /// The move that was made.
        applied: Move,
        /// The two unassigned items, the one with the lower blend before `applied` first.
        items: [Item; 2],
        /// The `haste` of the blends.
        haste: f64,
    },
    /// [`State::guided_score`] has another violation than [`State::score`].
    #[error("guided_score has a violation of {actual}, but score has one of {expected}")]
    GuidedScore {
        /// The assignment.
        assignment: Vec<Bin>,
        /// The violation of the guided score.
        actual: i64,
        /// The violation of the score.
        expected: i64,
    },
    /// [`State::guided_delta`] has another violation than [`State::delta`].
    #[error(
        "guided_delta of {moves:?} has a violation of {actual}, but delta has one of {expected}"
    )]
    GuidedDelta {
        /// The assignment before the moves.
        from: Vec<Bin>,
        /// The moves.
        moves: Vec<Move>,
        /// The violation of the guided delta.
        actual: i64,
        /// The violation of the delta.
        expected: i64,
    },
    /// [`State::guided_prices`] is finite where [`State::price_bins`] is not, or the reverse.
    #[error("the guided price of {change:?} is {guided}, but its price is {price}")]
    GuidedPrice {
        /// The assignment before the move.
        from: Vec<Bin>,
        /// The move.
        change: Move,
        /// The price from `guided_prices`.
        guided: f32,
        /// The price from `price_bins`.
        price: f32,
    },
}
