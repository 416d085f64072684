use super::{Move, State};

/// Remembers the moves made through it, so that they can be taken back.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    undo: Vec<Move>,
}

impl Journal {
    /// Makes a move and remembers it.
    pub fn apply(&mut self, state: &mut impl State, change: Move) {
        self.undo.push(state.replace(change));
    }

    /// Keeps the moves made so far.
    #[inline]
    pub fn checkpoint(&mut self) {
        self.undo.clear();
    }

    /// Takes back every move since the last checkpoint.
    pub fn rollback(&mut self, state: &mut impl State) {
        self.rollback_to(0, state);
    }

    /// Undoes the moves after the first `count` since the last checkpoint.
    pub(crate) fn rollback_to(&mut self, count: usize, state: &mut impl State) {
        self.undo.drain(count..).rev().for_each(|change| state.apply(change));
    }

    /// Undoes every move since the last checkpoint by passing the inverse moves, the newest first,
    /// to `apply_all`. Returns their count.
    #[inline]
    pub(crate) fn rollback_with(&mut self, apply_all: impl FnOnce(&[Move])) -> usize {
        let count = self.undo.len();
        self.undo.reverse();
        apply_all(&self.undo);
        self.undo.clear();
        count
    }

    /// Records the `inverse` of a move that the caller applies.
    #[inline]
    pub(crate) fn push_inverse(&mut self, inverse: Move) {
        self.undo.push(inverse);
    }

    /// Removes the newest inverse move, for the caller to apply.
    #[inline]
    pub(crate) fn pop_inverse(&mut self) -> Option<Move> {
        self.undo.pop()
    }

    /// The inverse of each move since the last checkpoint, the oldest first.
    #[inline]
    pub(crate) fn inverse_moves(&self) -> &[Move] {
        &self.undo
    }
}
