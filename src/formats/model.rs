use std::time::Duration;

use super::encoding::Encoding;
use super::{Answer, Audit, Solution};
use crate::analysis::Analysis;
use crate::analysis::report_data::ReportData;
use crate::engine::{Bin, Settings};
use crate::io::{ReadError, Source};
use crate::problems::Invalid;
use crate::solvers::{Parameter, RunError, Solvable};

/// A validated instance of any problem.
pub trait Model: Send + Sync {
    /// The name of its problem.
    fn problem(&self) -> &'static str;

    /// The unit of its objective.
    fn objective_unit(&self) -> &'static str;

    /// The numbers of items and of bins.
    fn dimensions(&self) -> (usize, usize);

    /// About the time that it takes to explain and write an answer.
    fn writing_time(&self) -> Duration {
        Duration::ZERO
    }

    /// The quick solver that savings are counted from. Items that run already need none.
    fn baseline(&self) -> Option<&'static str>;

    /// Runs the solver of this name, with these keys and values for its parameters.
    fn solve(
        &self,
        solver: &str,
        parameters: &[(String, String)],
        settings: &Settings,
    ) -> Result<Solution, RunError>;

    /// Judges an answer, and the objective that is `claimed` for it, from the instance alone.
    fn audit(&self, answer: &Answer, claimed: Option<f64>) -> Result<Audit, Invalid>;

    /// Judges a solution file, whoever wrote it. Only its `assignment` is required.
    fn audit_file(&self, source: &Source) -> Result<Audit, ReadError>;

    /// What a report draws of an answer. One that does not fit the instance has no portrait.
    fn portrait(&self, answer: &Answer) -> Result<Option<ReportData<'_>>, Invalid>;

    /// Returns `answer` with planned waves, if the problem has waves and `answer` has none.
    #[doc(hidden)]
    fn plan_missing_waves(&self, _answer: &Answer) -> Option<Answer> {
        None
    }

    /// The problem in indices.
    #[doc(hidden)]
    fn get_encoding(&self) -> Option<&dyn Encoding> {
        None
    }

    /// The assignment of `answer` in indices, for a warm start.
    #[doc(hidden)]
    fn read_assignment(&self, _answer: &Answer) -> Option<Vec<Bin>> {
        None
    }

    /// As [`solve`](Self::solve), with the analysis behind the solution's breakdown.
    #[doc(hidden)]
    fn solve_with_analysis(
        &self,
        solver: &str,
        parameters: &[(String, String)],
        settings: &Settings,
    ) -> Result<(Solution, Option<Analysis<'_>>), RunError> {
        Ok((self.solve(solver, parameters, settings)?, None))
    }

    /// As [`audit`](Self::audit), with the analysis behind the audit's breakdown.
    #[doc(hidden)]
    fn audit_with_analysis(
        &self,
        answer: &Answer,
        claimed: Option<f64>,
    ) -> Result<(Audit, Option<Analysis<'_>>), Invalid> {
        Ok((self.audit(answer, claimed)?, None))
    }
}

/// A solver, as a list of them shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    /// What users call it.
    pub name: &'static str,
    /// Its idea, in a line.
    pub summary: &'static str,
    /// Its settings.
    pub parameters: Vec<Parameter>,
}

impl Listing {
    pub(super) fn all_of<P: Solvable>() -> Vec<Self> {
        let solvers = P::solvers().into_iter();
        solvers
            .map(|entry| Self {
                name: entry.name,
                summary: entry.summary,
                parameters: entry.parameters(),
            })
            .collect()
    }
}
