//! microlp can be paused, so its answers and bounds are reported as it goes.

use std::time::Duration;

use good_lp::solvers::WithTimeLimit;
use good_lp::{ResolutionError, SolverModel, WithMipGap};
use microlp::{ResumeOptions, SolveOutcome};

use super::task::{Report, Task};
use super::translate::translate;

const BETWEEN_REPORTS: Duration = Duration::from_millis(50);

pub(super) fn solve(task: &Task) -> Option<()> {
    // `good_lp` hands the search over only with a solution, so any gap ends this first call.
    let model = translate(task, good_lp::microlp).with_mip_gap(f32::MAX).ok()?;
    let first = model.with_time_limit(task.time_left()?.as_secs_f64()).solve();
    if matches!(first, Err(ResolutionError::Infeasible)) {
        task.report(Report::Infeasible);
    }
    let (mut outcome, mut best) = (SolveOutcome::Solution(first.ok()?.into_inner()), f64::INFINITY);
    loop {
        if let Some(solution) = outcome.solution().filter(|solution| solution.objective() < best) {
            best = solution.objective();
            task.report(Report::Solution(solution.iter().map(|(_, value)| value).collect()));
        }
        if outcome.is_optimal() {
            task.report_bound(best);
            return Some(());
        }
        outcome.stats().best_bound.into_iter().for_each(|bound| task.report_bound(bound));
        let mut options = ResumeOptions::default();
        options.time_limit = Some(task.time_left()?.min(BETWEEN_REPORTS));
        outcome = outcome.resume_with(options).ok()?;
    }
}
