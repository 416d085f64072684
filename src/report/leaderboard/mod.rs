//! A leaderboard's standings in the formats that people publish.

mod caveats;
mod csv;
mod description;
#[cfg(feature = "html")]
mod figures;
mod instance_tables;
mod latex;
mod latex_text;
mod markdown;
mod overview;
#[cfg(feature = "html")]
mod page;
mod slugs;
mod table;
mod tables;

pub use csv::csv;
#[cfg(feature = "html")]
pub use figures::{chart, render_plots};
pub use latex::latex;
pub use markdown::markdown;
#[doc(hidden)]
pub use markdown::render_markdown_with_chart;
pub(crate) use overview::build_overview;
#[cfg(feature = "html")]
pub use page::html;
pub(crate) use table::{Entry, Table, Topic};
pub(crate) use tables::{entrants, tables};
