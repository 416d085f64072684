//! The solvers that know what a workflow is.

mod auto;
mod beam;
mod beam_guide;
mod beam_lns;
mod cluster_packing;
mod clustering;
mod ees;
mod eheft;
mod goal;
mod heft;
mod map_merge;
mod portfolio;
mod scout;
mod set_moves;
mod sweep;
mod trial;

pub use auto::Auto;
pub use ees::Ees;
pub use eheft::Eheft;
pub use heft::Heft;
pub use map_merge::MapMerge;
