//! Lagrangian bounds that price every host separately, for fleets whose hosts all differ.

mod ascent;
mod cost_table;
mod host_knapsacks;
mod host_lists;
mod relaxation;

pub(crate) use cost_table::CostTable;
pub(crate) use host_lists::DualSolution;
pub(crate) use relaxation::HostStatus;
pub use relaxation::Relaxation;
