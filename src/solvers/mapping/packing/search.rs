//! Narrows the interval of the makespan from both ends, in rounds.
//!
//! Every thread descends from the best schedule. The first also runs an exact search at a *probe*,
//! a target inside the interval: a proof of infeasibility there raises the bound.

use super::balance::Schedule;
use super::descent::{Descent, Interval, get_attempt_effort};
use super::reduction::build_placement;
use crate::engine::{Context, Effort, Problem};
use crate::math::ROUNDING;
use crate::problems::mapping::{Mapping, ProportionalModel};
use crate::solvers::placement::{Decision, ExactSearch};

/// The share of the gap by which a probe is below the best makespan: the first entry after a
/// decision, and the next in turn after each probe without one.
const PROBE_SHARES: [f64; 3] = [0.5, 1.0, 0.0];
/// The steps that the first probe may take. Each probe without a decision adds a half.
const PROBE_EFFORT: Effort = 10_000_000;
/// A round takes at least the steps used so far over this number.
const ROUND_DIVISOR: Effort = 12;

/// Offers ever shorter schedules and proves bounds, until `model` is solved, the budget ends or
/// `is_done`. Returns whether budget is left for another search.
pub(in crate::solvers::mapping) fn minimise_makespan(
    model: &ProportionalModel,
    is_done: fn(&Context<Mapping>) -> bool,
    context: &mut Context<Mapping>,
) -> bool {
    let mut search = MakespanSearch::new(model, context);
    let should_continue = |search: &MakespanSearch, context: &mut Context<Mapping>| {
        !search.get_interval().is_closed() && !is_done(context) && context.searching()
    };
    while should_continue(&search, context) {
        let probe = search.select_probe(context.problem);
        let Some(placement) = build_placement(model, probe, &mut context.meter) else {
            return false;
        };
        let mut exact_search = ExactSearch::new(&placement);
        let mut started = context.meter.used();
        while should_continue(&search, context) {
            search.run_round(probe, &mut exact_search, context);
            if !(search.lower_bound..search.best.makespan).contains(&probe) {
                search.probe_index = 0;
                break;
            }
            if exact_search.is_exhausted() || context.meter.used() - started > search.probe_effort {
                search.probe_index += 1;
                search.probe_effort = search.probe_effort.saturating_add(search.probe_effort / 2);
                started = context.meter.used();
                let next_probe = search.select_probe(context.problem);
                if model.find_next_makespan(next_probe) != model.find_next_makespan(probe) {
                    break;
                }
            }
        }
    }
    context.meter.running()
}

struct MakespanSearch<'a> {
    model: &'a ProportionalModel,
    lower_bound: f64,
    best: Schedule,
    descents: Vec<Descent>,
    /// Selects the next probe's entry of `PROBE_SHARES`.
    probe_index: usize,
    probe_effort: Effort,
}

impl<'a> MakespanSearch<'a> {
    /// Starts from the longest-first schedule or the warm start, improved by shifts and swaps.
    fn new(model: &'a ProportionalModel, context: &mut Context<Mapping>) -> Self {
        let lower_bound = model.compute_lower_bound();
        let mut best = Schedule::assign_longest_first(model, lower_bound);
        if let Some(start) = context.warm_start() {
            let start = Schedule::new(model, model.encode_assignment(start));
            best = if start.makespan < best.makespan { start } else { best };
        }
        context.offer(&model.decode_assignment(&best.assignment));
        context.meter.spend(2 * context.problem.items() as Effort);
        best.balance_loads(model, lower_bound, &mut context.meter);
        context.offer(&model.decode_assignment(&best.assignment));
        prove_makespan(lower_bound, context);
        Self {
            model,
            lower_bound,
            best,
            descents: Vec::new(),
            probe_index: 1,
            probe_effort: PROBE_EFFORT,
        }
    }

    fn get_interval(&self) -> Interval {
        Interval { lower: self.lower_bound, upper: self.best.makespan }
    }

    /// The next probe. Above the deadline, a decision would matter less than at it.
    fn select_probe(&self, problem: &Mapping) -> f64 {
        let share = PROBE_SHARES[self.probe_index % PROBE_SHARES.len()];
        let interval = self.get_interval();
        let deadline =
            problem.deadline().map_or(f64::INFINITY, |deadline| deadline * Mapping::SLACK);
        interval.select_target(share).min(deadline.max(interval.select_target(1.0)))
    }

    /// Runs every thread for one round, and merges their results.
    fn run_round(
        &mut self,
        probe: f64,
        exact_search: &mut ExactSearch,
        context: &mut Context<Mapping>,
    ) {
        let model = self.model;
        let effort = get_attempt_effort(model).max(context.meter.used() / ROUND_DIVISOR);
        let exact_effort = if context.threads() > 1 { effort } else { effort / 2 };
        self.descents.resize_with(context.threads(), || Descent::new(self.best.clone()));
        let mut exact_search = Some(exact_search).filter(|search| !search.is_exhausted());
        let mut workers: Vec<_> = (self.descents.iter_mut())
            .map(|descent| (descent, exact_search.take(), self.lower_bound))
            .collect();
        context.parallel(effort, &mut workers, |context, (descent, exact_search, lower_bound)| {
            descent.adopt_if_better(&self.best);
            let decision = exact_search.as_mut().and_then(|search| {
                context
                    .within(exact_effort, |context| search.advance(&self.best.assignment, context))
            });
            match decision {
                Some(Decision::Infeasible) => {
                    *lower_bound = model.find_next_makespan(probe);
                    prove_makespan(*lower_bound, context);
                }
                Some(Decision::Packed(assignment)) => {
                    descent.adopt_if_better(&Schedule::new(model, assignment));
                }
                None => {}
            }
            descend(descent, model, *lower_bound, context);
        });
        self.lower_bound = workers[0].2;
        for descent in &self.descents {
            if descent.best.makespan < self.best.makespan {
                self.best.clone_from(&descent.best);
            }
        }
    }
}

fn prove_makespan(lower_bound: f64, context: &mut Context<Mapping>) {
    context.prove(context.problem.convert_makespan_bound(lower_bound * (1.0 - ROUNDING)));
}

/// Attempts packings until `lower_bound` is met or the budget ends, and offers each gain.
fn descend(
    descent: &mut Descent,
    model: &ProportionalModel,
    lower_bound: f64,
    context: &mut Context<Mapping>,
) {
    let mut offered_makespan = f64::INFINITY;
    loop {
        let interval = Interval { lower: lower_bound, upper: descent.best.makespan };
        if interval.upper < offered_makespan {
            offered_makespan = interval.upper;
            context.offer(&model.decode_assignment(&descent.best.assignment));
        }
        if interval.is_closed() || !context.meter.running() {
            return;
        }
        descent.attempt_packing(model, interval, &mut context.meter, &mut context.random);
    }
}
