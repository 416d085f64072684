//! Makes a [`Solution`] of an answer from elsewhere, by checking it.

use serde::Deserialize;

use super::{Answer, Solution, SolveSession, WhatIf};
use crate::engine::{Bound, Status, Stop};
use crate::io::json::parse;
use crate::io::{ReadError, Source, VERSION};
use crate::problems::{Invalid, Named};

/// What a solution file says of its run. Every key is optional.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RunRecord {
    status: Option<Status>,
    bound: Option<f64>,
    solver: String,
    parameters: Named<String>,
    seed: u64,
    threads: usize,
    evaluations: u64,
    full_evaluations: u64,
    incremental_evaluations: u64,
    returned_start: bool,
    seconds: f64,
    stop: Option<Stop>,
    what_if: Option<WhatIf>,
    reasons: Vec<String>,
    violations: Vec<String>,
    assignment: Option<serde::de::IgnoredAny>,
}

impl SolveSession {
    /// The solution in `source`. Its objective and violations are worked out again, and its bound
    /// and its figures on the run are taken as they stand.
    pub fn read_solution(&self, source: &Source) -> Result<Solution, ReadError> {
        let record: RunRecord = parse(source)?;
        let answer = record.assignment.map(|_| Answer::read(source)).transpose()?;
        self.restore_solution(record, answer).map_err(|invalid| source.invalid(invalid))
    }

    /// The solution that holds `answer`, with no bound and no run.
    pub fn create_solution(&self, answer: Option<Answer>) -> Result<Solution, Invalid> {
        self.restore_solution(RunRecord::default(), answer)
    }

    fn restore_solution(
        &self,
        run: RunRecord,
        answer: Option<Answer>,
    ) -> Result<Solution, Invalid> {
        let audit = answer.as_ref().map(|answer| self.model.audit(answer, None)).transpose()?;
        let objective = audit.as_ref().and_then(|audit| audit.objective);
        let bound = run.bound.map_or(Bound::Unknown, Bound::AtLeast);
        let status = match objective.filter(|_| audit.as_ref().is_some_and(|audit| audit.valid)) {
            Some(objective) if bound.is_met_by(objective) => Status::Optimal,
            Some(_) => Status::Feasible,
            None => run.status.filter(|&it| it == Status::Infeasible).unwrap_or(Status::Unknown),
        };
        let (breakdown, violations) =
            match audit.filter(|audit| audit.objective.is_some() || run.violations.is_empty()) {
                Some(audit) => (audit.breakdown, audit.violations),
                None => (Default::default(), run.violations),
            };
        let mut premises = self.premises.clone();
        premises.what_if = run.what_if.unwrap_or(premises.what_if);
        Ok(Solution {
            format: VERSION,
            problem: self.model.problem(),
            status,
            objective,
            unit: self.model.objective_unit(),
            bound: run.bound,
            solver: run.solver,
            parameters: run.parameters,
            seed: run.seed,
            threads: run.threads,
            evaluations: run.evaluations,
            full_evaluations: run.full_evaluations,
            incremental_evaluations: run.incremental_evaluations,
            returned_start: run.returned_start,
            seconds: run.seconds,
            stop: run.stop.unwrap_or(Stop::Finished),
            version: env!("CARGO_PKG_VERSION"),
            premises,
            breakdown,
            reasons: run.reasons,
            violations,
            answer,
        })
    }
}
