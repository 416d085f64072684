//! A solver of one's own, for any problem, entered in a leaderboard beside two built-in ones.

use std::error::Error;

use wattpack::engine::{Context, Move, Problem, SolveError, Solver, State};
use wattpack::leaderboard::{Run, Standings};
use wattpack::problems::placement::generate;
use wattpack::rand::RngExt;
use wattpack::solvers::BestFit;
use wattpack::{Budget, Placement, Score, report};

/// Starts from best-fit, and makes each random move that does no harm.
struct Drift;

impl<P: Problem> Solver<P> for Drift {
    fn search(&self, context: &mut Context<P>) -> Result<(), SolveError> {
        BestFit {}.search(context)?;
        let problem = context.problem;
        let Some(best) = context.best() else { return Ok(()) };
        let mut state = problem.state_of(best.answer.as_ref());
        while context.searching() && context.meter.spend_deltas(1) {
            let item = context.random.random_range(0..problem.items());
            let change = Move { item, to: context.random.random_range(0..problem.bins()) };
            let delta = state.delta(&[change]);
            if delta <= Score::ZERO {
                state.apply(change);
            }
            if delta < Score::ZERO {
                context.offer(state.assignment());
            }
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (budget, mut runs) = (Budget::evaluations(2_000), Vec::new());
    for seed in 1..=6 {
        let problem = Placement::new(&generate(100, seed)?)?;
        let entry = |name| Run::new("generated", format!("fleet-{seed}"), name, "W");
        runs.push(entry("drift").measure(&problem, &Drift, budget));
        for name in ["best-fit", "auto"] {
            runs.push(entry(name).measure(&problem, name, budget));
        }
    }
    print!("{}", report::leaderboard::markdown(&Standings::of("Drift", &runs, 0.01)));
    Ok(())
}
