//! The flagship for mapping. Identical or proportional VMs are packed. Otherwise every thread
//! improves a trial by ejection chains, then breeds the next.

use std::sync::atomic::{AtomicU64, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;

use super::elite::Elite;
use super::exhaustive::exhaust;
use super::packing::minimise_makespan;
use super::plan::Plan;
use super::squeeze::Trial;
use crate::engine::{Context, Effort, Problem, SolveError, Solver};
use crate::problems::mapping::{Machine, Mapping, Objective, ProportionalModel};

/// With no more tasks than this, trying every mapping may finish.
const FEW_TASKS: usize = 32;
/// A trial ends after this many rounds in a row without a gain.
const STALL_LIMIT: usize = 3;
/// Rounds are short for as long as each leaves less than this share of the gap.
const ROUGH: f64 = 0.97;

/// Bin packing on proportional VMs; otherwise dual prices, then ejection chains among the choices that they leave open, from crosses of the best.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Auto {}

impl Solver<Mapping> for Auto {
    fn proves_bound(&self, problem: &Mapping) -> bool {
        is_plain(problem)
    }

    fn search(&self, context: &mut Context<Mapping>) -> Result<(), SolveError> {
        let problem = context.problem;
        if let Some(model) = problem.get_proportional_model() {
            let is_done = if depends_on_makespan_only(problem) { never_stop } else { is_feasible };
            if !minimise_makespan(model, is_done, context) {
                return Ok(());
            }
        } else if problem.objective() == Objective::Energy && problem.deadline().is_some() {
            meet_deadline(context);
        }
        let mut elite = Elite::default();
        let first = first_trial(&mut elite, context);
        improve_trials(first, elite, never_stop, context);
        Ok(())
    }
}

fn never_stop(_: &Context<Mapping>) -> bool {
    false
}

fn is_feasible(context: &Context<Mapping>) -> bool {
    context.objective().is_some()
}

/// Whether the objective rises with the makespan and depends on nothing else. Energy does where all
/// VMs are identical and always on.
fn depends_on_makespan_only(problem: &Mapping) -> bool {
    let machines = problem.machines();
    let is_like_first = |machine: &Machine| machine.always_on && *machine == machines[0];
    let has_one_speed = |model: &ProportionalModel| model.speeds.first() == model.speeds.last();
    problem.objective() == Objective::Makespan
        || machines.iter().all(is_like_first)
            && problem.get_proportional_model().is_some_and(has_one_speed)
}

/// Minimises the makespan by ejection chains until an answer meets the deadline.
fn meet_deadline(context: &mut Context<Mapping>) {
    if is_feasible(context) {
        return;
    }
    let problem = context.problem;
    let plan =
        context.meter.within(context.meter.left() / 8, |meter| Plan::for_makespan(problem, meter));
    let first = Trial::new(problem, plan, &mut context.meter);
    context.offer(&first.assignment);
    improve_trials(first, Elite::default(), is_feasible, context);
}

/// Improves `first` and the trials bred after it, until `is_done` or the budget ends.
fn improve_trials(
    first: Trial,
    mut elite: Elite,
    is_done: fn(&Context<Mapping>) -> bool,
    context: &mut Context<Mapping>,
) {
    let problem = context.problem;
    // Each round chooses its core anew, and must be long enough to repay that.
    let round = 20_000 + (problem.items() * (150 + 3 * problem.bins())) as Effort;
    // Each trial, with the rounds since it last gained.
    let (mut trials, mut is_rough) = (vec![(first, 0); context.threads()], true);
    let mut next_exhaustion = 0;
    // On a large matrix, selecting the moves takes longer than it is charged for.
    let selection_effort = AtomicU64::new(0);
    while !is_done(context) && context.searching() {
        let gap = trials[0].0.gap();
        let effort = if is_rough { round / 4 } else { round };
        let effort = effort.max(2 * selection_effort.swap(0, Ordering::Relaxed));
        context.parallel(effort, &mut trials, |context, (trial, failures)| {
            let before = trial.value;
            let used = trial.squeeze(problem, &mut context.meter, &mut context.random);
            selection_effort.fetch_max(used, Ordering::Relaxed);
            *failures = if trial.value < before { 0 } else { *failures + 1 };
            if *failures == 0 {
                context.offer(&trial.assignment);
            }
        });
        if elite.pool.get_best().is_none() {
            close_ranks(&mut trials);
        }
        // Far from the bound, a round soon uses up its choices.
        is_rough &= trials[0].0.gap() < ROUGH * gap;
        for (trial, failures) in trials.iter_mut().filter(|member| member.1 >= STALL_LIMIT) {
            elite.pool.insert(trial.clone());
            if context.meter.running()
                && let Some(next) = elite.breed(context)
            {
                context.offer(&next.assignment);
                (*trial, *failures) = (next, 0);
            }
        }
        if problem.items() <= FEW_TASKS && context.meter.used() >= next_exhaustion {
            context.within(context.meter.used(), exhaust);
            next_exhaustion = 2 * context.meter.used();
        }
    }
}

/// Whether the prices of all VMs are those of the problem's own bound.
fn is_plain(problem: &Mapping) -> bool {
    problem.objective() == Objective::Makespan && problem.deadline().is_none()
}

/// Offers the first answers, and returns the one to begin from.
fn first_trial(elite: &mut Elite, context: &mut Context<Mapping>) -> Trial {
    let problem = context.problem;
    let incumbent = context.best().map(|best| best.answer.clone());
    let all =
        context.meter.within(context.meter.left() / 2, |meter| Plan::with_all(problem, meter));
    if is_plain(problem) {
        context.prove(problem.convert_makespan_bound(all.prices.bound));
    }
    let mut first = Trial::new(problem, all.clone(), &mut context.meter);
    context.offer(&first.assignment);
    let warm = context.warm_start().map(|start| Trial::of(problem, all.clone(), start.to_vec()));
    let incumbent = incumbent.map(|start| Trial::of(problem, all.clone(), start));
    let lean = context.meter.within(context.meter.left() / 4, |meter| all.leaner(problem, meter));
    if let Some(lean) = lean {
        first = Trial::new(problem, lean, &mut context.meter);
        context.offer(&first.assignment);
        elite.plans.push(all);
    }
    let first = warm.filter(|warm| warm.value < first.value).unwrap_or(first);
    // The priced start is nearer the least energy even if it misses the deadline, so it goes first.
    elite.pending_trial = incumbent.filter(|incumbent| incumbent.value < first.value);
    first
}

/// Has every thread go on from the best trial, so that the first descent is as quick as can be.
fn close_ranks(trials: &mut [(Trial, usize)]) {
    let leader =
        trials.iter().reduce(|best, next| if next.0.value < best.0.value { next } else { best });
    if let Some(leader) = leader.cloned() {
        trials.fill(leader);
    }
}
