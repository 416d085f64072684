use schemars::JsonSchema;
use serde::Deserialize;

use super::goal::Goal;
use crate::engine::{Bin, Context, Item, Meter, Problem, SolveError, Solver};
use crate::problems::workflow::{Link, Planner, Schedule, Workflow};
use crate::solvers::common::best_solution::BestSolution;

/// How often the sub-deadlines are bisected after they have led past the deadline.
const RETRIES: usize = 7;

/// Task mapping and merging (Xie and others): each task takes the most efficient type of VM that
/// meets its share of the deadline, and tasks in series are joined on one VM.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MapMerge {
    /// Whether single tasks go to the most efficient type. If not, they go where they end first.
    pub map: bool,
    /// Whether tasks in series are merged.
    pub merge: bool,
}

impl Default for MapMerge {
    fn default() -> Self {
        Self { map: true, merge: true }
    }
}

impl Solver<Workflow> for MapMerge {
    fn is_one_pass(&self) -> bool {
        true
    }

    fn search(&self, context: &mut Context<Workflow>) -> Result<(), SolveError> {
        let (problem, meter) = (context.problem, &mut context.meter);
        let goal = Goal::new(problem, meter);
        let order = problem.by_rank(&(0..problem.bins()).collect::<Vec<_>>(), |_, _| 0);
        let mut best = BestSolution::new(None, (f64::INFINITY, f64::INFINITY));
        // Tasks compete for the VMs, so early ones that use all their time can make later ones
        // late. Then less time is shared out. With none, each task goes where it ends first.
        let (mut kept, mut missed) = (0.0, goal.limit.min(f64::MAX));
        for attempt in 0..=RETRIES {
            let horizon = if attempt == 0 { missed } else { kept + (missed - kept) / 2.0 };
            let round = Round { goal: &goal, order: &order, horizon, maps: self.map };
            let Some(schedule) = round.run(self.merge, meter) else { break };
            if !goal.is_met_by(&schedule) {
                missed = horizon;
                continue;
            }
            kept = horizon;
            let score = goal.compute_score(&schedule);
            best.replace_if_better(Some(schedule), score);
            if attempt == 0 {
                break;
            }
        }
        context.offer_answer(best.solution.unwrap_or(goal.heft));
        Ok(())
    }
}

/// The method under one set of sub-deadlines.
struct Round<'a> {
    goal: &'a Goal<'a>,
    order: &'a [Item],
    /// The seconds that are shared out.
    horizon: f64,
    maps: bool,
}

impl Round<'_> {
    /// Maps and merges by turns, until nothing improves.
    fn run(&self, merges: bool, meter: &mut Meter) -> Option<Schedule> {
        let Goal { problem, heft, .. } = self.goal;
        let makespan = heft.makespan().max(f64::MIN_POSITIVE);
        // The critical path is that of HEFT, which counts the waits for a VM too.
        let due: Vec<_> = heft.slots.iter().map(|at| at.end / makespan * self.horizon).collect();
        let effort = problem.heft_effort(problem.bins());
        let mut joined = vec![false; problem.items()];
        let mut best = meter.affords(effort).then(|| self.map(&due, &joined))?;
        while merges && self.merge(&best, &due, &mut joined) && meter.affords(effort) {
            let schedule = self.map(&due, &joined);
            if self.goal.compute_score(&schedule) >= self.goal.compute_score(&best) {
                break;
            }
            best = schedule;
        }
        Some(best)
    }

    /// Places each task, together with those that are `joined` to their parent after it.
    fn map(&self, due: &[f64], joined: &[bool]) -> Schedule {
        let problem = self.goal.problem;
        let mut planner = Planner::new(problem);
        let mut is_on: Vec<_> = (0..problem.bins()).map(|v| problem.machine(v).always_on).collect();
        let (mut unit, mut seconds) = (Vec::new(), vec![0.0; problem.types().len()]);
        for &head in self.order.iter().filter(|&&task| !joined[task]) {
            let next = |&task: &Item| Some(sequel(problem, task)?.task).filter(|&t| joined[t]);
            unit.clear();
            unit.extend(std::iter::successors(Some(head), next));
            for (sum, kind) in seconds.iter_mut().zip(problem.types()) {
                *sum = unit.iter().map(|&task| problem.seconds(task, kind.vms[0], 0)).sum();
            }
            let (due, saves) = (due[unit[unit.len() - 1]], self.maps || unit.len() > 1);
            let choices = (0..problem.bins()).filter_map(|vm| {
                let seconds = Some(seconds[problem.type_of(vm)]).filter(|s| s.is_finite())?;
                let end = planner.slot(head, vm, 0, seconds).end;
                let thrifty = (end.max(due), joules(problem, vm, seconds), !is_on[vm], end);
                Some((if saves { thrifty } else { (end, 0.0, false, 0.0) }, vm))
            });
            let choice = choices.reduce(|best, other| if other < best { other } else { best });
            let vm = choice.map(|(_, vm)| vm);
            vm.into_iter().for_each(|vm| is_on[vm] = true);
            for &task in &unit {
                planner.place_soonest(task, vm.map(|vm| (vm, 0)).into_iter());
            }
        }
        planner.into_schedule()
    }

    /// Joins tasks in series wherever one type runs them by the later one's sub-deadline, for no
    /// more energy than they take in `schedule`. Says whether it joined any.
    fn merge(&self, schedule: &Schedule, due: &[f64], joined: &mut [bool]) -> bool {
        let (problem, Schedule { vms, slots }) = (self.goal.problem, schedule);
        let types = || problem.types().iter().map(|kind| kind.vms[0]);
        let spent = |task: Item| joules(problem, vms[task], problem.seconds(task, vms[task], 0));
        let (mut sums, mut has_joined) = (vec![[0.0; 2]; problem.types().len()], false);
        for &head in self.order {
            if joined[head] || sequel(problem, head).is_none() {
                continue;
            }
            let add = |sums: &mut [[f64; 2]], task| {
                for ([time, energy], vm) in sums.iter_mut().zip(types()) {
                    let seconds = problem.seconds(task, vm, 0);
                    (*time, *energy) = (*time + seconds, *energy + joules(problem, vm, seconds));
                }
            };
            sums.fill([0.0; 2]);
            add(&mut sums, head);
            let (mut last, mut apart) = (head, spent(head));
            while let Some(Link { task, data }) = sequel(problem, last) {
                let waiting = problem.transfer(data, vms[last], vms[task]);
                apart += spent(task) + waiting * problem.machine(vms[task]).idle;
                add(&mut sums, task);
                let window = due[task] - slots[head].start;
                let pays = |&[time, energy]: &[f64; 2]| time <= window && energy <= apart;
                if !joined[task] && !sums.iter().any(pays) {
                    break;
                }
                has_joined |= !std::mem::replace(&mut joined[task], true);
                last = task;
            }
        }
        has_joined
    }
}

/// The only child of a task, if it has no other parent.
fn sequel(problem: &Workflow, task: Item) -> Option<Link> {
    match *problem.graph().children(task) {
        [child] if problem.graph().parents(child.task).len() == 1 => Some(child),
        _ => None,
    }
}

/// All that a VM draws while it works for so long at full speed.
fn joules(problem: &Workflow, vm: Bin, seconds: f64) -> f64 {
    (problem.machine(vm).idle + problem.gears(vm)[0].added) * seconds
}
