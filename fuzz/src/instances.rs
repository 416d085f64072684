//! Instances and solutions. What is accepted must also solve, and the answer must pass its check.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde_json::Value;
use wattpack::engine::{Budget, Settings, Status};
use wattpack::formats::{Answer, Format, Instance, Model, Source, WhatIf};
use wattpack::report::{audit_summary, plan, summary};

use crate::{files, numbers};

/// The most items and bins that are worth the time.
const MOST: u64 = 100;

pub fn instance(text: &str, format: Format) {
    if let Some((instance, model)) = load(text, format) {
        let kind =
            Instance::list_kinds().iter().find(|kind| kind.name == instance.problem()).unwrap();
        // `ilp` is mostly another crate's code.
        let mut solvers = (kind.solvers)();
        solvers.retain(|solver| solver.name != "ilp");
        let solver = solvers.get(text.len() % (2 * solvers.len()));
        solve(&*model, solver.map_or("auto", |solver| solver.name), &[]);
    }
}

/// An instance, and then a solution.
pub fn solution(text: &str) {
    let [instance, solution] = files::parts(text);
    let Some((instance, model)) = load(instance, Format::Json) else { return };
    let source = Source::new("solution", solution);
    let _ = WhatIf::recorded_in(&source);
    let Ok(audit) = model.audit_file(&source) else { return };
    audit_summary(&audit);
    if audit.valid {
        let answer = Answer::read(&source).unwrap();
        model.portrait(&answer).unwrap();
        plan::csv(&instance, &answer, &mut Vec::new()).unwrap();
    }
}

pub fn load(text: &str, format: Format) -> Option<(Instance, Box<dyn Model>)> {
    if matches!(format, Format::Vbp | Format::Vmp | Format::Etc) && numbers::may_be_slow(text) {
        return None;
    }
    let source = Source::new("instance", text);
    let instance = Instance::read(&source, format).ok()?;
    if is_large(&serde_json::to_value(&instance).unwrap()) {
        return None;
    }
    let model = instance.model().map_err(|invalid| source.invalid(invalid)).ok()?;
    Some((instance, model))
}

/// Counts past the limits are kept, to see them refused.
fn is_large(instance: &Value) -> bool {
    let size = |entry: &Value| entry["count"].as_u64().or(entry["vms"].as_u64()).unwrap_or(1);
    ["hosts", "vms", "tasks", "clusters"].iter().any(|key| {
        let sizes = instance[key].as_array().into_iter().flatten().map(size);
        (MOST..=wattpack::problems::limits::ITEMS as u64)
            .contains(&sizes.fold(0, u64::saturating_add))
    })
}

pub fn solve(model: &dyn Model, solver: &str, parameters: &[(String, String)]) {
    let budget = Budget { evaluations: Some(20), ..Budget::time(Duration::from_millis(10)) };
    let settings = Settings { threads: NonZeroUsize::new(1), ..budget.into() };
    let Ok(solution) = model.solve(solver, parameters, &settings) else { return };
    summary(&solution, None);
    let figures = solution.breakdown.figures.iter().map(|(_, figure)| figure);
    assert!(figures.chain(&solution.objective).chain(&solution.bound).all(|x| x.is_finite()));
    if matches!(solution.status, Status::Optimal | Status::Feasible) {
        assert!(solution.bound <= solution.objective.map(|objective| objective * (1.0 + 1e-6)));
        let written = Source::new("solution", serde_json::to_string(&solution).unwrap());
        assert_eq!(model.audit_file(&written).unwrap().violations, [""; 0]);
    }
}
