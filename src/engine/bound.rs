/// What is proved about every answer to a problem.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// Nothing.
    Unknown,
    /// No feasible answer has a lower objective.
    AtLeast(f64),
    /// No answer is feasible, for these reasons.
    Infeasible(Vec<String>),
}

impl Bound {
    /// The least possible objective, if there is one.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::AtLeast(value) => Some(*value),
            _ => None,
        }
    }

    /// Keeps the stronger of two proofs.
    pub fn tighten(&mut self, other: Self) {
        match (&*self, &other) {
            (Self::Infeasible(_), _) | (_, Self::Unknown) => {}
            (Self::AtLeast(old), Self::AtLeast(new)) if old >= new => {}
            _ => *self = other,
        }
    }

    /// Whether this proves `objective` optimal, to the precision that objectives are reported at.
    pub fn is_met_by(&self, objective: f64) -> bool {
        self.value().is_some_and(|bound| bound >= objective - 5e-7 * objective.abs())
    }
}
