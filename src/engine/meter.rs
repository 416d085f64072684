use std::time::{Duration, Instant};

use super::{Budget, Cancel, Clock, Stop};

/// An amount of search, in steps. A step is about the work of one quick delta.
///
/// Under an evaluation budget steps are counted. Otherwise each stands for 20 ns on the clock, so
/// that a solver divides its budget in one way for both.
pub type Effort = u64;

const NANOS_PER_STEP: u128 = 20;
const STEPS_BETWEEN_CHECKS: Effort = 2048;

/// Counts work against a budget, or against a part of one.
#[derive(Clone, Debug)]
pub struct Meter {
    clock: Clock,
    started: Instant,
    time_limit: Option<Duration>,
    cancel: Cancel,
    /// Raised when any thread has ended the run. Never under an evaluation budget, where the
    /// others' results would depend on when they noticed.
    terminated: Cancel,
    counted: bool,
    steps_per_evaluation: Effort,
    steps_per_delta: Effort,
    steps: Effort,
    full_evaluations: u64,
    incremental_evaluations: u64,
    /// The steps of the whole run when this meter was forked.
    inherited_steps: Effort,
    /// The number of meters, this one included, that work in parallel.
    worker_count: Effort,
    next_check: Effort,
    begin: Effort,
    end: Effort,
    /// The largest reserve that was subtracted from the time limit.
    reserved: Effort,
    stop: Option<Stop>,
}

impl Meter {
    /// A meter for a run on a problem of so many `items`, which began at `started`.
    pub fn new(budget: &Budget, items: usize, started: Instant, cancel: Cancel) -> Self {
        let steps_per_evaluation = items.max(1) as Effort;
        let time_limit = budget.time_limit();
        let end = match budget.evaluations {
            Some(evaluations) => evaluations.saturating_mul(steps_per_evaluation),
            None => time_limit.map_or(Effort::MAX, steps_in),
        };
        Self {
            clock: Clock::System,
            started,
            time_limit,
            cancel,
            terminated: Cancel::default(),
            counted: budget.evaluations.is_some(),
            steps_per_evaluation,
            steps_per_delta: 1,
            steps: 0,
            full_evaluations: 0,
            incremental_evaluations: 0,
            inherited_steps: 0,
            worker_count: 1,
            next_check: 0,
            begin: 0,
            end,
            reserved: 0,
            stop: None,
        }
    }

    /// The same meter, reading the time from `clock`.
    pub(super) fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The same meter for a problem whose deltas count for so many `steps`.
    pub(super) fn with_delta_effort(self, steps: Effort) -> Self {
        Self { steps_per_delta: steps.max(1), ..self }
    }

    /// Marks this child meter as one of `count` that work in parallel.
    pub(super) fn set_sibling_count(&mut self, count: usize) {
        self.worker_count = self.worker_count.saturating_mul(count as Effort);
    }

    /// A meter that allows so many steps, however long they take.
    pub fn counting(effort: Effort) -> Self {
        Self::new(&Budget::evaluations(effort), 1, Instant::now(), Cancel::default())
    }

    /// Records work, and says whether to go on.
    #[inline]
    pub fn spend(&mut self, steps: Effort) -> bool {
        self.steps = self.steps.saturating_add(steps);
        self.steps < self.next_check || self.running()
    }

    /// Like [`spend`](Self::spend), for work done in a [`State`](super::State): it counts for as
    /// much as so many of the problem's [deltas](super::Problem::delta_effort), and as so many
    /// incremental evaluations.
    #[inline]
    pub fn spend_deltas(&mut self, deltas: Effort) -> bool {
        self.incremental_evaluations = self.incremental_evaluations.saturating_add(deltas);
        self.spend(deltas.saturating_mul(self.steps_per_delta))
    }

    /// Like [`spend`](Self::spend), for `count` scores computed from scratch. They count as full
    /// evaluations, whatever this returns.
    #[inline]
    pub fn spend_evaluations(&mut self, count: u64) -> bool {
        self.full_evaluations = self.full_evaluations.saturating_add(count);
        self.spend(count.saturating_mul(self.steps_per_evaluation))
    }

    /// Whether the run is cancelled or past its time limit. That ends even work which ignores an
    /// evaluation budget, as a constructive solver's does.
    #[inline]
    pub fn is_late(&mut self) -> bool {
        self.is_cancelled() || !self.spend(0) && self.time_left() == Some(Duration::ZERO)
    }

    /// Records such work beforehand, and says whether there is time for it.
    pub fn affords(&mut self, steps: Effort) -> bool {
        self.spend(steps);
        let is_brief = steps < STEPS_BETWEEN_CHECKS;
        !self.is_late() && (is_brief || self.time_left().is_none_or(|left| steps_in(left) > steps))
    }

    /// Whether any of the budget is left.
    pub fn running(&mut self) -> bool {
        if self.counted {
            self.steps = self.steps.min(self.end);
        }
        self.stop = self.stop.or_else(|| self.reason_to_stop());
        self.next_check = match self.stop {
            Some(_) => 0,
            None if self.counted => self.end.min(self.steps.saturating_add(STEPS_BETWEEN_CHECKS)),
            None => self.steps.saturating_add(STEPS_BETWEEN_CHECKS),
        };
        self.stop.is_none()
    }

    fn reason_to_stop(&self) -> Option<Stop> {
        if self.cancel.is_cancelled() {
            Some(Stop::Cancelled)
        } else if self.terminated.is_cancelled() {
            Some(Stop::Finished)
        } else if self.now() >= self.end {
            Some(if self.counted { Stop::Evaluations } else { Stop::Time })
        } else {
            let late = self.counted && self.time_left().is_some_and(|left| left.is_zero());
            late.then_some(Stop::Time)
        }
    }

    fn now(&self) -> Effort {
        if self.counted { self.steps } else { steps_in(self.elapsed()) }
    }

    /// The effort used so far.
    pub fn used(&self) -> Effort {
        self.now() - self.begin
    }

    /// The effort that is left.
    pub fn left(&self) -> Effort {
        self.end.saturating_sub(self.now())
    }

    /// The share of the budget that is used, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.used() as f64 / self.end.saturating_sub(self.begin).max(1) as f64).min(1.0)
    }

    /// Whether the budget is in evaluations, so that the run must repeat exactly.
    pub fn is_counted(&self) -> bool {
        self.counted
    }

    /// Whether the user has asked the run to end. Even work that always finishes heeds this.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// The time until the whole run's limit, if it has one.
    pub fn time_left(&self) -> Option<Duration> {
        let reserved = Duration::from_nanos(self.reserved.saturating_mul(NANOS_PER_STEP as u64));
        self.time_limit.map(|limit| limit.saturating_sub(self.elapsed() + reserved))
    }

    /// The steps that one full score counts for.
    pub fn steps_per_evaluation(&self) -> Effort {
        self.steps_per_evaluation
    }

    /// Runs `work` with at most `effort` of this budget.
    pub fn within<T>(&mut self, effort: Effort, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut child = self.fork_child(effort.min(self.left()));
        let result = work(&mut child);
        self.merge_child(&child);
        result
    }

    /// Runs `first` and `second` in parallel, each with all that is left of this budget.
    pub(crate) fn run_pair<A: Send, B: Send>(
        &mut self,
        first: impl FnOnce(&mut Self) -> A + Send,
        second: impl FnOnce(&mut Self) -> B + Send,
    ) -> (A, B) {
        let [mut left, mut right] = [(); 2].map(|()| self.fork_child(self.left()));
        let results = rayon::join(|| first(&mut left), || second(&mut right));
        self.merge_child(&left);
        self.merge_child(&right);
        results
    }

    /// Gives this child of `parent` its whole effort from now on, since it waited for a thread.
    pub(super) fn restart_interval(&mut self, parent: &Self) {
        if !self.counted {
            let effort = self.end - self.begin;
            self.begin = self.now();
            self.end = self.begin.saturating_add(effort).min(parent.end);
        }
    }

    /// A meter for `effort` from now on, whose work does not count here until it is merged.
    pub(super) fn fork_child(&self, effort: Effort) -> Self {
        let begin = if self.counted { 0 } else { self.now() };
        Self {
            steps: 0,
            full_evaluations: 0,
            incremental_evaluations: 0,
            inherited_steps: self.estimate_run_steps(),
            next_check: 0,
            begin,
            end: begin.saturating_add(effort),
            ..self.clone()
        }
    }

    /// A meter for all that is left, whose run can be terminated without ending this one.
    pub(super) fn fork_independent(&self, items: usize) -> Self {
        let steps_per_evaluation = items.max(1) as Effort;
        Self { terminated: Cancel::default(), steps_per_evaluation, ..self.fork_child(self.left()) }
    }

    /// Ends at least `effort` before the run's time limit.
    pub(crate) fn reserve_time(&mut self, effort: Effort) {
        if let Some(limit) = self.time_limit.filter(|_| !self.counted && effort > self.reserved) {
            self.reserved = effort;
            self.end = self.end.min(steps_in(limit).saturating_sub(effort));
        }
    }

    pub(super) fn merge_child(&mut self, child: &Self) {
        self.steps = self.steps.saturating_add(child.steps);
        self.full_evaluations = self.full_evaluations.saturating_add(child.full_evaluations);
        self.incremental_evaluations =
            self.incremental_evaluations.saturating_add(child.incremental_evaluations);
        self.reserve_time(child.reserved);
        self.running();
    }

    /// Ends the run for a reason that outranks the budget's.
    pub(super) fn terminate(&mut self, reason: Stop) {
        self.stop = Some(reason);
        self.next_check = 0;
        if !self.counted {
            self.terminated.cancel();
        }
    }

    /// Why the budget has ended, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// The work of the whole run so far, in full scores. It is exact on the run's own meter.
    pub(super) fn evaluations(&self) -> u64 {
        self.estimate_run_steps().div_ceil(self.steps_per_evaluation)
    }

    /// Assumes that each parallel worker has done as much as this one since the fork.
    fn estimate_run_steps(&self) -> Effort {
        self.inherited_steps.saturating_add(self.steps.saturating_mul(self.worker_count))
    }

    pub(super) fn full_evaluations(&self) -> u64 {
        self.full_evaluations
    }

    pub(super) fn incremental_evaluations(&self) -> u64 {
        self.incremental_evaluations
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.clock.now().saturating_duration_since(self.started)
    }
}

fn steps_in(time: Duration) -> Effort {
    Effort::try_from(time.as_nanos() / NANOS_PER_STEP).unwrap_or(Effort::MAX)
}
