//! Random workflows small enough for brute force, which between them use every feature.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use wattpack::engine::{Bin, Problem, Random};
use wattpack::problems::mapping::{Edge, Level, Objective, Task, Vm, Workload};
use wattpack::problems::workflow::Workflow;

/// At a bandwidth of so many Gbit/s, a GiB takes a second.
pub const GIB_A_SECOND: f64 = 8.589934592;

/// A workflow of at most three VMs and six tasks. Times are in halves, so ties and exact fits occur.
pub fn tiny_workload(seed: u64) -> Workload {
    let random = &mut Random::seed_from_u64(seed);
    let machines = [1, 2, 2, 3, 3, 3][random.random_range(0..6)];
    let (mut vms, mut left) = (Vec::new(), machines);
    while left > 0 {
        let count = if left > 1 && random.random_bool(0.3) { 2 } else { 1 };
        vms.push(Vm { count: Some(count), ..vm(vms.len(), random) });
        left -= count;
    }
    let (items, tables) = (random.random_range(2..=6), [0.0, 0.5, 1.0][random.random_range(0..3)]);
    let mut tasks: Vec<_> = (0..items).map(|index| task(index, machines, tables, random)).collect();
    let (density, mut edges) = (random.random_range(0.1..0.8), Vec::new());
    for (index, to) in tasks.iter().enumerate() {
        for from in &tasks[..index] {
            let edge = Edge { from: from.id.clone(), to: to.id.clone(), data: halves(4, random) };
            edges.extend(random.random_bool(density).then_some(edge));
        }
    }
    tasks.shuffle(random);
    let objective = if random.random_bool(0.7) { Objective::Energy } else { Objective::Makespan };
    let mut workload = Workload { objective, deadline: None, vms, tasks, edges };
    let heft = Workflow::new(&workload).unwrap().heft().makespan();
    let factor = [0.8, 0.95, 1.0, 1.1, 1.5, 3.0][random.random_range(0..6)];
    workload.deadline = random.random_bool(0.75).then_some(factor * heft);
    workload
}

/// The tiny workflows of the first `count` seeds, each with its seed.
pub fn tiny_workflows(count: u64) -> impl Iterator<Item = (u64, Workflow)> {
    (0..count).map(|seed| (seed, Workflow::new(&tiny_workload(seed)).unwrap()))
}

/// Zero comes more often than the rest.
fn halves(most: i32, random: &mut Random) -> f64 {
    f64::from(random.random_range(-1..=most).max(0)) / 2.0
}

fn vm(index: usize, random: &mut Random) -> Vm {
    let (idle, added) = (halves(30, random), halves(120, random));
    // Some levels cost more for the same work than the full speed does.
    let level = |frequency: f64| {
        let power = idle + added * frequency * random.random_range(0.2..1.1);
        random.random_bool(0.4).then_some(Level { frequency, power })
    };
    Vm {
        id: format!("vm{index}"),
        levels: [0.8, 0.5].into_iter().filter_map(level).collect(),
        speed: Some(0.5 * f64::from(random.random_range(1..=4))),
        power: Some(vec![idle, idle + added]),
        always_on: random.random_bool(0.25),
        failure_rate: if random.random_bool(0.25) { 0.03 } else { 0.0 },
        bandwidth: Some(GIB_A_SECOND * f64::from(random.random_range(1..=2))),
        count: None,
    }
}

fn task(index: usize, machines: usize, tables: f64, random: &mut Random) -> Task {
    let length = (!random.random_bool(tables)).then(|| halves(8, random));
    let time = |_| random.random_bool(0.88).then(|| halves(8, random));
    Task {
        id: format!("task{index}"),
        times: length.is_none().then(|| (0..machines).map(time).collect()),
        length,
        count: None,
        reliability: if random.random_bool(0.25) { 0.9 } else { 0.0 },
    }
}

/// The least objective over all VMs, gears and orders, if any schedule is feasible.
pub fn optimum(problem: &Workflow) -> Option<f64> {
    let mut search = Search { problem, placed: vec![None; problem.items()], best: f64::INFINITY };
    search.extend(0.0, 0.0, 0.0);
    Some(search.best).filter(|best| best.is_finite())
}

/// Tasks are added by rising start, each as early as it can, since waiting never saves anything.
struct Search<'a> {
    problem: &'a Workflow,
    /// The VM and the end of each task so far.
    placed: Vec<Option<(Bin, f64)>>,
    best: f64,
}

impl Search<'_> {
    fn extend(&mut self, last_start: f64, makespan: f64, joules: f64) {
        let (problem, cost) = (self.problem, self.cost(makespan, joules));
        if cost >= self.best || makespan > problem.latest_end() {
            return;
        }
        if self.placed.iter().all(Option::is_some) {
            self.best = cost;
        }
        for task in 0..problem.items() {
            for vm in 0..problem.bins() {
                let Some(start) = self.start(task, vm).filter(|&s| s >= last_start) else {
                    continue;
                };
                for (index, gear) in problem.gears(vm).iter().enumerate() {
                    let seconds = problem.seconds(task, vm, index);
                    if seconds.is_finite() {
                        let end = start + seconds;
                        self.placed[task] = Some((vm, end));
                        self.extend(start, makespan.max(end), joules + gear.added * seconds);
                        self.placed[task] = None;
                    }
                }
            }
        }
    }

    /// When a task can start on a VM, if it is still to place and its parents are not.
    fn start(&self, task: usize, vm: Bin) -> Option<f64> {
        if self.placed[task].is_some() {
            return None;
        }
        let ends = self.placed.iter().flatten().filter(|at| at.0 == vm).map(|at| at.1);
        self.problem.graph().parents(task).iter().try_fold(ends.fold(0.0, f64::max), |s, link| {
            let (from, end) = self.placed[link.task]?;
            Some(s.max(end + self.problem.transfer(link.data, from, vm)))
        })
    }

    fn cost(&self, makespan: f64, joules: f64) -> f64 {
        let machines = self.problem.tasks().machines().iter().enumerate();
        let is_used = |vm| self.placed.iter().flatten().any(|at| at.0 == vm);
        let on = machines.filter(|(vm, machine)| machine.always_on || is_used(*vm));
        match self.problem.objective() {
            Objective::Makespan => makespan,
            Objective::Energy => (joules + makespan * on.map(|m| m.1.idle).sum::<f64>()) / 3600.0,
        }
    }
}
