//! Why a net has no solution.

use std::fmt;

use crate::simulation::events::SimulationError;

/// Why a net could not be solved.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NetError {
    /// The net is too large for the exact method, but can be simulated.
    TooManyStates {
        /// The number that was passed.
        limit: usize,
    },
    /// The exact method did not reach its accuracy, but the net can be simulated.
    NotConverged {
        /// The share of the flow that is out of balance.
        residual: f64,
    },
    /// The long run depends on chance early on.
    SeveralSteadyStates,
    /// Immediate transitions fire for ever.
    TimelessTrap(String),
    /// A rate or weight is negative or not finite.
    Rate {
        /// The transition's name.
        transition: String,
        /// Its rate or weight.
        value: f64,
    },
    /// A place overflows.
    Overflow(String),
    /// A wrong time or length, or a cancelled run, under either method.
    Run(SimulationError),
}

impl From<SimulationError> for NetError {
    fn from(error: SimulationError) -> Self {
        Self::Run(error)
    }
}

impl fmt::Display for NetError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.explain() {
            (cause, Some(remedy)) => write!(f, "{cause}; {remedy}"),
            (cause, None) => f.write_str(&cause),
        }
    }
}

impl NetError {
    /// Returns the cause, and the remedy if there is one.
    pub(crate) fn explain(&self) -> (String, Option<String>) {
        let cause = match self {
            Self::TooManyStates { limit } => {
                format!("the model has more than {limit} states, too many to solve exactly")
            }
            Self::NotConverged { residual } => format!(
                "the steady state did not converge: {residual:.1e} of the flow is out of balance"
            ),
            Self::SeveralSteadyStates => {
                "the model has no single steady state: it can get caught in separate sets of states"
                    .into()
            }
            Self::TimelessTrap(name) => {
                format!(
                    "immediate transitions such as `{name}` fire without end, so time never passes"
                )
            }
            Self::Rate { transition, value } => {
                let cause = format!("`{transition}` has a rate or weight of {value}");
                return (cause, Some("it must be finite and not negative".into()));
            }
            Self::Overflow(place) => {
                let cause = format!("place `{place}` gets more tokens than can be counted");
                return (cause, Some("bound it".into()));
            }
            Self::Run(error) => return error.explain(),
        };
        (cause, None)
    }

    /// Whether [`simulate`](super::simulate()) may succeed where [`exact`](super::exact()) gave this.
    pub fn suggests_simulation(&self) -> bool {
        matches!(self, Self::TooManyStates { .. } | Self::NotConverged { .. })
    }
}

pub(super) fn check_cancel(cancel: &crate::engine::Cancel) -> Result<(), NetError> {
    if cancel.is_cancelled() { Err(SimulationError::Cancelled.into()) } else { Ok(()) }
}
