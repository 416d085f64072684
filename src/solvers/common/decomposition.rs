//! Solves a large problem as subproblems, in parallel, so that no item is priced in every bin.

use super::best_solution::BestAssignment;
use super::feasibility::repair_if_infeasible;
use super::insertion::{Inserter, cheapest, evict, scan_effort};
use crate::engine::{
    Bin, Context, Effort, Meter, Move, Part, Problem, Score, SolveError, Solver, State, UNASSIGNED,
};

/// The geometric mean of a subproblem's item and bin counts: small enough for a core's cache.
const SUBPROBLEM_SIZE: usize = 4_096;
/// The minimum item count of a subproblem.
const MIN_ITEMS: usize = 256;
/// A generic solver decomposes a problem of more subproblems than this: about 10¹⁰ item-bin pairs.
const MAX_UNDECOMPOSED: usize = 24;
/// The same for a problem with groups, which try one bin after another: about 10⁸ pairs.
const MAX_UNDECOMPOSED_WITH_GROUPS: usize = 2;
/// The steps for each item that the repair of the merged assignment may take.
const REPAIR_EFFORT: Effort = 32;

/// The number of subproblems of `SUBPROBLEM_SIZE` that `problem` makes, at least 1.
pub(crate) fn subproblem_count(problem: &impl Problem) -> usize {
    let count = problem.items().saturating_mul(problem.bins()).isqrt() / SUBPROBLEM_SIZE;
    count.min(problem.items() / MIN_ITEMS).max(1)
}

/// Runs `solver` on each subproblem, after `constructor` if there is no solution yet. Returns `None`
/// if the problem is small or cannot be split.
pub(crate) fn search_decomposed<P: Problem>(
    solver: &dyn Solver<P>,
    constructor: &dyn Solver<P>,
    context: &mut Context<P>,
) -> Option<Result<(), SolveError>> {
    let problem = context.problem;
    let max_count =
        if problem.groups().is_empty() { MAX_UNDECOMPOSED } else { MAX_UNDECOMPOSED_WITH_GROUPS };
    let count = Some(subproblem_count(problem)).filter(|&count| count > max_count)?;
    let warm_start = context.warm_start().filter(|_| !solver.is_one_pass());
    let start = warm_start.map_or_else(|| feasible_partial_start(problem), <[Bin]>::to_vec);
    let mut parts = problem.parts(&start, count, &mut context.random);
    (parts.len() > 1).then(|| {
        // A search may be cancelled before it has reached every subproblem.
        if !solver.is_one_pass() && context.best().is_none() {
            run_solver(constructor, &mut parts, context)?;
        }
        if !solver.is_one_pass() && context.objective().is_none() {
            let mut best = BestAssignment::new(start, Score::WORST);
            parts.iter().for_each(|part| part.merge_into(&mut best.solution));
            repair_if_infeasible(&mut best, context);
            if best.score.is_feasible() {
                parts = problem.parts(&best.solution, count, &mut context.random);
            }
        }
        run_solver(solver, &mut parts, context)
    })
}

/// The problem's start without the violating items, so that each subproblem gets the moves it needs.
pub(crate) fn feasible_partial_start<P: Problem>(problem: &P) -> Vec<Bin> {
    let Some(start) = problem.start() else { return vec![UNASSIGNED; problem.items()] };
    let mut state = problem.state_of(start);
    if !state.score().is_feasible() {
        evict(problem, &mut state, (0..problem.items()).collect(), |_| &[]);
    }
    state.assignment().to_vec()
}

fn run_solver<P: Problem>(
    solver: &dyn Solver<P>,
    parts: &mut [Part<P>],
    context: &mut Context<P>,
) -> Result<(), SolveError> {
    // The rest of the budget is for merging.
    let effort = context.meter.left() / 8 * 7;
    let merged = solve_parts(context.problem, parts, effort, context, &|context, part| {
        let PartView { problem, assignment, .. } = part;
        let is_warm =
            |start: &&[Bin]| !start.contains(&UNASSIGNED) && Some(*start) != problem.start();
        let warm_start = Some(&assignment[..]).filter(is_warm);
        let mut result = Ok(());
        let best = context.aside(*problem, warm_start, |context| result = solver.search(context));
        best.inspect(|best| best.answer.as_ref().clone_into(assignment));
        result
    })?;
    context.offer(&merged.solution);
    Ok(())
}

/// A borrowed [`Part`], which can go to another thread even if `P` is not `Send`.
pub(crate) struct PartView<'p, P> {
    pub problem: &'p P,
    pub bins: &'p [Bin],
    pub assignment: &'p mut Vec<Bin>,
}

/// Updates the assignment of a subproblem `P`, under the budget of a run on the problem `R`.
type PartSolver<'s, P, R, E> =
    dyn Fn(&mut Context<R>, &mut PartView<P>) -> Result<(), E> + Sync + 's;

/// Distributes the `parts` of `problem` over the threads, each of which has `effort` for its share.
/// Returns their merged and repaired assignment, or the first error of `solve`.
pub(crate) fn solve_parts<P: Problem, R: Problem, E: Send>(
    problem: &P,
    parts: &mut [Part<P>],
    effort: Effort,
    context: &mut Context<R>,
    solve: &PartSolver<P, R, E>,
) -> Result<BestAssignment, E> {
    let share_size = parts.len().div_ceil(context.threads()).max(1);
    let mut views: Vec<_> = parts
        .iter_mut()
        .map(|Part { problem, bins, assignment, .. }| PartView {
            problem: &*problem,
            bins,
            assignment,
        })
        .collect();
    let mut shares: Vec<_> = views.chunks_mut(share_size).map(|share| (share, Ok(()))).collect();
    context.parallel(effort, &mut shares, |context, (share, result)| {
        for_each_part(share, context, &mut |context, part| {
            if result.is_ok() {
                *result = solve(context, part);
            }
        });
    });
    shares.into_iter().try_for_each(|(_, result)| result)?;
    let mut assignment = vec![UNASSIGNED; problem.items()];
    parts.iter().for_each(|part| part.merge_into(&mut assignment));
    let has_solution = context.objective().is_some();
    Ok(repair_merged(problem, assignment, has_solution, &mut context.meter))
}

/// Runs `work` on each of the `parts` in order, with an equal share of the remaining budget.
pub(crate) fn for_each_part<T, R: Problem>(
    parts: &mut [T],
    context: &mut Context<R>,
    work: &mut dyn FnMut(&mut Context<R>, &mut T),
) {
    for (remaining_count, part) in (1..=parts.len() as Effort).rev().zip(parts) {
        context.within(context.meter.left() / remaining_count, |context| work(context, part));
    }
}

/// Reinserts the items that fit no bin of their own subproblem, in any bin of `problem`. Unless the
/// run `has_solution`, it does so past the time limit too.
fn repair_merged<P: Problem>(
    problem: &P,
    assignment: Vec<Bin>,
    has_solution: bool,
    meter: &mut Meter,
) -> BestAssignment {
    let evaluate = |assignment: &[Bin]| match assignment.contains(&UNASSIGNED) {
        true => Score::WORST,
        false => problem.evaluate(assignment),
    };
    let score = evaluate(&assignment);
    if score.is_feasible() || meter.is_cancelled() || has_solution && meter.is_late() {
        return BestAssignment::new(assignment, score);
    }
    let mut state = problem.state_of(&assignment);
    let mut inserter = Inserter::new(problem);
    let mut items = inserter.evict(&mut state, (0..problem.items()).collect());
    items.extend((0..problem.items()).filter(|&item| assignment[item] == UNASSIGNED));
    let mut scans_left = REPAIR_EFFORT * problem.items() as Effort / scan_effort(problem.bins());
    for item in items {
        // After a failed scan the result is infeasible, which is of use only if there is a start.
        let is_worthwhile = match state.score().is_feasible() {
            true => !has_solution || !meter.is_late(),
            false => problem.start().is_some() && !meter.is_late(),
        };
        if state.assignment()[item] == UNASSIGNED && scans_left > 0 && is_worthwhile {
            scans_left -= 1;
            inserter.insert_all(&mut state, &[item], meter, |_, prices| cheapest(prices));
        }
        if state.assignment()[item] == UNASSIGNED {
            state.apply(Move { item, to: assignment[item] });
        }
    }
    BestAssignment::new(state.assignment().to_vec(), evaluate(state.assignment()))
}
