//! The control that learns nothing: the best of independent random assignments.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::{Context, Effort, Problem, SolveError, UNASSIGNED};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::generic_solver::GenericSolver;
use crate::solvers::common::insertion::{Inserter, decreasing};
use crate::solvers::construction::initial_solution::{Init, build_random, build_start};

/// The steps of each thread between two submissions.
const ROUND: Effort = 100_000;

/// Puts each item in a random bin that takes it, again and again, and keeps the best assignment.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct RandomSearch {}

impl GenericSolver for RandomSearch {
    fn search_whole<P: Problem>(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        let problem = context.problem;
        let (mut throttle, start) = build_start(Init::Random, context);
        let order = decreasing(problem);
        let create_sampler = |_| (Inserter::new(problem), start.clone());
        let mut samplers: Vec<(_, BestAssignment)> =
            (0..context.threads()).map(create_sampler).collect();
        while context.searching() {
            context.parallel(ROUND, &mut samplers, |context, (inserter, best)| {
                while context.meter.running() {
                    let sample = build_random(inserter, &order, context);
                    if !sample.contains(&UNASSIGNED) {
                        context.meter.spend_evaluations(1);
                        best.update_if_better(&sample, problem.evaluate(&sample));
                    }
                }
            });
            for (_, best) in &samplers {
                throttle.submit(&best.solution, best.score, context);
            }
        }
        throttle.flush(context);
        Ok(())
    }
}
