//! The search on one choice of VMs.

use rand::RngExt;

use super::sweep::{AnnealingParameters, Sweep};
use crate::engine::{Bin, Context, Meter, Problem, Random};
use crate::math::SharedSort;
use crate::problems::mapping::Objective;
use crate::problems::workflow::{Prices, Relaxation, Schedule, Span, VmType, Workflow};
use crate::solvers::common::best_solution::BestSolution;
use crate::solvers::common::cooling::CoolingSchedule;

/// In units of the cost of an average task.
const COOLING: CoolingSchedule = CoolingSchedule::between(0.5, 0.001);
/// Multiples of the prices of time, tried in turn until a list schedule meets the deadline.
const URGENCIES: [f64; 5] = [1.0, 1.15, 1.5, 3.0, 1e9];
/// The prices of tasks differ by up to this share, so that equal tasks can take different gears.
const DITHER: f64 = 0.1;
/// The least and the most that a second late costs, as multiples of an average second.
const PENALTIES: [f64; 2] = [0.1, 1e3];
/// A search for makespan takes this share of its best as a deadline.
const AMBITION: f64 = 0.99;

/// So many VMs of each type, and the best schedule found on them.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub counts: Vec<usize>,
    pub prices: Prices,
    /// Its score is the lateness and the objective.
    pub best: BestSolution<Option<Schedule>, (f64, f64)>,
}

impl Trial {
    /// A trial that is not begun. Its prices may be those of similar VMs.
    pub fn new(counts: Vec<usize>, prices: Prices) -> Self {
        Self { counts, prices, best: BestSolution::new(None, (f64::INFINITY, f64::INFINITY)) }
    }

    /// The trial that goes on from a schedule, on its VMs and those that cost nothing to keep.
    pub fn of(problem: &Workflow, schedule: Schedule, prices: Prices) -> Self {
        let is_used = used(problem, &schedule.vms);
        let is_kept = |&&vm: &&Bin| is_used[vm] || problem.opening_rate(vm) == 0.0;
        let counts = problem.types().iter().map(|kind| kind.vms.iter().filter(is_kept).count());
        let mut trial = Self::new(counts.collect(), prices);
        trial.keep(problem, schedule);
        trial
    }

    /// Puts the better trial first.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        let [own, other] = [self.best.score, other.best.score];
        own.0.total_cmp(&other.0).then(own.1.total_cmp(&other.1))
    }

    /// Of each type, the VMs of the best schedule come first.
    fn vms(&self, problem: &Workflow) -> Vec<Bin> {
        let is_used = used(problem, self.best.solution.as_ref().map_or(&[], |best| &best.vms));
        let of_type = |(kind, &count): (&VmType, &usize)| {
            let mut vms = kind.vms.clone();
            vms.sort_by_scalar(|&vm| !is_used[vm]);
            vms.into_iter().take(count)
        };
        problem.types().iter().zip(&self.counts).flat_map(of_type).collect()
    }

    /// Prices these VMs and, unless that rules them out, makes list schedules in the cheapest gears.
    pub fn begin(
        &mut self,
        relaxation: &Relaxation,
        iterations: usize,
        context: &mut Context<Workflow>,
    ) {
        let problem = context.problem;
        let spans: Vec<Span> = self.counts.iter().map(|&count| [count; 2]).collect();
        self.prices = relaxation.reprice(&self.prices, &spans, iterations, &mut context.meter);
        if !self.is_promising(context) {
            return;
        }
        let vms = self.vms(problem);
        let spread = 1.0 - DITHER..1.0 + DITHER;
        let dither: Vec<_> =
            (0..problem.items()).map(|_| context.random.random_range(spread.clone())).collect();
        for urgency in URGENCIES {
            if !context.meter.affords(problem.heft_effort(vms.len())) {
                break;
            }
            let gears = |task| {
                let (prices, spans, urgency) = (&self.prices, &spans, urgency * dither[task]);
                problem.types().iter().map(move |kind| {
                    relaxation.gear(prices, spans, task, kind.vms[0], urgency) as u8
                })
            };
            let gears: Vec<_> = (0..problem.items()).flat_map(gears).collect();
            let gear = |task, vm| usize::from(gears[task * spans.len() + problem.type_of(vm)]);
            self.keep(problem, problem.heft_on(&vms, gear));
            if !context.meter.spend(0) || self.best.score.0 == 0.0 {
                break;
            }
        }
    }

    /// Whether its bound leaves room for a gain.
    pub fn is_promising(&self, context: &Context<Workflow>) -> bool {
        context.problem.objective_of(self.prices.bound)
            < context.objective().unwrap_or(f64::INFINITY)
    }

    /// Offers the best schedule, unless the run has a better one.
    pub fn offer(&self, context: &mut Context<Workflow>) {
        let is_better = self.best.score.1 < context.objective().unwrap_or(f64::INFINITY);
        if let Some(best) = self.best.solution.as_ref().filter(|_| is_better) {
            context.offer_answer(best.clone());
        }
    }

    /// Takes a schedule if it is the best so far.
    fn keep(&mut self, problem: &Workflow, schedule: Schedule) {
        let rank = (lateness(problem, schedule.makespan()), problem.value(&schedule));
        self.best.replace_if_better(Some(schedule), rank);
    }

    /// Cools from the best schedule until the meter runs out. It runs the last
    /// `schedule_share` of the cooling schedule, from 0 to 1.
    pub fn anneal(
        &mut self,
        problem: &Workflow,
        schedule_share: f64,
        meter: &mut Meter,
        random: &mut Random,
    ) {
        let Some(start) = &self.best.solution else { return };
        let (vms, mut makespan) = (self.vms(problem), start.makespan());
        let mut sweep = Sweep::new(problem, &vms, start);
        let unit = self.best.score.1 / problem.objective_of(1.0) / problem.items() as f64;
        let rate = unit * problem.items() as f64 / makespan.max(f64::MIN_POSITIVE);
        let (target, penalty) = (problem.latest_end(), rate * PENALTIES[0]);
        let mut parameters = AnnealingParameters { temperature: 0.0, target, penalty };
        // Even a short cooling has time for the penalty to cross its range.
        let sweeps = meter.left() / Sweep::effort(problem);
        let pace = libm::exp(10.0 / sweeps as f64).clamp(1.01, 2.0);
        while meter.spend(Sweep::effort(problem)) {
            let progress = 1.0 - schedule_share * (1.0 - meter.progress());
            parameters.temperature = unit * COOLING.get_temperature(progress);
            if problem.objective() == Objective::Makespan {
                parameters.target = self.best.score.1 * AMBITION;
            } else {
                let change = if makespan > target { pace * pace } else { 1.0 / pace };
                parameters.penalty =
                    (parameters.penalty * change).min(rate * PENALTIES[1]).max(penalty);
            }
            let cost;
            (makespan, cost) = sweep.sweep(&parameters, random);
            if (lateness(problem, makespan), problem.objective_of(cost) * (1.0 + 1e-12))
                < self.best.score
            {
                self.keep(problem, sweep.schedule());
                meter.spend(4 * problem.pass_effort());
            }
        }
    }
}

pub(super) fn lateness(problem: &Workflow, makespan: f64) -> f64 {
    (makespan - problem.latest_end()).max(0.0)
}

fn used(problem: &Workflow, assignment: &[Bin]) -> Vec<bool> {
    let mut is_used = vec![false; problem.bins()];
    assignment.iter().for_each(|&vm| is_used[vm] = true);
    is_used
}
