//! The library's errors as the package's exceptions, with the same messages.

use pyo3::{PyErr, import_exception};
use wattpack::formats::{ReadError, RequestError};
use wattpack::{Invalid, RunError};

import_exception!(wattpack.errors, InputError);
import_exception!(wattpack.errors, SolverError);

pub trait IntoPyErr {
    fn into_py_err(self) -> PyErr;
}

impl IntoPyErr for ReadError {
    fn into_py_err(self) -> PyErr {
        InputError::new_err(self.to_string())
    }
}

impl IntoPyErr for Invalid {
    fn into_py_err(self) -> PyErr {
        InputError::new_err(self.to_string())
    }
}

impl IntoPyErr for RunError {
    fn into_py_err(self) -> PyErr {
        SolverError::new_err(self.to_string())
    }
}

impl IntoPyErr for RequestError {
    fn into_py_err(self) -> PyErr {
        match self {
            Self::Invalid(invalid) => invalid.into_py_err(),
            Self::Run(error) => error.into_py_err(),
        }
    }
}

/// The error for a value of the argument `name`.
pub fn refuse_argument(name: &str, cause: impl ToString) -> PyErr {
    InputError::new_err(format!("invalid `{name}`: {}", cause.to_string()))
}
