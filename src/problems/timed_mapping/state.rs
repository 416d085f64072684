//! An assignment under search. A move re-times the queues of the VMs that it touches.

use smallvec::SmallVec;

use super::TimedMapping;
use super::queue::Queue;
use crate::engine::{Bin, Item, Move, Problem, Score, State, UNASSIGNED};

/// The queue of each VM, served in order of arrival.
#[derive(Clone, Debug)]
pub struct Queues<'a> {
    problem: &'a TimedMapping,
    assignment: Vec<Bin>,
    queues: Vec<Queue>,
    /// The score without idle power.
    busy: Score,
    /// The VM that ends last.
    last: Bin,
}

impl<'a> Queues<'a> {
    pub(super) fn new(problem: &'a TimedMapping) -> Self {
        Self {
            problem,
            assignment: vec![UNASSIGNED; problem.items()],
            queues: vec![Queue::default(); problem.bins()],
            busy: Score::ZERO,
            last: 0,
        }
    }

    fn retime(&mut self, vm: Bin) {
        let (problem, queue) = (self.problem, &mut self.queues[vm]);
        let (old, old_end) = (queue.score, queue.line.end());
        queue.retime(problem, vm);
        self.busy += queue.score - old;
        let end = |vm: Bin| self.queues[vm].line.end();
        let later = |last, vm| if end(vm) > end(last) { vm } else { last };
        self.last = match vm == self.last && end(vm) < old_end {
            true => (0..self.queues.len()).fold(0, later),
            false => later(self.last, vm),
        };
    }

    fn price(&self, task: Item, vm: Bin) -> f32 {
        let (problem, queue) = (self.problem, &self.queues[vm]);
        let line = queue.joined(problem, vm, task);
        let change = line.score(problem) - queue.score;
        let cost = change.cost + self.idle_cost((line.end() - self.makespan()).max(0.0));
        if change.violation > 0 { f32::INFINITY } else { cost as f32 }
    }

    fn makespan(&self) -> f64 {
        self.queues[self.last].line.end()
    }

    fn idle_cost(&self, seconds: f64) -> i64 {
        (self.problem.idle_watts() * seconds * self.problem.scale) as i64
    }
}

impl State for Queues<'_> {
    const BLENDS_ONLY_RISE: bool = true;

    fn assignment(&self) -> &[Bin] {
        &self.assignment
    }

    fn score(&self) -> Score {
        self.busy + Score { violation: 0, cost: self.idle_cost(self.makespan()) }
    }

    fn apply(&mut self, change: Move) {
        self.apply_all(&[change]);
    }

    /// Re-times each VM once, however many of its tasks change.
    fn apply_all(&mut self, changes: &[Move]) {
        let mut touched = SmallVec::<[Bin; 8]>::new();
        for &Move { item, to } in changes {
            let from = std::mem::replace(&mut self.assignment[item], to);
            if let Some(queue) = self.queues.get_mut(from) {
                queue.remove(self.problem, item);
                touched.push(from);
            }
            if let Some(queue) = self.queues.get_mut(to) {
                queue.insert(self.problem, item);
                touched.push(to);
            }
        }
        touched.sort_unstable();
        touched.dedup();
        touched.into_iter().for_each(|vm| self.retime(vm));
    }

    fn price_bins(&mut self, task: Item, prices: &mut [f32]) {
        prices.iter_mut().enumerate().for_each(|(vm, price)| *price = self.price(task, vm));
    }

    fn first_fit(&mut self, task: Item, _prices: &mut [f32]) -> Option<Bin> {
        (0..self.queues.len()).find(|&vm| self.price(task, vm).is_finite())
    }

    fn blend_bins(&mut self, task: Item, haste: f64, prices: &mut [f32]) {
        for (vm, price) in prices.iter_mut().enumerate() {
            *price = self.blend(task, vm, haste) as f32;
        }
    }

    /// The task ends as if it were last in the queue. Energy counts as seconds of a full VM.
    fn blend(&mut self, task: Item, vm: Bin, haste: f64) -> f64 {
        let (problem, job) = (self.problem, &self.problem.jobs[task]);
        let start = self.queues[vm].line.start_of(job);
        let transfer = problem.transfer(job, problem.site_of[vm]);
        transfer.filter(|_| !problem.is_overdue(job, start)).map_or(f64::INFINITY, |transfer| {
            let joules = transfer + problem.power.extra(job.cpu) * job.duration;
            haste * (start + job.duration) + (1.0 - haste) * joules / problem.power.peak().max(1e-9)
        })
    }

    fn bottleneck(&self) -> Option<Bin> {
        Some(self.last)
    }

    fn strain(&self, vm: Bin) -> f64 {
        self.queues[vm].line.end()
    }

    /// In order of arrival, so that a new state only ever adds to the end of a queue.
    fn adopt(&mut self, assignment: &[Bin]) {
        let tasks = self.problem.by_arrival.iter();
        let moves = tasks.filter_map(|&item| Some(Move { item, to: *assignment.get(item)? }));
        let moves: Vec<_> = moves.filter(|at| self.assignment[at.item] != at.to).collect();
        self.apply_all(&moves);
    }
}
