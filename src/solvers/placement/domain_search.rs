//! Search under `survive_domain_loss`: select hosts evenly over the domains, then place the VMs as
//! if those hosts were always on.

use super::placement_problem::PlacementProblem;
use crate::engine::{Bin, Context, Effort, Problem};
use crate::problems::placement::{Layout, Placement};

/// Each round takes one of this many shares of the budget that is left.
const ROUND_SHARES: [Effort; 3] = [2, 2, 1];
/// The most by which one round raises the selected capacity.
const MAX_FACTOR_STEP: f64 = 0.1;

/// Runs `search` on a surrogate problem in each round, from the last round's solution. Restarts do
/// not pack perfectly, so each round selects as much more capacity as that needed in spares.
pub(super) fn search_surrogates<P: PlacementProblem>(
    context: &mut Context<P>,
    search: &dyn Fn(&mut Context<P>),
) {
    let placement = context.problem.placement();
    let mut factor = 1.0;
    let mut start: Option<Vec<Bin>> = None;
    for share_count in ROUND_SHARES {
        if !context.searching() {
            return;
        }
        let is_selected = placement.select_hosts_for_domain_loss(factor);
        let surrogate = P::from_placement(placement.build_surrogate(&is_selected));
        // The solution has yet to be finished and checked.
        let effort = context.meter.left() / share_count / 16 * 15;
        let best = context.within(effort, |it| it.aside(&surrogate, start.as_deref(), search));
        let Some(best) = best else { return };
        let assignment = best.answer.as_ref().to_vec();
        context.offer(&assignment);
        let spares = Layout::finished(placement, assignment.clone()).spare;
        let added = sum_capacity(placement, spares.into_iter().filter(|&host| !is_selected[host]));
        let selected =
            sum_capacity(placement, (0..placement.bins()).filter(|&host| is_selected[host]));
        if selected > 0.0 {
            factor *= 1.0 + (added / selected).min(MAX_FACTOR_STEP);
        }
        start = best.verdict.is_feasible().then_some(assignment);
    }
}

fn sum_capacity(placement: &Placement, hosts: impl Iterator<Item = Bin>) -> f64 {
    placement.costs.measure(placement.sum_limits(hosts).into_iter())
}
