//! The exact solver: a problem's linear model, given to a branch-and-bound back end.

mod back_end;
#[cfg(feature = "highs")]
mod highs;
mod microlp;
mod task;
mod translate;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;

#[doc(hidden)]
pub use self::back_end::{BackEnd, Running};
#[doc(hidden)]
pub use self::task::{Job, Report};
use super::common::insertion::scan_effort;
use super::{BestFit, FirstFitDecreasing, mapping, placement, redistribution, workflow};
use crate::engine::{Bound, Budget, Context, Effort, Problem, SolveError, Solver, Stop};
use crate::math::linear::{Formulation, Linear, LinearModel, Request, TooLarge};
use crate::problems::mapping::Mapping;
use crate::problems::placement::Placement;
use crate::problems::redistribution::Redistribution;
use crate::problems::workflow::Workflow;

/// How long the back end goes unwatched.
const POLL: Duration = Duration::from_millis(5);
/// The time that building a model and handing it to a back end takes for each coefficient.
const NANOS_PER_TERM: u128 = 200;
const MIN_AFFORDABLE_TERMS: usize = 50_000;
/// What the search for a first feasible answer may take for each item.
const RESCUE_EFFORT: Effort = 20_000;

/// Integer linear programming, from a greedy answer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ilp {
    /// The back end: microlp, or highs in a build with that feature.
    pub back_end: BackEnd,
    /// A file ending in .lp to write the model to.
    pub lp: String,
    /// The most coefficients in a model. A larger one is refused.
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub max_terms: usize,
    /// The most arcs in the flow models of a placement; 0 for none.
    #[schemars(range(min = 0, max = 10_000_000))]
    pub max_arcs: usize,
}

impl Default for Ilp {
    fn default() -> Self {
        Self {
            back_end: BackEnd::default(),
            lp: String::new(),
            max_terms: 4_000_000,
            max_arcs: 50_000,
        }
    }
}

impl Solver<Placement> for Ilp {
    fn search(&self, context: &mut Context<Placement>) -> Result<(), SolveError> {
        placement::quick_start(context);
        self.run(context, &placement::Auto {})
    }
}

impl Solver<Redistribution> for Ilp {
    fn search(&self, context: &mut Context<Redistribution>) -> Result<(), SolveError> {
        self.run(context, &redistribution::Auto {})
    }
}

impl Solver<Mapping> for Ilp {
    fn search(&self, context: &mut Context<Mapping>) -> Result<(), SolveError> {
        self.run(context, &mapping::Auto {})
    }
}

impl Solver<Workflow> for Ilp {
    fn search(&self, context: &mut Context<Workflow>) -> Result<(), SolveError> {
        workflow::Heft {}.search(context)?;
        let problem = context.problem;
        let state = |request: &Request, start: Option<&_>| problem.formulate(request, start);
        if problem.least_terms() > self.max_terms && context.meter.running() {
            // This refuses it, and spares it the greedy starts.
            self.formulate(context, state, None, self.max_terms).map_err(refuse_size)?;
        }
        self.run_with(context, &workflow::Auto {}, state, Context::offer_answer)
    }
}

impl Ilp {
    /// Solves any problem that has a model. `rescue` runs briefly if no greedy answer is feasible.
    pub fn run<P: Linear>(
        &self,
        context: &mut Context<P>,
        rescue: &impl Solver<P>,
    ) -> Result<(), SolveError> {
        let problem = context.problem;
        let state = |request: &Request, _: Option<&_>| problem.formulate(request);
        self.run_with(context, rescue, state, |context, assignment| context.offer(&assignment))
    }

    /// `state` makes a model, given the best feasible answer, and `offer` hands in its solutions.
    fn run_with<'a, P: Problem, A>(
        &self,
        context: &mut Context<'a, P>,
        rescue: &impl Solver<P>,
        state: impl Fn(&Request, Option<&P::Answer>) -> Result<Formulation<'a, A>, TooLarge>,
        offer: impl Fn(&mut Context<'a, P>, A) -> bool,
    ) -> Result<(), SolveError> {
        let time = context.meter.time_left().unwrap_or(Budget::DEFAULT_TIME);
        let clock = Clock { started: Instant::now(), time };
        start(context, rescue)?;
        context.mark_start();
        if !self.lp.is_empty() {
            let formulation = self.formulate(context, &state, None, self.max_terms);
            save(&formulation.map_err(refuse_size)?.model, Path::new(&self.lp))?;
        }
        for round in 0.. {
            if !clock.allows(context) {
                break;
            }
            // A model that takes all the remaining time to build cannot be solved.
            let affordable_terms = (clock.left().as_nanos() / NANOS_PER_TERM) as usize;
            let max_terms = self.max_terms.min(affordable_terms.max(MIN_AFFORDABLE_TERMS));
            let formulation = match self.formulate(context, &state, Some(round), max_terms) {
                Err(cause) if round > 0 || cause.terms <= self.max_terms => break,
                formulation => formulation
                    .map_err(|cause| refuse_size(TooLarge { most: self.max_terms, ..cause }))?,
            };
            let is_complete = formulation.is_complete;
            let time = if is_complete { clock.left() } else { clock.left() / 5 };
            self.optimise(context, formulation, &offer, time, &clock)?;
            if is_complete {
                break;
            }
        }
        Ok(())
    }

    fn formulate<'a, P: Problem, A>(
        &self,
        context: &Context<'a, P>,
        state: impl Fn(&Request, Option<&P::Answer>) -> Result<Formulation<'a, A>, TooLarge>,
        round: Option<u32>,
        max_terms: usize,
    ) -> Result<Formulation<'a, A>, TooLarge> {
        let feasible = context.best().filter(|best| best.verdict.is_feasible());
        let request = Request {
            start: feasible.map(|best| best.answer.as_ref()),
            ceiling: context.objective(),
            round,
            most_terms: max_terms,
            most_arcs: self.max_arcs,
        };
        state(&request, feasible.map(|best| &best.answer))
    }

    /// Passes on what the back end finds, until it is done or the run is over.
    fn optimise<'a, P: Problem, A>(
        &self,
        context: &mut Context<'a, P>,
        formulation: Formulation<A>,
        offer: impl Fn(&mut Context<'a, P>, A) -> bool,
        time: Duration,
        clock: &Clock,
    ) -> Result<(), SolveError> {
        let Formulation { model, is_complete, decode } = formulation;
        let running = self.back_end.start(Job { model, ceiling: context.objective(), time })?;
        while clock.allows(context) {
            match running.reports.recv_timeout(POLL) {
                Ok(Report::Solution(values)) => drop(offer(context, decode(&values))),
                // An answer in hand outweighs a proof that rests on tolerances.
                Ok(Report::Bound(bound))
                    if is_complete && context.objective().is_none_or(|best| bound <= best) =>
                {
                    context.prove(Bound::AtLeast(bound));
                }
                Ok(Report::Infeasible) if is_complete && context.objective().is_none() => {
                    let reason = "the integer model of the instance has no solution";
                    context.prove(Bound::Infeasible(vec![reason.to_owned()]));
                }
                Err(RecvTimeoutError::Disconnected) => break,
                _ => {}
            }
        }
        Ok(())
    }
}

fn refuse_size(cause: TooLarge) -> SolveError {
    SolveError::Unsupported(format!(
        "the instance is too large for `ilp`: {cause}; use `auto`, or raise `max_terms`"
    ))
}

/// A back end cannot count evaluations, so time limits the solver under any budget.
struct Clock {
    started: Instant,
    time: Duration,
}

impl Clock {
    fn left(&self) -> Duration {
        self.time.saturating_sub(self.started.elapsed())
    }

    fn allows(&self, context: &mut Context<impl Problem>) -> bool {
        let (is_late, meter) = (self.left().is_zero(), &mut context.meter);
        (meter.running() || meter.stop() == Some(Stop::Evaluations))
            && !meter.is_cancelled()
            && !is_late
    }
}

fn start<P: Problem>(context: &mut Context<P>, rescue: &impl Solver<P>) -> Result<(), SolveError> {
    if context.best().is_none() || context.meter.running() {
        FirstFitDecreasing {}.search(context)?;
    }
    // Best-fit always finishes, so it is begun only if there is time to price every pair.
    let scans = context.problem.items() as Effort * scan_effort(context.problem.bins());
    if context.meter.running() && context.meter.clone().affords(scans) {
        BestFit {}.search(context)?;
    }
    if context.objective().is_none() && !context.meter.is_late() {
        let effort =
            (RESCUE_EFFORT * context.problem.items() as Effort).min(context.meter.left() / 4);
        context.within(effort, |context| rescue.search(context))?;
    }
    Ok(())
}

/// Writes the file whole or not at all. Its extension keeps it from replacing an instance.
fn save(model: &LinearModel, path: &Path) -> Result<(), SolveError> {
    let failure =
        |why: &str| SolveError::Unsupported(format!("cannot write {}: {why}", path.display()));
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lp")) {
        return Err(failure("it is not named as an LP file; end the name in .lp"));
    }
    let write = || -> io::Result<()> {
        let directory = path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
        let mut out = BufWriter::new(draft);
        model.write_lp(&mut out)?;
        out.flush()?;
        Ok(out.into_inner()?.persist(path).map(drop)?)
    };
    write().map_err(|error| {
        failure(&format!("{}; choose a place that you may write to", error.kind()))
    })
}
