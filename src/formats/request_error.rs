use crate::problems::Invalid;
use crate::solvers::RunError;

/// Why a question about a valid instance was not answered.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// The instance or an option does not suit the question.
    #[error("{}; {}", .0.cause, .0.remedy)]
    Invalid(Invalid),
    /// The solver did not run.
    #[error(transparent)]
    Run(#[from] RunError),
}

impl From<Invalid> for RequestError {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(invalid)
    }
}
