/// What [`Problem::check`](super::Problem::check) found.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// The true objective, in the problem's unit.
    pub objective: f64,
    /// A sentence for each broken constraint.
    pub violations: Vec<String>,
}

impl Verdict {
    /// Whether no constraint is broken.
    pub fn is_feasible(&self) -> bool {
        self.violations.is_empty()
    }

    /// Whether this has fewer violations than `other`, or as many and a lower objective.
    pub fn beats(&self, other: &Self) -> bool {
        // Sums in another order differ in their last bits, which is no progress.
        let clearly_lower = other.objective - 1e-12 * other.objective.abs();
        (self.violations.len(), self.objective) < (other.violations.len(), clearly_lower)
    }
}
