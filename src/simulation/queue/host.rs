//! One server of a station, as its net sees it.

use super::Mode;
use crate::simulation::petri::{Marking, Place};

/// A server and its places. Its mode follows from its busy slots, and so adds no states.
#[derive(Clone, Copy)]
pub(super) struct Host {
    pub busy: Place,
    pub broken: Place,
    pub slots: u32,
    pub threshold: f64,
    pub normal: Mode,
    pub leisure: Mode,
}

impl Host {
    pub fn share(&self, busy: u32) -> f64 {
        f64::from(busy) / f64::from(self.slots)
    }

    pub fn is_leisurely(&self, busy: u32) -> bool {
        self.share(busy) <= self.threshold
    }

    pub fn leisure(&self, busy: u32) -> f64 {
        f64::from(self.is_leisurely(busy))
    }

    pub fn mode(&self, busy: u32) -> Mode {
        if self.is_leisurely(busy) { self.leisure } else { self.normal }
    }

    pub fn has_free_slot(&self, marking: &Marking) -> bool {
        marking[self.busy] + marking[self.broken] < self.slots
    }

    /// The runs that end in a second, well or badly.
    pub fn pace(&self, busy: u32) -> f64 {
        f64::from(busy) * self.mode(busy).rate
    }

    pub fn watts(&self, busy: u32, idle_share: f64) -> f64 {
        self.mode(busy).power * (idle_share + (1.0 - idle_share) * self.share(busy))
    }

    pub fn joules_to_finish(&self, busy: u32) -> f64 {
        self.mode(busy).power / self.mode(busy).rate
    }
}
