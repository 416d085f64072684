//! The indices that an assignment is made of.

/// The index of a thing to place: a VM, a task.
pub type Item = usize;
/// The index of a place for items: a host, a VM.
pub type Bin = usize;
/// The bin of an item that is in none.
pub const UNASSIGNED: Bin = Bin::MAX;
