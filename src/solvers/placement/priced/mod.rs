//! The search for fleets whose hosts all differ: dual prices choose the hosts that are on and a few
//! candidates for each VM, and ejection chains search among those.

mod descent;
mod host_loads;
mod host_selection;
mod profile;
mod trial;

use std::sync::Arc;

use rand::RngExt;

use self::host_selection::HostSelector;
use self::trial::Trial;
use super::placement_problem::{PlacementProblem, get_best_watts};
use crate::engine::{Bound, Context, Effort, Problem, Score};
use crate::problems::placement::{DualSolution, HostStatus, Placement, Relaxation};
use crate::solvers::common::bandit::Bandit;
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::elite_pool::ElitePool;

/// With fewer host types and no activity, column generation and covering see all that prices do.
const MIN_HOST_TYPES: usize = 8;
/// Exhaustive search settles smaller fleets sooner.
const MIN_VM_COUNT: usize = 13;
/// The budget must have this many steps for each VM, and so has each turn.
const MIN_EFFORT_PER_VM: Effort = 1_000;
/// The most steps for the knapsack bound.
const KNAPSACK_EFFORT: Effort = 25_000_000;
/// The hosts that an overloaded trial gets have about this multiple of its overload as capacity.
const ADDED_CAPACITY: f64 = 0.7;
/// A trial ends after this many descents in a row without a gain.
const STALL_LIMIT: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Chains,
    Rounds,
}

/// What one thread does in a round.
#[derive(Clone, Default)]
struct Worker {
    trial: Option<Trial>,
    /// Whether its next trial starts from the caller's best assignment.
    adopts_best: bool,
    improvement: Option<BestAssignment>,
}

/// A resumable search that shares the budget with the caller's rounds by their recent gains.
pub(super) struct PricedSearch<'a> {
    relaxation: Relaxation<'a>,
    selector: HostSelector,
    pool: ElitePool<Trial>,
    workers: Vec<Worker>,
    bandit: Bandit<Method>,
    /// The best score and the effort used when the present turn began.
    turn_start: Option<(Score, Effort)>,
    /// The best score that this search has found or started from, once it has run a round.
    known_score: Option<Score>,
    /// The prices of the whole problem, until the knapsack bound has started from them.
    unused_root: Option<Arc<DualSolution>>,
}

impl<'a> PricedSearch<'a> {
    /// Finds prices and proves their bound, if the hosts differ and the budget allows it.
    pub fn start(context: &mut Context<'a, impl PlacementProblem>) -> Option<Self> {
        let problem = context.problem.placement();
        let min_effort = MIN_EFFORT_PER_VM * problem.items() as Effort;
        if problem.items() < MIN_VM_COUNT
            || context.meter.left() < min_effort
            || !has_diverse_hosts(problem)
        {
            return None;
        }
        let relaxation = Relaxation::new(problem);
        let effort = context.meter.left() / 4;
        let random = &mut context.random;
        let root = context.meter.within(effort, |meter| relaxation.solve_dual(meter, random));
        let bound = context.meter.within(effort, |meter| relaxation.compute_bound(&root, meter));
        if let Some(watts) = bound {
            context.prove(Bound::AtLeast(context.problem.convert_bound(watts)));
        }
        let root = Arc::new(root);
        Some(Self {
            selector: HostSelector::new(&relaxation, root.clone()),
            relaxation,
            pool: ElitePool::default(),
            workers: vec![Worker::default(); context.threads()],
            bandit: Bandit::new([Method::Chains, Method::Rounds]),
            turn_start: None,
            known_score: None,
            unused_root: Some(root),
        })
    }

    /// Improves `best` until it is the turn of the caller's next round, or the budget ends.
    pub fn run_turns(
        &mut self,
        best: &mut BestAssignment,
        context: &mut Context<impl PlacementProblem>,
    ) {
        loop {
            if let Some((score, began)) = self.turn_start {
                let used = context.meter.used();
                let gain = match score.is_feasible() {
                    true => score.cost - best.score.cost,
                    false => i64::from(best.score < score),
                };
                // Gains shrink as a run goes on, and the early ones must not decide for all of it.
                self.bandit.reward(gain.max(0) as f64 * used as f64 * used as f64, used - began);
            }
            self.prove_knapsack_bound(context);
            let used = context.meter.used();
            self.turn_start = Some((best.score, used));
            if !context.searching() || self.bandit.choose() == Method::Rounds {
                return;
            }
            let min_effort = MIN_EFFORT_PER_VM * best.solution.len() as Effort;
            let end = used + (used / 6).max(min_effort);
            while context.meter.used() < end && context.searching() {
                self.run_round(best, context);
            }
        }
    }

    /// Runs once, when the best objective is near enough to the optimum to guide its steps.
    fn prove_knapsack_bound(&mut self, context: &mut Context<impl PlacementProblem>) {
        let is_due = !self.pool.has_room() && context.meter.running();
        let Some(best_watts) = get_best_watts(context).filter(|_| is_due) else { return };
        let Some(root) = self.unused_root.take() else { return };
        let bound = context.meter.within(KNAPSACK_EFFORT.min(context.meter.left() / 16), |meter| {
            self.relaxation.compute_knapsack_bound(&root, best_watts, meter)
        });
        if let Some(watts) = bound {
            context.prove(Bound::AtLeast(context.problem.convert_bound(watts)));
        }
    }

    /// One descent on every thread, each from its trial or from a new one.
    fn run_round(
        &mut self,
        best: &mut BestAssignment,
        context: &mut Context<impl PlacementProblem>,
    ) {
        let mut workers = std::mem::take(&mut self.workers);
        let mut known_score = self.known_score.unwrap_or(Score::WORST);
        if self.known_score.is_some()
            && best.score < known_score
            && let Some(worker) = workers.iter_mut().find(|worker| worker.trial.is_none())
        {
            worker.adopts_best = true;
            known_score = best.score;
        }
        context.parallel(Effort::MAX, &mut workers, |context, worker| {
            let adopts_best = std::mem::take(&mut worker.adopts_best);
            let trial =
                worker.trial.take().or_else(|| self.create_trial(best, adopts_best, context));
            let Some(trial) = trial.map(|trial| worker.trial.insert(trial)) else { return };
            let cutoff = best.score.min(known_score);
            worker.improvement = self.advance_trial(trial, cutoff, context);
        });
        for worker in &mut workers {
            if let Some(improvement) = worker.improvement.take() {
                known_score = known_score.min(improvement.score);
                best.replace_if_better(improvement.solution, improvement.score);
            }
            if let Some(trial) = worker.trial.take_if(|trial| trial.stall_count >= STALL_LIMIT) {
                self.pool.insert(trial);
            }
        }
        self.workers = workers;
        self.known_score = Some(known_score);
    }

    /// Runs one descent, and offers and returns its result if that is below `cutoff`. A trial that
    /// stays overloaded gets more hosts.
    fn advance_trial(
        &self,
        trial: &mut Trial,
        cutoff: Score,
        context: &mut Context<impl PlacementProblem>,
    ) -> Option<BestAssignment> {
        let problem = self.relaxation.problem;
        let Context { meter, random, .. } = context;
        meter.within(meter.left() / 3 + 1, |meter| {
            trial.improve_assignment(&self.relaxation, meter, random);
        });
        let score = trial.best.score;
        let is_promising = score.cost < cutoff.cost || !cutoff.is_feasible();
        let result = match !score.is_feasible() && is_promising && !meter.is_late() {
            true => trial.remove_overload(problem, meter),
            false => trial.best.clone(),
        };
        if !score.is_feasible() && is_promising && trial.stall_count > 0 {
            // A violation of `Score::BREACH` is an overload of about one VM.
            let excess_share =
                score.violation as f64 / (Score::BREACH * problem.items() as i64) as f64;
            let mut statuses = trial.dual.statuses.clone();
            let on_count = statuses.iter().filter(|&&status| status == HostStatus::On).count();
            if self.selector.add_hosts(
                &mut statuses,
                1 + (ADDED_CAPACITY * excess_share * on_count as f64) as usize,
            ) {
                Arc::make_mut(&mut trial.dual).statuses = statuses;
                trial.stall_count = 0;
            }
        }
        (result.score < cutoff).then(|| {
            context.offer(&result.solution);
            result
        })
    }

    /// The next trial: from `best`, from nothing, on other hosts, or from members of the pool.
    fn create_trial(
        &self,
        best: &BestAssignment,
        adopts_best: bool,
        context: &mut Context<impl PlacementProblem>,
    ) -> Option<Trial> {
        let relaxation = &self.relaxation;
        let Context { meter, random, .. } = context;
        let Some(leader) = self.pool.get_best().filter(|_| !adopts_best) else {
            let (statuses, start) = match adopts_best {
                true => (
                    self.selector.list_statuses_of(relaxation, &best.solution),
                    Some(&best.solution[..]),
                ),
                false => (self.selector.round_shares(relaxation), None),
            };
            let dual = self.selector.price_statuses(relaxation, statuses, meter, random);
            return Trial::new(relaxation, dual, start, meter, random);
        };
        let (parent, mate) = self.pool.select_parents(random);
        if random.random_bool(0.5) {
            let to_watts = |score: Score| score.cost as f64 / relaxation.problem.cost_per_watt();
            // The relaxation does not see the loss of packing, which is seldom under half the parent's.
            let packing_loss = (to_watts(parent.best.score) - parent.dual.estimate).max(0.0);
            let cutoff = to_watts(best.score) - packing_loss / 2.0;
            if let Some(dual) =
                self.selector.find_neighbour(relaxation, &parent.dual, cutoff, meter, random)
            {
                return Trial::new(relaxation, dual, Some(&parent.best.solution), meter, random);
            }
        }
        if self.pool.has_room() && random.random() {
            return Trial::new(relaxation, leader.dual.clone(), None, meter, random);
        }
        Some(parent.cross_with(relaxation, mate.unwrap_or(parent), meter, random))
    }
}

/// Whether the hosts differ in activity, or have more than half as many types as there are hosts.
fn has_diverse_hosts(problem: &Placement) -> bool {
    let types = problem.types();
    let are_most_unique = types.len() >= MIN_HOST_TYPES && 2 * types.len() > problem.bins();
    differs_in_activity(problem) || are_most_unique
}

/// Whether an event takes more joules on some hosts than on others.
pub(super) fn differs_in_activity(problem: &Placement) -> bool {
    problem.types().windows(2).any(|pair| pair[0].joules_per != pair[1].joules_per)
}
