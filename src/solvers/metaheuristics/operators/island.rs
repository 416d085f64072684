//! The island model: each thread evolves a population of its own, and the best members migrate.

use super::population::{Population, validate_member_count};
use super::worker::Worker;
use crate::engine::{Bin, Context, Effort, Problem, SolveError, State};
use crate::solvers::common::cooling::{CoolingSchedule, cost_per_item};
use crate::solvers::common::insertion::decreasing;
use crate::solvers::construction::initial_solution::{Init, build_random, build_start};

/// The work of each thread between two migrations: in evaluations, and at least in steps.
const EPOCH_EVALUATIONS: Effort = 100;
const MIN_EPOCH_EFFORT: Effort = 20_000;

pub(crate) struct Island<'a, P: Problem + 'a, T> {
    pub worker: Worker<'a, P>,
    pub members: Population,
    /// What the method keeps from one generation to the next.
    pub memory: T,
}

/// A population method.
pub(crate) trait Evolution: Sync {
    type Memory: Send;

    fn create_memory(&self, members: &Population) -> Result<Self::Memory, SolveError>;

    /// Runs one generation, whose Metropolis tests use `temperature`.
    fn run_generation<'a, P: Problem>(
        &self,
        island: &mut Island<'a, P, Self::Memory>,
        temperature: f64,
        context: &mut Context<'a, P>,
    );
}

/// Runs `method` on every thread until the budget ends, each with `member_count` members. The
/// temperature falls from `hot` times the cost of an average item to 0.
pub(crate) fn evolve_islands<'a, P: Problem>(
    method: &impl Evolution,
    init: Init,
    member_count: usize,
    hot: f64,
    context: &mut Context<'a, P>,
) -> Result<(), SolveError> {
    let (mut throttle, start) = build_start(init, context);
    validate_member_count(member_count.saturating_mul(context.threads()), start.solution.len())?;
    let mut islands = Vec::new();
    for worker in Worker::create_workers(context) {
        if !context.meter.running() {
            break;
        }
        let members = Population::new(member_count, &start)?;
        islands.push(Island { worker, memory: method.create_memory(&members)?, members });
    }
    context.parallel(context.meter.left() / 32, &mut islands, |context, island| {
        island.diversify_members(init, &start.solution, context);
    });
    let effort = (EPOCH_EVALUATIONS * context.meter.steps_per_evaluation()).max(MIN_EPOCH_EFFORT);
    while !islands.is_empty() && context.searching() {
        let members = &islands[0].members;
        let initial = hot * cost_per_item(members.scores[members.best()], context.problem.items());
        let temperature =
            CoolingSchedule::Quadratic { initial }.get_temperature(context.meter.progress());
        // An epoch ends between two generations, so that none is cut short.
        context.parallel(Effort::MAX, &mut islands, |context, island| {
            while context.meter.used() < effort && context.meter.running() {
                method.run_generation(island, temperature, context);
            }
            island.worker.state.refocus();
        });
        migrate_best(&mut islands, context);
        for Island { worker, members, .. } in &islands {
            throttle.submit(&worker.best.solution, worker.best.score, context);
            throttle.submit(
                members.member(members.best()),
                members.scores[members.best()],
                context,
            );
        }
    }
    throttle.flush(context);
    Ok(())
}

/// Recombines the best members of all islands, and gives each island the result.
fn migrate_best<P: Problem, T>(islands: &mut [Island<P, T>], context: &mut Context<P>) {
    let [first, others @ ..] = islands else { return };
    if others.is_empty() {
        return;
    }
    first.worker.load(first.members.member(first.members.best()), &mut context.meter);
    for other in others.iter() {
        first.worker.cross(other.members.member(other.members.best()), context);
    }
    let state = &first.worker.state;
    first.members.insert_member(state.assignment(), state.score());
    for other in others {
        other.members.insert_member(state.assignment(), state.score());
    }
}

impl<'a, P: Problem, T> Island<'a, P, T> {
    /// Replaces every member but the first, which stays `start`.
    fn diversify_members(&mut self, init: Init, start: &[Bin], context: &mut Context<'a, P>) {
        let order = if init == Init::Random { decreasing(context.problem) } else { Vec::new() };
        let member_count = self.members.scores.len();
        self.members.renew(&mut self.worker, context, &mut |index, worker, context| {
            worker.load(start, &mut context.meter);
            match init {
                _ if index == 0 => {}
                Init::Greedy => worker.rebuild_share(index as f64 / member_count as f64, context),
                Init::Random => {
                    let assignment = build_random(&mut worker.inserter, &order, context);
                    worker.load(&assignment, &mut context.meter);
                }
            }
        });
    }
}
