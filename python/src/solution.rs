//! Results, which become JSON, text or a page only when asked.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use wattpack::formats::{self, SolveSession};
use wattpack::report;

use crate::session::run_detached;

pub fn serialize_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyclass(frozen, module = "wattpack._native")]
pub struct Solution {
    session: Arc<SolveSession>,
    solution: formats::Solution,
}

impl Solution {
    pub fn new(session: Arc<SolveSession>, solution: formats::Solution) -> Self {
        Self { session, solution }
    }
}

#[pymethods]
impl Solution {
    fn serialize(&self) -> PyResult<String> {
        serialize_json(&self.solution)
    }

    /// The bin of each item, or -1 for one that has none.
    fn list_indices(&self) -> Option<Vec<isize>> {
        let assignment = self.session.model.read_assignment(self.solution.answer.as_ref()?)?;
        Some(assignment.into_iter().map(usize::cast_signed).collect())
    }

    fn render_summary(&self) -> String {
        report::summary(&self.solution, None)
    }

    fn render_html(&self, py: Python, title: &str) -> PyResult<String> {
        let model = &*self.session.model;
        run_detached(py, || {
            let answer = self.solution.answer.as_ref();
            let audit = answer.map(|answer| model.audit_with_analysis(answer, None)).transpose()?;
            let analysis = audit.and_then(|(_, analysis)| analysis);
            let fleet = self.session.instance.fleet();
            report::solution::html(title, model, fleet, &self.solution, analysis.as_ref(), &[])
        })
    }
}

#[pyclass(frozen, module = "wattpack._native")]
pub struct Front {
    session: Arc<SolveSession>,
    front: formats::Front,
}

impl Front {
    pub fn new(session: Arc<SolveSession>, front: formats::Front) -> Self {
        Self { session, front }
    }
}

#[pymethods]
impl Front {
    fn serialize(&self) -> PyResult<String> {
        serialize_json(&self.front)
    }

    fn list_points(&self) -> Vec<Solution> {
        let points = self.front.points.iter().cloned();
        points.map(|point| Solution::new(self.session.clone(), point)).collect()
    }

    fn render_summary(&self) -> String {
        report::front::render_summary(&self.front)
    }

    fn render_html(&self, title: &str) -> String {
        report::front::render_html(title, &self.front)
    }
}
