//! What every problem and solver shares: the traits, budgets and the run itself.

mod bound;
mod budget;
mod clock;
mod context;
mod custom;
mod index;
mod journal;
mod meter;
mod outcome;
pub(crate) mod parallel;
mod part;
mod problem;
mod random;
mod run;
mod score;
mod settings;
mod solve;
mod state;
mod tie_breaker;
mod verdict;
mod verify;

pub use bound::Bound;
pub use budget::{Budget, Cancel};
#[doc(hidden)]
pub use clock::{Clock, ManualClock};
pub use context::Context;
pub use custom::{Custom, Placed, Rescoring};
pub use index::{Bin, Item, UNASSIGNED};
pub use journal::Journal;
pub use meter::{Effort, Meter};
pub use outcome::{Incumbent, Outcome, Progress, Status, Stop};
pub use part::Part;
pub use problem::Problem;
pub use random::Random;
pub use score::Score;
pub use settings::{Observer, Settings};
#[doc(hidden)]
pub use solve::solve_with_clock;
pub use solve::{SolveError, Solver, solve};
pub use state::{Move, State};
#[doc(hidden)]
pub use tie_breaker::TieBreaker;
pub use verdict::Verdict;
pub use verify::{Disagreement, verify};
