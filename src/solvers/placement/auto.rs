//! The flagship for placement.

use schemars::JsonSchema;
use serde::Deserialize;

use super::diving::Diving;
use super::operators::is_plain_packing;
use super::phases::run_phases;
use super::priced::differs_in_activity;
use super::sweep::{MIN_HOST_EFFORT, sweep_hosts};
use super::{rounds, start};
use crate::engine::{Bin, Bound, Context, Effort, Problem, SolveError, Solver, UNASSIGNED};
use crate::problems::placement::{HostOpening, Placement, RepairSearch};
use crate::solvers::common::best_solution::BestAssignment;

/// The most that choosing the first set of hosts may take.
const COVER_EFFORT: Effort = 12_000_000;
/// The most steps for each VM that packing the first set of hosts under rules may take.
const RULE_PACKING_EFFORT: Effort = 4_000;
/// What a dive ahead of the rounds may take for each VM.
const DIVING_EFFORT: Effort = 50;

/// Covering, column generation, overload search and annealing, each where it pays.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct Auto {}

impl Solver<Placement> for Auto {
    fn search(&self, context: &mut Context<Placement>) -> Result<(), SolveError> {
        run_phases(context, search);
        Ok(())
    }
}

fn search(context: &mut Context<Placement>) {
    let problem = context.problem;
    let mut best = start::build_start(context, start::quick);
    if let Some(known) = context.best().filter(|_| !problem.soft_rules.is_empty()) {
        best.update_if_better(known.answer.as_ref(), problem.evaluate(known.answer.as_ref()));
    }
    let has_rules = !problem.constraints().is_empty();
    let needs_cover = has_rules || !is_plain_packing(problem);
    let cover = (context.meter.running() && needs_cover).then(|| cover(context)).flatten();
    // A dive ignores rules, and mending one takes as long as packing the cover.
    let dives_ahead = start::is_large(problem) && !has_rules;
    let mut diver =
        (dives_ahead && context.meter.running()).then(|| Diving::new(problem)).flatten();
    let quick = best.score;
    if let Some(diver) = &mut diver {
        context.within(context.meter.left() / 2, |context| dive_ahead(diver, &mut best, context));
    }
    if let Some(open) = cover.as_ref().filter(|_| has_rules && context.meter.running()) {
        best =
            start::offer_if_better(pack_under_rules(open, context), &best, context).unwrap_or(best);
    }
    if has_rules && best.score.is_feasible() && context.meter.running() {
        best = start::offer_if_better(sweep_fleet(&best.solution, context), &best, context)
            .unwrap_or(best);
    }
    // The overload search is slow under rules in a large fleet, and does not see activity.
    let suits_overload_search = !is_plain_packing(problem)
        && if start::is_large(problem) { !has_rules } else { !differs_in_activity(problem) };
    if let Some(open) =
        cover.filter(|_| suits_overload_search && best.score == quick && context.meter.running())
    {
        let (unassigned, effort) = (vec![UNASSIGNED; problem.items()], context.meter.left() / 4);
        let covered = context.within(effort, |context| start::packed(&unassigned, &open, context));
        best = start::offer_if_better(Some(covered), &best, context).unwrap_or(best);
    }
    rounds::search(best, diver, context);
}

/// Constructs and repairs assignments that prefer the hosts for which `is_open`. Rules may need a
/// few more hosts or many, so it tries both ways of opening them.
fn pack_under_rules(is_open: &[bool], context: &mut Context<Placement>) -> Option<BestAssignment> {
    let problem = context.problem;
    let unassigned = vec![UNASSIGNED; problem.items()];
    let mut runs = [(HostOpening::Reluctant, None), (HostOpening::Eager, None)];
    for runs in runs.chunks_mut(context.threads()) {
        let effort =
            (RULE_PACKING_EFFORT * problem.items() as Effort).min(context.meter.left() / 4);
        context.parallel(effort, runs, |context, (opening, result)| {
            let Context { meter, random, .. } = context;
            let packed = problem.repair_assignment(
                &unassigned,
                is_open,
                *opening,
                &|_| Vec::new(),
                meter,
                random,
            );
            *result = packed.map(|assignment| BestAssignment::of(problem, assignment));
        });
    }
    runs.into_iter().filter_map(|(_, result)| result).min_by_key(|result| result.score)
}

/// `assignment` after one sweep over all hosts. The parts of a large fleet could do less, since
/// their VMs keep their domains.
fn sweep_fleet(assignment: &[Bin], context: &mut Context<Placement>) -> Option<BestAssignment> {
    let problem = context.problem;
    let swept = context.meter.within(context.meter.left() / 4, |meter| {
        let state = problem.state_of(assignment);
        let hosts = (0..problem.bins()).collect();
        let search = &mut RepairSearch::new(problem);
        sweep_hosts(search, &state, hosts, MIN_HOST_EFFORT, meter, &mut context.random)
    });
    swept.map(|swept| BestAssignment::of(problem, swept))
}

/// Dives for as long as that gains. A dive takes no longer for a large fleet, and a round does.
fn dive_ahead(diver: &mut Diving, best: &mut BestAssignment, context: &mut Context<Placement>) {
    let effort = DIVING_EFFORT * context.problem.items() as Effort;
    while context.meter.running() {
        let dive = context.within(effort, |context| diver.dive(&best.solution, false, context));
        let Some(dive) = start::better_dive(dive, best, context) else { return };
        *best = dive;
    }
}

/// Proves the bound of the covering problem, and returns whether it chooses each host.
fn cover(context: &mut Context<Placement>) -> Option<Vec<bool>> {
    let problem = context.problem;
    let effort = COVER_EFFORT.min(context.meter.left() / 4);
    let cover = context.meter.within(effort, |meter| problem.cover(meter))?;
    context.prove(Bound::AtLeast(cover.bound));
    let mut open = vec![false; problem.bins()];
    // Hosts are mostly listed rack by rack, and a `spread` rule needs some of every rack.
    let is_spread = problem.constraints().iter().any(|rule| rule.get_balance_level().is_some());
    for (kind, count) in problem.types().iter().zip(cover.hosts) {
        let range = if is_spread { kind.hosts.len() } else { count };
        (0..count).for_each(|index| open[kind.hosts[index * range / count]] = true);
    }
    Some(open)
}
