//! Penalties that the search has learnt for having one leaf in one domain.
//!
//! They push a leaf out of a domain where the weight of a rule cannot: where every move keeps the
//! number of violations, or where the leaf's migration waits in a cycle.

use crate::engine::Bin;
use crate::problems::placement::Level;
use crate::problems::placement::presolve::UnitIndex;

/// A lower weight is dropped.
const MIN_WEIGHT: f32 = 0.05;

#[derive(Clone)]
struct Entry<'a> {
    /// `None` for a single host.
    level: Option<&'a Level>,
    /// A host of the domain.
    host: Bin,
    weight: f32,
}

impl Entry<'_> {
    #[inline]
    fn contains(&self, host: Bin) -> bool {
        self.level
            .map_or(host == self.host, |level| level.domain_of[host] == level.domain_of[self.host])
    }
}

#[derive(Default)]
pub(super) struct DomainPenalties<'a> {
    /// Indexed by leaf, up to the last one that has an entry.
    entries: Vec<Vec<Entry<'a>>>,
}

impl<'a> DomainPenalties<'a> {
    #[inline]
    pub fn compute_penalty(&self, leaf: UnitIndex, host: Bin) -> f32 {
        let entries = self.entries.get(leaf).map_or(&[][..], Vec::as_slice);
        entries
            .iter()
            .filter(|entry| entry.contains(host))
            .fold(0.0, |sum, entry| sum + entry.weight)
    }

    /// Adds `increment` for `leaf` in the domain of `host` at `level`.
    pub fn increase_weight(
        &mut self,
        leaf: UnitIndex,
        level: Option<&'a Level>,
        host: Bin,
        increment: f32,
    ) {
        self.entries.resize(self.entries.len().max(leaf + 1), Vec::new());
        let entries = &mut self.entries[leaf];
        let is_same = |entry: &&mut Entry| {
            entry.level.map(std::ptr::from_ref) == level.map(std::ptr::from_ref)
                && entry.contains(host)
        };
        match entries.iter_mut().find(is_same) {
            Some(entry) => entry.weight += increment,
            None => entries.push(Entry { level, host, weight: increment }),
        }
    }

    pub fn decay_weights(&mut self) {
        for entries in &mut self.entries {
            entries.retain_mut(|entry| {
                entry.weight /= 2.0;
                entry.weight >= MIN_WEIGHT
            });
        }
    }
}
