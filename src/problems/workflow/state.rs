//! What a generic solver searches: a VM for each task. The order is that of HEFT, at full speed.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::Workflow;
use super::guide::Guide;
use super::pass::Pass;
use super::schedule::later;
use crate::engine::{Bin, Item, Move, Problem, Score, State, UNASSIGNED};
use crate::problems::mapping::Objective;

/// A second past a task's due time is priced as so many seconds of the whole platform.
const URGENCY: f64 = 16.0;

/// Tasks on VMs. They are timed only when a score or a price is asked for.
#[derive(Clone, Debug)]
pub struct Dispatch<'a> {
    problem: &'a Workflow,
    vms: Vec<Bin>,
    pass: Pass,
    /// No task from this position on has a VM.
    reach: usize,
    tails: Vec<f64>,
    score: OnceLock<Score>,
}

impl<'a> Dispatch<'a> {
    pub(super) fn new(problem: &'a Workflow) -> Self {
        let (vms, pass) = (vec![UNASSIGNED; problem.items()], Pass::new(problem));
        Self { problem, vms, pass, reach: 0, tails: Vec::new(), score: OnceLock::new() }
    }

    /// For a VM, when `task` would end there, and what that would add to the cost. It runs after the
    /// tasks before it in the order, and after all up to the position `behind`.
    fn choices(&mut self, task: Item, behind: usize) -> impl Fn(Bin) -> (f64, f64) {
        let Self { problem, vms, pass, .. } = self;
        let guide = problem.guide();
        pass.advance(problem, &guide.order[..guide.position[task].max(behind)], vms);
        let (makespan, rate) = (pass.makespan(), pass.time_rate(problem));
        move |vm| {
            let seconds = problem.tasks.times(task)[vm];
            let end = pass.start(problem, task, vm, vms) + seconds;
            let opening =
                if pass.is_on(vm) { 0.0 } else { problem.opening_rate(vm) * later(end, makespan) };
            let delay = rate * later(end - makespan, 0.0);
            (end, problem.running_rate(vm, 0) * seconds + opening + delay)
        }
    }

    /// For a VM, `haste` times the moment at which the task would end there, and the rest times
    /// what it adds to the energy of the tasks before it. That is much more if it ends after its
    /// share of the deadline. Under makespan only time counts.
    fn blends(&mut self, task: Item, behind: usize, haste: f64) -> impl Fn(Bin) -> f32 {
        let (guide, objective) = (self.problem.guide(), self.problem.objective());
        let choices = self.choices(task, behind);
        move |vm| {
            let (end, added) = choices(vm);
            let overdue = URGENCY * guide.rate * later(end - guide.due[task], 0.0);
            let cost = match objective {
                Objective::Makespan => end,
                Objective::Energy => haste * guide.rate * end + (1.0 - haste) * (added + overdue),
            };
            guide.price(end, cost)
        }
    }

    /// The longest path from the first task after `position` on each VM.
    fn tails_after(&mut self, position: usize) -> Vec<f64> {
        let Self { problem, vms, tails, reach, .. } = self;
        tails.resize(vms.len(), 0.0);
        let (mut firsts, order) = (vec![0.0; problem.bins()], &problem.guide().order);
        for &task in order[position + 1..(*reach).max(position + 1)]
            .iter()
            .rev()
            .filter(|&&task| vms[task] != UNASSIGNED)
        {
            let vm = vms[task];
            let rest = later(problem.rest(task, vm, vms, |child| tails[child]), firsts[vm]);
            tails[task] = rest + problem.held_seconds(task, vm, 0);
            firsts[vm] = tails[task];
        }
        firsts
    }
}

impl State for Dispatch<'_> {
    fn assignment(&self) -> &[Bin] {
        &self.vms
    }

    fn score(&self) -> Score {
        *self.score.get_or_init(|| self.problem.evaluate(&self.vms))
    }

    fn apply(&mut self, Move { item, to }: Move) {
        let Guide { order, position, .. } = self.problem.guide();
        self.vms[item] = to;
        self.score.take();
        self.pass.rewind(position[item]);
        if to != UNASSIGNED {
            self.reach = self.reach.max(position[item] + 1);
        }
        while self.reach > 0 && self.vms[order[self.reach - 1]] == UNASSIGNED {
            self.reach -= 1;
        }
    }

    fn delta(&mut self, changes: &[Move]) -> Score {
        let before = self.guided_score();
        let undo: SmallVec<[Move; 8]> =
            changes.iter().map(|&change| self.replace(change)).collect();
        let after = self.guided_score();
        undo.into_iter().rev().for_each(|change| self.apply(change));
        self.score = before.into();
        after - before
    }

    /// The score itself, which need not be worked out from the start here.
    fn guided_score(&mut self) -> Score {
        *self.score.get_or_init(|| self.problem.score_by_rank(&self.vms, &mut self.pass))
    }

    fn price_bins(&mut self, task: Item, prices: &mut [f32]) {
        let blends = self.blends(task, 0, 0.0);
        prices.iter_mut().enumerate().for_each(|(vm, price)| *price = blends(vm));
    }

    /// The first VM on which the task ends within its share of the deadline, or else the soonest.
    fn first_fit(&mut self, task: Item, _prices: &mut [f32]) -> Option<Bin> {
        let due = self.problem.guide().due[task].min(f64::MAX);
        let ends = (0..self.problem.bins()).map(self.choices(task, 0));
        let ends = ends.map(|(end, _)| later(end, due)).enumerate();
        ends.filter(|(_, end)| end.is_finite()).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(vm, _)| vm)
    }

    fn blend_bins(&mut self, task: Item, haste: f64, prices: &mut [f32]) {
        let blends = self.blends(task, self.reach, haste);
        prices.iter_mut().enumerate().for_each(|(vm, price)| *price = blends(vm));
    }

    /// The task ends as if it were the last on its VM.
    fn blend(&mut self, task: Item, to: Bin, haste: f64) -> f64 {
        self.blends(task, self.reach, haste)(to).into()
    }

    /// By the longest path through the task, which takes the later tasks into account too.
    fn guided_prices(&mut self, task: Item, prices: &mut [f32]) {
        let (problem, guide) = (self.problem, self.problem.guide());
        let firsts = self.tails_after(guide.position[task]);
        let ends: Vec<_> =
            (0..problem.bins()).map(self.choices(task, 0)).map(|(end, _)| end).collect();
        self.pass.advance(problem, &guide.order[..self.reach], &self.vms);
        let (makespan, rate) = (self.pass.makespan(), self.pass.time_rate(problem));
        for (vm, (price, end)) in prices.iter_mut().zip(ends).enumerate() {
            let rest = problem.rest(task, vm, &self.vms, |child| self.tails[child]);
            let path = end + later(rest, firsts[vm]);
            let is_on = self.pass.is_on(vm);
            let rate = rate + if is_on { 0.0 } else { problem.opening_rate(vm) };
            // Of VMs that leave the makespan as it is, one with more slack is a little better.
            let time = rate * (later(path, makespan) + path / URGENCY);
            let overdue = URGENCY * guide.rate * later(path - problem.latest_end(), 0.0);
            let work = problem.running_rate(vm, 0) * problem.tasks.times(task)[vm];
            *price = guide.price(end, work + time + overdue);
        }
    }
}
