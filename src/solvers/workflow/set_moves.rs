//! Annealing that moves connected sets of tasks, where moving one task would cut a heavy edge.

use rand::RngExt;

use super::trial::lateness;
use crate::engine::{Bin, Context, Item, Problem, Random, UNASSIGNED};
use crate::problems::workflow::{Schedule, Workflow, later};
use crate::solvers::common::acceptance::sample_acceptance_threshold;
use crate::solvers::common::cooling::CoolingSchedule;

/// In units of the cost of an average task.
const COOLING: CoolingSchedule = CoolingSchedule::between(0.5, 0.01);
/// The weight of the root mean square of the VMs' ends, which gives plateaus a gradient.
const SMOOTHING_WEIGHT: f64 = 0.5;
/// The cost of a second past the deadline, as a multiple of an average second.
const LATENESS_PENALTY: f64 = 8.0;
/// The moves between two attempts to reorder the tasks by list scheduling.
const REORDER_INTERVAL: usize = 128;

/// Anneals from the best schedule of `context` until its budget ends, and offers the result.
pub(super) fn anneal_connected_sets(context: &mut Context<Workflow>) {
    let problem = context.problem;
    let Some(start) = context.best().map(|best| best.answer.clone()) else { return };
    let start_cost = problem.value(&start) / problem.objective_of(1.0);
    let unit = start_cost / problem.items() as f64;
    let cost_rate = start_cost / start.makespan().max(f64::MIN_POSITIVE);
    let mut state = SetMoveState::new(problem, &start, cost_rate);
    let mut current = state.evaluate();
    let mut best_score = current.score;
    let mut best = None;
    let Context { meter, random, .. } = context;
    let mut move_count = 0;
    while meter.spend(2 * problem.pass_effort() + problem.bins() as u64 / 4) {
        move_count += 1;
        if move_count % REORDER_INTERVAL == 0 && meter.affords(problem.heft_effort(1)) {
            let mut reordered =
                SetMoveState::new(problem, &problem.schedule_assignment(&state.vms), cost_rate);
            let evaluation = reordered.evaluate();
            if evaluation.cost <= current.cost {
                state = reordered;
                current = evaluation;
            }
        } else {
            state.apply_random_move(random);
            let evaluation = state.evaluate();
            let temperature = unit * COOLING.get_temperature(meter.progress());
            if evaluation.cost - current.cost <= sample_acceptance_threshold(temperature, random) {
                current = evaluation;
            } else {
                state.undo_move();
            }
        }
        if current.score < best_score {
            best_score = current.score;
            best = Some(problem.schedule_in(&state.order, &state.vms, |task| state.get_gear(task)));
        }
    }
    if let Some(best) = best {
        context.offer_answer(best);
    }
}

struct Evaluation {
    /// The lateness, and the objective in seconds or joules.
    score: (f64, f64),
    /// What the annealing minimises.
    cost: f64,
}

/// An assignment whose tasks are timed in a fixed order.
struct SetMoveState<'a> {
    problem: &'a Workflow,
    /// The objective for each second of the start's makespan.
    cost_rate: f64,
    order: Vec<Item>,
    vms: Vec<Bin>,
    gears: Vec<usize>,
    ends: Vec<f64>,
    /// The tasks of the last move, with their previous VMs.
    undo_log: Vec<(Item, Bin)>,
}

impl<'a> SetMoveState<'a> {
    fn new(problem: &'a Workflow, start: &Schedule, cost_rate: f64) -> Self {
        Self {
            problem,
            cost_rate,
            order: problem.order_of(start),
            vms: start.vms.clone(),
            gears: start.slots.iter().map(|slot| slot.gear).collect(),
            ends: vec![0.0; problem.items()],
            undo_log: Vec::new(),
        }
    }

    fn get_gear(&self, task: Item) -> usize {
        self.gears[task].min(self.problem.gears(self.vms[task]).len() - 1)
    }

    fn evaluate(&mut self) -> Evaluation {
        let problem = self.problem;
        let mut free = vec![None; problem.bins()];
        let mut running_cost = 0.0;
        for &task in &self.order {
            let vm = self.vms[task];
            let gear = self.get_gear(task);
            let seconds = problem.seconds(task, vm, gear);
            if seconds.is_infinite() {
                return Evaluation { score: (seconds, seconds), cost: seconds };
            }
            let ready = problem.ready(task, vm, &self.vms, |parent| self.ends[parent]);
            self.ends[task] = later(ready, free[vm].unwrap_or(0.0)) + seconds;
            free[vm] = Some(self.ends[task]);
            running_cost += problem.running_rate(vm, gear) * seconds;
        }
        let makespan = free.iter().flatten().copied().fold(0.0, later);
        let squares: f64 = free.iter().flatten().map(|end| end * end).sum();
        let time_rate = problem.time_rate(|vm| free[vm].is_some());
        let objective = running_cost + time_rate * makespan;
        let late_seconds = lateness(problem, makespan);
        let smoothing = SMOOTHING_WEIGHT * time_rate * (squares / free.len() as f64).sqrt();
        let cost = objective + smoothing + LATENESS_PENALTY * self.cost_rate * late_seconds;
        Evaluation { score: (late_seconds, objective), cost }
    }

    /// Moves a set to a neighbour's VM or a random one, and sometimes another set back.
    fn apply_random_move(&mut self, random: &mut Random) {
        let graph = self.problem.graph();
        self.undo_log.clear();
        let seed = random.random_range(0..self.vms.len());
        let source = self.vms[seed];
        let links = if random.random() { graph.parents(seed) } else { graph.children(seed) };
        let mut target = source;
        if !links.is_empty() && random.random() {
            target = self.vms[links[random.random_range(0..links.len())].task];
        }
        if target == source {
            target = (source + random.random_range(1..self.problem.bins())) % self.problem.bins();
        }
        let offset = random.random_range(0..self.vms.len());
        let mut tasks = (offset..self.vms.len()).chain(0..offset);
        let partner = tasks.find(|&task| self.vms[task] == target).filter(|_| random.random());
        // Both sets are marked before either moves, so that neither grows into the other.
        let max_size = 2 << random.random_range(0..=self.vms.len().ilog2());
        for seed in [seed].into_iter().chain(partner) {
            self.mark_connected_set(seed, max_size, random);
        }
        for &(task, previous) in &self.undo_log {
            self.vms[task] = if previous == source { target } else { source };
        }
    }

    /// Logs and unassigns about `max_size` tasks of the VM of `seed`, breadth first from it over
    /// the edges that exceed a random threshold.
    fn mark_connected_set(&mut self, seed: Item, max_size: usize, random: &mut Random) {
        let graph = self.problem.graph();
        let get_links = |task| graph.parents(task).iter().chain(graph.children(task));
        let max_data = get_links(seed).map(|link| link.data).fold(0.0, later);
        let min_data = max_data * random.random_range(-0.3..1.0_f64).max(0.0);
        let vm = std::mem::replace(&mut self.vms[seed], UNASSIGNED);
        let mut index = self.undo_log.len();
        let max_length = index + max_size;
        self.undo_log.push((seed, vm));
        while index < self.undo_log.len() && self.undo_log.len() < max_length {
            for link in get_links(self.undo_log[index].0) {
                if link.data > min_data && self.vms[link.task] == vm {
                    self.vms[link.task] = UNASSIGNED;
                    self.undo_log.push((link.task, vm));
                }
            }
            index += 1;
        }
    }

    fn undo_move(&mut self) {
        for (task, vm) in self.undo_log.drain(..) {
            self.vms[task] = vm;
        }
    }
}
