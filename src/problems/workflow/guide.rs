//! What generic solvers take from the schedule of HEFT: an order, due times and a scale.

use crate::engine::Item;

/// The cost of a schedule as good as that of HEFT.
pub(super) const UNIT: f64 = (1u64 << 36) as f64;

#[derive(Clone, Debug)]
pub(super) struct Guide {
    pub order: Vec<Item>,
    pub position: Vec<usize>,
    /// When each task ends under HEFT, were that schedule stretched to the deadline.
    pub due: Vec<f64>,
    /// Its cost, in seconds or joules, and that for each second of its makespan.
    pub cost: f64,
    pub rate: f64,
}

impl Guide {
    /// A cost in seconds or joules as a price. It is infinite for a task that would never end.
    pub fn price(&self, end: f64, cost: f64) -> f32 {
        if end.is_finite() {
            ((cost / self.cost * UNIT) as f32).min(f32::MAX)
        } else {
            f32::INFINITY
        }
    }
}
