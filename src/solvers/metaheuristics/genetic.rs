//! A grouping genetic algorithm (Falkenauer).

use rand::RngExt;
use schemars::JsonSchema;
use serde::Deserialize;

use super::operators::island::{Evolution, Island, evolve_islands};
use super::operators::population::{Population, tournament, validate_member_count};
use super::operators::worker::Ruin;
use crate::engine::{Context, Effort, Problem, SolveError, State};
use crate::solvers::common::acceptance::is_accepted;
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::construction::initial_solution::Init;

/// A mutation dissolves bins, or takes out a few items where whole bins are too many.
pub(crate) const MUTATIONS: [Ruin; 5] =
    [Ruin::Bins(1), Ruin::Bins(2), Ruin::Relocate(1), Ruin::Relocate(2), Ruin::Items(4)];

/// A population whose children inherit whole bins from two parents.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Genetic {
    /// The first population: greedy or random.
    pub init: Init,
    /// The number of assignments that each thread keeps.
    #[schemars(range(min = 2, max = 10_000))]
    pub population: usize,
    /// The number of children in a generation.
    #[schemars(range(min = 1, max = 10_000))]
    pub offspring: usize,
    /// How many members compete to be each parent.
    #[schemars(range(min = 1, max = 100))]
    pub tournament: usize,
    /// The probability that a child has a second parent. 0 switches crossover off.
    #[schemars(range(min = 0, max = 1))]
    pub crossover: f64,
    /// The probability that a child has some bins or items dissolved and reinserted.
    #[schemars(range(min = 0, max = 1))]
    pub mutation: f64,
    /// The local search on each child, in evaluations. 0 gives the pure method.
    #[schemars(range(min = 0, max = 10_000))]
    pub repair: u64,
    /// The first temperature at which a worse child replaces its mother, as a share of the cost of an average item.
    #[schemars(range(min = 0, max = 100))]
    pub hot: f64,
}

impl Default for Genetic {
    fn default() -> Self {
        Self {
            init: Init::Greedy,
            population: 4,
            offspring: 2,
            tournament: 3,
            crossover: 0.5,
            mutation: 1.0,
            repair: 40,
            hot: 0.5,
        }
    }
}

impl GenericSolver for Genetic {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        let child_count = self.offspring.saturating_mul(context.threads());
        validate_member_count(child_count, context.problem.items())?;
        evolve_islands(self, self.init, self.population, self.hot, context)
    }
}

impl Evolution for Genetic {
    /// The children of a generation.
    type Memory = Population;

    fn create_memory(&self, members: &Population) -> Result<Population, SolveError> {
        members.repeat_first(self.offspring)
    }

    fn run_generation<'a, P: Problem>(
        &self,
        Island { worker, members, memory: children }: &mut Island<'a, P, Population>,
        temperature: f64,
        context: &mut Context<'a, P>,
    ) {
        // The mother of each child, if the child passes the Metropolis test on the guided score.
        let mut replaceable_mothers = Vec::new();
        let count = children.renew(worker, context, &mut |_, child, context| {
            let [mother, father] =
                [(); 2].map(|()| tournament(&members.scores, self.tournament, &mut context.random));
            child.load(members.member(mother), &mut context.meter);
            let initial_score = child.state.guided_score();
            if context.random.random::<f64>() < self.crossover && mother != father {
                child.cross(members.member(father), context);
                child.inject_bin(members.member(father), context);
            }
            child.apply_mutation(self.mutation, &MUTATIONS, context);
            child.run_local_search(self.repair, 0.0, context);
            let delta = child.state.guided_score() - initial_score;
            replaceable_mothers
                .push(is_accepted(delta, temperature, &mut context.random).then_some(mother));
        });
        for (index, mother) in replaceable_mothers.into_iter().enumerate().take(count) {
            let (child, score) = (children.member(index), children.scores[index]);
            if !context.meter.affords(members.scores.len() as Effort / 16) {
                return worker.best.update_if_better(
                    children.member(children.best()),
                    children.scores[children.best()],
                );
            }
            match mother {
                Some(mother) if score > members.scores[mother] => {
                    members.replace_member(mother, child, score)
                }
                _ => members.insert_member(child, score),
            }
        }
    }
}
