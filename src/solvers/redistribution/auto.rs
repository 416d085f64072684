//! The flagship for redistribution: placement's search, begun from where the VMs run now.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

use super::host_removal::remove_hosts;
use crate::engine::{Context, Effort, Item, Meter, Problem, Score, SolveError, Solver, UNASSIGNED};
use crate::problems::placement::PlacementState;
use crate::problems::redistribution::Redistribution;
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::decomposition::feasible_partial_start;
use crate::solvers::common::insertion::{Inserter, cheapest, decreasing};
use crate::solvers::common::repack::repack;
use crate::solvers::placement::phases::run_phases;
use crate::solvers::placement::rounds;
use crate::solvers::placement::start::{apply_decomposed, build_start, is_large};

/// The most work on settling a tiny fleet outright, which the short first rounds would cut off.
const EXACT_EFFORT: Effort = 3_000_000;
/// With packages, a search of so many VMs soon settles in one of many valleys, so it is begun again.
const RUGGED_VMS: RangeInclusive<usize> = 17..=1_000;
/// What each such trial takes for a VM.
const TRIAL_EFFORT: Effort = 40_000;

/// Column generation on what each host keeps, and annealing that counts every move.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Auto {}

impl Solver<Redistribution> for Auto {
    fn search(&self, context: &mut Context<Redistribution>) -> Result<(), SolveError> {
        match context.problem.create_removal() {
            Some(removal) => remove_hosts(&removal, context),
            None => run_phases(context, search),
        }
        Ok(())
    }
}

fn search(context: &mut Context<Redistribution>) {
    let (problem, threads) = (context.problem, context.threads());
    let trial = TRIAL_EFFORT * problem.items() as Effort;
    let is_rugged = !problem.groups().is_empty() && RUGGED_VMS.contains(&problem.items());
    let affords_trials = |meter: &Meter| meter.left() > 2 * trial * threads as Effort;
    if is_rugged && affords_trials(&context.meter) {
        context.within(trial, descend);
        while context.searching()
            && context.meter.progress() < 0.8
            && affords_trials(&context.meter)
        {
            context.parallel(trial, &mut vec![(); threads], |context, ()| {
                if let Some(best) = context.aside(problem, None, descend) {
                    context.offer_answer(best.answer);
                }
            });
        }
    }
    descend(context);
}

/// Searches on from the best plan so far, or from the fleet as it stands.
fn descend(context: &mut Context<Redistribution>) {
    let problem = context.problem;
    let all = vec![true; problem.bins()];
    let mut best = build_start(context, complete_start);
    // Packages are slow to move one region at a time, so a greedy pass over all goes first.
    let repacks = !problem.groups().is_empty() && problem.may_move_all();
    if repacks && context.meter.running() {
        best = apply_decomposed(&best.solution, &all, context, &|state, _, meter, _| {
            best_fit(state, true, meter)
        });
        context.offer(&best.solution);
    }
    let best = rounds::as_finished(best, context);
    context.within(EXACT_EFFORT.min(context.meter.left() / 2), super::exhaustive::exhaust);
    rounds::search(best, None, context);
}

/// The fleet as it stands, with its new VMs assigned. A large one has its violating VMs reassigned too.
fn complete_start(context: &mut Context<Redistribution>) -> BestAssignment {
    let problem = context.problem;
    let start = match is_large(problem.placement()) {
        true => feasible_partial_start(problem),
        false => problem.origins().host_of.clone(),
    };
    if start.contains(&UNASSIGNED) {
        let all = vec![true; problem.bins()];
        let whole = apply_decomposed(&start, &all, context, &|state, _, meter, _| {
            best_fit(state, false, meter)
        });
        context.offer(&whole.solution);
        whole
    } else {
        BestAssignment::of(problem, start)
    }
}

/// Puts the homeless VMs where they cost least or, if it `repacks`, those of one host after another.
fn best_fit(state: &mut PlacementState, repacks: bool, meter: &mut Meter) {
    let (order, mut inserter) = (decreasing(state.problem()), Inserter::new(state.problem()));
    let mut insert = |state: &mut _, vms: &[Item], meter: &mut Meter| {
        inserter.insert_all(state, vms, meter, |_, prices| cheapest(prices));
    };
    match repacks {
        true => repack(state, &order, meter, |delta| delta < Score::ZERO, &mut insert),
        false => insert(state, &order, meter),
    }
}
