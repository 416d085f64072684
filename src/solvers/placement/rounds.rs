//! Rounds of search on every thread, which then share their best.
//!
//! A fleet with enough hosts is split anew for each round, so that the gains of the threads add up.

use super::adaptive_lns::{AdaptiveLns, AdaptiveState, CHECKED_VMS};
use super::diving::Diving;
use super::placement_problem::PlacementProblem;
use super::priced::PricedSearch;
use super::rebuilding::Rebuilding;
use super::start;
use crate::engine::{Bin, Context, Effort, Part, Problem, State};
use crate::problems::placement::{Placement, PlacementState};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::decomposition::{for_each_part, subproblem_count};

/// The shortest round, and its steps for each VM: more in a large fleet, to repay splitting it. Rounds
/// grow with the run, so that early gains spread quickly.
const FIRST_ROUND: Effort = 50_000;
const ROUND_PER_VM: [Effort; 2] = [20, 80];
/// A round is at least so many times as long as the threads last waited for splitting and merging.
const ROUND_PER_PAUSE: Effort = 8;
/// The minimum number of flat-cost host types at which ruin and recreate gets turns too.
const MIN_REBUILT_TYPES: usize = 4;
/// With no more VMs than this, trying every answer may finish.
pub(super) const FEW_VMS: usize = 40;

/// What one thread does in a round.
struct Worker<'a> {
    adaptive_state: AdaptiveState,
    diver: Option<Diving<'a>>,
    is_exhaustive: bool,
    /// Its share of a fleet that is split.
    parts: Vec<Part<Placement>>,
    /// The whole fleet, while that is not split.
    state: Option<PlacementState<'a>>,
    /// What its diver found in a fleet that is split, for all threads to mend.
    dive: Option<Vec<Bin>>,
}

/// Improves on `best`, or on the caller's warm start, until the run ends. A `diver` that has begun goes on.
pub(crate) fn search<'a, P: PlacementProblem>(
    mut best: BestAssignment,
    mut diver: Option<Diving<'a>>,
    context: &mut Context<'a, P>,
) {
    if !context.meter.running() {
        return;
    }
    let (problem, threads) = (context.problem, context.threads());
    context.warm_start().inspect(|start| best.update_if_better(start, problem.evaluate(start)));
    let worker = |thread| Worker {
        adaptive_state: AdaptiveState::default(),
        diver: if thread == 0 {
            diver.take().or_else(|| Diving::new(problem.placement()))
        } else {
            None
        },
        is_exhaustive: thread == threads - 1 && problem.items() <= FEW_VMS,
        parts: Vec::new(),
        state: None,
        dive: None,
    };
    let mut workers: Vec<_> = (0..threads).map(worker).collect();
    let per_vm = ROUND_PER_VM[usize::from(start::is_large(problem.placement()))];
    let least = FIRST_ROUND + per_vm * problem.items() as Effort;
    let (mut is_stuck, mut pause) = (false, 0);
    let mut priced = PricedSearch::start(context);
    let placement = problem.placement();
    let suits_rebuilding = placement.has_flat_costs()
        && placement.types().len() >= MIN_REBUILT_TYPES
        && !start::is_large(placement);
    let mut rebuilding = suits_rebuilding.then(|| Rebuilding::new(context));
    while context.searching() {
        if let Some(priced) = &mut priced {
            priced.run_turns(&mut best, context);
            if !context.meter.running() {
                return;
            }
            best = as_finished(best, context);
        }
        let (before, began) = (best.score, context.meter.used());
        // Column generation works on the whole fleet, so its thread takes no part while it pays.
        let pays = workers[0].diver.as_ref().is_some_and(|diver| diver.share() > 0.5);
        let diving = usize::from(threads > 1 && pays);
        let is_split = share_out(&best, is_stuck, &mut workers[diving..], context);
        let splitting = context.meter.used() - began;
        let effort = (began / 6).max(least).max(ROUND_PER_PAUSE * pause);
        context.parallel(effort, &mut workers, |context, worker| match is_split {
            true => worker.work_on_parts(&best, threads, context),
            false => worker.work_on_whole(&best, threads, context),
        });
        if is_split {
            let ended = context.meter.used();
            merge(&mut workers, &mut best, context);
            pause = splitting + context.meter.used() - ended;
            best = start::better_dive(workers[0].dive.take(), &best, context).unwrap_or(best);
        }
        for state in workers.iter().filter_map(|worker| worker.state.as_ref()) {
            best.update_if_not_worse(state.assignment(), state.score());
        }
        if let Some(rebuilding) = rebuilding.as_mut().filter(|_| before.is_feasible()) {
            let gain = before.cost - best.score.cost;
            rebuilding.run_turn(&mut best, effort, gain, context);
        }
        best = as_finished(best, context);
        is_stuck =
            !is_stuck && !best.score.is_feasible() && best.score.violation >= before.violation;
    }
}

/// What is left of `target` in the best plan, if there are moves to plan: only a finished answer
/// shows what a target really costs to reach.
pub(in crate::solvers) fn as_finished(
    target: BestAssignment,
    context: &Context<impl PlacementProblem>,
) -> BestAssignment {
    let plan = context.best().filter(|best| best.verdict.is_feasible());
    let plan = plan.filter(|_| context.problem.start().is_some());
    plan.map_or(target, |plan| BestAssignment::of(context.problem, plan.answer.as_ref().to_vec()))
}

/// Gives each of the `workers` its parts of the fleet, if splitting it pays, and says whether it did.
/// A large one whose parts cannot mend what `is_stuck` becomes a single part.
fn share_out<P: PlacementProblem>(
    best: &BestAssignment,
    is_stuck: bool,
    workers: &mut [Worker],
    context: &mut Context<P>,
) -> bool {
    let (problem, sharers) = (context.problem.placement(), workers.len());
    let is_on = problem.hosts_on(&best.solution);
    // With flat costs a gain needs the slack of many hosts, gathered on one.
    let enough = if problem.has_flat_costs() { 512 } else { 64 };
    let most = is_on.iter().filter(|&&is_on| is_on).count() / enough;
    let count = subproblem_count(problem).next_multiple_of(sharers).min(most);
    let is_checked = !problem.migration().is_neutral() && problem.items() <= CHECKED_VMS;
    let is_fit = count >= sharers.max(2) && best.score.is_feasible() && !is_checked;
    if !is_fit && (count < 2 || !start::is_large(problem)) {
        return false;
    }
    // A part without violations would spend its share of a move budget on savings.
    let needs_moves = !best.score.is_feasible() && !context.problem.may_move_all();
    let count = if is_stuck || needs_moves { 1 } else { count.max(sharers) };
    let parts = problem.split(&best.solution, &is_on, count, &mut context.random);
    parts.into_iter().zip(0..).for_each(|(part, turn)| workers[turn % sharers].parts.push(part));
    true
}

/// Puts the parts together again, and offers that if it is a gain.
fn merge<P: PlacementProblem>(
    workers: &mut [Worker],
    best: &mut BestAssignment,
    context: &mut Context<P>,
) {
    let (mut merged, before) = (best.solution.clone(), best.score);
    for worker in workers.iter_mut() {
        worker.parts.drain(..).for_each(|part| part.merge_into(&mut merged));
        worker.state = None;
    }
    best.update_if_not_worse(&merged, context.problem.evaluate(&merged));
    if best.score < before {
        context.offer(&best.solution);
    }
}

impl<'a> Worker<'a> {
    fn work_on_parts<P: PlacementProblem>(
        &mut self,
        best: &BestAssignment,
        threads: usize,
        context: &mut Context<P>,
    ) {
        self.dive = self.dive(best, threads, context);
        for_each_part(
            &mut self.parts,
            context,
            &mut |context, Part { problem, assignment, .. }| {
                if context.meter.spend(4 * assignment.len() as Effort) {
                    let mut state = problem.state_of(assignment);
                    self.adaptive_state.weights.clear();
                    AdaptiveLns::new(
                        &|target| problem.detours(target),
                        &mut state,
                        &mut self.adaptive_state,
                    )
                    .improve(0, &mut context.meter, &mut context.random);
                    state.assignment().clone_into(assignment);
                }
            },
        );
        self.adaptive_state.weights.clear();
    }

    fn work_on_whole<P: PlacementProblem>(
        &mut self,
        best: &BestAssignment,
        threads: usize,
        context: &mut Context<'a, P>,
    ) {
        let problem = context.problem;
        if self.is_exhaustive {
            context.within(context.meter.left() / 3, P::exhaust);
        }
        let dive = start::better_dive(self.dive(best, threads, context), best, context);
        let state = self.state.get_or_insert_with(|| problem.placement().empty_state());
        state.adopt(&dive.as_ref().unwrap_or(best).solution);
        let bound = context.bound().value().unwrap_or(0.0) / problem.objective_per_watt();
        let goal = (bound * problem.placement().cost_per_watt()) as i64;
        let before = state.score();
        AdaptiveLns::new(&|target| problem.detours(target), state, &mut self.adaptive_state)
            .improve(goal, &mut context.meter, &mut context.random);
        // Another plan of the same score may need fewer parking moves.
        let is_other_plan = problem.start().is_some() && state.assignment() != best.solution;
        if state.score() < before || is_other_plan {
            context.offer(state.assignment());
        }
    }

    fn dive<P: PlacementProblem>(
        &mut self,
        best: &BestAssignment,
        threads: usize,
        context: &mut Context<P>,
    ) -> Option<Vec<Bin>> {
        let dive = self.diver.as_mut()?.dive(&best.solution, threads == 1, context);
        self.diver.take_if(|diver| diver.is_spent());
        dive
    }
}
