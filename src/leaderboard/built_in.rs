//! One run of a solver within this process.

use std::any::Any;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::job::MACHINE;
use super::trace::{TracePoint, push_if_better, thinned};
use super::{End, Run};
use crate::engine::{Bound, Budget, Cancel, Problem, Progress, Settings, Status};
use crate::formats::{FrontOptions, Instance, Model, RequestError, compute_front};
use crate::io::VERSION;
use crate::problems::Named;
use crate::solvers::Choice;

/// What a log keeps of a run that ended by itself.
struct Ending {
    status: Status,
    objective: Option<f64>,
    bound: Option<f64>,
    evaluations: u64,
    full_evaluations: u64,
    incremental_evaluations: u64,
    returned_start: bool,
    breakdown: Named<f64>,
    /// Why there is no feasible answer.
    why: Option<String>,
}

/// Solves `model` as `run` describes, on the current thread pool, and fills in the result.
pub(super) fn run(run: &mut Run, budget: Budget, model: &dyn Model, cancel: &Cancel) {
    let settings = Settings { seed: run.seed, cancel: cancel.clone(), ..budget.into() };
    let (solver, parameters) = (run.solver.clone(), run.parameters.pairs());
    run.record(settings, |settings| {
        let solution = model.solve(&solver, &parameters, settings)?;
        Ok(Ending {
            status: solution.status,
            objective: solution.objective,
            bound: solution.bound,
            evaluations: solution.evaluations,
            full_evaluations: solution.full_evaluations,
            incremental_evaluations: solution.incremental_evaluations,
            returned_start: solution.returned_start,
            breakdown: solution.breakdown.figures,
            why: solution.reasons.into_iter().chain(solution.violations).next(),
        })
    });
}

/// As [`run`], for a front. Its objective is 1 minus the hypervolume.
pub(super) fn run_front(
    run: &mut Run,
    budget: Budget,
    instance: &Instance,
    options: FrontOptions,
    cancel: &Cancel,
) {
    let settings = Settings { seed: run.seed, cancel: cancel.clone(), ..budget.into() };
    let options =
        FrontOptions { solver: run.solver.clone(), parameters: run.parameters.pairs(), ..options };
    run.record(settings, |settings| {
        // The objectives of single points do not belong in the trace.
        let front =
            compute_front(instance, &options, &Settings { observer: None, ..settings.clone() })?;
        let hypervolume = front.hypervolume.filter(|_| !front.points.is_empty());
        let objective = hypervolume.map(|hypervolume| 1.0 - hypervolume);
        let bound = front.hypervolume_bound.map(|hypervolume| 1.0 - hypervolume);
        let elapsed = Duration::from_secs_f64(front.seconds);
        let progress = Progress { best: objective, bound, evaluations: front.evaluations, elapsed };
        settings.observer.inspect(|observer| observer(progress));
        let figures = [
            ("hypervolume", hypervolume),
            ("points", Some(front.points.len() as f64)),
            ("reference_tradeoff", front.reference.map(|reference| reference[0])),
            ("reference_objective", front.reference.map(|reference| reference[1])),
        ];
        Ok(Ending {
            status: match objective.zip(bound) {
                Some((objective, bound)) if Bound::AtLeast(bound).is_met_by(objective) => {
                    Status::Optimal
                }
                Some(_) => Status::Feasible,
                None => Status::Unknown,
            },
            objective,
            bound,
            evaluations: front.evaluations,
            full_evaluations: front.full_evaluations,
            incremental_evaluations: front.incremental_evaluations,
            returned_start: false,
            breakdown: figures.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
            why: front.reasons.into_iter().next(),
        })
    });
}

impl Run {
    /// A run yet to be [measured](Self::measure), under its names in the tables.
    pub fn new(set: &str, instance: impl Into<String>, entrant: &str, unit: &str) -> Self {
        Self {
            format: VERSION,
            set: set.to_owned(),
            instance: instance.into(),
            unit: unit.to_owned(),
            entrant: entrant.to_owned(),
            solver: entrant.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            machine: MACHINE.clone(),
            ..Self::default()
        }
    }

    /// Runs any solver on any problem, as [`solve`](crate::solve) does, and fills in the result.
    /// A solver that refuses or panics has [failed](End::Failed).
    #[must_use]
    pub fn measure<'a, P: Problem>(
        mut self,
        problem: &P,
        solver: &(impl Choice<P> + ?Sized),
        settings: impl Into<Settings<'a>>,
    ) -> Self {
        let settings = settings.into();
        self.items = Some(problem.items());
        self.bins = Some(problem.bins());
        self.seed = settings.seed;
        self.threads = settings.threads.map_or_else(rayon::current_num_threads, NonZeroUsize::get);
        self.time_limit = settings.budget.time.map(|time| time.as_secs_f64());
        self.evaluation_limit = settings.budget.evaluations;
        self.record(settings, |settings| {
            let outcome = solver.run(problem, settings)?;
            let violations = outcome.best.as_ref().map(|best| &best.verdict.violations);
            let why = match &outcome.bound {
                Bound::Infeasible(reasons) => Some(reasons),
                _ => violations,
            };
            Ok(Ending {
                status: outcome.status(),
                objective: outcome.objective(),
                bound: outcome.bound.value(),
                evaluations: outcome.evaluations,
                full_evaluations: outcome.full_evaluations,
                incremental_evaluations: outcome.incremental_evaluations,
                returned_start: outcome.returned_start,
                breakdown: Named::default(),
                why: why.and_then(|why| why.first().cloned()),
            })
        });
        self
    }

    fn record(
        &mut self,
        settings: Settings,
        solve: impl FnOnce(&Settings) -> Result<Ending, RequestError>,
    ) {
        let (trace, observer) = (Mutex::new(Vec::new()), settings.observer);
        let observe = |progress: Progress| {
            if let (Some(objective), Ok(mut trace)) = (progress.best, trace.lock()) {
                let seconds = progress.elapsed.as_secs_f64();
                let evaluations = Some(progress.evaluations);
                push_if_better(&mut trace, TracePoint { seconds, evaluations, objective });
            }
            observer.iter().for_each(|observer| observer(progress));
        };
        let settings = Settings { observer: Some(&observe), ..settings };
        let started = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(|| solve(&settings)));
        self.seconds = started.elapsed().as_secs_f64();
        let ending = match result {
            Ok(Ok(ending)) => ending,
            Ok(Err(refusal)) => return self.message = Some(refusal.to_string()),
            Err(panic) => return self.message = Some(format!("it panicked: {}", text_of(&*panic))),
        };
        (self.bound, self.evaluations) = (ending.bound, Some(ending.evaluations));
        self.full_evaluations = Some(ending.full_evaluations);
        self.incremental_evaluations = Some(ending.incremental_evaluations);
        self.end = match ending.status {
            Status::Optimal => End::Optimal,
            Status::Feasible => End::Feasible,
            Status::Infeasible | Status::Unknown => {
                self.message = Some(ending.why.unwrap_or_else(|| "it found no answer".to_owned()));
                return self.end = End::Infeasible;
            }
        };
        self.objective = ending.objective;
        self.returned_start = ending.returned_start;
        self.set_breakdown(ending.breakdown);
        let mut trace = trace.into_inner().unwrap_or_else(PoisonError::into_inner);
        // An estimate from a parallel phase may exceed the final count.
        for point in &mut trace {
            point.evaluations = point.evaluations.min(self.evaluations);
        }
        self.set_trace(&thinned(trace, |point| point.seconds));
    }
}

fn text_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
