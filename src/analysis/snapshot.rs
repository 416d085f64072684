//! A fleet at one time.

use crate::engine::{Bin, Problem};
use crate::math::SharedSort;
use crate::problems::limits;
use crate::problems::placement::{Placement, placed};

pub(crate) struct FleetSnapshot<'a> {
    /// In ascending order.
    pub powered_hosts: Vec<Bin>,
    /// The used share of each resource, in descending order.
    pub utilisation: Vec<(&'a str, f64)>,
}

impl<'a> FleetSnapshot<'a> {
    pub(super) fn new(placement: &'a Placement, assignment: &[Bin], is_powered: &[bool]) -> Self {
        let powered_hosts: Vec<_> =
            (0..placement.bins()).filter(|&host| is_powered[host]).collect();
        let utilisation = compute_utilisation(placement, assignment, &powered_hosts);
        Self { powered_hosts, utilisation }
    }

    /// Returns the hosts that are powered here and not in `other`.
    pub fn subtract_hosts(&self, other: &Self) -> Vec<Bin> {
        let hosts = self.powered_hosts.iter().copied();
        hosts.filter(|host| other.powered_hosts.binary_search(host).is_err()).collect()
    }
}

/// Returns, for each resource, the share of the limits of the hosts `on` that is taken in its
/// busiest slot. The fullest comes first.
fn compute_utilisation<'a>(
    problem: &'a Placement,
    assignment: &[Bin],
    on: &[Bin],
) -> Vec<(&'a str, f64)> {
    let vms: Vec<_> = placed(assignment).map(|(vm, _)| vm).collect();
    let demands: Vec<_> =
        problem.columns().iter().zip(problem.demand_of(&vms)).enumerate().collect();
    let resources = demands.chunk_by(|(_, (a, _)), (_, (b, _))| a.resource == b.resource);
    let peaks = resources.filter_map(|slots| slots.iter().max_by_key(|(_, (_, demand))| demand));
    let shares = peaks.filter_map(|&(index, (column, demand))| {
        let limit: f64 = on.iter().map(|&host| problem.host_type(host).full_limit[index]).sum();
        let share = demand as f64 * column.unit / limit;
        // Against no room, or next to none, a share means nothing.
        (share <= limits::MAGNITUDE).then_some((column.resource.as_str(), share))
    });
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by_comparator(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    shares
}
