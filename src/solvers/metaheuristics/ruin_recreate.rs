//! Adaptive ruin and recreate with annealing.

use schemars::JsonSchema;
use serde::Deserialize;

use super::operators::crossover::merge_gains;
use super::operators::local_search::TURN;
use super::operators::worker::Worker;
use crate::engine::{Bin, Context, Effort, Problem, SolveError, State};
use crate::solvers::common::cooling::{CoolingCycles, cost_per_item};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::construction::initial_solution::{Init, build_start};

/// The work of each thread between two meetings, in evaluations.
const ROUND: Effort = 100;

/// Takes some items out and puts them back greedily, with effort going to the ruins that pay.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RuinRecreate {
    /// The first temperature, as a share of the cost of an average item.
    #[schemars(range(min = 0, max = 100))]
    pub hot: f64,
    /// The last temperature, in the same unit.
    #[schemars(range(min = 0, max = 100))]
    pub cold: f64,
}

impl Default for RuinRecreate {
    fn default() -> Self {
        Self { hot: 0.1, cold: 0.005 }
    }
}

impl GenericSolver for RuinRecreate {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        self.search_from(Init::Greedy, context);
        Ok(())
    }
}

impl RuinRecreate {
    pub(super) fn search_from<P: Problem>(&self, init: Init, context: &mut Context<P>) {
        let (mut throttle, seed) = build_start(init, context);
        let (unit, mut current) = (cost_per_item(seed.score, seed.solution.len()), seed.solution);
        let mut cooling = CoolingCycles::new(self.hot * unit, self.cold * unit);
        let mut workers = Worker::create_workers(context);
        let round = (ROUND * context.meter.steps_per_evaluation()).max(10 * TURN);
        while context.searching() {
            let temperature = cooling.update_temperature(&context.meter);
            run_round(&mut workers, &mut current, round, temperature, context);
            for Worker { best, .. } in &workers {
                throttle.submit(&best.solution, best.score, context);
            }
        }
        throttle.flush(context);
    }
}

/// Lets every worker search from `current` for `effort`, and replaces it with their merged result.
pub(crate) fn run_round<P: Problem>(
    workers: &mut [Worker<P>],
    current: &mut Vec<Bin>,
    effort: Effort,
    temperature: f64,
    context: &mut Context<P>,
) {
    context.parallel(effort, workers, |context, worker| {
        worker.load(current, &mut context.meter);
        worker.search(temperature, context);
        worker.state.refocus();
    });
    if let Some(merged) = merge_gains(workers, context) {
        merged.state.assignment().clone_into(current);
    }
}
