//! The one-pass solvers. They give an answer whatever the budget.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::{Context, Item, Meter, Problem, SolveError, State};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::common::insertion::{Inserter, cheapest, decreasing, find_next_feasible_bin};
use crate::solvers::common::repack::offer_repacked;

/// The items that are placed between two looks at the clock.
const BETWEEN_LOOKS: usize = 16;

/// Items in order, each into the first bin that takes it.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct FirstFit {}

/// First-fit, with the largest items first.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct FirstFitDecreasing {}

/// The largest items first, each into the bin with the lowest price.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct BestFit {}

/// Items in order, each into the next bin that takes it after the bin of the item before.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct RoundRobin {}

impl GenericSolver for FirstFit {
    const IS_ONE_PASS: bool = true;

    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        construct(context, context.problem.arrivals(), Fit::First)
    }
}

impl GenericSolver for FirstFitDecreasing {
    const IS_ONE_PASS: bool = true;

    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        construct(context, decreasing(context.problem), Fit::First)
    }
}

impl GenericSolver for BestFit {
    const IS_ONE_PASS: bool = true;

    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        construct(context, decreasing(context.problem), Fit::Best)
    }
}

impl GenericSolver for RoundRobin {
    const IS_ONE_PASS: bool = true;

    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        construct(context, context.problem.arrivals(), Fit::Next)
    }
}

enum Fit {
    Next,
    First,
    Best,
}

fn construct<P: Problem>(
    context: &mut Context<P>,
    order: Vec<Item>,
    fit: Fit,
) -> Result<(), SolveError> {
    let mut inserter = Inserter::new(context.problem);
    let mut next_bin = 0;
    let mut insert = |state: &mut _, items: &[Item], meter: &mut Meter| match fit {
        Fit::Next => inserter.insert_all(state, items, meter, |_, prices| {
            find_next_feasible_bin(prices, next_bin).inspect(|bin| next_bin = bin + 1)
        }),
        Fit::First => inserter.first_fit_all(state, items, meter),
        Fit::Best => inserter.insert_all(state, items, meter, |_, prices| cheapest(prices)),
    };
    if offer_repacked(context, &order, &mut insert) {
        let mut state = context.problem.empty_state();
        for items in order.chunks(BETWEEN_LOOKS) {
            if context.best().is_some() && context.meter.is_late() {
                return Ok(());
            }
            insert(&mut state, items, &mut context.meter);
        }
        context.offer(state.assignment());
    }
    Ok(())
}
