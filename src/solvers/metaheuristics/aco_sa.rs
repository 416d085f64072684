//! An ant colony with simulated annealing.

use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::Deserialize;

use super::operators::crossover::merge_gains;
use super::operators::pheromone::Pheromone;
use super::operators::population::{Population, validate_member_count};
use super::operators::worker::{RUINS, Worker};
use crate::engine::{Context, Effort, Problem, SolveError, State};
use crate::solvers::common::acceptance::is_accepted;
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::cooling::{CoolingCycles, cost_per_item};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::construction::initial_solution::{Init, build_start};

/// Ants rebuild parts of an assignment along pheromone trails, and the best of each round is annealed.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AcoSa {
    /// The assignment that the first trail follows: greedy or random.
    pub init: Init,
    /// The number of ants on each thread.
    #[schemars(range(min = 1, max = 10_000))]
    pub population: usize,
    /// The exponent of pheromone in an ant's choice. 0 switches pheromone off.
    #[schemars(range(min = 0, max = 10))]
    pub alpha: f64,
    /// The exponent of a bin's cheapness in an ant's choice.
    #[schemars(range(min = 0, max = 10))]
    pub beta: f64,
    /// The share of pheromone that evaporates in a round.
    #[schemars(range(min = 0.01, max = 1))]
    pub evaporation: f64,
    /// About how many of an ant's items may leave a full trail. It sets the least pheromone.
    #[schemars(range(min = 0.001, max = 1_000))]
    pub strays: f64,
    /// The work of annealing in a round, in evaluations on each thread. 0 gives the pure method.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub annealing: u64,
    /// The first temperature, as a share of the cost of an average item.
    #[schemars(range(min = 0, max = 100))]
    pub hot: f64,
    /// The last temperature, in the same unit.
    #[schemars(range(min = 0, max = 100))]
    pub cold: f64,
}

impl Default for AcoSa {
    fn default() -> Self {
        Self {
            init: Init::Greedy,
            population: 8,
            alpha: 2.0,
            beta: 5.0,
            evaporation: 0.8,
            strays: 4.0,
            annealing: 100,
            hot: 0.05,
            cold: 0.001,
        }
    }
}

impl GenericSolver for AcoSa {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        let (mut throttle, start) = build_start(self.init, context);
        let item_count = context.problem.items();
        let unit = cost_per_item(start.score, item_count);
        let mut cooling = CoolingCycles::new(self.hot * unit, self.cold * unit);
        let mut pheromone = Pheromone::new(&start.solution, self.alpha, self.beta, self.strays);
        validate_member_count(self.population.saturating_mul(context.threads()), item_count)?;
        let ants = Population::new(self.population, &start)?;
        let workers = Worker::create_workers(context).into_iter();
        let mut colonies: Vec<_> =
            workers.map(|worker| Colony { worker, ants: ants.clone() }).collect();
        let mut current = start;
        while context.searching() {
            let temperature = cooling.update_temperature(&context.meter);
            let temperature = if self.annealing > 0 { temperature } else { 0.0 };
            context.parallel(Effort::MAX, &mut colonies, |context, colony| {
                colony.run_ants(&current, &pheromone, temperature, context);
                colony.worker.run_local_search(self.annealing, temperature, context);
                colony.worker.state.refocus();
            });
            let workers = colonies.iter_mut().map(|colony| &mut colony.worker);
            if let Some(merged) = merge_gains(workers, context) {
                current = BestAssignment::of_state(&merged.state);
            }
            for Colony { worker: Worker { best, .. }, .. } in &colonies {
                throttle.submit(&best.solution, best.score, context);
            }
            pheromone.update(&current.solution, self.evaporation);
            context.meter.spend(item_count as Effort / 4);
        }
        throttle.flush(context);
        Ok(())
    }
}

/// The ants of one thread.
struct Colony<'a, P: Problem + 'a> {
    worker: Worker<'a, P>,
    ants: Population,
}

impl<'a, P: Problem> Colony<'a, P> {
    /// Lets each ant rebuild a part of `current`, and leaves an ant in the worker: the best if it beats
    /// `current`, or else the best by the guided score if that passes the Metropolis test.
    fn run_ants(
        &mut self,
        current: &BestAssignment,
        pheromone: &Pheromone,
        temperature: f64,
        context: &mut Context<'a, P>,
    ) {
        let Self { worker, ants } = self;
        let unit = cost_per_item(current.score, current.solution.len());
        let mut deltas = Vec::new();
        let count = ants.renew(worker, context, &mut |index, ant, context| {
            ant.load(&current.solution, &mut context.meter);
            let initial_score = ant.state.guided_score();
            let Some(&ruin) = RUINS.choose(&mut context.random) else { return };
            let rebuilt_count = ant.ruin(ruin, &mut context.random);
            ant.reinsert_unassigned(context, |item, prices, random| {
                pheromone.choose(item, prices, unit, rebuilt_count, random)
            });
            deltas.push((ant.state.guided_score() - initial_score, index));
        });
        let best = Some(ants.best()).filter(|&best| ants.scores[best] < current.score);
        let guided = deltas.into_iter().take(count).min();
        let guided =
            guided.filter(|&(delta, _)| is_accepted(delta, temperature, &mut context.random));
        let next = best.or(guided.map(|(_, index)| index));
        let next = next.map_or(&current.solution[..], |index| ants.member(index));
        worker.load(next, &mut context.meter);
        worker.update_best();
    }
}
