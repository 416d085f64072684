//! An adjusted instance, whose results say what they rest on.

use std::time::Duration;

use super::breakdown::build_breakdown;
use super::timeout::run_with_timeout;
use super::{Audit, Breakdown, Instance, Model, Premises, Solution, audit};
use crate::analysis::{Analysis, Baseline, Tariff};
use crate::engine::{Budget, Settings};
use crate::io::{ReadError, Source};
use crate::solvers::RunError;

const MIN_BASELINE_TIMEOUT: Duration = Duration::from_millis(40);

/// An instance that was adjusted and found valid.
#[non_exhaustive]
pub struct SolveSession {
    /// What the file says, with the adjustments.
    pub instance: Instance,
    /// The same, ready to be solved.
    pub model: Box<dyn Model>,
    /// What the reader had to put right in the file, for the user to know.
    pub notes: Vec<String>,
    /// What its results rest on.
    pub premises: Premises,
    /// What a kWh costs.
    pub tariff: Tariff,
}

/// What [`SolveSession::solve`] returns.
pub struct SessionResult<'a> {
    /// The solution, with its premises.
    pub solution: Solution,
    /// The analysis of its answer, if it has one.
    pub analysis: Option<Analysis<'a>>,
    /// The solver to compare with, and its objective.
    pub baseline: Option<Baseline>,
}

impl SolveSession {
    /// As [`Model::solve`], with the premises and the saving of a year. If it is to `compare`, it
    /// also gives the baseline, unless that is the solver itself.
    pub fn solve(
        &self,
        solver: &str,
        parameters: &[(String, String)],
        settings: &Settings,
        compare: bool,
    ) -> Result<SessionResult<'_>, RunError> {
        let is_compared = |name: &str| compare && !solver.eq_ignore_ascii_case(name);
        let baseline = self.run_baseline(settings, &is_compared);
        let (mut solution, mut analysis) =
            self.model.solve_with_analysis(solver, parameters, settings)?;
        let valid_objective = solution.objective.filter(|_| solution.violations.is_empty());
        if let Some(analysis) = &mut analysis {
            solution.breakdown = self.extend_analysis(analysis, valid_objective, baseline);
        }
        solution.premises = self.premises.clone();
        let baseline = baseline.filter(|(name, _)| is_compared(name));
        Ok(SessionResult { solution, analysis, baseline })
    }

    /// As [`Model::audit_file`], with the premises, the saving of a year and the analysis.
    pub fn audit_file(&self, source: &Source) -> Result<(Audit, Option<Analysis<'_>>), ReadError> {
        let (mut audit, mut analysis) = audit::audit_file(&*self.model, source)?;
        if let Some(analysis) = &mut analysis {
            let baseline = self.run_baseline(&Settings::default(), &|_| false);
            let valid_objective = audit.objective.filter(|_| audit.valid);
            audit.breakdown = self.extend_analysis(analysis, valid_objective, baseline);
        }
        audit.premises = self.premises.clone();
        Ok((audit, analysis))
    }

    /// Runs the baseline, if a tariff needs it or it `is_compared`.
    fn run_baseline(
        &self,
        settings: &Settings,
        is_compared: &dyn Fn(&str) -> bool,
    ) -> Option<Baseline> {
        let solver =
            self.model.baseline().filter(|name| self.tariff.is_given() || is_compared(name))?;
        // Without a time limit it is exact. A mere comparison must leave time for the search.
        let budget = Budget::evaluations(1);
        let timeout = settings.budget.time_limit().filter(|_| !self.tariff.is_given());
        let timeout = timeout.map_or(Duration::MAX, |limit| (limit / 4).max(MIN_BASELINE_TIMEOUT));
        let solution = run_with_timeout(timeout, &settings.cancel, |cancel| {
            self.model.solve(solver, &[], &Settings { cancel, bound: false, ..budget.into() }).ok()
        })??;
        Some((solver, solution.objective.filter(|_| solution.violations.is_empty())?))
    }

    /// Adds the tariff and the premises to the `analysis` of a fleet, and returns its breakdown.
    fn extend_analysis(
        &self,
        analysis: &mut Analysis,
        valid_objective: Option<f64>,
        baseline: Option<Baseline>,
    ) -> Breakdown {
        if let Analysis::Fleet(fleet) = analysis {
            fleet.is_estimated = self.premises.is_estimated();
            if let Some(objective) = valid_objective.filter(|_| self.tariff.is_given()) {
                fleet.apply_tariff(self.tariff, objective, baseline);
            }
        }
        build_breakdown(analysis)
    }
}
