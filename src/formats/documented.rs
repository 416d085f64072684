//! Makes a [`Model`] of a problem. This code is generic, so it leaves all that it can to `audit`.

use std::time::Duration;

use ndarray::ArrayView2;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::breakdown::build_breakdown;
use super::encoding::{Encoding, Fitness, evaluate_population, validate_assignment};
use super::{Answer, Audit, Breakdown, Model, Premises, Solution, audit};
use crate::analysis::Analysis;
use crate::analysis::report_data::ReportData;
use crate::engine::{Bin, Bound, Budget, Settings, UNASSIGNED};
use crate::io::{ReadError, Source, VERSION};
use crate::problems::{Ids, Invalid, Named};
use crate::solvers::{Choice, RunError, SharedStart, Solvable};

/// A problem that has a place in files. This makes it a [`Model`].
pub trait Documented: Solvable + Send {
    /// The value of `problem` in its files.
    const NAME: &str;
    /// Whether the best attempt is given as the answer even when it breaks constraints.
    const OFFERS_INFEASIBLE: bool = false;
    /// About what each item adds to the time of explaining and writing an answer.
    const WRITING: Duration = Duration::from_nanos(600);
    /// The quick solver that savings are counted from, unless the items run already.
    const BASELINE: &str = "first-fit";
    /// The rest of its instance file.
    type Description: Serialize + DeserializeOwned + JsonSchema;

    /// Validates a description.
    fn build(description: &Self::Description) -> Result<Self, Invalid>;

    /// The unit of the objective.
    fn unit(&self) -> &'static str;

    /// The names of the items.
    fn item_ids(&self) -> &Ids;

    /// The names of the bins, which the built-in problems have.
    #[doc(hidden)]
    fn get_bin_ids(&self) -> Option<&Ids> {
        None
    }

    /// An answer in the user's ids.
    fn write_answer(&self, answer: &Self::Answer) -> Answer;

    /// The reverse of [`write_answer`](Self::write_answer).
    fn read_answer(&self, answer: &Answer) -> Result<Self::Answer, Invalid>;

    /// What explains the objective of a complete answer.
    fn breakdown(&self, answer: &Self::Answer) -> Breakdown {
        self.analyse(answer).as_ref().map(build_breakdown).unwrap_or_default()
    }

    /// The typed form of [`breakdown`](Self::breakdown), which the built-in problems have.
    #[doc(hidden)]
    fn analyse(&self, _answer: &Self::Answer) -> Option<Analysis<'_>> {
        None
    }

    /// See [`Model::plan_missing_waves`].
    #[doc(hidden)]
    fn plan_waves(&self, _answer: &Answer) -> Option<Answer> {
        None
    }

    /// What a report draws of a complete answer.
    fn portray(&self, _answer: &Self::Answer) -> Option<ReportData<'_>> {
        None
    }
}

impl<P: Documented> Model for P {
    fn problem(&self) -> &'static str {
        P::NAME
    }

    fn objective_unit(&self) -> &'static str {
        self.unit()
    }

    fn dimensions(&self) -> (usize, usize) {
        (self.items(), self.bins())
    }

    fn writing_time(&self) -> Duration {
        P::WRITING.mul_f64(self.items() as f64)
    }

    fn baseline(&self) -> Option<&'static str> {
        self.start().is_none().then_some(P::BASELINE)
    }

    fn plan_missing_waves(&self, answer: &Answer) -> Option<Answer> {
        answer.waves.is_none().then(|| self.plan_waves(answer))?
    }

    fn get_encoding(&self) -> Option<&dyn Encoding> {
        Some(self)
    }

    fn read_assignment(&self, answer: &Answer) -> Option<Vec<Bin>> {
        Some(self.read_answer(answer).ok()?.as_ref().to_vec())
    }

    fn solve(
        &self,
        solver: &str,
        parameters: &[(String, String)],
        settings: &Settings,
    ) -> Result<Solution, RunError> {
        Ok(self.solve_with_analysis(solver, parameters, settings)?.0)
    }

    fn solve_with_analysis(
        &self,
        solver: &str,
        parameters: &[(String, String)],
        settings: &Settings,
    ) -> Result<(Solution, Option<Analysis<'_>>), RunError> {
        // A caller that sets `started` has made its own allowance for the work after the search.
        let reserve = settings.started.map_or(self.writing_time(), |_| Duration::ZERO);
        let time = settings.budget.time.map(|time| time.saturating_sub(reserve));
        let settings = &Settings { budget: Budget { time, ..settings.budget }, ..settings.clone() };
        let outcome = P::solver(solver, parameters)?.run(self, settings)?;
        let best = outcome.best.as_ref();
        let offered = best.filter(|best| P::OFFERS_INFEASIBLE || best.verdict.is_feasible());
        let (breakdown, analysis) = offered
            .map(|best| explain_answer(self, &best.answer, best.verdict.is_feasible()))
            .unwrap_or_default();
        let solution = Solution {
            format: VERSION,
            problem: P::NAME,
            status: outcome.status(),
            objective: offered.map(|best| best.verdict.objective),
            unit: self.unit(),
            bound: outcome.bound.value(),
            solver: solver.to_ascii_lowercase(),
            parameters: deduplicate_parameters(parameters),
            seed: settings.seed,
            threads: outcome.threads,
            evaluations: outcome.evaluations,
            full_evaluations: outcome.full_evaluations,
            incremental_evaluations: outcome.incremental_evaluations,
            returned_start: outcome.returned_start,
            seconds: outcome.elapsed.as_secs_f64(),
            stop: outcome.stop,
            version: env!("CARGO_PKG_VERSION"),
            premises: Premises::default(),
            breakdown,
            violations: best.map(|best| best.verdict.violations.clone()).unwrap_or_default(),
            answer: offered.map(|best| self.write_answer(&best.answer)),
            reasons: match outcome.bound {
                Bound::Infeasible(reasons) => reasons,
                _ => Vec::new(),
            },
        };
        Ok((solution, analysis))
    }

    fn audit(&self, answer: &Answer, claimed: Option<f64>) -> Result<Audit, Invalid> {
        Ok(self.audit_with_analysis(answer, claimed)?.0)
    }

    fn audit_with_analysis(
        &self,
        answer: &Answer,
        claimed: Option<f64>,
    ) -> Result<(Audit, Option<Analysis<'_>>), Invalid> {
        let answer = self.read_answer(answer)?;
        if let Some(audit) =
            audit::check_completeness(answer.as_ref(), self.item_ids(), self.unit())
        {
            return Ok((audit, None));
        }
        let audit = audit::check_claim(self.check(&answer), claimed, self.unit());
        let (breakdown, analysis) = explain_answer(self, &answer, audit.valid);
        Ok((Audit { breakdown, ..audit }, analysis))
    }

    fn audit_file(&self, source: &Source) -> Result<Audit, ReadError> {
        Ok(audit::audit_file(self, source)?.0)
    }

    fn portrait(&self, answer: &Answer) -> Result<Option<ReportData<'_>>, Invalid> {
        let answer = self.read_answer(answer)?;
        let is_drawn = P::OFFERS_INFEASIBLE || !answer.as_ref().contains(&UNASSIGNED);
        Ok(is_drawn.then(|| self.portray(&answer)).flatten())
    }
}

impl<P: Documented> Encoding for P {
    fn get_ids(&self) -> (&Ids, Option<&Ids>) {
        (self.item_ids(), self.get_bin_ids())
    }

    fn evaluate_population(
        &self,
        population: ArrayView2<Bin>,
        first_row: usize,
        fitness: &mut [Fitness],
    ) -> Result<(), Invalid> {
        evaluate_population(self, population, first_row, fitness)
    }

    fn build_start(&self, settings: &Settings) -> Result<Option<Vec<Bin>>, RunError> {
        let best = crate::engine::solve(self, &SharedStart, settings)?.best;
        Ok(best.map(|best| best.answer.as_ref().to_vec()))
    }

    fn decode_assignment(&self, assignment: &[Bin]) -> Result<Option<Answer>, Invalid> {
        validate_assignment(self, assignment)?;
        Ok(self.finish(assignment).map(|answer| self.write_answer(&answer)))
    }
}

fn explain_answer<'a, P: Documented>(
    problem: &'a P,
    answer: &P::Answer,
    is_valid: bool,
) -> (Breakdown, Option<Analysis<'a>>) {
    let Some(mut analysis) = problem.analyse(answer) else {
        return (problem.breakdown(answer), None);
    };
    if !is_valid {
        analysis.mark_invalid();
    }
    (build_breakdown(&analysis), Some(analysis))
}

/// As in the solver, the last value of a repeated key counts.
fn deduplicate_parameters(parameters: &[(String, String)]) -> Named<String> {
    Named::from_iter(parameters.iter().cloned().collect::<indexmap::IndexMap<_, _>>())
}
