//! Gives the generic ruin and recreate a share of the rounds. Among many host types of flat cost,
//! it finds cheaper sets of hosts that sampling a swap and packing it misses.

use crate::engine::{Context, Effort, Problem};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::metaheuristics::operators::worker::Worker;
use crate::solvers::metaheuristics::ruin_recreate::run_round;

/// The least and the most effort of a turn, as a multiple of that of a round.
const MIN_SHARE: f64 = 1.0 / 32.0;
const MAX_SHARE: f64 = 4.0;

pub(super) struct Rebuilding<'a, P: Problem + 'a> {
    workers: Vec<Worker<'a, P>>,
    share: f64,
}

impl<'a, P: Problem> Rebuilding<'a, P> {
    pub fn new(context: &Context<'a, P>) -> Self {
        Self { workers: Worker::create_workers(context), share: 0.25 }
    }

    /// Improves `best` after a round of `round_effort` that saved `round_gain`. The share grows if
    /// this turn saves faster, and shrinks otherwise.
    pub fn run_turn(
        &mut self,
        best: &mut BestAssignment,
        round_effort: Effort,
        round_gain: i64,
        context: &mut Context<'a, P>,
    ) {
        let effort = (round_effort as f64 * self.share) as Effort;
        let mut assignment = best.solution.clone();
        run_round(&mut self.workers, &mut assignment, effort, 0.0, context);
        let score = context.problem.evaluate(&assignment);
        let gain = best.score.cost - score.cost;
        if score < best.score {
            context.offer(&assignment);
        }
        best.update_if_not_worse(&assignment, score);
        let factor = if gain as f64 > round_gain as f64 * self.share { 2.0 } else { 0.7 };
        self.share = (self.share * factor).clamp(MIN_SHARE, MAX_SHARE);
    }
}
