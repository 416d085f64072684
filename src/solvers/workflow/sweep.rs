//! Annealing by sweeps through a schedule.
//!
//! A window of two tasks slides along the order. The tasks before it have their ends, and those
//! after it the longest path that follows them. So the exact makespan of any change to the two,
//! in VM, gear or order, costs only a look at their edges.

use rand::RngExt;

use crate::engine::{Bin, Effort, Item, Problem, Random};
use crate::problems::workflow::{Schedule, Workflow, later};
use crate::solvers::common::acceptance::sample_acceptance_threshold;

/// The changes that are tried at each position.
const TRIES: usize = 3;

/// What a sweep minimises besides the objective, and how strictly.
#[derive(Clone, Copy, Debug)]
pub(super) struct AnnealingParameters {
    pub temperature: f64,
    /// The makespan past which each second costs `penalty`, for each path through the window.
    pub target: f64,
    pub penalty: f64,
}

/// A task with its VM and gear.
#[derive(Clone, Copy, Debug)]
struct Choice {
    task: Item,
    vm: Bin,
    gear: usize,
    seconds: f64,
}

/// A schedule under search, on some of the VMs.
#[derive(Clone, Debug)]
pub(super) struct Sweep<'a> {
    problem: &'a Workflow,
    allowed: &'a [Bin],
    window: Vec<Choice>,
    position: Vec<usize>,
    vms: Vec<Bin>,
    ends: Vec<f64>,
    /// The longest path from the start of each task, and from that of the next on its VM.
    tails: Vec<f64>,
    next_tails: Vec<f64>,
    /// For each VM: when it is free before the window, its tail after it, and its tasks.
    free: Vec<f64>,
    firsts: Vec<f64>,
    tasks: Vec<usize>,
    /// A Fenwick tree of the longest path over an edge that leaps the window, by where it lands.
    leaps: Vec<f64>,
    time_rate: f64,
}

impl<'a> Sweep<'a> {
    pub fn new(problem: &'a Workflow, allowed: &'a [Bin], start: &Schedule) -> Self {
        let (by_task, by_vm) = (vec![0.0; problem.items()], vec![0.0; problem.bins()]);
        let mut tasks = vec![0; problem.bins()];
        start.vms.iter().for_each(|&vm| tasks[vm] += 1);
        let choice = |task| choose(problem, task, start.vms[task], start.slots[task].gear);
        Self {
            problem,
            allowed,
            window: problem.order_of(start).into_iter().map(choice).collect(),
            position: vec![0; problem.items()],
            vms: start.vms.clone(),
            ends: start.slots.iter().map(|slot| slot.end).collect(),
            tails: by_task.clone(),
            next_tails: by_task.clone(),
            leaps: by_task,
            free: by_vm.clone(),
            firsts: by_vm,
            time_rate: problem.time_rate(|vm| tasks[vm] > 0),
            tasks,
        }
    }

    /// The steps that a sweep counts for.
    pub fn effort(problem: &Workflow) -> Effort {
        problem.pass_effort() * 16 + (problem.items() * problem.bins() / 32) as Effort
    }

    /// Tries changes at every position. Returns the makespan, and the cost in seconds or joules.
    pub fn sweep(&mut self, parameters: &AnnealingParameters, random: &mut Random) -> (f64, f64) {
        self.rewind(random);
        let mut work = 0.0;
        for at in 0..self.window.len() {
            if let Some(&second) = self.window.get(at + 1) {
                self.enter(second);
                self.stir(at, parameters, random);
            }
            work += self.work(self.window[at]);
            self.commit(self.window[at]);
        }
        let makespan = self.free.iter().copied().fold(0.0, later);
        (makespan, work + self.time_rate * makespan)
    }

    /// The schedule after a sweep.
    pub fn schedule(&self) -> Schedule {
        let mut gears = vec![0; self.window.len()];
        self.window.iter().for_each(|choice| gears[choice.task] = choice.gear);
        let order: Vec<_> = self.window.iter().map(|choice| choice.task).collect();
        self.problem.schedule_in(&order, &self.vms, |task| gears[task])
    }

    fn rewind(&mut self, random: &mut Random) {
        self.firsts.fill(0.0);
        for &Choice { task, vm, seconds, .. } in self.window.iter().rev() {
            let rest = self.problem.rest(task, vm, &self.vms, |child| self.tails[child]);
            self.next_tails[task] = self.firsts[vm];
            self.firsts[vm] = seconds + later(rest, self.firsts[vm]);
            self.tails[task] = self.firsts[vm];
        }
        if random.random_ratio(1, 3) {
            self.reorder(random.random());
        }
        self.window.iter().enumerate().for_each(|(at, choice)| self.position[choice.task] = at);
        self.free.fill(0.0);
        self.leaps.fill(0.0);
        self.enter(self.window[0]);
    }

    /// Gives tasks new neighbours, by sorting on a moment between their earliest end and their
    /// latest start. Each still follows its parents and the tasks before it on its VM.
    fn reorder(&mut self, lateness: f64) {
        let moment = |&Choice { task, .. }: &Choice| {
            (1.0 - lateness) * self.ends[task] - lateness * self.tails[task]
        };
        self.window.sort_by(|a, b| moment(a).total_cmp(&moment(b)));
    }

    fn enter(&mut self, Choice { task, vm, .. }: Choice) {
        self.firsts[vm] = self.next_tails[task];
        self.tails[task] = f64::NEG_INFINITY;
    }

    fn commit(&mut self, choice: Choice) {
        let (Choice { task, vm, .. }, tasks) = (choice, self.window.len());
        self.free[vm] = self.time(choice, self.free[vm]);
        for child in self.problem.graph().children(task) {
            let transfer = self.problem.transfer(child.data, vm, self.vms[child.task]);
            let path = self.ends[task] + transfer + self.tails[child.task];
            let mut node = tasks - 1 - self.position[child.task];
            while node < tasks && self.leaps[node] < path {
                self.leaps[node] = path;
                node |= node + 1;
            }
        }
    }

    /// The longest path that avoids the window at `at`.
    fn outside(&self, at: usize) -> f64 {
        let paths = self.free.iter().zip(&self.firsts).map(|(free, first)| free + first);
        let (mut longest, mut nodes) = (paths.fold(0.0, later), self.window.len() - at - 2);
        while nodes > 0 {
            longest = later(longest, self.leaps[nodes - 1]);
            nodes &= nodes - 1;
        }
        longest
    }

    fn stir(&mut self, at: usize, parameters: &AnnealingParameters, random: &mut Random) {
        let outside = self.outside(at);
        let mut pair = [self.window[at], self.window[at + 1]];
        pair.iter().for_each(|choice| self.tasks[choice.vm] -= 1);
        let emptied = self.opening(pair);
        self.time_rate -= emptied;
        let mut cost = self.cost(pair, outside, parameters);
        for _ in 0..TRIES {
            let Some(other) = self.propose(pair, random) else { continue };
            let rise = self.cost(other, outside, parameters) - cost;
            if rise <= sample_acceptance_threshold(parameters.temperature, random) {
                (pair, cost) = (other, cost + rise);
            }
        }
        let opened = self.opening(pair);
        for (offset, choice) in pair.into_iter().enumerate() {
            (self.window[at + offset], self.vms[choice.task]) = (choice, choice.vm);
            self.tasks[choice.vm] += 1;
        }
        if emptied + opened > 0.0 {
            self.time_rate = self.problem.time_rate(|vm| self.tasks[vm] > 0);
        }
    }

    #[inline]
    fn propose(&self, mut pair: [Choice; 2], random: &mut Random) -> Option<[Choice; 2]> {
        let (problem, bits) = (self.problem, random.random::<u64>());
        let one = (bits & 1) as usize;
        let draw = |shift: u32, count: usize| ((bits >> shift & 0xff_ffff) as usize * count) >> 24;
        // Mostly the same gear, and otherwise the next one up or down.
        let shifted = |choice: Choice, vm: Bin, turn: u64| {
            let gear = choice.gear.saturating_add_signed([0, 0, 1, -1][turn as usize & 3]);
            choose(problem, choice.task, vm, gear.min(problem.gears(vm).len() - 1))
        };
        let anywhere = self.allowed[draw(40, self.allowed.len())];
        let [first, second] = pair;
        let is_tied = || {
            let parents = problem.graph().parents(second.task);
            parents.binary_search_by_key(&first.task, |link| link.task).is_ok()
        };
        match bits >> 1 & 7 {
            0 | 1 if problem.gears(pair[one].vm).len() > 1 => {
                pair[one] = shifted(pair[one], pair[one].vm, bits >> 4 | 2);
            }
            0..=3 => pair[one] = shifted(pair[one], anywhere, bits >> 4),
            4 | 5 if first.vm != second.vm => {
                pair = [shifted(first, second.vm, bits >> 4), shifted(second, first.vm, bits >> 6)];
            }
            4 | 5 => {
                pair = [shifted(first, anywhere, bits >> 4), shifted(second, anywhere, bits >> 6)]
            }
            _ if is_tied() => return None,
            6 => pair = [second, first],
            _ => pair = [shifted(second, first.vm, bits >> 4), shifted(first, anywhere, bits >> 6)],
        }
        (pair[0].seconds + pair[1].seconds).is_finite().then_some(pair)
    }

    #[inline]
    fn cost(&mut self, pair: [Choice; 2], outside: f64, parameters: &AnnealingParameters) -> f64 {
        let [first, second] = pair;
        let end = self.time(first, self.free[first.vm]);
        self.time(second, if first.vm == second.vm { end } else { self.free[second.vm] });
        let [one, two] = pair.map(|Choice { task, vm, .. }| {
            let rest = self.problem.rest(task, vm, &self.vms, |child| self.tails[child]);
            self.ends[task] + later(rest, self.firsts[vm])
        });
        let over = |path: f64| later(path - parameters.target, 0.0);
        let makespan = later(outside, later(one, two));
        self.work(first)
            + self.work(second)
            + (self.time_rate + self.opening(pair)) * makespan
            + parameters.penalty * (over(makespan) + over(later(one, two)))
    }

    /// Runs a task on a VM that is `free` from then on, and returns its end.
    #[inline]
    fn time(&mut self, Choice { task, vm, seconds, .. }: Choice, free: f64) -> f64 {
        let ready = self.problem.ready(task, vm, &self.vms, |parent| self.ends[parent]);
        (self.vms[task], self.ends[task]) = (vm, later(ready, free) + seconds);
        self.ends[task]
    }

    #[inline]
    fn work(&self, choice: Choice) -> f64 {
        self.problem.running_rate(choice.vm, choice.gear) * choice.seconds
    }

    /// The standing rate of the VMs that are on only for this pair.
    #[inline]
    fn opening(&self, [first, second]: [Choice; 2]) -> f64 {
        let rate = |vm: Bin| if self.tasks[vm] > 0 { 0.0 } else { self.problem.opening_rate(vm) };
        rate(first.vm) + if first.vm == second.vm { 0.0 } else { rate(second.vm) }
    }
}

#[inline]
fn choose(problem: &Workflow, task: Item, vm: Bin, gear: usize) -> Choice {
    Choice { task, vm, gear, seconds: problem.seconds(task, vm, gear) }
}
