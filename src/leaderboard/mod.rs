//! Fair comparisons: a suite of solvers, instances and seeds, its log of runs, and their standings.

mod built_in;
mod campaign;
mod caveats;
mod error;
mod job;
mod log;
mod outside;
mod process;
mod run;
mod shard;
mod standings;
mod statistics;
mod suite;
mod trace;

#[doc(hidden)]
pub use campaign::{Campaign, Stage};
pub use caveats::Caveats;
#[doc(hidden)]
pub use error::CampaignError;
pub use run::{End, Run};
#[doc(hidden)]
pub use shard::Shard;
pub(crate) use standings::SIGNIFICANCE_LEVEL;
pub use standings::{
    Board, Cell, Comparison, Curve, Friedman, Matching, Row, Spread, Standing, Standings,
};
#[doc(hidden)]
pub use suite::Suite;
#[cfg(feature = "html")]
pub(crate) use trace::thinned;
