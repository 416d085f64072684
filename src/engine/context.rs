use std::sync::{Arc, Mutex, PoisonError};

use rand::{RngExt, SeedableRng};

use super::run::Run;
use super::{
    Bin, Bound, Budget, Effort, Incumbent, Meter, Outcome, Problem, Random, Settings, Stop,
    TieBreaker, parallel,
};

/// All that a solver is given: the problem, a budget, a random stream and a place for its results.
pub struct Context<'a, P: Problem> {
    /// The problem to solve.
    pub problem: &'a P,
    /// The budget.
    pub meter: Meter,
    /// This thread's stream.
    pub random: Random,
    run: &'a Run<'a>,
    threads: usize,
    best: Option<Arc<Incumbent<P::Answer>>>,
    /// The best answer when [`mark_start`](Self::mark_start) was called.
    marked_start: Option<Arc<Incumbent<P::Answer>>>,
    bound: Bound,
    improved_at: Effort,
    concluded: bool,
}

impl<'a, P: Problem> Context<'a, P> {
    pub(super) fn new(problem: &'a P, run: &'a Run<'a>, meter: Meter, threads: usize) -> Self {
        let random = Random::seed_from_u64(run.settings.seed);
        Self {
            problem,
            meter,
            random,
            run,
            threads,
            best: None,
            marked_start: None,
            bound: Bound::Unknown,
            improved_at: 0,
            concluded: false,
        }
    }

    /// How many workers to give [`parallel`](Self::parallel).
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The caller's warm start, for a search to go on from. It is complete, and has been offered.
    pub fn warm_start(&self) -> Option<&'a [Bin]> {
        self.run.settings.start
    }

    /// The best answer so far.
    pub fn best(&self) -> Option<&Incumbent<P::Answer>> {
        self.best.as_deref()
    }

    /// The objective of the best answer so far, if that is feasible.
    pub fn objective(&self) -> Option<f64> {
        self.best().and_then(Incumbent::objective)
    }

    /// The best proof so far.
    pub fn bound(&self) -> &Bound {
        &self.bound
    }

    /// Finishes and checks a complete assignment, and keeps it if it is the best so far.
    pub fn offer(&mut self, assignment: &[Bin]) -> bool {
        let began = self.meter.used();
        let answer = self.problem.finish(assignment);
        let is_kept = answer.is_some_and(|answer| self.offer_answer(answer));
        // The last offer will take as long, and what leads up to it about as long again.
        self.meter.reserve_time(2 * (self.meter.used() - began));
        is_kept
    }

    /// Checks an answer, and keeps it if it is the best so far.
    pub fn offer_answer(&mut self, answer: P::Answer) -> bool {
        let verdict = self.problem.check(&answer);
        let (severity, tie_breaker) = match verdict.is_feasible() {
            true => (0, self.problem.compute_tie_breaker(&answer)),
            false => (self.problem.severity(&answer), TieBreaker::default()),
        };
        self.keep(Arc::new(Incumbent { answer, verdict, severity, tie_breaker }))
    }

    /// Declares that the best answer so far came from another method. If the run ends with it, the
    /// outcome has [`returned_start`](Outcome::returned_start) set.
    pub(crate) fn mark_start(&mut self) {
        self.marked_start = self.best.clone();
    }

    /// Publishes what has been proved about all answers.
    pub fn prove(&mut self, bound: Bound) {
        self.bound.tighten(bound);
        self.publish();
    }

    /// Ends the run, since no answer can beat the best one, even if that is infeasible.
    pub fn conclude(&mut self) {
        self.concluded = true;
        self.publish();
    }

    /// Whether the main loop of a solver should go on: budget is left, and a run without a limit,
    /// or without hope of a feasible answer, has not stalled.
    pub fn searching(&mut self) -> bool {
        let items = self.problem.items() as Effort;
        // Once the objective is proved, only ties are left to break.
        let is_proved = self.is_bound_met();
        let size = if is_proved { items } else { items * items };
        let stall_limit = size.saturating_mul(1_000).saturating_add(4_000_000);
        let idle = self.meter.used().saturating_sub(self.improved_at);
        let stalled = idle > stall_limit.max(self.improved_at);
        let may_stall =
            self.run.settings.budget.is_open_ended() || matches!(self.bound, Bound::Infeasible(_));
        if self.meter.running() && stalled && (may_stall || is_proved) {
            self.meter.terminate(if is_proved { Stop::Proved } else { Stop::Stalled });
        }
        self.meter.running()
    }

    /// Whether the best objective is proved optimal.
    pub(crate) fn is_bound_met(&self) -> bool {
        self.objective().is_some_and(|objective| self.bound.is_met_by(objective))
    }

    /// Runs `work` with at most `effort` of the budget.
    pub fn within<T>(&mut self, effort: Effort, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut part = self.fork(effort.min(self.meter.left()), self.threads);
        let result = work(&mut part);
        self.join(part);
        result
    }

    /// Runs `work` on every worker side by side, each with its own stream and at most `effort`.
    /// Their results are merged afterwards in order, so they do not depend on timing.
    pub fn parallel<W: Send>(
        &mut self,
        effort: Effort,
        workers: &mut [W],
        work: impl Fn(&mut Self, &mut W) + Sync,
    ) {
        let slots: Vec<_> = workers.iter_mut().map(Mutex::new).collect();
        self.run_children(effort, slots.len(), &|index, child| {
            work(child, &mut slots[index].lock().unwrap_or_else(PoisonError::into_inner));
        });
    }

    /// Forks `count` contexts, runs `work` on each with its index, and joins them in order. It is
    /// compiled once for each problem type.
    fn run_children(
        &mut self,
        effort: Effort,
        count: usize,
        work: &(dyn Fn(usize, &mut Self) + Sync),
    ) {
        let share_count = if self.meter.is_counted() { count.max(1) } else { 1 };
        let effort = effort.min(self.meter.left().div_ceil(share_count as Effort));
        let mut children: Vec<_> = (0..count).map(|_| self.fork(effort, 1)).collect();
        let parent_meter = &self.meter;
        parallel::for_each_mut(&mut children, &|index, child| {
            child.meter.restart_interval(parent_meter);
            child.meter.set_sibling_count(count);
            work(index, child);
        });
        for child in children {
            self.join(child);
        }
    }

    /// Runs `work` on another problem with the rest of this budget and perhaps a warm `start`, and
    /// returns its best answer. The run hears nothing of it.
    pub fn aside<Q: Problem>(
        &mut self,
        problem: &Q,
        start: Option<&[Bin]>,
        work: impl FnOnce(&mut Context<Q>),
    ) -> Option<Incumbent<Q::Answer>> {
        let budget = Budget { target: None, ..self.run.settings.budget };
        let settings = Settings { seed: self.random.random(), start, ..budget.into() };
        let run = Run::new(&settings);
        let mut aside =
            Context::new(problem, &run, self.meter.fork_independent(problem.items()), self.threads);
        aside.offer_starts();
        work(&mut aside);
        self.meter.merge_child(&aside.meter);
        aside.best.map(Arc::unwrap_or_clone)
    }

    /// Whatever a solver does, leaving things as they are remains an answer.
    pub(super) fn offer_starts(&mut self) {
        for start in self.warm_start().into_iter().chain(self.problem.start()) {
            self.offer(start);
        }
    }

    fn fork(&mut self, effort: Effort, threads: usize) -> Self {
        Self {
            meter: self.meter.fork_child(effort),
            random: Random::from_rng(&mut self.random),
            threads,
            best: self.best.clone(),
            marked_start: None,
            bound: self.bound.clone(),
            improved_at: 0,
            ..*self
        }
    }

    fn join(&mut self, part: Self) {
        self.meter.merge_child(&part.meter);
        if let Some(best) = part.best {
            self.keep(best);
        }
        self.concluded |= part.concluded;
        self.prove(part.bound);
    }

    fn keep(&mut self, candidate: Arc<Incumbent<P::Answer>>) -> bool {
        let better = self.best().is_none_or(|best| candidate.beats(best));
        if better {
            self.best = Some(candidate);
            self.improved_at = self.meter.used();
            self.publish();
        }
        better
    }

    fn publish(&mut self) {
        if let Some(bound) = self.run.first_bound.get() {
            self.bound.tighten(bound.clone());
        }
        self.run.observe(self.objective(), self.bound.value(), &self.meter);
        let target = self.run.settings.budget.target;
        let has_ties = self.best().is_some_and(|best| best.tie_breaker.can_improve());
        match self.objective() {
            Some(_) if self.is_bound_met() && (self.concluded || !has_ties) => {
                self.meter.terminate(Stop::Proved)
            }
            Some(_) if self.concluded => self.meter.terminate(Stop::Finished),
            Some(objective) if target.is_some_and(|t| objective <= t + 1e-9 * t.abs()) => {
                self.meter.terminate(Stop::Target);
            }
            None if self.concluded || self.is_proved_infeasible() => {
                self.meter.terminate(Stop::Proved)
            }
            _ => {}
        }
    }

    /// Whether the problem is proved infeasible and has no start, which a search would still repair.
    pub(super) fn is_proved_infeasible(&self) -> bool {
        matches!(self.bound, Bound::Infeasible(_)) && self.problem.start().is_none()
    }

    pub(super) fn into_outcome(self) -> Outcome<P::Answer> {
        let finished = if self.is_bound_met() { Stop::Proved } else { Stop::Finished };
        // A bound may pass the objective by a rounding error, and is no less true for being lowered.
        let bound = match (self.objective(), self.bound) {
            (Some(objective), Bound::AtLeast(bound)) if bound > objective => {
                debug_assert!(bound <= objective + 1e-7 * objective.abs() + 1e-12, "false bound");
                Bound::AtLeast(objective)
            }
            (_, bound) => bound,
        };
        let unmetered = if self.meter.is_cancelled() { Stop::Cancelled } else { finished };
        let returned_start = (self.marked_start.zip(self.best.as_ref()))
            .is_some_and(|(start, best)| !best.beats(&start));
        Outcome {
            best: self.best.map(Arc::unwrap_or_clone),
            bound,
            stop: self.meter.stop().unwrap_or(unmetered),
            evaluations: self.meter.evaluations(),
            full_evaluations: self.meter.full_evaluations(),
            incremental_evaluations: self.meter.incremental_evaluations(),
            returned_start,
            threads: self.threads,
            elapsed: self.meter.elapsed(),
        }
    }
}
