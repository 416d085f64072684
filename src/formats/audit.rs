//! Judges answers and solution files, in the same way for every problem.

use serde::Deserialize;

use super::{Answer, Audit, Breakdown, Model, Premises};
use crate::analysis::Analysis;
use crate::engine::{Bin, UNASSIGNED, Verdict};
use crate::io::json::{Header, parse};
use crate::io::{ReadError, Source};
use crate::problems::{Ids, Invalid};

/// How far a claimed objective may be from the true one, as a share of it.
const TOLERANCE: f64 = 1e-6;

/// What a solution file says of its own answer.
#[derive(Deserialize)]
struct Claim {
    status: Option<String>,
    objective: Option<f64>,
    unit: Option<serde_json::Value>,
    assignment: Option<serde::de::IgnoredAny>,
}

pub(super) fn audit_file<'a>(
    model: &'a dyn Model,
    source: &Source,
) -> Result<(Audit, Option<Analysis<'a>>), ReadError> {
    let is_same_problem = |name: &str| name.eq_ignore_ascii_case(model.problem());
    if let Some(other) =
        Header::read(source)?.problem.filter(|name| !name.as_str().is_some_and(is_same_problem))
    {
        let cause = format!("this solves {other}, but the instance is a {}", model.problem());
        let invalid = Invalid::new(cause, "give the solution of this instance");
        return Err(source.invalid(invalid.at("problem")));
    }
    let claim: Claim = parse(source)?;
    if claim.assignment.is_none()
        && matches!(claim.status.as_deref(), Some("infeasible" | "unknown"))
    {
        let violations = vec!["the solution holds no answer".to_owned()];
        return Ok((create_audit(None, model.objective_unit(), violations), None));
    }
    let (mut audit, analysis) = model
        .audit_with_analysis(&Answer::read(source)?, claim.objective)
        .map_err(|invalid| source.invalid(invalid))?;
    if let Some(unit) = claim.unit.filter(|unit| !audit.valid && unit != audit.unit) {
        let remedy = "repeat any --deadline or --objective that it was made with";
        let violation = format!("the solution is in {unit}, not \"{}\"; {remedy}", audit.unit);
        audit.violations.push(violation);
    }
    Ok((audit, analysis))
}

/// Returns the audit of an `assignment` that leaves items out, or `None` if it is complete.
pub(super) fn check_completeness(
    assignment: &[Bin],
    item_ids: &Ids,
    unit: &'static str,
) -> Option<Audit> {
    let unassigned: Vec<_> =
        (0..assignment.len()).filter(|&item| assignment[item] == UNASSIGNED).collect();
    (!unassigned.is_empty()).then(|| {
        let violation = format!("the assignment leaves out {}", item_ids.list(&unassigned));
        create_audit(None, unit, vec![violation])
    })
}

/// Returns the audit, without a breakdown, of an answer with this `verdict` and `claimed` objective.
pub(super) fn check_claim(verdict: Verdict, claimed: Option<f64>, unit: &'static str) -> Audit {
    let Verdict { objective, mut violations } = verdict;
    if let Some(claimed) =
        claimed.filter(|claimed| (claimed - objective).abs() > TOLERANCE * objective.abs())
    {
        violations.push(format!("the objective is given as {claimed}, but is {objective}"));
    }
    create_audit(Some(objective), unit, violations)
}

fn create_audit(objective: Option<f64>, unit: &'static str, violations: Vec<String>) -> Audit {
    Audit {
        valid: violations.is_empty(),
        objective,
        unit,
        premises: Premises::default(),
        breakdown: Breakdown::default(),
        violations,
    }
}
