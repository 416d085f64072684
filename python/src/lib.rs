//! The extension module `wattpack._native`. The package's Python files give it its public names.

#[path = "../../src/bin/wattpack/main.rs"]
#[allow(dead_code, reason = "`main` is the binary's entry point")]
mod command;
mod errors;
mod population;
mod run;
mod session;
mod solution;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| command::run_command(arguments));
    (0..=u8::MAX).find(|&status| ExitCode::from(status) == code).unwrap_or(1)
}

/// What `wattpack solvers --json` prints.
#[pyfunction]
fn describe_solvers() -> String {
    command::solvers::build_document().to_string()
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<run::RunOptions>()?;
    module.add_class::<session::Session>()?;
    module.add_class::<solution::Solution>()?;
    module.add_class::<solution::Front>()?;
    module.add_function(wrap_pyfunction!(session::read_text, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(describe_solvers, module)?)
}
