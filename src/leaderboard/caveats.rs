//! Runs whose result is valid but not comparable without a remark.

use super::Run;

/// Counts of the runs that have an objective and that the tables mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caveats {
    /// Runs whose solver did not improve on its heuristic start.
    pub returned_start: usize,
    /// Runs of an outside solver under an evaluation budget that reported no count.
    pub unreported_evaluations: usize,
    /// Runs of an outside solver that reported more evaluations than the budget.
    pub excess_evaluations: usize,
}

impl Caveats {
    pub(super) fn count_runs<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Self {
        let mut caveats = Self::default();
        for run in runs.into_iter().filter(|run| run.objective.is_some()) {
            caveats.returned_start += usize::from(run.returned_start);
            match (run.evaluation_limit.filter(|_| run.outside), run.evaluations) {
                (Some(_), None) => caveats.unreported_evaluations += 1,
                (Some(limit), Some(count)) if count > limit => caveats.excess_evaluations += 1,
                _ => {}
            }
        }
        caveats
    }
}
