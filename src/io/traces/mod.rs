//! Reads and writes files of CPU traces.

mod column_role;
mod directory;
mod gaps;
mod grid;
mod layout;
mod long_table;
mod matching;
mod open;
mod prometheus;
mod sample;
mod scaling;
mod series;
mod summary;
mod table;
mod time_column;
mod time_unit;
mod timeline;
mod timestamp;
mod types;
mod unit;

pub(crate) use grid::select_percentile;
pub use matching::TraceFleet;
pub(crate) use matching::{list_unmatched_names, match_series};
pub(crate) use scaling::{convert_to_shares, may_be_cores};
pub(crate) use series::{Grid, RawTraces, Series, TimeOrigin};
pub(crate) use time_unit::DAY_SECONDS;
pub use types::{LoadedTraces, TraceOptions};
pub use unit::TraceUnit;
