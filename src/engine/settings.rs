use std::num::NonZeroUsize;
use std::time::Instant;

use super::{Bin, Budget, Cancel, Progress};

/// Hears of each better answer or bound, on whichever thread found it.
pub type Observer<'a> = &'a (dyn Fn(Progress) + Sync);

/// How to run a solver.
#[derive(Clone)]
pub struct Settings<'a> {
    /// When to end.
    pub budget: Budget,
    /// The seed of every random stream.
    pub seed: u64,
    /// How many searches run side by side. By default, one for each thread of the rayon pool.
    /// Without an evaluation budget, no more run than there are cores.
    pub threads: Option<NonZeroUsize>,
    /// When the clock started, if before the call: a time limit can then cover reading the input.
    pub started: Option<Instant>,
    /// Ends the run early.
    pub cancel: Cancel,
    /// Follows the run.
    pub observer: Option<Observer<'a>>,
    /// A bin for each item, such as an earlier answer. The result is never worse than what
    /// [`Problem::finish`](super::Problem::finish) makes of it.
    pub start: Option<&'a [Bin]>,
    /// Whether to work out a bound before the search, as by default. A one-pass solver on a small
    /// instance is quicker without.
    pub bound: bool,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Budget::default().into()
    }
}

impl From<Budget> for Settings<'_> {
    fn from(budget: Budget) -> Self {
        Self {
            budget,
            seed: 1,
            threads: None,
            started: None,
            cancel: Cancel::default(),
            observer: None,
            start: None,
            bound: true,
        }
    }
}
