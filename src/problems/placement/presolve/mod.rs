//! Merges tied VMs into a tree of units, and propagates their allowed hosts.

mod hierarchy;
mod units;

pub(crate) use hierarchy::is_refinement;
pub(crate) use units::{UnitIndex, Units, find_tie_roots};
