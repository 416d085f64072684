//! Applies a rule for inserting items to a problem whose items already have bins.

use crate::engine::UNASSIGNED;
use crate::engine::{Bin, Context, Effort, Item, Journal, Meter, Move, Problem, Score, State};
use crate::math::SharedSort;

/// Assigns the given items in a state `S`.
type Insert<'f, S> = dyn FnMut(&mut S, &[Item], &mut Meter) + 'f;

/// Offers the problem's own start, if it has one, [repacked](repack) by `insert`. Then says whether
/// an answer that is built from nothing is worth a try as well.
pub(crate) fn offer_repacked<'a, P: Problem>(
    context: &mut Context<'a, P>,
    order: &[Item],
    insert: &mut Insert<P::State<'a>>,
) -> bool {
    let problem = context.problem;
    let Some(start) = problem.start() else { return true };
    let mut state = problem.state_of(start);
    let new: Vec<_> = order.iter().copied().filter(|&item| start[item] == UNASSIGNED).collect();
    insert(&mut state, &new, &mut context.meter);
    context.offer(state.assignment());
    repack(&mut state, order, &mut context.meter, |delta| delta < Score::ZERO, insert);
    context.offer(state.assignment());
    problem.may_move_all() && !context.meter.is_late()
}

/// Takes the items out of one bin after another, the emptiest first, and has `insert` put them
/// back in their `order`. It undoes each such change in score that `keeps` refuses.
///
/// All other items hold their places meanwhile, so there is always room for those that cannot move.
pub(crate) fn repack<S: State>(
    state: &mut S,
    order: &[Item],
    meter: &mut Meter,
    keeps: fn(Score) -> bool,
    insert: &mut Insert<S>,
) {
    let mut items = order.to_vec();
    let mut journal = Journal::default();
    for items in group_by_bin(&mut items, state.assignment()) {
        if meter.is_late() {
            return;
        }
        meter.spend_deltas(8 * items.len() as Effort);
        let before = state.score();
        journal.checkpoint();
        items.iter().for_each(|&item| journal.apply(state, Move { item, to: UNASSIGNED }));
        insert(state, items, meter);
        if meter.is_cancelled() || !keeps(state.score() - before) {
            journal.rollback(state);
        }
    }
}

/// Splits `items` by their bin in `assignment`, the smallest group first. Each keeps its order.
fn group_by_bin<'i>(items: &'i mut [Item], assignment: &[Bin]) -> Vec<&'i [Item]> {
    items.sort_by_scalar(|&item| assignment[item]);
    let mut groups: Vec<_> = items.chunk_by(|&a, &b| assignment[a] == assignment[b]).collect();
    groups.sort_by_scalar(|items| items.len());
    groups
}
