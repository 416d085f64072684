//! Finds a first feasible solution where a construction has failed.

use super::best_solution::BestAssignment;
use crate::engine::{Bound, Context, Effort, Problem, UNASSIGNED};

/// The steps of the shortest attempt: a constant, and a number for each item.
const MIN_EFFORT: Effort = 50_000;
const EFFORT_PER_ITEM: Effort = 1_200;
/// A problem with no more items has few attempts, since it is more likely infeasible than hard.
const MAX_TINY_ITEMS: usize = 40;
const FEW_ATTEMPTS: usize = 7;

/// If the run has no feasible solution, restarts [`Problem::repair`] on every thread until it gives
/// one, for at most two thirds of the budget. Offers the results, and keeps the best in `best`.
pub(crate) fn repair_if_infeasible<P: Problem>(
    best: &mut BestAssignment,
    context: &mut Context<P>,
) {
    let problem = context.problem;
    // A feasible score is of no use if the moves from the problem's start cannot be made.
    if context.objective().is_some() || best.score.is_feasible() && problem.start().is_none() {
        return;
    }
    let attempt_count = match context.bound() {
        Bound::Infeasible(_) => 2,
        _ if problem.items() <= MAX_TINY_ITEMS => FEW_ATTEMPTS,
        _ => usize::MAX,
    };
    let unassigned = vec![UNASSIGNED; problem.items()];
    let mut remaining_effort = context.meter.left() / 3 * 2;
    for attempt in 0..attempt_count {
        if remaining_effort == 0 || !context.searching() {
            return;
        }
        // The ruler sequence gives equal effort to attempts of each length.
        let effort = (MIN_EFFORT + EFFORT_PER_ITEM * problem.items() as Effort)
            << (attempt + 1).trailing_zeros();
        let start_effort = context.meter.used();
        let first_run = attempt * context.threads();
        let mut runs: Vec<_> =
            (first_run..).map(|run| (run, None)).take(context.threads()).collect();
        context.parallel(effort.min(remaining_effort), &mut runs, |context, (run, result)| {
            // Some starts are dead ends, and other instances need a long search from one.
            let start = if *run % 4 == 0 { &best.solution } else { &unassigned };
            let repaired = problem.repair(start, &mut context.meter, &mut context.random);
            *result = repaired.map(|assignment| {
                context.offer(&assignment);
                (context.objective().is_none(), BestAssignment::of(problem, assignment))
            });
        });
        remaining_effort = remaining_effort.saturating_sub(context.meter.used() - start_effort);
        let results = runs.into_iter().filter_map(|(_, result)| result);
        let Some((is_unsolved, result)) =
            results.min_by_key(|(flag, result)| (*flag, result.score))
        else {
            return;
        };
        if !is_unsolved || result.score < best.score {
            *best = result;
        }
        // What the score omits, such as failover, is not for the repair to find.
        let is_beyond_repair = problem.start().is_none() || attempt >= FEW_ATTEMPTS;
        if !is_unsolved || best.score.is_feasible() && is_beyond_repair {
            return;
        }
    }
}
