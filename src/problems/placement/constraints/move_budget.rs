//! `max_moves`. It binds all VMs through one count, so it has no scope and is not a kind of rule.

use crate::engine::Score;
use crate::math::linear::{LinearModel, Relation, Term};

/// The maximum number of VMs that may leave their initial hosts. Each further VM is one violation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MoveBudget {
    pub max_moves: Option<usize>,
}

impl MoveBudget {
    /// How many moves may follow the first `move_count`.
    #[inline]
    pub fn count_remaining(self, move_count: usize) -> usize {
        self.max_moves.unwrap_or(usize::MAX).saturating_sub(move_count)
    }

    /// The violation of `move_count` moves.
    #[inline]
    pub fn get_violation(self, move_count: usize) -> i64 {
        self.max_moves
            .map_or(0, |max_moves| Score::BREACH * move_count.saturating_sub(max_moves) as i64)
    }

    /// The change in violation from `move_count` moves to `count_after()`, which is called only if
    /// the budget is limited.
    #[inline]
    pub fn compute_delta(self, move_count: usize, count_after: impl FnOnce() -> usize) -> i64 {
        self.max_moves
            .map_or(0, |_| self.get_violation(count_after()) - self.get_violation(move_count))
    }

    /// Requires `stays`, the number of the `running_count` VMs that keep their hosts, to be enough.
    pub fn add_row(self, model: &mut LinearModel, stays: Vec<Term>, running_count: usize) {
        if let Some(max_moves) = self.max_moves.filter(|&max_moves| running_count > max_moves) {
            model.require(stays, Relation::AtLeast, (running_count - max_moves) as f64);
        }
    }
}
