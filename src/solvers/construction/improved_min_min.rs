//! Min-Min on a blend of completion time and energy, then moves off the bin that ends last.

use schemars::JsonSchema;
use serde::Deserialize;

use super::min_min::{min_min, offer_repacked_by_min_min};
use crate::engine::{Context, Effort, Item, Meter, Move, Problem, SolveError};
use crate::engine::{State, UNASSIGNED};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::common::insertion::{cheapest, scan_effort};

/// The default. Where moves are costly, the work of so many sweeps of quick ones is the most.
const SWEEPS: usize = 1000;

/// Min-Min that weighs energy as well as time, and then relieves the bin that ends last.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ImprovedMinMin {
    /// When energy is minimised, the least weight of a task's completion time; the rest goes to its energy.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub time_weight: f64,
    /// The most passes over the items that move them off the bin that ends last.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub sweeps: usize,
}

impl Default for ImprovedMinMin {
    fn default() -> Self {
        Self { time_weight: 0.03, sweeps: SWEEPS }
    }
}

impl GenericSolver for ImprovedMinMin {
    const IS_ONE_PASS: bool = true;

    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        let from_nothing = offer_repacked_by_min_min(context, self.time_weight);
        if let Some(repacked) = context.best() {
            self.improve(context.problem.state_of(repacked.answer.as_ref()), context);
        }
        // Idle power makes time cost energy too, by a share that depends on the instance. The last
        // weight gives the start of `min-min`, so the result is never worse than that.
        let weights =
            [self.time_weight, self.time_weight.sqrt(), self.time_weight.sqrt().sqrt(), 1.0];
        let is_traded = context.problem.trades_time_for_cost() && self.time_weight < 1.0;
        for &weight in weights.iter().take(if is_traded { weights.len() } else { 1 }) {
            let is_needed =
                from_nothing && !(context.objective().is_some() && context.meter.is_late());
            if is_needed && let Some(state) = min_min(context.problem, weight, &mut context.meter) {
                self.improve(state, context);
            }
        }
        Ok(())
    }
}

impl ImprovedMinMin {
    fn improve<P: Problem>(&self, mut state: impl State, context: &mut Context<P>) {
        let mut prices = vec![0.0; context.problem.bins()];
        let (items, effort) = (context.problem.items(), context.problem.delta_effort().max(1));
        let mut tries = self.sweeps.max(SWEEPS).saturating_mul(items) / effort as usize;
        for _ in 0..self.sweeps {
            let before = state.score();
            sweep(&mut state, &mut prices, &mut tries, &mut context.meter);
            if state.score() == before {
                break;
            }
        }
        context.offer(state.assignment());
    }
}

/// Moves items off the bottleneck, or off any bin if the problem has none, wherever that helps.
fn sweep(state: &mut impl State, prices: &mut [f32], tries: &mut usize, meter: &mut Meter) {
    meter.spend(state.assignment().len() as Effort / 16);
    for item in 0..state.assignment().len() {
        if state.bottleneck().is_some_and(|last| last != state.assignment()[item]) {
            continue;
        }
        if *tries == 0 || meter.is_late() {
            return;
        }
        *tries -= 1;
        meter.spend_deltas(2 * scan_effort(prices.len()));
        relocate(state, item, prices);
    }
}

/// Moves an item to its cheapest bin, unless that makes the score worse.
fn relocate(state: &mut impl State, item: Item, prices: &mut [f32]) {
    let before = state.score();
    let back = state.replace(Move { item, to: UNASSIGNED });
    state.price_bins(item, prices);
    let to = cheapest(prices).unwrap_or(back.to);
    state.apply(Move { item, to });
    if state.score() > before {
        state.apply(back);
    }
}
