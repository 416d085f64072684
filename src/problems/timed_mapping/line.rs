//! The timing that turns an assignment into a schedule: first come, first served on each VM.

use smallvec::SmallVec;

use super::{Job, Schedule, TimedMapping};
use crate::energy::{FULL, Share, StepTable};
use crate::engine::{Bin, Item, Problem, Score};

/// A VM at the moment when the last task of its queue starts.
#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    now: f64,
    load: Share,
    /// The end and share of each task that runs, the next to end last.
    running: SmallVec<[(f64, Share); 8]>,
    /// What load and transfers have drawn until now.
    joules: f64,
    breaches: i64,
}

impl Line {
    /// When a task would start at the end of the queue.
    pub fn start_of(&self, job: &Job) -> f64 {
        let (mut start, mut load) = (self.now.max(job.arrival), self.load + job.cpu);
        for &(end, cpu) in self.running.iter().rev() {
            if load <= FULL {
                break;
            }
            (start, load) = (start.max(end), load - cpu);
        }
        start
    }

    /// Adds a task to the end of the queue, and returns its start.
    pub fn push(&mut self, problem: &TimedMapping, vm: Bin, task: Item) -> f64 {
        let job = &problem.jobs[task];
        let start = self.start_of(job);
        while let Some(&(end, cpu)) = self.running.last().filter(|next| next.0 <= start) {
            self.advance(end, &problem.power);
            self.load -= cpu;
            self.running.pop();
        }
        self.advance(start, &problem.power);
        let end = start + job.duration;
        self.running.insert(self.running.partition_point(|other| other.0 > end), (end, job.cpu));
        self.load += job.cpu;
        let transfer = problem.transfer(job, problem.site_of[vm]);
        self.joules += transfer.unwrap_or(0.0);
        self.breaches += i64::from(transfer.is_none()) + i64::from(problem.is_overdue(job, start));
        start
    }

    fn advance(&mut self, until: f64, power: &StepTable) {
        self.joules += power.extra(self.load) * (until - self.now);
        self.now = until;
    }

    /// When its last task ends.
    pub fn end(&self) -> f64 {
        self.running.first().map_or(0.0, |last| last.0)
    }

    /// Its part of the score, without idle power.
    pub fn score(&self, problem: &TimedMapping) -> Score {
        let (mut joules, mut now, mut load) = (self.joules, self.now, self.load);
        for &(end, cpu) in self.running.iter().rev() {
            joules += problem.power.extra(load) * (end - now);
            (now, load) = (end, load - cpu);
        }
        Score { violation: self.breaches * Score::BREACH, cost: (joules * problem.scale) as i64 }
    }
}

impl TimedMapping {
    /// The schedule in which each VM starts its tasks in order of arrival, as soon as they fit.
    pub(super) fn first_come_first_served(&self, assignment: &[Bin]) -> Schedule {
        let (mut lines, mut starts) = (vec![Line::default(); self.bins()], vec![0.0; self.items()]);
        for &task in &self.by_arrival {
            starts[task] = lines[assignment[task]].push(self, assignment[task], task);
        }
        Schedule { vms: assignment.to_vec(), starts }
    }
}
