//! The phases that `auto` runs around the search of a placement or a redistribution.

use super::balance;
use super::placement_problem::PlacementProblem;
use super::resilience::optimise_failover;
use crate::engine::{Bound, Context, Effort};
use crate::problems::placement::FleetObjective;

/// The share of the budget for the search with hardened rules: where the lowest penalty is below
/// the cost of the dearest host, and otherwise.
const HARDENED_SHARES: [f64; 2] = [0.3, 0.8];

/// Runs the search that suits the objective. `minimise_costs` serves all but `balance`.
pub(in crate::solvers) fn run_phases<P: PlacementProblem>(
    context: &mut Context<P>,
    minimise_costs: fn(&mut Context<P>),
) {
    let search = match context.problem.placement().get_objective() {
        FleetObjective::Balance => balance::search,
        _ => minimise_costs,
    };
    optimise_failover(context, &|context| {
        offer_hardened_solution(context, search);
        search(context);
    });
}

/// Offers a solution that treats the soft rules as hard. The methods for hard rules find one far
/// sooner than annealing does, and it is a good start unless the penalties are low.
fn offer_hardened_solution<P: PlacementProblem>(
    context: &mut Context<P>,
    search: fn(&mut Context<P>),
) {
    let placement = context.problem.placement();
    let min_penalty = placement.soft_rules.get_min_penalty();
    let Some(min_penalty) = min_penalty.filter(|_| context.meter.running()) else { return };
    let hardened = P::from_placement(placement.harden_rules());
    let max_cost = placement.types().iter().map(|kind| kind.curve.peak()).fold(0.0, f64::max);
    let is_high = max_cost > 0.0 && min_penalty >= max_cost;
    let effort = (context.meter.left() as f64 * HARDENED_SHARES[usize::from(is_high)]) as Effort;
    let best = context.within(effort, |context| {
        context.aside(&hardened, None, |context| {
            let effort = context.meter.left() / 4;
            let bound = context.meter.within(effort, |meter| hardened.lower_bound(meter));
            if !matches!(bound, Bound::Infeasible(_)) {
                context.prove(bound);
                search(context);
            }
        })
    });
    if let Some(best) = best {
        context.offer(best.answer.as_ref());
    }
}
