//! Scores: incremental for a search, from scratch, and for a whole population.

mod insertion_costs;
mod placement_state;
mod population;
mod score;

pub(crate) use placement_state::Exchange;
pub use placement_state::PlacementState;
