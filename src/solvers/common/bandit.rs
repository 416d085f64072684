//! Divides effort between operators by what each has been gaining.

use crate::engine::Effort;

/// The share of effort that is spread evenly, so that an operator can prove itself again.
const EXPLORATION: f64 = 0.25;
/// How much of an operator's record is left after each further try.
const MEMORY: f64 = 0.95;

#[derive(Clone, Debug)]
pub(crate) struct Bandit<T> {
    arms: Vec<Arm<T>>,
    chosen: usize,
}

#[derive(Clone, Debug)]
struct Arm<T> {
    operator: T,
    gain: f64,
    effort: f64,
    /// Effort used, divided by the share that it was due. The arm with the least goes next.
    debt: f64,
}

impl<T: Copy> Bandit<T> {
    pub fn new(operators: impl IntoIterator<Item = T>) -> Self {
        let arm = |operator| Arm { operator, gain: 0.0, effort: 1.0, debt: 0.0 };
        Self { arms: operators.into_iter().map(arm).collect(), chosen: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.arms.is_empty()
    }

    /// The operator to try next.
    pub fn choose(&mut self) -> T {
        let arms = 0..self.arms.len();
        self.chosen =
            arms.min_by(|&a, &b| self.arms[a].debt.total_cmp(&self.arms[b].debt)).unwrap_or(0);
        self.arms[self.chosen].operator
    }

    /// Records what the chosen operator gained, and for how much effort.
    pub fn reward(&mut self, gain: f64, effort: Effort) {
        let effort = effort.max(1) as f64;
        let arm = &mut self.arms[self.chosen];
        (arm.gain, arm.effort) = (arm.gain * MEMORY + gain, arm.effort * MEMORY + effort);
        let rate = arm.gain / arm.effort;
        let total: f64 = self.arms.iter().map(|arm| arm.gain / arm.effort).sum();
        let even = 1.0 / self.arms.len() as f64;
        let earned = if total > 0.0 { rate / total } else { even };
        self.arms[self.chosen].debt += effort / (EXPLORATION * even + (1.0 - EXPLORATION) * earned);
    }
}
