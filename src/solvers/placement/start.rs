//! First answers: a quick one that is feasible, and a bold one on the hosts that the bound chose.

use std::convert::Infallible;

use rand::RngExt;

use super::packer::Packer;
use super::placement_problem::PlacementProblem;
use crate::engine::{Bin, Context, Effort, Meter, Move, Problem, Random, Score, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{HostType, Placement, PlacementState};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::decomposition::{solve_parts, subproblem_count};
use crate::solvers::common::feasibility::repair_if_infeasible;
use crate::solvers::common::insertion::{Inserter, cheapest, decreasing};

/// About how many fits the quick start may test, over all shapes.
const TESTS: usize = 20_000_000;
/// From so many parts, a fleet is never worked on whole.
const MANY_PARTS: usize = 3;
/// What a first packing of chosen hosts may take for each VM.
const PACKING_EFFORT: Effort = 2_000;
/// About the most that it may take in one part. What is left by then is seldom packed at all.
const LONGEST_PACKING: Effort = 1_000_000;

pub(in crate::solvers) fn is_large(problem: &Placement) -> bool {
    subproblem_count(problem) >= MANY_PARTS
}

/// The result of `construct`, repaired. In a large fleet with ties, where a greedy construction is
/// slow and mostly fails, the repair goes first.
pub(in crate::solvers) fn build_start<P: PlacementProblem>(
    context: &mut Context<P>,
    construct: fn(&mut Context<P>) -> BestAssignment,
) -> BestAssignment {
    let problem = context.problem.placement();
    if is_large(problem) && !problem.groups().is_empty() && context.objective().is_none() {
        let mut best = BestAssignment::new(vec![UNASSIGNED; problem.items()], Score::WORST);
        repair_if_infeasible(&mut best, context);
        return if best.score < Score::WORST { best } else { construct(context) };
    }
    let mut best = construct(context);
    repair_if_infeasible(&mut best, context);
    best
}

/// Offers first-fit decreasing, on the most efficient hosts first. It always finishes.
pub(in crate::solvers) fn quick(context: &mut Context<Placement>) -> BestAssignment {
    let problem = context.problem;
    let (unassigned, all) = (vec![UNASSIGNED; problem.items()], vec![true; problem.bins()]);
    let look_back = TESTS / problem.shapes().len().max(1);
    let place = |state: &mut PlacementState, _: &[Bin], meter: &mut Meter, _: &mut Random| {
        first_fit(state, look_back, meter);
    };
    let start = apply_decomposed(&unassigned, &all, context, &place);
    context.offer(&start.solution);
    start
}

/// Packs the unassigned VMs onto the `open` hosts, and those that will not fit elsewhere.
pub(super) fn packed(
    start: &[Bin],
    open: &[bool],
    context: &mut Context<impl PlacementProblem>,
) -> BestAssignment {
    apply_decomposed(start, open, context, &|state, hosts, meter, random| {
        let vms = state.assignment().len() as Effort;
        let effort = (PACKING_EFFORT * vms).min(LONGEST_PACKING + 16 * vms);
        meter.within(effort, |meter| complete(state, hosts, meter, random));
    })
}

/// Mends and offers a dive, and returns it if it beats `best`.
pub(super) fn better_dive(
    dive: Option<Vec<Bin>>,
    best: &BestAssignment,
    context: &mut Context<impl PlacementProblem>,
) -> Option<BestAssignment> {
    offer_if_better(Some(repair_assignment(dive?, context)), best, context)
}

/// Offers and returns `candidate` if its score is below that of `best`.
pub(super) fn offer_if_better(
    candidate: Option<BestAssignment>,
    best: &BestAssignment,
    context: &mut Context<impl Problem>,
) -> Option<BestAssignment> {
    let candidate = candidate.filter(|candidate| candidate.score < best.score);
    candidate.inspect(|candidate| _ = context.offer(&candidate.solution))
}

/// Repairs a dive, which knows nothing of rules and may leave VMs over, on the hosts that it uses.
fn repair_assignment(
    mut dive: Vec<Bin>,
    context: &mut Context<impl PlacementProblem>,
) -> BestAssignment {
    let problem = context.problem.placement();
    let score = (!dive.contains(&UNASSIGNED)).then(|| problem.evaluate(&dive));
    if let Some(score) = score.filter(|score| score.is_feasible()) {
        return BestAssignment::new(dive, score);
    }
    let open = problem.hosts_on(&dive);
    if !is_large(problem) {
        return packed(&dive, &open, context);
    }
    // VMs that belong together must begin in one part.
    problem.groups().iter().flatten().for_each(|&vm| dive[vm] = UNASSIGNED);
    context.within(context.meter.left() / 3, |context| packed(&dive, &open, context))
}

/// Changes a state, given the hosts that it may use.
type Transform<'t> = dyn Fn(&mut PlacementState, &[Bin], &mut Meter, &mut Random) + Sync + 't;

/// Has `work` change an assignment, given the `open` hosts: whole, or in parts if the fleet is large.
pub(in crate::solvers) fn apply_decomposed(
    start: &[Bin],
    open: &[bool],
    context: &mut Context<impl PlacementProblem>,
    work: &Transform,
) -> BestAssignment {
    let problem = context.problem.placement();
    if !is_large(problem) {
        let hosts: Vec<_> = (0..problem.bins()).filter(|&host| open[host]).collect();
        let mut state = problem.state_of(start);
        work(&mut state, &hosts, &mut context.meter, &mut context.random);
        let is_complete = !state.assignment().contains(&UNASSIGNED);
        let score = if is_complete { state.score() } else { Score::WORST };
        return BestAssignment::new(state.assignment().to_vec(), score);
    }
    let mut parts = problem.split(start, open, subproblem_count(problem), &mut context.random);
    let effort = context.meter.left();
    let Ok(merged) =
        solve_parts::<_, _, Infallible>(problem, &mut parts, effort, context, &|context, part| {
            let hosts: Vec<_> =
                (0..part.bins.len()).filter(|&host| open[part.bins[host]]).collect();
            let mut state = part.problem.state_of(part.assignment);
            work(&mut state, &hosts, &mut context.meter, &mut context.random);
            state.assignment().clone_into(part.assignment);
            Ok(())
        });
    merged
}

/// With many shapes, each looks back only so far among the hosts that are in use.
fn first_fit(state: &mut PlacementState, look_back: usize, meter: &mut Meter) {
    let problem = state.problem();
    let ranked = by_efficiency(problem);
    let (bound, free): (Vec<_>, Vec<_>) =
        decreasing(problem).into_iter().partition(|&vm| !problem.constraints_of(vm).is_empty());
    let mut inserter = Inserter::new(problem);
    let first_ranked =
        |_, prices: &[f32]| ranked.iter().copied().find(|&host| prices[host].is_finite());
    inserter.insert_all(state, &bound, meter, first_ranked);

    // A host that refused one VM refuses all of its shape.
    let mut cursors = vec![0; problem.shapes().len()];
    let (mut frontier, mut resume) = (0usize, 0);
    for &item in &free {
        let cursor = &mut cursors[problem.shape_of(item)];
        if *cursor == UNASSIGNED {
            continue;
        }
        let behind = if frontier - *cursor > look_back {
            resume..frontier.min(resume + look_back)
        } else {
            *cursor..frontier
        };
        let mut tests = 0;
        let found = behind.clone().chain(frontier..ranked.len()).find(|&rank| {
            tests += 1;
            state.fits(item, ranked[rank])
        });
        meter.spend(2 + tests / 4);
        let Some(rank) = found else {
            *cursor = UNASSIGNED;
            continue;
        };
        resume = if rank < frontier {
            rank
        } else if behind.end < frontier {
            behind.end
        } else {
            0
        };
        (*cursor, frontier) = (rank, frontier.max(rank));
        state.apply(Move { item, to: ranked[rank] });
    }
    inserter.insert_all(state, &free, meter, |_, prices| cheapest(prices));
}

/// The hosts, by rising watts for the share of the fleet's demand that each can hold.
fn by_efficiency(problem: &Placement) -> Vec<Bin> {
    let total = problem.total_demand();
    let watts_per_share = |kind: &HostType| {
        let shares = kind.limit.iter().zip(&total).filter(|(_, total)| **total > 0);
        let hosts_needed =
            shares.map(|(&limit, &total)| total as f64 / limit as f64).fold(0.0, f64::max);
        let watts = kind.curve.peak() - if kind.always_on { kind.curve.idle() } else { 0.0 };
        (watts + f64::EPSILON) * hosts_needed
    };
    let mut types: Vec<_> =
        problem.types().iter().map(|kind| (watts_per_share(kind), kind)).collect();
    types.sort_by_scalar(|entry| entry.0);
    types.into_iter().flat_map(|(_, kind)| kind.hosts.iter().copied()).collect()
}

fn complete(state: &mut PlacementState, hosts: &[Bin], meter: &mut Meter, random: &mut Random) {
    let problem = state.problem();
    let mut inserter = Inserter::new(problem);
    let mut unassigned = decreasing(problem);
    unassigned.retain(|&vm| state.assignment()[vm] == UNASSIGNED);
    meter.spend(problem.items() as Effort + 16 * unassigned.len() as Effort);
    if !hosts.is_empty() {
        // A group must find room within one rack or cluster, which is easiest while there is much.
        let mut some_open = |_, prices: &[f32]| {
            let (before, after) = hosts.split_at(random.random_range(0..hosts.len()));
            after.iter().chain(before).copied().find(|&host| prices[host].is_finite())
        };
        for vm in unassigned.iter().filter(|_| !problem.groups().is_empty()) {
            if !inserter.group_members(*vm).is_empty() {
                inserter.try_all(state, &[*vm], meter, &mut some_open);
            }
        }
        unassigned.retain(|&vm| state.assignment()[vm] == UNASSIGNED);
        if Packer::new(state, hosts, &unassigned, meter, random).pack(meter) {
            return;
        }
        let residents = hosts.iter().flat_map(|&host| state.residents(host)).copied().collect();
        unassigned = inserter.evict(state, residents);
    }
    inserter.insert_until_late(state, &unassigned, meter, |_, prices| cheapest(prices));
}
