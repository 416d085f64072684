//! Empties one host after another by the repair search, each in time that does not grow with the fleet.

use crate::engine::{Bin, Effort, Meter, Random, State};
use crate::math::SharedSort;
use crate::problems::placement::{HostOpening, PlacementState, RepairSearch};

/// The fewest steps that emptying one host may take.
pub(super) const MIN_HOST_EFFORT: Effort = 400;

/// Tries to empty each of `hosts` within `effort`, the least efficient first. Returns the new
/// assignment if `state` is feasible and some host was emptied.
pub(super) fn sweep_hosts(
    search: &mut RepairSearch,
    state: &PlacementState,
    mut hosts: Vec<Bin>,
    effort: Effort,
    meter: &mut Meter,
    random: &mut Random,
) -> Option<Vec<Bin>> {
    let problem = state.problem();
    let is_open = problem.hosts_on(state.assignment());
    if !state.score().is_feasible()
        || !search.start_from(state.assignment(), &is_open, HostOpening::Never, meter, random)
    {
        return None;
    }
    hosts.retain(|&host| is_open[host] && !problem.host_type(host).always_on);
    hosts.sort_by_scalar(|&host| -state.strain(host));
    let mut is_changed = false;
    for host in hosts {
        is_changed |= meter.spend(1) && search.close_host(host, effort, meter, random);
    }
    is_changed.then(|| search.get_assignment())
}
