//! A multi-objective genetic algorithm on packages and clusters.

use rand::RngExt;
use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::Deserialize;

use super::hierarchy::{Tier, largest_first, shares};
use super::pareto::{Point, rank};
use crate::engine::{Context, Effort, Move, Problem, SolveError, Solver, State, UNASSIGNED};
use crate::problems::redistribution::Redistribution;
use crate::solvers::common::insertion::cheapest;
use crate::solvers::construction::initial_solution::{Init, build_start};
use crate::solvers::metaheuristics::genetic::MUTATIONS;
use crate::solvers::metaheuristics::operators::population::{Population, tournament};
use crate::solvers::metaheuristics::operators::worker::Worker;

/// The waste of a host that is on and empty.
const WASTE_SCALE: f64 = 1e6;
/// How many clusters compete to be the one that is closed.
const ENTRANTS: usize = 4;

/// NSGA-II on the number of clusters used and the resources wasted, level by level.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Imopc {
    /// The number of assignments in a generation.
    #[schemars(range(min = 2, max = 1_000))]
    pub population: usize,
    /// The generations at each level above the hosts, which get the rest of the budget.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub generations: usize,
    /// The probability that a child has a second parent.
    #[schemars(range(min = 0, max = 1))]
    pub crossover: f64,
    /// The probability that a child has some bins or items dissolved and reinserted.
    #[schemars(range(min = 0, max = 1))]
    pub mutation: f64,
    /// How many clusters each child tries to close.
    #[schemars(range(min = 0, max = 10_000))]
    pub closures: usize,
    /// The work of repairing each child, in evaluations.
    #[schemars(range(min = 0, max = 10_000))]
    pub repair: u64,
}

impl Default for Imopc {
    fn default() -> Self {
        Self {
            population: 8,
            generations: 1,
            crossover: 0.9,
            mutation: 0.2,
            closures: 1,
            repair: 32,
        }
    }
}

impl Solver<Redistribution> for Imopc {
    fn search(&self, context: &mut Context<Redistribution>) -> Result<(), SolveError> {
        let (mut throttle, start) = build_start(Init::Greedy, context);
        let tiers = Tier::all(context.problem.placement());
        let mut parents = Population::new(self.population, &start)?;
        let size = parents.scores.len();
        let mut broods = Vec::new();
        for (index, worker) in Worker::create_workers(context).into_iter().enumerate().take(size) {
            let share = (size - index).div_ceil(context.threads());
            broods.push((worker, parents.repeat_first(share)?));
        }
        let mut ranks = rank(&vec![Point::default(); parents.scores.len()]);
        let mut generation = 0;
        while context.searching() {
            let tier = &tiers[(generation / self.generations.max(1)).min(tiers.len() - 1)];
            let breed = |child: &mut Worker<'_, Redistribution>,
                         context: &mut Context<Redistribution>| {
                let [mother, father] =
                    [(); 2].map(|()| parents.member(tournament(&ranks, 2, &mut context.random)));
                child.load(mother, &mut context.meter);
                if context.random.random::<f64>() < self.crossover {
                    child.cross(father, context);
                }
                child.apply_mutation(self.mutation, &MUTATIONS, context);
                (0..self.closures).for_each(|_| close_cluster(child, tier, context));
                child.run_local_search(self.repair, 0.0, context);
            };
            context.parallel(Effort::MAX, &mut broods, |context, (worker, brood)| {
                brood.renew(worker, context, &mut |_, child, context| breed(child, context));
            });
            let children =
                Population::concatenate(&Vec::from_iter(broods.iter().map(|(_, brood)| brood)));
            throttle.submit(
                children.member(children.best()),
                children.scores[children.best()],
                context,
            );
            let all = rank(&[&parents, &children].map(|side| points(side, tier, context)).concat());
            ranks = parents.keep_fittest(&children, &all);
            generation += 1;
        }
        throttle.flush(context);
        Ok(())
    }
}

/// The objectives of each member: the clusters of this level that it uses, and its waste. A host's
/// waste is its mean unused share, plus the spread between its fullest and emptiest resource.
fn points(members: &Population, tier: &Tier, context: &mut Context<Redistribution>) -> Vec<Point> {
    let problem = context.problem.placement();
    let point = |member| {
        context.meter.spend((problem.items() / 4 + problem.bins()) as Effort);
        let ((used, residents), width) =
            (problem.usage(members.member(member)), problem.columns().len());
        let is_used = |host: &usize| residents[*host] > 0;
        let waste = |host: usize| {
            let shares = || shares(problem, host, &used[host * width..][..width]);
            let spread = shares().fold(0.0, f64::max) - shares().fold(1.0, f64::min);
            let unused = shares().map(|share| 1.0 - share).sum::<f64>() / width.max(1) as f64;
            (WASTE_SCALE * (unused + spread)) as u64
        };
        let clusters = tier.clusters.iter().filter(|hosts| hosts.iter().any(is_used)).count();
        let waste = (0..problem.bins()).filter(is_used).map(waste).fold(0, u64::saturating_add);
        (members.scores[member].violation, [clusters as u64, waste])
    };
    (0..members.scores.len()).map(point).collect()
}

/// Moves the packages of a thinly used cluster into the other clusters in use, if they all fit.
fn close_cluster(
    Worker { state, inserter, .. }: &mut Worker<Redistribution>,
    tier: &Tier,
    Context { problem, meter, random, .. }: &mut Context<Redistribution>,
) {
    if !meter.spend(problem.bins() as Effort / 4) {
        return;
    }
    let residents = |hosts: &Vec<usize>| hosts.iter().map(|&at| state.items_in(at).len()).sum();
    let mut sizes: Vec<usize> = tier.clusters.iter().map(residents).collect();
    let used: Vec<_> = (0..sizes.len()).filter(|&cluster| sizes[cluster] > 0).collect();
    let entrants = (0..ENTRANTS).filter_map(|_| used.choose(random));
    let Some(&closed) = entrants.min_by_key(|&&cluster| sizes[cluster]) else { return };
    sizes[closed] = 0;
    let bar = |&cluster: &usize| if sizes[cluster] > 0 { 0.0 } else { f32::INFINITY };
    let bars: Vec<_> = tier.cluster_of.iter().map(bar).collect();
    let mut vms: Vec<_> =
        tier.clusters[closed].iter().flat_map(|&host| state.items_in(host)).copied().collect();
    largest_first(problem.placement(), &mut vms);
    let (before, mut open) = (state.score(), Vec::new());
    state.checkpoint();
    vms.iter().for_each(|&item| state.apply(Move { item, to: UNASSIGNED }));
    let is_closed = vms.iter().all(|&vm| {
        inserter.insert_all(state, &[vm], meter, |_, prices| {
            open.clear();
            open.extend(prices.iter().zip(&bars).map(|(price, bar)| price + bar));
            cheapest(&open)
        });
        meter.spend(8) && bars.get(state.assignment()[vm]) == Some(&0.0)
    });
    if !is_closed || state.score().violation > before.violation {
        state.rollback();
    }
}
