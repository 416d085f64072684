//! `auto` for a problem that has none of its own: annealing on shifts, swaps, ejections and ruins.

mod annealing_worker;
mod item_statistics;
mod moves;

use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::Deserialize;

use super::operators::worker::Worker;
use crate::engine::{Bin, Context, Effort, Problem, SolveError, State};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::cooling::{CoolingSchedule, cost_per_item};
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::common::submission::SubmissionThrottle;
use crate::solvers::construction::initial_solution::{Init, build_start};
use annealing_worker::AnnealingWorker;
use item_statistics::ItemStatistics;

/// The work of each thread between two meetings: so many steps, and more for each item.
const ROUND: Effort = 100_000;
const ROUND_PER_ITEM: Effort = 10;
/// A cooling has at least so many rounds, however short that makes them.
const MIN_ROUNDS: Effort = 48;
/// A thread gets a share of its own only if that has so many bins and items.
const MIN_SHARE: [usize; 2] = [12, 1_000];
/// In one round of so many, every thread ruins and recreates on all bins.
const RUIN_EVERY: usize = 12;
/// Each cooling takes what is left of the budget, divided by its entry. The first two are trials.
const COOLINGS: [Effort; 5] = [16, 15, 3, 2, 1];
/// No cooling is longer than so many steps for each pair of items, so that a tiny problem is
/// settled at once.
const LONGEST: Effort = 2_000;

/// Anneals on every core. Where the problem has a start, it also tries moving only what gains most.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Auto {
    /// The first temperature, as a multiple of the cost of an average item.
    #[schemars(range(min = 0, max = 1000))]
    pub hot: f64,
    /// The last temperature, in the same unit.
    #[schemars(range(min = 0, max = 1000))]
    pub cold: f64,
}

impl Default for Auto {
    fn default() -> Self {
        Self { hot: 20.0, cold: 0.004 }
    }
}

struct Search<'a, P: Problem + 'a> {
    workers: Vec<AnnealingWorker<'a, P>>,
    throttle: SubmissionThrottle,
    best: BestAssignment,
    bins: Vec<Bin>,
}

impl GenericSolver for Auto {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        let problem = context.problem;
        let (throttle, best) = build_start(Init::Greedy, context);
        let statistics = ItemStatistics::of(problem, &mut context.meter);
        let workers = Worker::create_workers(context).into_iter();
        let workers =
            workers.map(|worker| AnnealingWorker::new(worker, &statistics, problem)).collect();
        let mut search = Search { workers, throttle, best, bins: (0..problem.bins()).collect() };
        let longest = (problem.items() as Effort).saturating_pow(2).saturating_mul(LONGEST);
        let mut is_penalised = problem.start().is_some();
        for (turn, parts) in COOLINGS.into_iter().cycle().enumerate() {
            if !context.searching() {
                break;
            }
            let before = search.best.score;
            let effort = (context.meter.left() / parts).clamp(1, longest);
            context.within(effort, |context| search.cool(self, is_penalised && turn != 1, context));
            is_penalised &= turn != 1 || search.best.score == before;
        }
        search.throttle.flush(context);
        Ok(())
    }
}

impl<P: Problem> Search<'_, P> {
    /// Cools from the best assignment until the budget ends.
    fn cool(&mut self, auto: &Auto, is_penalised: bool, context: &mut Context<P>) {
        let (items, mut current) = (context.problem.items(), self.best.solution.clone());
        let effort =
            (ROUND + ROUND_PER_ITEM * items as Effort).min(context.meter.left() / MIN_ROUNDS + 1);
        // The more items a bin has, the further the penalty must exceed the temperature.
        let penalty_ratio =
            if is_penalised { (items as f64 / self.bins.len() as f64 / 5.0).max(2.0) } else { 1.0 };
        let cooling = CoolingSchedule::between(auto.hot, auto.cold);
        let mut round = 0;
        while context.meter.running() {
            let unit = cost_per_item(self.best.score, items);
            let level = unit * cooling.get_temperature(context.meter.progress());
            let penalty_weight = if is_penalised { level } else { 0.0 };
            self.workers.iter_mut().for_each(|annealer| {
                annealer.set_temperature(level / penalty_ratio, penalty_weight)
            });
            round += 1;
            self.round(&mut current, effort, round % RUIN_EVERY == 0, context);
        }
    }

    fn round(
        &mut self,
        current: &mut Vec<Bin>,
        effort: Effort,
        ruins: bool,
        context: &mut Context<P>,
    ) {
        let (threads, bins) = (self.workers.len(), self.bins.len());
        let is_divided =
            !ruins && bins / threads >= MIN_SHARE[0] && current.len() / threads >= MIN_SHARE[1];
        self.bins.shuffle(&mut context.random);
        let shares = self.bins.chunks(bins.div_ceil(if is_divided { threads } else { 1 })).cycle();
        let mut work: Vec<_> = self.workers.iter_mut().zip(shares).collect();
        context.parallel(effort, &mut work, |context, (annealer, bins)| {
            annealer.begin(current, bins, &mut context.meter);
            if ruins {
                annealer.worker.search(annealer.temperature, context)
            } else {
                annealer.anneal(context)
            }
            annealer.worker.state.refocus();
        });
        if let [first, others @ ..] = &mut self.workers[..] {
            for other in others {
                match is_divided {
                    true => first.replay(other, &mut context.meter),
                    false => first.worker.cross(other.worker.state.assignment(), context),
                }
            }
            first.worker.update_best();
            first.worker.state.assignment().clone_into(current);
        }
        for AnnealingWorker { worker: Worker { best, .. }, .. } in &self.workers {
            self.best.update_if_better(&best.solution, best.score);
        }
        self.throttle.submit(&self.best.solution, self.best.score, context);
    }
}
