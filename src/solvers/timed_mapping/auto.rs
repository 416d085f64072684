//! The flagship for timed mapping: ETI, then priced dispatching, then annealing of the best schedule.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Eti;
use super::allowance::{Allowance, Standing};
use super::dispatch::Dispatcher;
use super::policy::Policy;
use super::reschedule::Rescheduler;
use crate::engine::{Context, Effort, Problem, SolveError, Solver};
use crate::problems::timed_mapping::{Schedule, TimedMapping};
use crate::solvers::common::best_solution::BestSolution;

/// The steps for each task of judging a schedule.
const JUDGING: Effort = 12;
/// Dispatching ends after so many rounds without a gain.
const STALE_ROUNDS: usize = 24;
/// The first temperatures that annealing tries in turn.
const INITIAL_TEMPERATURES: [f64; 3] = [0.001, 0.004, 0.016];

/// Dispatches tasks by the prices of their shares, and then anneals their VMs and start times.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Auto {
    /// Without a `max_wait`, the share by which the mean time from arrival to end may pass that of `eti`.
    #[schemars(range(min = 0, max = 1_000))]
    pub patience: f64,
}

/// The state of a run: `best` is ranked by `allowance`.
struct Search {
    allowance: Allowance,
    best: BestSolution<Schedule, Standing>,
}

type Found = Option<(Standing, Schedule)>;

impl Solver<TimedMapping> for Auto {
    fn search(&self, context: &mut Context<TimedMapping>) -> Result<(), SolveError> {
        let problem = context.problem;
        let Some(eti) = Eti::default().schedule(problem, &mut context.meter) else {
            return Ok(());
        };
        context.offer_answer(eti.clone());
        if !context.searching() {
            return Ok(());
        }
        let mut allowance = Allowance::new(problem, &eti, self.patience);
        let warm = context.best().filter(|_| context.warm_start().is_some());
        let schedule = warm.map_or(eti, |best| best.answer.clone());
        if warm.is_some() {
            allowance.extend_to(Allowance::new(problem, &schedule, 0.0));
        }
        let standing = allowance.standing(problem, &schedule);
        let mut search = Search { allowance, best: BestSolution::new(schedule, standing) };
        context.within(context.meter.left() / 5 * 3, |context| search.dispatch(context));
        search.anneal(context);
        Ok(())
    }
}

impl Search {
    /// Climbs among policies, with a pass on each thread in a round.
    fn dispatch(&mut self, context: &mut Context<TimedMapping>) {
        let (problem, threads) = (context.problem, context.threads());
        let dispatcher = context.meter.within(context.meter.left() / 2, |meter| {
            Dispatcher::new(problem, self.allowance.each, meter)
        });
        let (mut first, mut stale) = (Policy::FIRST.into_iter(), 0);
        let mut leader =
            BestSolution::new(Policy::FIRST[0], Standing { excess: f64::INFINITY, energy: 0.0 });
        while stale < STALE_ROUNDS && context.meter.running() {
            let policy =
                |_| first.next().unwrap_or_else(|| leader.solution.varied(&mut context.random));
            let mut trials: Vec<_> =
                (0..threads).map(policy).map(|policy| (policy, None)).collect();
            context.parallel(Effort::MAX, &mut trials, |context, (policy, found)| {
                let schedule = dispatcher.run(*policy, &mut context.meter);
                *found = schedule.and_then(|schedule| self.judge(schedule, context));
            });
            stale += 1;
            for (policy, found) in trials {
                if let Some((standing, _)) = &found
                    && leader.replace_if_better(policy, *standing)
                {
                    stale = 0;
                }
                self.update_best(found, context);
            }
        }
    }

    /// Cools from the best schedule on every thread, for longer each round.
    fn anneal(&mut self, context: &mut Context<TimedMapping>) {
        let (problem, threads) = (context.problem, context.threads());
        let mut temperatures = INITIAL_TEMPERATURES.into_iter().cycle();
        let mut effort = 100_000 + 500 * problem.items() as Effort;
        while context.searching() {
            let mut trials: Vec<_> = temperatures
                .by_ref()
                .take(threads)
                .map(|temperature| (temperature, None))
                .collect();
            context.parallel(effort, &mut trials, |context, (temperature, found)| {
                let mut search =
                    Rescheduler::new(problem, self.best.solution.clone(), self.allowance);
                let Context { meter, random, .. } = context;
                let reserve = (2 * JUDGING * problem.items() as Effort).min(meter.left() / 2);
                meter.within(meter.left().saturating_sub(reserve), |meter| {
                    search.anneal(*temperature, meter, random)
                });
                *found = self.judge(search.schedule, context);
            });
            trials.into_iter().for_each(|(_, found)| self.update_best(found, context));
            effort = effort.saturating_add(effort / 4);
        }
    }

    fn judge(&self, schedule: Schedule, context: &mut Context<TimedMapping>) -> Found {
        context.meter.spend(JUDGING * context.problem.items() as Effort);
        Some((self.allowance.standing(context.problem, &schedule), schedule))
    }

    fn update_best(&mut self, found: Found, context: &mut Context<TimedMapping>) {
        if let Some((standing, schedule)) = found
            && self.best.replace_if_better(schedule, standing)
        {
            context.offer_answer(self.best.solution.clone());
        }
    }
}
