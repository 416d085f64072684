//! A solution: the migrations in waves, and the end state.

use crate::engine::{Bin, Item};
use crate::problems::placement::Layout;

/// One migration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// The VM that moves.
    pub vm: Item,
    /// The host that it leaves.
    pub from: Bin,
    /// The host that it goes to.
    pub to: Bin,
}

/// An answer to a redistribution problem.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The fleet after the last wave. A new VM that found no room is
    /// [`UNASSIGNED`](crate::engine::UNASSIGNED).
    pub layout: Layout,
    /// The migrations. Those of a wave run at once, after the wave before has ended.
    pub waves: Vec<Vec<Hop>>,
}

impl AsRef<[Bin]> for Plan {
    fn as_ref(&self) -> &[Bin] {
        &self.layout.assignment
    }
}

impl Plan {
    /// Every migration, wave by wave.
    #[doc(hidden)]
    pub fn hops(&self) -> impl Iterator<Item = Hop> {
        self.waves.iter().flatten().copied()
    }
}
