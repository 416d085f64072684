//! The flagship for workflows: choices of VMs compete in heats of annealing.

use rand::RngExt;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::clustering::offer_cluster_schedules;
use super::goal::Goal;
use super::portfolio::Portfolio;
use super::scout::Scout;
use super::sweep::Sweep;
use super::trial::Trial;
use super::{Ees, Eheft};
use crate::engine::{Context, Effort, SolveError, Solver};
use crate::math::SharedSort;
use crate::problems::mapping::Objective;
use crate::problems::workflow::{Census, Relaxation, Workflow};

/// The most heats of a tournament. Each has half the trials of the last, for twice as long.
const HEATS: u32 = 4;
/// The sweeps of each trial in the very first heat, and the steps that it has in any case.
const FIRST_SWEEPS: Effort = 24;
const LEAST_EFFORT: Effort = 50_000;
/// The fewest and the most iterations for one set of prices.
const ITERATIONS: [Effort; 2] = [20, 300];
/// A trial of fewer sweeps starts cooler, since it has no time to recover from more.
const SWEEPS_TO_RECOVER: f64 = 1000.0;
/// The trials that are kept between tournaments.
const KEPT: usize = 32;

/// Prices on time choose the VMs and gears, and annealing then changes VMs, gears and order.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Auto {}

impl Solver<Workflow> for Auto {
    fn search(&self, context: &mut Context<Workflow>) -> Result<(), SolveError> {
        let (problem, threads) = (context.problem, context.threads());
        offer_heuristics(context);
        context.within(context.meter.left() / 4, offer_cluster_schedules);
        if !context.searching() {
            return Ok(());
        }
        let relaxation = Relaxation::new(problem, problem.objective());
        let iterations = context.meter.left() / relaxation.effort() / ITERATIONS[1];
        let iterations = iterations.clamp(ITERATIONS[0], ITERATIONS[1]) as usize;
        let mut scout = Scout::new(Census::new(&relaxation, iterations, &mut context.meter));
        let start = context.best().map(|best| best.answer.clone());
        let mut trials =
            Vec::from_iter(start.map(|start| Trial::of(problem, start, relaxation.first_prices())));
        // A tournament takes each thread so many times as long as one trial of its first heat.
        let sharers = if context.meter.is_counted() { threads as Effort } else { 1 };
        let length = |rounds: u32| Effort::from(rounds << (rounds - 1)) * sharers;
        let mut effort = (FIRST_SWEEPS * Sweep::effort(problem)).max(LEAST_EFFORT);
        let mut portfolio = Portfolio::new(relaxation.first_prices(), context);
        while context.searching() {
            let left = context.meter.left();
            let fits = |rounds: &u32| length(*rounds).saturating_mul(effort) < left / 2;
            let rounds = (2..=HEATS).rev().find(fits).unwrap_or(1);
            let entrants = threads << (rounds - 1);
            // The census prices two parts at a time.
            let survey_effort = left / 8 / (threads.min(2) as Effort / sharers).max(1);
            context.within(survey_effort, |context| scout.survey(entrants, context));
            let mut candidates = scout.newcomers(entrants.max(2), &trials, context);
            for candidates in candidates.chunks_mut(threads) {
                context.parallel(Effort::MAX, candidates, |context, trial| {
                    trial.begin(&relaxation, iterations, context);
                });
            }
            trials.retain(|trial| trial.is_promising(context));
            fill(&mut candidates, &trials, entrants);
            // The last tournament takes all that is left.
            let share = portfolio.get_tournament_effort(context.meter.left()) / length(rounds);
            effort = if share / 3 < effort { share + 1 } else { effort };
            trials.extend(run_successive_halving(candidates, effort, context));
            trials.extend(portfolio.run_round(length(rounds).saturating_mul(effort), context));
            trials.sort_by_comparator(Trial::compare);
            let mut kept = FxHashSet::default();
            trials.retain(|trial| kept.len() < KEPT && kept.insert(trial.counts.clone()));
            if trials.is_empty() {
                break;
            }
            effort = effort.saturating_mul(2);
        }
        Ok(())
    }
}

/// Offers the schedule of HEFT and, for energy, what `ees` and `eheft` make of it.
fn offer_heuristics(context: &mut Context<Workflow>) {
    let goal = Goal::new(context.problem, &mut context.meter);
    context.offer_answer(goal.heft.clone());
    if goal.problem.objective() == Objective::Energy && context.meter.running() {
        let (slowed, thinned) = context.meter.run_pair(
            |meter| Ees::default().schedule(&goal, meter),
            |meter| Eheft::default().schedule(&goal, meter),
        );
        context.offer_answer(slowed);
        context.offer_answer(thinned);
    }
}

/// Makes up so many `entrants` from the best newcomers and the `known` trials: the best of those,
/// then the one whose bound promises most, then the others in order.
fn fill(candidates: &mut Vec<Trial>, known: &[Trial], entrants: usize) {
    candidates.retain(|trial| trial.best.solution.is_some());
    candidates.sort_by_comparator(Trial::compare);
    candidates.truncate(entrants.div_ceil(2).max(entrants.saturating_sub(known.len())));
    let promising = known.iter().min_by(|a, b| a.prices.bound.total_cmp(&b.prices.bound));
    let defenders = known.first().into_iter().chain(promising).chain(known).cycle();
    candidates.extend(defenders.take(entrants - candidates.len()).cloned());
}

/// Anneals every trial with `effort`, then the better half with twice that, and so on.
fn run_successive_halving(
    mut candidates: Vec<Trial>,
    mut effort: Effort,
    context: &mut Context<Workflow>,
) -> Vec<Trial> {
    let (problem, threads, mut left) = (context.problem, context.threads(), candidates.len());
    while left > 0 {
        let sweeps = (effort / Sweep::effort(problem)) as f64;
        let max_share = (libm::log(1.0 + sweeps) / libm::log(SWEEPS_TO_RECOVER)).min(1.0);
        for trials in candidates[..left].chunks_mut(threads) {
            context.parallel(effort, trials, |context, trial| {
                let schedule_share = max_share * context.random.random_range(0.6..1.0);
                trial.anneal(problem, schedule_share, &mut context.meter, &mut context.random);
                trial.offer(context);
            });
        }
        candidates[..left].sort_by_comparator(Trial::compare);
        left = if left > threads { left.div_ceil(2).max(threads) } else { 0 };
        effort = effort.saturating_mul(2);
    }
    candidates
}
