//! The tokens in each place, and sets of such markings.

use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// A place of the net that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place(pub(super) usize);

/// The tokens in each place: `marking[place]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marking(pub(super) Vec<u32>);

impl Marking {
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    /// Whether each of these places has at least its tokens.
    #[inline]
    pub(super) fn holds(&self, arcs: &[(Place, u32)]) -> bool {
        arcs.iter().all(|&(place, tokens)| self[place] >= tokens)
    }
}

impl Index<Place> for Marking {
    type Output = u32;

    #[inline]
    fn index(&self, place: Place) -> &u32 {
        &self.0[place.0]
    }
}

/// A count of this or more takes four further bytes; any other takes just one.
const WIDE: u8 = u8::MAX;

/// Packed markings, numbered in the order of their arrival.
#[derive(Default)]
pub(super) struct Markings {
    packed: IndexSet<SmallVec<[u8; 32]>, FxBuildHasher>,
    scratch: Vec<u8>,
}

impl Markings {
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    pub fn clear(&mut self) {
        self.packed.clear();
    }

    /// The number of a marking, which is added if it is new.
    pub fn number(&mut self, marking: &Marking) -> usize {
        self.scratch.clear();
        self.scratch.extend(marking.0.iter().map(|&tokens| tokens.min(WIDE.into()) as u8));
        if self.scratch.contains(&WIDE) {
            let wide = marking.0.iter().filter(|&&tokens| tokens >= WIDE.into());
            self.scratch.extend(wide.flat_map(|tokens| tokens.to_le_bytes()));
        }
        let known = self.packed.get_index_of(self.scratch.as_slice());
        known.unwrap_or_else(|| self.packed.insert_full(SmallVec::from_slice(&self.scratch)).0)
    }

    /// Overwrites a marking of the same net with the one that has this number.
    pub fn unpack(&self, number: usize, marking: &mut Marking) {
        let (narrow, wide) = self.packed[number].split_at(marking.0.len());
        let mut wide = wide.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        for (tokens, &byte) in marking.0.iter_mut().zip(narrow) {
            *tokens = if byte == WIDE { wide.next().unwrap_or(0) } else { byte.into() };
        }
    }
}
