//! Views of finished results, for people.

#[doc(hidden)]
pub mod applied;
#[doc(hidden)]
pub mod capacity;
#[cfg(feature = "html")]
mod charts;
#[doc(hidden)]
pub mod front;
#[cfg(feature = "html")]
mod html;
pub mod leaderboard;
#[doc(hidden)]
pub mod maintenance;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod queue;
#[doc(hidden)]
pub mod replay;
#[cfg(feature = "html")]
#[doc(hidden)]
pub mod solution;
mod summary;
mod text;
#[cfg(feature = "html")]
mod units;

pub use summary::summary;
#[doc(hidden)]
pub use summary::{audit_summary, import_summary, progress_line};
#[doc(hidden)]
pub use text::printable;
