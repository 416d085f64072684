//! The ε-constraint method: one run for each limit, warm-started, within one budget.

use std::time::{Duration, Instant};

use super::archive::{Archive, Point};
use super::options::FrontOptions;
use super::tradeoff::{Tradeoff, Variant, measure_tradeoff};
use crate::analysis::Tariff;
use crate::engine::{Bin, Budget, Progress, Settings, Status};
use crate::formats::{Answer, Instance, Premises, RequestError, Solution, SolveSession, WhatIf};

/// The budget is divided as if this many more points were missing, since a run may add none.
const RESERVE_RUN_COUNT: usize = 2;
const MAX_RUNS_PER_POINT: usize = 6;
/// A point is solved again only while this share of the budget remains.
const MIN_SHARE_TO_REPEAT: f64 = 0.08;
/// The shortest run, as a multiple of the time that a run takes outside its search.
const MIN_RUN_OVERHEADS: u32 = 4;

pub(super) struct Sweep<'a> {
    original: &'a Instance,
    original_what_if: &'a WhatIf,
    options: &'a FrontOptions,
    settings: &'a Settings<'a>,
    started: Instant,
    /// The variant that was solved last.
    pub session: SolveSession,
    /// The time that the last run took outside its search, or beyond its limit.
    overhead: Duration,
    pub archive: Archive,
    pub evaluations: u64,
    pub full_evaluations: u64,
    pub incremental_evaluations: u64,
    /// A proved lower bound on the trade-off.
    pub min_tradeoff: f64,
    /// Why the unlimited run has no feasible answer.
    pub reasons: Vec<String>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        original: &'a Instance,
        premises: &'a Premises,
        tariff: Tariff,
        options: &'a FrontOptions,
        settings: &'a Settings<'a>,
    ) -> Result<Self, RequestError> {
        let started = settings.started.unwrap_or_else(Instant::now);
        let archive = Archive::new(Tradeoff::of(original)?);
        let mut instance = original.clone();
        let mut variant_premises = premises.clone();
        Variant::Unlimited.apply(original, &mut instance, &mut variant_premises.what_if);
        let model = instance.model()?;
        let notes = Vec::new();
        Ok(Self {
            original,
            original_what_if: &premises.what_if,
            options,
            settings,
            started,
            session: SolveSession { instance, model, notes, premises: variant_premises, tariff },
            overhead: Duration::ZERO,
            archive,
            evaluations: 0,
            full_evaluations: 0,
            incremental_evaluations: 0,
            min_tradeoff: 0.0,
            reasons: Vec::new(),
        })
    }

    /// Finds the two end points, and then bisects between neighbours until there are enough.
    pub fn run(&mut self) -> Result<(), RequestError> {
        let point_count = self.options.point_count;
        let run_count = point_count + RESERVE_RUN_COUNT;
        // This run sets the range of the front, so it gets a double share.
        let (solution, value) = self.solve(self.settings.start, run_count.div_ceil(2) + 1)?;
        if value.is_none() {
            self.reasons = [&solution.reasons[..], &solution.violations].concat();
        }
        let is_infeasible = solution.status == Status::Infeasible;
        self.add_result(f64::INFINITY, solution, value);
        if is_infeasible {
            return Ok(());
        }
        if self.has_budget() {
            self.find_fastest_point(run_count)?;
        }
        while self.has_budget() && self.archive.count_runs() < MAX_RUNS_PER_POINT * point_count {
            let missing_count = point_count.saturating_sub(self.archive.points.len());
            let new_limit = self.archive.select_new_limit().filter(|_| missing_count > 0);
            let may_repeat = self.get_remaining_share() >= MIN_SHARE_TO_REPEAT;
            let (limit, run_count) = match (new_limit, self.archive.select_limit_to_repeat()) {
                (Some(limit), _) => (limit, missing_count + RESERVE_RUN_COUNT),
                (None, Some(limit)) if may_repeat => (limit, RESERVE_RUN_COUNT),
                _ => break,
            };
            self.select(if limit.is_finite() {
                Variant::Limited(limit)
            } else {
                Variant::Unlimited
            })?;
            let start = self.archive.get_warm_start(limit).map(<[Bin]>::to_vec);
            let (solution, value) = self.solve(start.as_deref(), run_count)?;
            self.add_result(limit, solution, value);
        }
        Ok(())
    }

    /// Minimises the trade-off, and then the objective at that value.
    fn find_fastest_point(&mut self, run_count: usize) -> Result<(), RequestError> {
        self.select(Variant::Fastest)?;
        let (fastest, value) = self.solve(None, run_count)?;
        let Some((answer, limit)) = fastest.answer.zip(value) else { return Ok(()) };
        self.min_tradeoff = fastest.bound.unwrap_or(0.0).min(limit);
        self.select(Variant::Limited(limit))?;
        let start = self.session.model.read_assignment(&answer);
        let (mut solution, mut value) = self.solve(start.as_deref(), run_count - 1)?;
        // A warm start is only an assignment: its schedule or its waves may come out worse.
        if self.adopt_if_better(&mut solution, value.is_some(), answer)? {
            value = Some(limit);
        }
        self.add_result(limit, solution, value);
        Ok(())
    }

    fn adopt_if_better(
        &self,
        solution: &mut Solution,
        is_feasible: bool,
        answer: Answer,
    ) -> Result<bool, RequestError> {
        let audit = self.session.model.audit(&answer, None)?;
        let is_better = audit.valid && (!is_feasible || audit.objective < solution.objective);
        if is_better {
            solution.objective = audit.objective;
            solution.breakdown = audit.breakdown;
            solution.answer = Some(answer);
            solution.violations.clear();
        }
        Ok(is_better)
    }

    fn select(&mut self, variant: Variant) -> Result<(), RequestError> {
        let SolveSession { instance, model, premises, .. } = &mut self.session;
        let build_started = Instant::now();
        premises.what_if.clone_from(self.original_what_if);
        variant.apply(self.original, instance, &mut premises.what_if);
        *model = instance.model()?;
        self.overhead = self.overhead.max(build_started.elapsed() + model.writing_time());
        Ok(())
    }

    /// Solves the selected variant with one of `run_count` equal parts of the remaining budget.
    /// Returns the solution and, if it is feasible, its trade-off.
    fn solve(
        &mut self,
        start: Option<&[Bin]>,
        run_count: usize,
    ) -> Result<(Solution, Option<f64>), RequestError> {
        let remaining = self.get_remaining_budget();
        let divide_time = |time: Duration| {
            (time / run_count as u32).max(MIN_RUN_OVERHEADS * self.overhead).min(time)
        };
        let budget = Budget {
            time: remaining.time.map(divide_time),
            evaluations: remaining.evaluations.map(|count| count.div_ceil(run_count as u64)),
            target: None,
        };
        let observe = |progress: Progress| {
            let evaluations = self.evaluations + progress.evaluations;
            let progress = Progress { evaluations, elapsed: self.started.elapsed(), ..progress };
            self.settings.observer.inspect(|observer| observer(progress));
        };
        let run_started = Instant::now();
        let settings = Settings {
            budget,
            start,
            started: Some(run_started),
            observer: Some(&observe),
            ..self.settings.clone()
        };
        let FrontOptions { solver, parameters, .. } = self.options;
        let result = self.session.solve(solver, parameters, &settings, false)?;
        let is_feasible = matches!(result.solution.status, Status::Optimal | Status::Feasible);
        let value = result.analysis.as_ref().filter(|_| is_feasible).and_then(measure_tradeoff);
        let solution = result.solution;
        self.evaluations += solution.evaluations;
        self.full_evaluations += solution.full_evaluations;
        self.incremental_evaluations += solution.incremental_evaluations;
        self.overhead = run_started.elapsed().saturating_sub(budget.time.unwrap_or(Duration::MAX));
        Ok((solution, value))
    }

    fn add_result(&mut self, limit: f64, solution: Solution, value: Option<f64>) {
        self.archive.record_run(limit, &solution);
        let (Some(value), Some(objective), Some(answer)) =
            (value, solution.objective, &solution.answer)
        else {
            return;
        };
        let assignment = self.session.model.read_assignment(answer);
        self.archive.insert(Point { coordinates: [value, objective], limit, assignment, solution });
    }

    fn get_remaining_budget(&self) -> Budget {
        let budget = self.settings.budget;
        Budget {
            time: budget.time_limit().map(|time| time.saturating_sub(self.started.elapsed())),
            evaluations: budget.evaluations.map(|count| count.saturating_sub(self.evaluations)),
            target: None,
        }
    }

    fn get_remaining_share(&self) -> f64 {
        let total = self.settings.budget;
        let remaining = self.get_remaining_budget();
        let time = remaining.time.zip(total.time_limit()).map(|(a, b)| a.div_duration_f64(b));
        let work = remaining.evaluations.zip(total.evaluations).map(|(a, b)| a as f64 / b as f64);
        time.into_iter().chain(work).fold(1.0, f64::min)
    }

    fn has_budget(&self) -> bool {
        let remaining = self.get_remaining_budget();
        !self.settings.cancel.is_cancelled()
            && remaining.evaluations != Some(0)
            && remaining.time.is_none_or(|time| time > MIN_RUN_OVERHEADS * self.overhead)
    }
}
