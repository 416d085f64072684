//! Ejection chains on short candidate lists that dual prices select, for assignment problems.

mod candidates;
mod chains;

pub(crate) use candidates::{Choice, MovableItem, select_moves};
pub(crate) use chains::{Chains, LoadModel, Shift, compute_penalty};
