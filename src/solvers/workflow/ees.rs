use schemars::JsonSchema;
use serde::Deserialize;

use super::goal::Goal;
use crate::engine::{Context, Item, Meter, Problem, SolveError, Solver};
use crate::problems::workflow::{Schedule, Slot, Workflow};
use crate::solvers::common::best_solution::BestSolution;

/// Frequencies come in steps, so a pass leaves slack for the next. The last one takes it all.
const PASSES: usize = 4;

/// Enhanced energy-efficient scheduling (Huang and others 2012): the VMs and order of HEFT, with
/// the slack of each path shared among its tasks by lowering their frequency.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ees {
    /// Whether the time between HEFT's makespan and the deadline is slack too, if that saves energy.
    pub stretch: bool,
}

impl Default for Ees {
    fn default() -> Self {
        Self { stretch: true }
    }
}

impl Solver<Workflow> for Ees {
    fn is_one_pass(&self) -> bool {
        true
    }

    fn search(&self, context: &mut Context<Workflow>) -> Result<(), SolveError> {
        let goal = Goal::new(context.problem, &mut context.meter);
        let schedule = self.schedule(&goal, &mut context.meter);
        context.offer_answer(schedule);
        Ok(())
    }
}

impl Ees {
    pub(super) fn schedule(&self, goal: &Goal, meter: &mut Meter) -> Schedule {
        let problem = goal.problem;
        let (order, makespan) = (problem.order_of(&goal.heft), goal.heft.makespan());
        let stretched = problem.deadline().filter(|_| self.stretch && goal.limit > makespan);
        let mut best = BestSolution::new(goal.heft.clone(), goal.compute_score(&goal.heft));
        for horizon in [makespan].into_iter().chain(stretched) {
            let mut schedule = goal.heft.clone();
            for pass in 1..=PASSES {
                if meter.affords(8 * problem.pass_effort()) {
                    slow_down(problem, &order, &mut schedule, horizon, pass == PASSES);
                }
            }
            let score = goal.compute_score(&schedule);
            best.replace_if_better(schedule, score);
        }
        best.solution
    }
}

/// What follows the start of a task, through its children and the later tasks of its VM.
#[derive(Clone, Copy, Default)]
struct Tail {
    /// The seconds of the longest path.
    seconds: f64,
    /// The same without the task itself.
    rest: f64,
    /// The most seconds of any path that a lower frequency could stretch.
    work: f64,
}

fn tails(problem: &Workflow, order: &[Item], schedule: &Schedule) -> Vec<Tail> {
    let mut tails = vec![Tail::default(); order.len()];
    let mut next = vec![Tail::default(); problem.bins()];
    for &task in order.iter().rev() {
        let (vm, Slot { start, end, gear }) = (schedule.vms[task], schedule.slots[task]);
        let rest = problem.rest(task, vm, &schedule.vms, |child| tails[child].seconds);
        let rest = rest.max(next[vm].seconds);
        let children = problem.graph().children(task).iter().map(|child| tails[child.task].work);
        let own = if gear + 1 < problem.gears(vm).len() { end - start } else { 0.0 };
        let work = own + children.fold(next[vm].work, f64::max);
        tails[task] = Tail { seconds: rest + (end - start), rest, work };
        next[vm] = tails[task];
    }
    tails
}

/// Gives each task in turn its share of the slack before `horizon`, or all of it if `is_greedy`,
/// and the cheapest gear that fits.
fn slow_down(
    problem: &Workflow,
    order: &[Item],
    schedule: &mut Schedule,
    horizon: f64,
    is_greedy: bool,
) {
    let tails = tails(problem, order, schedule);
    let (Schedule { vms, slots }, mut free) = (schedule, vec![0.0; problem.bins()]);
    for &task in order {
        let (vm, old, Tail { rest, work, .. }) = (vms[task], slots[task], tails[task]);
        let start = problem.ready(task, vm, vms, |parent| slots[parent].end).max(free[vm]);
        let seconds = |gear| problem.seconds(task, vm, gear);
        // A task that no VM may run keeps the time that HEFT gave it.
        let held = Some(seconds(old.gear)).filter(|s| s.is_finite()).unwrap_or(old.end - old.start);
        let share = if is_greedy || work <= held { 1.0 } else { held / work };
        let allowed = held + share * (horizon - rest - start - held);
        let energy = |gear: usize| problem.gears(vm)[gear].added * seconds(gear);
        let gear = (old.gear + 1..problem.gears(vm).len())
            .take_while(|&gear| seconds(gear) <= allowed)
            .fold(old.gear, |best, gear| if energy(gear) < energy(best) { gear } else { best });
        free[vm] = start + if gear == old.gear { held } else { seconds(gear) };
        slots[task] = Slot { start, end: free[vm], gear };
    }
}
