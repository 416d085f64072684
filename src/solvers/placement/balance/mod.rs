//! The search for the objective `balance`.
//!
//! A construction and a descent level the hosts. When the fullest host is stuck, a lower peak share
//! becomes a hard limit, which the overload search tries to keep and the bounds try to rule out.

mod construction;
mod descent;

use rand::RngExt;

use self::construction::assign_to_emptiest_hosts;
use self::descent::Descent;
use super::adaptive_lns::{AdaptiveLns, AdaptiveState};
use super::fixed_hosts::remove_overload;
use super::placement_problem::PlacementProblem;
use super::rounds::FEW_VMS;
use crate::engine::{Bin, Bound, Context, Effort, Move, Problem, State, UNASSIGNED};
use crate::solvers::common::best_solution::BestAssignment;
use crate::solvers::common::feasibility::repair_if_infeasible;

/// The shortest round, and its steps for each VM. Rounds grow with the run.
const MIN_ROUND_EFFORT: Effort = 20_000;
const ROUND_EFFORT_PER_VM: Effort = 80;
/// A limit this far below a peak share, as a share of it, excludes that peak and no other.
const MIN_STEP: f64 = 1e-9;

pub(super) fn search<P: PlacementProblem>(context: &mut Context<P>) {
    let problem = context.problem;
    let placement = problem.placement();
    let mut assignment = build_start(context);
    let mut is_stuck = false;
    while context.searching() {
        if let Some(best) = context.best().filter(|best| best.verdict.is_feasible()) {
            best.answer.as_ref().clone_into(&mut assignment);
        }
        let objective = context.objective();
        let min_effort = MIN_ROUND_EFFORT + ROUND_EFFORT_PER_VM * problem.items() as Effort;
        let effort = (context.meter.used() / 4).max(min_effort);
        let gap = objective.zip(context.bound().value()).map(|(value, bound)| value - bound);
        let is_settled =
            context.is_bound_met() || gap.is_some_and(|gap| gap < placement.get_min_share_gain());
        if is_stuck && problem.items() <= FEW_VMS && !context.is_bound_met() {
            context.within(effort, P::exhaust);
        }
        let mut are_converged = vec![false; context.threads()];
        context.parallel(effort, &mut are_converged, |context, is_converged| {
            let mut assignment = assignment.clone();
            if is_stuck && !is_settled {
                let effort = context.meter.left() / 4 * 3;
                context.within(effort, |context| pack_under_limit(&mut assignment, context));
            }
            let mut state = placement.state_of(&assignment);
            *is_converged = Descent::new(&mut state).run(&mut context.meter, &mut context.random);
            context.offer(state.assignment());
        });
        // A running fleet's descent has nothing to gain from other random choices.
        if is_settled && (are_converged[0] || problem.start().is_some() && is_stuck) {
            return;
        }
        is_stuck = context.objective() == objective;
    }
}

/// Offers and returns a complete assignment: the best so far, or the running fleet with its new and
/// drained VMs assigned.
fn build_start<P: PlacementProblem>(context: &mut Context<P>) -> Vec<Bin> {
    let problem = context.problem;
    let placement = problem.placement();
    let mut state = placement.empty_state();
    for (item, &to) in problem.start().unwrap_or_default().iter().enumerate() {
        if to != UNASSIGNED && !placement.host_type(to).drain {
            state.apply(Move { item, to });
        }
    }
    assign_to_emptiest_hosts(&mut state, &mut context.meter);
    context.offer(state.assignment());
    let mut best = BestAssignment::of_state(&state);
    repair_if_infeasible(&mut best, context);
    best.solution
}

/// Draws a peak share, and searches from `assignment` for one that keeps it with the least
/// penalties and moves. A peak share that cannot be kept raises the bound.
fn pack_under_limit<P: PlacementProblem>(assignment: &mut [Bin], context: &mut Context<P>) {
    let placement = context.problem.placement();
    let limit = sample_peak_limit(assignment, context);
    let limited = placement.limit_peak_share(limit);
    let Context { meter, random, .. } = context;
    meter.spend(8 * (limited.items() + limited.bins()) as Effort);
    let bound = meter.within(meter.left() / 8, |meter| limited.first_bound(meter));
    if matches!(bound, Bound::Infeasible(_)) {
        return context.prove(Bound::AtLeast(limit));
    }
    let has_costs = !limited.soft_rules.is_empty() || !limited.migration().is_neutral();
    meter.within(meter.left() >> u8::from(has_costs), |meter| {
        remove_overload(&limited, assignment, false, meter, random)
    });
    if has_costs {
        let mut state = limited.state_of(assignment);
        let count_detours = |target: &[Bin]| context.problem.detours(target);
        AdaptiveLns::new(&count_detours, &mut state, &mut AdaptiveState::default())
            .improve(0, meter, random);
        assignment.copy_from_slice(state.assignment());
    }
}

/// A peak share between the bound and the best objective, mostly just below that of `assignment`.
fn sample_peak_limit(assignment: &[Bin], context: &mut Context<impl PlacementProblem>) -> f64 {
    let placement = context.problem.placement();
    let Some(objective) = context.objective() else { return 1.0 };
    let peak_share = placement.compute_peak_shares(assignment).into_iter().fold(0.0, f64::max);
    let fraction = context.random.random::<f64>().powi(3);
    // Where penalties are paid, a higher peak share may be worth it.
    if objective > peak_share && context.random.random() {
        return peak_share + fraction * (objective.min(1.0) - peak_share);
    }
    let highest = peak_share * (1.0 - MIN_STEP) - placement.get_min_share_gain();
    let lowest = context.bound().value().unwrap_or(0.0).min(highest);
    let step = if context.random.random() { fraction * (highest - lowest) } else { 0.0 };
    (highest - step).max(0.0)
}
