use schemars::JsonSchema;
use serde::Deserialize;

use super::goal::Goal;
use crate::engine::{Bin, Context, Meter, Problem, SolveError, Solver};
use crate::math::SharedSort;
use crate::problems::workflow::{Schedule, Workflow};
use crate::solvers::common::best_solution::BestSolution;

/// Of many VMs, one in so many is switched off at once, which keeps the rounds few.
const BATCH: usize = 16;

/// Enhanced HEFT (Thanavanich and Uthayopas 2013): the VMs that do the least work for their energy
/// are switched off, and HEFT runs on the rest, while the deadline holds.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Eheft {}

impl Solver<Workflow> for Eheft {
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

impl Eheft {
    pub(super) fn schedule(&self, goal: &Goal, meter: &mut Meter) -> Schedule {
        let problem = goal.problem;
        let work: Vec<_> = (0..problem.items()).map(|task| mean_seconds(problem, task)).collect();
        let all: Vec<_> = (0..problem.bins()).collect();
        let mut on = by_effectiveness(problem, &goal.heft, &work, &all);
        let mut best = BestSolution::new(goal.heft.clone(), goal.compute_score(&goal.heft));
        let mut batch = usize::MAX;
        // If one VM cannot be spared, neither can another of its type.
        let mut is_needed = vec![false; problem.types().len()];
        while on.len() > 1 && meter.affords(problem.heft_effort(on.len())) {
            batch = batch.min(on.len() / BATCH).max(1);
            let spare = on.iter().copied().filter(|&vm| !is_needed[problem.type_of(vm)]);
            let off: Vec<_> = spare.take(batch).collect();
            let Some(&first) = off.first() else { break };
            let mut rest: Vec<_> = on.iter().copied().filter(|vm| !off.contains(vm)).collect();
            rest.sort_unstable();
            let schedule = problem.heft_on(&rest, |_, _| 0);
            if goal.is_met_by(&schedule) {
                on = by_effectiveness(problem, &schedule, &work, &rest);
                let score = goal.compute_score(&schedule);
                best.replace_if_better(schedule, score);
            } else {
                is_needed[problem.type_of(first)] = off.len() == 1;
                batch = off.len() / 2;
            }
        }
        best.solution
    }
}

/// A measure of a task's work that is the same wherever it runs.
fn mean_seconds(problem: &Workflow, task: usize) -> f64 {
    let times = || problem.tasks().times(task).iter().filter(|seconds| seconds.is_finite());
    times().sum::<f64>() / times().count().max(1) as f64
}

/// Those of `vms` that have a task, by rising work for each joule that switching off would save.
fn by_effectiveness(
    problem: &Workflow,
    schedule: &Schedule,
    work: &[f64],
    vms: &[Bin],
) -> Vec<Bin> {
    let mut totals = vec![None; problem.bins()];
    for ((&vm, slot), work) in schedule.vms.iter().zip(&schedule.slots).zip(work) {
        let (done, busy) = totals[vm].get_or_insert((0.0, 0.0));
        (*done, *busy) = (*done + work, *busy + (slot.end - slot.start));
    }
    let makespan = schedule.makespan();
    let rated = vms.iter().filter_map(|&vm| {
        let ((done, busy), machine) = (totals[vm]?, problem.machine(vm));
        let standing = if machine.always_on { 0.0 } else { machine.idle * makespan };
        let joules = standing + problem.gears(vm)[0].added * busy;
        // Without power figures, the VM that does least goes first.
        Some((done / joules.max(1e-9), vm))
    });
    let mut rated: Vec<_> = rated.collect();
    rated.sort_by_scalar(|entry| entry.0);
    rated.into_iter().map(|(_, vm)| vm).collect()
}
