//! SIMD arithmetic on slices.
//!
//! Each kernel takes the [`Level`] to run at, and `Level::new()` is the best one that the processor
//! has. None fuses a multiplication with an addition or reorders a sum of floats, so every level
//! gives the same bits.

mod curves;
mod loads;
mod prices;
mod select;
mod sums;
mod tolls;
mod trades;

pub use curves::Curves;
pub use fearless_simd::Level;
pub use loads::{Rates, Totals, add_loads};
pub use prices::{Bends, PriceTable, Request};
pub use select::{first_finite, first_lowest};
pub use sums::{LANES, extract_field, overload, scatter_add, sum_where_positive};
pub use tolls::Toll;
pub use trades::{Trade, Trades};

#[cfg(test)]
mod tests;
