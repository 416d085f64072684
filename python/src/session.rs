//! A validated instance, and all that can be asked of it.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use serde_json::json;
use wattpack::formats::{
    Adjustments, Encoding, Format, FrontOptions, Platform, SolveSession, Source, WhatIf,
};
use wattpack::report::audit_summary;

use crate::errors::{IntoPyErr, refuse_argument};
use crate::population::{FitnessArrays, Population};
use crate::run::{RunOptions, with_pool};
use crate::solution::{Front, Solution, serialize_json};

#[pyclass(frozen, module = "wattpack._native")]
pub struct Session(Arc<SolveSession>);

/// A result, and the exception that cancelled its search.
type Interruptible<T> = PyResult<(T, Option<PyErr>)>;

impl Session {
    fn get_encoding(&self) -> &dyn Encoding {
        self.0.model.get_encoding().expect("every problem of a file has an encoding")
    }

    fn wrap_solution(&self, solution: wattpack::formats::Solution) -> Solution {
        Solution::new(self.0.clone(), solution)
    }
}

/// Runs library code that may use threads, without the GIL.
pub fn run_detached<T: Send, E: IntoPyErr + Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, E> + Send,
) -> PyResult<T> {
    py.detach(|| with_pool(None, |pool| pool.install(work)))?.map_err(E::into_py_err)
}

fn parse_what_if(text: &str) -> PyResult<WhatIf> {
    serde_json::from_str(text).map_err(|error| refuse_argument("adjustments", error))
}

#[pymethods]
impl Session {
    /// Reads a file. `what_if` is the JSON of that key of a solution.
    #[staticmethod]
    fn open(
        py: Python,
        path: PathBuf,
        format: Option<&str>,
        what_if: &str,
        deadline: Option<&str>,
        platform: Option<PathBuf>,
    ) -> PyResult<Self> {
        let format = format.map(str::parse::<Format>).transpose();
        let format = format.map_err(|error| refuse_argument("format", error))?;
        let deadline = deadline.map(str::parse).transpose();
        let deadline = deadline.map_err(|error| refuse_argument("deadline", error))?;
        let platform = platform.as_deref().map(Platform::open).transpose();
        let platform = platform.map_err(IntoPyErr::into_py_err)?;
        let adjustments = Adjustments { deadline, platform, ..Adjustments::default() };
        let adjustments = adjustments.or(&parse_what_if(what_if)?);
        Ok(Self(Arc::new(run_detached(py, || adjustments.load(&path, format))?)))
    }

    /// Reads native JSON to which `what_if` has been applied already.
    #[staticmethod]
    fn parse(py: Python, text: String, what_if: &str) -> PyResult<Self> {
        let source = Source::new("<instance>", text);
        let mut session = run_detached(py, || Adjustments::default().read(&source, Format::Json))?;
        session.premises.what_if = parse_what_if(what_if)?;
        Ok(Self(Arc::new(session)))
    }

    /// The arguments of `parse` that give this session again.
    fn serialize(&self) -> PyResult<(String, String)> {
        Ok((serialize_json(&self.0.instance)?, serialize_json(&self.0.premises.what_if)?))
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.0.model.problem()
    }

    #[getter]
    fn unit(&self) -> &'static str {
        self.0.model.objective_unit()
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.model.dimensions()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.notes.clone()
    }

    fn list_item_ids(&self) -> Vec<&str> {
        self.get_encoding().get_ids().0.iter().collect()
    }

    fn list_bin_ids(&self) -> Vec<&str> {
        self.get_encoding().get_ids().1.into_iter().flat_map(|ids| ids.iter()).collect()
    }

    fn solve(&self, py: Python, options: &RunOptions) -> Interruptible<Solution> {
        let RunOptions { solver, parameters, .. } = options;
        options.run_search(py, |settings| {
            let result = self.0.solve(solver, parameters, settings, false);
            result.map(|result| self.wrap_solution(result.solution))
        })
    }

    fn compute_front(
        &self,
        py: Python,
        options: &RunOptions,
        point_count: usize,
        reference: Option<[f64; 2]>,
    ) -> Interruptible<Front> {
        let solver = options.solver.clone();
        let parameters = options.parameters.clone();
        let front_options = FrontOptions { point_count, solver, parameters, reference };
        options.run_search(py, |settings| {
            let front = self.0.compute_front(&front_options, settings);
            front.map(|front| Front::new(self.0.clone(), front))
        })
    }

    fn build_start(&self, py: Python, options: &RunOptions) -> Interruptible<Option<Vec<usize>>> {
        options.run_search(py, |settings| self.get_encoding().build_start(settings))
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        population: Population<'py>,
    ) -> PyResult<FitnessArrays<'py>> {
        population.evaluate(py, self.get_encoding())
    }

    fn decode(&self, py: Python, assignment: Vec<isize>) -> PyResult<Solution> {
        let assignment: Vec<_> = assignment.into_iter().map(isize::cast_unsigned).collect();
        let solution = run_detached(py, || {
            self.0.create_solution(self.get_encoding().decode_assignment(&assignment)?)
        });
        Ok(self.wrap_solution(solution?))
    }

    fn read_solution(&self, py: Python, name: String, text: String) -> PyResult<Solution> {
        let source = Source::new(name, text);
        Ok(self.wrap_solution(run_detached(py, || self.0.read_solution(&source))?))
    }

    /// The JSON of `wattpack check`, with its `summary`.
    fn check(&self, py: Python, name: String, text: String) -> PyResult<String> {
        let source = Source::new(name, text);
        let audit = run_detached(py, || self.0.audit_file(&source).map(|result| result.0))?;
        serialize_json(&json!({"audit": audit, "summary": audit_summary(&audit)}))
    }
}

/// The text of a file, in any encoding that the command reads.
#[pyfunction]
pub fn read_text(path: PathBuf) -> PyResult<String> {
    Ok(Source::open(&path).map_err(IntoPyErr::into_py_err)?.text().to_owned())
}
