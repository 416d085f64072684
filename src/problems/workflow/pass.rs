//! Times tasks in a fixed order, and goes back only as far as a change requires.

use super::Workflow;
use super::schedule::later;
use crate::engine::{Bin, Item, Problem};

/// The tasks up to some position in the order, timed. Those without a VM are left out.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    timed: usize,
    ends: Vec<f64>,
    /// When each VM that has a task is free.
    free: Vec<Option<f64>>,
    work: f64,
    /// The tasks on a VM that they may not use.
    pub misfits: i64,
    trail: Vec<Step>,
}

/// What timing the task at a position has replaced.
#[derive(Clone, Copy, Debug)]
struct Step {
    position: usize,
    vm: Bin,
    free: Option<f64>,
    work: f64,
    misfits: i64,
}

impl Pass {
    pub fn new(problem: &Workflow) -> Self {
        let (ends, free) = (vec![0.0; problem.items()], vec![None; problem.bins()]);
        Self { timed: 0, ends, free, work: 0.0, misfits: 0, trail: Vec::new() }
    }

    /// Forgets the tasks from a position on.
    pub fn rewind(&mut self, position: usize) {
        while let Some(step) = self.trail.pop_if(|step| step.position >= position) {
            (self.free[step.vm], self.work, self.misfits) = (step.free, step.work, step.misfits);
        }
        self.timed = self.timed.min(position);
    }

    /// Makes the tasks of `order`, and no others, the ones that are timed.
    pub fn advance(&mut self, problem: &Workflow, order: &[Item], vms: &[Bin]) {
        self.rewind(order.len());
        for (position, &task) in order.iter().enumerate().skip(self.timed) {
            let vm = vms[task];
            let Some(&free) = self.free.get(vm) else { continue };
            self.trail.push(Step { position, vm, free, work: self.work, misfits: self.misfits });
            let mut seconds = problem.tasks.times(task)[vm];
            if seconds.is_infinite() {
                (seconds, self.misfits) = (0.0, self.misfits + 1);
            }
            self.ends[task] = self.start(problem, task, vm, vms) + seconds;
            self.free[vm] = Some(self.ends[task]);
            self.work += problem.running_rate(vm, 0) * seconds;
        }
        self.timed = order.len();
    }

    pub fn is_on(&self, vm: Bin) -> bool {
        self.free[vm].is_some()
    }

    #[inline]
    pub fn start(&self, problem: &Workflow, task: Item, vm: Bin, vms: &[Bin]) -> f64 {
        later(
            problem.ready(task, vm, vms, |parent| self.ends[parent]),
            self.free[vm].unwrap_or(0.0),
        )
    }

    pub fn makespan(&self) -> f64 {
        self.free.iter().flatten().copied().fold(0.0, later)
    }

    pub fn time_rate(&self, problem: &Workflow) -> f64 {
        problem.time_rate(|vm| self.is_on(vm))
    }

    pub fn cost(&self, problem: &Workflow) -> f64 {
        self.work + self.makespan() * self.time_rate(problem)
    }
}
