//! Min-Min: of all unassigned items, assign the one whose best bin is cheapest, and repeat.

mod candidate;
mod lazy_queue;
mod ranking;

use schemars::JsonSchema;
use serde::Deserialize;

use self::lazy_queue::LazyMinQueue;
use crate::engine::{Context, Item, Meter, Move, Problem, SolveError, State, UNASSIGNED};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::common::insertion::{Inserter, cheapest, decreasing};
use crate::solvers::common::repack::offer_repacked;

/// How often it starts, each time with the items first that found no room before.
const PASSES: usize = 8;

/// Of all unassigned items, the one whose best bin is cheapest goes next. For a task, cheapest is
/// the earliest end.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct MinMin {}

impl GenericSolver for MinMin {
    const IS_ONE_PASS: bool = true;

    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        if offer_repacked_by_min_min(context, 1.0)
            && let Some(state) = min_min(context.problem, 1.0, &mut context.meter)
        {
            context.offer(state.assignment());
        }
        Ok(())
    }
}

/// Does [`offer_repacked`] with Min-Min as the rule.
pub(super) fn offer_repacked_by_min_min<P: Problem>(context: &mut Context<P>, haste: f64) -> bool {
    let problem = context.problem;
    if problem.start().is_none() {
        return true;
    }
    let mut inserter = Inserter::new(problem);
    offer_repacked(context, &decreasing(problem), &mut |state, items, meter| {
        assign(problem, items, haste, state, meter);
        inserter.best_fit_in_time(state, items, meter);
    })
}

/// Min-Min on the prices of [`State::blend`]. It finishes under any budget: once the time limit has
/// passed, the items that are left go in by best fit. A problem with a start has an answer
/// already, so there it gives up instead.
pub(crate) fn min_min<'a, P: Problem>(
    problem: &'a P,
    haste: f64,
    meter: &mut Meter,
) -> Option<P::State<'a>> {
    let (mut batches, mut inserter) = (problem.batches(), Inserter::new(problem));
    if batches.is_empty() {
        batches.push(decreasing(problem));
    }
    let may_give_up = problem.start().is_some();
    let mut fill = |state: &mut _, items: &[Item], meter: &mut Meter| match may_give_up {
        true => inserter.insert_until_late(state, items, meter, |_, prices| cheapest(prices)),
        false => inserter.best_fit_in_time(state, items, meter),
    };
    let mut is_early = vec![false; problem.items()];
    problem.groups().iter().flatten().for_each(|&item| is_early[item] = true);
    let mut pass = |meter: &mut Meter| {
        let (mut state, mut all_fit) = (problem.empty_state(), true);
        for batch in &batches {
            let early: Vec<_> = batch.iter().copied().filter(|&item| is_early[item]).collect();
            fill(&mut state, &early, meter);
            assign(problem, batch, haste, &mut state, meter);
            for &item in batch.iter().filter(|&&item| state.assignment()[item] == UNASSIGNED) {
                (is_early[item], all_fit) = (true, false);
            }
            if problem.delta_effort() > 1 && meter.is_late() {
                // Where a move re-times what follows it, only items that go in in order are quick.
                let out = batch.iter().map(|&item| Move { item, to: UNASSIGNED });
                state.apply_all(&out.collect::<Vec<_>>());
            }
            fill(&mut state, batch, meter);
        }
        let is_final = all_fit || state.score().is_feasible() || meter.is_late();
        (state, is_final)
    };
    let (mut best, mut is_final) = pass(meter);
    for _ in 1..PASSES {
        if is_final {
            break;
        }
        let state;
        (state, is_final) = pass(meter);
        best = std::cmp::min_by_key(best, state, State::score);
    }
    (!(may_give_up && meter.is_late())).then_some(best)
}

/// Assigns those unassigned `items` that find room, the cheapest first, until the run is late.
fn assign<S: State>(
    problem: &impl Problem,
    items: &[Item],
    haste: f64,
    state: &mut S,
    meter: &mut Meter,
) {
    let kinds = candidate::kinds(problem, items, state);
    match S::BLENDS_KEEP_ORDER {
        true => ranking::run(kinds, problem.bins(), haste, state, meter),
        false => LazyMinQueue::new(kinds, problem.bins(), haste).run(state, meter),
    }
}
