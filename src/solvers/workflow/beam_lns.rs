//! Large neighbourhood search that rebuilds the end of a schedule by beam search.

use rand::RngExt;

use super::beam::BeamSearch;
use super::beam_guide::{BeamGuide, BeamParameters};
use super::sweep::Sweep;
use super::trial::Trial;
use crate::engine::{Context, Effort};
use crate::problems::workflow::{Prices, Schedule, WorkBound, Workflow};

/// The beam is so wide that this many complete runs fit in a call.
const RUNS_PER_CALL: Effort = 12;
/// A narrower beam is used only if three runs of this width do not fit.
const MIN_WIDTH: usize = 48;
/// The share of the runs that keep no prefix.
const RESTART_PROBABILITY: f64 = 0.3;
/// The share of the cooling schedule that refines a result.
const REFINEMENT_SCHEDULE_SHARE: f64 = 0.4;
/// A result is refined if its makespan is within this factor of the incumbent's.
const REFINEMENT_RANGE: f64 = 1.08;

/// The best result of the beam search, and the parameters that gave it.
#[derive(Clone, Debug, Default)]
pub(super) struct BeamLns {
    incumbent: Option<(Schedule, BeamParameters)>,
}

impl BeamLns {
    pub fn get_makespan(&self) -> f64 {
        self.incumbent.as_ref().map_or(f64::INFINITY, |(schedule, _)| schedule.makespan())
    }

    /// Searches until the budget of `context` ends, and offers each new incumbent.
    pub fn improve(&mut self, work: &WorkBound, prices: &Prices, context: &mut Context<Workflow>) {
        let problem = context.problem;
        let effort = context.meter.left();
        let run_effort = effort / RUNS_PER_CALL;
        let min_width = BeamSearch::compute_width(problem, effort / 3).min(MIN_WIDTH);
        let width = BeamSearch::compute_width(problem, run_effort).max(min_width);
        while width > 0 && context.meter.spend(16 * problem.pass_effort()) {
            let random = &mut context.random;
            let mut prefix = Vec::new();
            let parameters = match &self.incumbent {
                None => BeamParameters::sample(problem, random),
                Some((schedule, parameters)) => {
                    if !random.random_bool(RESTART_PROBABILITY) {
                        let order = problem.order_of(schedule);
                        let kept = order[..random.random_range(0..order.len())].iter();
                        prefix.extend(kept.map(|&t| (t, schedule.vms[t], schedule.slots[t].end)));
                    }
                    parameters.mutate(problem, schedule, random)
                }
            };
            let guide = BeamGuide::new(problem, work, &parameters);
            let search = BeamSearch::new(problem, &guide, random);
            let Some(schedule) = search.run(&prefix, width, &mut context.meter) else { return };
            if schedule.makespan() > REFINEMENT_RANGE * self.get_makespan() {
                continue;
            }
            let mut trial = Trial::of(problem, schedule, prices.clone());
            context.within((run_effort / 2).max(Sweep::effort(problem)), |context| {
                let Context { meter, random, .. } = context;
                trial.anneal(problem, REFINEMENT_SCHEDULE_SHARE, meter, random);
            });
            if trial.best.score.1 < self.get_makespan() {
                trial.offer(context);
                self.incumbent = trial.best.solution.map(|schedule| (schedule, parameters));
            }
        }
    }
}
