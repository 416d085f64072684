//! The errors of a study.

use crate::problems::Invalid;
use crate::simulation::events::SimulationError;
use crate::simulation::petri::NetError;

/// Why a study found nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StudyError {
    /// The model is at fault, or does not suit the method.
    #[error(transparent)]
    Model(#[from] Invalid),
    /// The options are at fault.
    #[error("{}; {}", .0.cause, .0.remedy)]
    Request(Invalid),
    /// It was asked to end.
    #[error("cancelled")]
    Cancelled,
}

impl From<SimulationError> for StudyError {
    fn from(error: SimulationError) -> Self {
        NetError::Run(error).into()
    }
}

impl From<NetError> for StudyError {
    fn from(error: NetError) -> Self {
        let (cause, remedy) = error.explain();
        let remedy = remedy.as_deref().unwrap_or("change the model");
        match error {
            NetError::Run(SimulationError::Cancelled) => Self::Cancelled,
            NetError::Run(_) => Self::Request(Invalid::new(cause, remedy)),
            _ if error.suggests_simulation() => Invalid::new(cause, "use --method simulate").into(),
            _ => Invalid::new(cause, remedy).into(),
        }
    }
}
