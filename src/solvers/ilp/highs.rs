//! HiGHS reports only when it ends and cannot be interrupted. So it runs in ever longer passes, each
//! from the best answer of the last, and a run that is cut short loses only the current one.

use highs::{HighsModelStatus, HighsSolutionStatus};

use super::task::{Report, Task};
use super::translate::translate;

const FIRST_PASS_SECONDS: f64 = 2.0;
const GROWTH: f64 = 4.0;
/// HiGHS looks at its clock rarely, so it is told to end early.
const SHARE_OF_TIME: f64 = 0.9;
/// The relative gap at which HiGHS stops.
const GAP: f64 = 1e-7;

pub(super) fn solve(task: &Task) -> Option<()> {
    let variables = &task.job.model.variables;
    let mut start: Option<Vec<f64>> =
        task.job.ceiling.map(|_| variables.iter().map(|variable| variable.start).collect());
    let (mut pass, mut presolve) = (FIRST_PASS_SECONDS, true);
    loop {
        // Only the inner model gives the bound, and it takes neither options nor start along.
        let mut model = translate(task, good_lp::highs).try_into_inner().ok()?;
        let left = task.time_left()?.as_secs_f64() * SHARE_OF_TIME;
        let is_last = left < GROWTH * pass;
        model.try_set_option("time_limit", if is_last { left } else { pass }).ok()?;
        model.try_set_option("threads", 1).ok()?;
        model.try_set_option("mip_rel_gap", GAP).ok()?;
        model.try_set_option("presolve", if presolve { "choose" } else { "off" }).ok()?;
        if let Some(start) = &start {
            model.try_set_solution(Some(start), None, None, None).ok()?;
        }
        let solved = model.try_solve().ok()?;
        if solved.primal_solution_status() == HighsSolutionStatus::Feasible {
            let values = start.insert(solved.get_solution().columns().to_vec());
            task.report(Report::Solution(values.clone()));
            // Presolve now and then takes a start for cheaper than it is, and prunes by that.
            let cost = task.job.model.cost(values) * task.scale;
            if presolve && cost - solved.objective_value() > GAP * cost.abs() {
                presolve = false;
                continue;
            }
        }
        let bound = || solved.double_info_value(c"mip_dual_bound").ok();
        match solved.status() {
            HighsModelStatus::ReachedTimeLimit if !is_last => {
                task.report_bound(bound()?);
                pass *= GROWTH;
            }
            HighsModelStatus::Optimal | HighsModelStatus::ReachedTimeLimit => {
                return bound().map(|bound| task.report_bound(bound));
            }
            HighsModelStatus::Infeasible => {
                task.report(Report::Infeasible);
                return Some(());
            }
            _ => return None,
        }
    }
}
