//! Glowworm swarm optimisation, with whole assignments as the worms.

use rand::RngExt;

use super::operators::glow::{Glow, roulette, swarm_parameters};
use super::operators::island::{Evolution, Island, evolve_islands};
use super::operators::population::Population;
use super::operators::worker::{Ruin, list_differences};
use crate::engine::{Context, Problem, Score, SolveError, State};
use crate::solvers::common::acceptance::is_accepted;
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::construction::initial_solution::Init;

/// A random flight changes the bins of a few items.
const FLIGHTS: [Ruin; 4] = [Ruin::Items(2), Ruin::Items(4), Ruin::Items(8), Ruin::Relocate(1)];

swarm_parameters! {
    /// A swarm in which each assignment steps toward a brighter one nearby.
    pub struct Gso {
        /// The first swarm: greedy or random.
        pub init: Init,
        /// The number of worms on each thread.
        #[schemars(range(min = 2, max = 1_000))]
        pub population: usize,
        /// The probability that a worm steps toward the neighbour that it picks. 0 switches the step off.
        #[schemars(range(min = 0, max = 1))]
        pub step: f64,
        /// The largest radius, as a share of the items.
        #[schemars(range(min = 0, max = 1))]
        pub sight: f64,
        /// The probability that a worm makes a random flight in a round.
        #[schemars(range(min = 0, max = 1))]
        pub mutation: f64,
        /// The local search on each worm in a round, in evaluations. 0 gives the pure method.
        #[schemars(range(min = 0, max = 10_000))]
        pub repair: u64,
        /// The first temperature at which a worse position is kept, as a share of the cost of an average item.
        #[schemars(range(min = 0, max = 100))]
        pub hot: f64,
    }
}

impl Default for Gso {
    fn default() -> Self {
        let Glow { decay, gain, adaptation, neighbours, sight } = Glow::USUAL;
        Self {
            init: Init::Greedy,
            population: 4,
            step: 1.0,
            sight,
            mutation: 1.0,
            repair: 40,
            hot: 0.3,
            decay,
            gain,
            adaptation,
            neighbours,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Worm {
    luciferin: f64,
    radius: f64,
    /// The neighbour that it steps toward.
    leader: Option<usize>,
}

impl GenericSolver for Gso {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        evolve_islands(self, self.init, self.population, self.hot, context)
    }
}

impl Evolution for Gso {
    /// The worms, and their next positions.
    type Memory = (Vec<Worm>, Population);

    fn create_memory(&self, members: &Population) -> Result<Self::Memory, SolveError> {
        let worm = Worm { luciferin: Glow::FIRST_LUCIFERIN, radius: self.sight, leader: None };
        Ok((vec![worm; members.scores.len()], members.clone()))
    }

    fn run_generation<'a, P: Problem>(
        &self,
        Island { worker, members: swarm, memory }: &mut Island<'a, P, Self::Memory>,
        temperature: f64,
        context: &mut Context<'a, P>,
    ) {
        let (worms, positions) = memory;
        let Self { decay, gain, adaptation, neighbours, sight, .. } = *self;
        let glow = Glow { decay, gain, adaptation, neighbours, sight };
        for (worm, &score) in worms.iter_mut().zip(&swarm.scores) {
            worm.luciferin = glow.luciferin(worm.luciferin, benefit(score, &swarm.scores));
        }
        for index in 0..worms.len() {
            let brighter = brighter_neighbours(index, worms, swarm, context);
            worms[index].leader = roulette(brighter.iter().copied(), &mut context.random);
            worms[index].radius = glow.radius(worms[index].radius, brighter.len());
        }
        let mut acceptances = Vec::new();
        let count = positions.renew(worker, context, &mut |index, worm, context| {
            let leader = worms[index].leader.filter(|_| context.random.random::<f64>() < self.step);
            // The step ends on the path between the two, which is walked from the brighter end.
            worm.load(swarm.member(leader.unwrap_or(index)), &mut context.meter);
            if leader.is_some() {
                worm.relink_path(swarm.member(index), context);
            }
            let initial_score = worm.state.guided_score();
            worm.apply_mutation(self.mutation, &FLIGHTS, context);
            worm.run_local_search(self.repair, 0.0, context);
            let delta = worm.state.guided_score() - initial_score;
            acceptances.push(is_accepted(delta, temperature, &mut context.random));
        });
        for (index, is_kept) in acceptances.into_iter().enumerate().take(count) {
            let score = positions.scores[index];
            if is_kept || score <= swarm.scores[index] {
                swarm.replace_member(index, positions.member(index), score);
            }
        }
    }
}

/// The share of the swarm that is no better, which needs no scale for cost or violation.
fn benefit(score: Score, swarm: &[Score]) -> f64 {
    swarm.iter().filter(|&&other| other >= score).count() as f64 / swarm.len() as f64
}

/// The brighter worms within a worm's radius, each with how much brighter it is.
fn brighter_neighbours<P: Problem>(
    index: usize,
    worms: &[Worm],
    swarm: &Population,
    Context { problem, meter, .. }: &mut Context<P>,
) -> Vec<(usize, f64)> {
    let reach = worms[index].radius * problem.items() as f64;
    let leads = worms.iter().map(|other| other.luciferin - worms[index].luciferin).enumerate();
    let mut is_near = |other| {
        meter.spend(1)
            && (worms[index].radius >= 1.0
                || list_differences(swarm.member(index), swarm.member(other), meter).len() as f64
                    <= reach)
    };
    leads.filter(|&(other, lead)| lead > 0.0 && is_near(other)).collect()
}
