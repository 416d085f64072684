//! Proofs that the hosts are too few or too small, whatever the rules.

use crate::engine::{Effort, Meter, Problem};
use crate::problems::placement::{HostType, Placement, Shape};
use crate::problems::{Shown, decimal};

/// The most reasons of one kind that a proof of infeasibility lists.
pub(super) const MAX_REASONS: usize = 5;

/// Why the fleet as a whole is not enough.
pub(super) fn of_fleet(problem: &Placement) -> Vec<String> {
    if problem.bins() == 0 && problem.items() > 0 {
        return vec!["there are VMs and no hosts".to_owned()];
    }
    let hosts = problem.types.iter().map(|kind| (kind, kind.hosts.len()));
    let mut reasons = among(problem, &problem.total_demand(), hosts);
    if reasons.is_empty() {
        reasons = problem.find_failover_shortages();
    }
    let usable_types = problem.types.iter().filter(|kind| kind.may_be_on());
    let usable_count: usize = usable_types.map(|kind| kind.hosts.len()).sum();
    if problem.stated_min_hosts > usable_count {
        let qualifier = if usable_count < problem.bins() { " after the drain" } else { "" };
        let minimum = problem.describe_min_hosts();
        reasons.push(format!("{minimum}, and the fleet has only {usable_count}{qualifier}"));
    }
    reasons
}

/// A sentence for each resource that so many `hosts` of each type lack for `demand`, in its worst
/// slot.
pub(super) fn among<'a>(
    problem: &Placement,
    demand: &[i64],
    hosts: impl Iterator<Item = (&'a HostType, usize)> + Clone,
) -> Vec<String> {
    let room = |dimension: usize| -> i128 {
        hosts.clone().map(|(kind, count)| i128::from(kind.limit[dimension]) * count as i128).sum()
    };
    let short: Vec<_> = (0..demand.len()).filter(|&c| i128::from(demand[c]) > room(c)).collect();
    let describe = |index: usize| {
        let dimension = &problem.dimensions[index];
        let needed = decimal(demand[index] as f64 * dimension.unit);
        let stated = hosts.clone().map(|(kind, count)| kind.stated_limit[index] * count as f64);
        let (room, remark) = match decimal(stated.sum()) {
            stated if stated < needed => (stated, ""),
            _ => (decimal(room(index) as f64 * dimension.unit), " in pieces that VMs can use"),
        };
        // The difference has no more digits than the two numbers.
        let missing = format!("{:.*}", places(needed).max(places(room)), needed - room);
        let missing = missing.parse().unwrap_or(needed - room);
        format!(
            "{dimension} is short by {}: the VMs need {} and the hosts allow {}{remark}",
            Shown(missing),
            Shown(needed),
            Shown(room)
        )
    };
    problem.worst_slots(&short, demand).map(describe).collect()
}

fn places(value: f64) -> usize {
    value.to_string().split_once('.').map_or(0, |(_, digits)| digits.len())
}

/// Why some VMs fit no host, even an empty one.
pub(super) fn of_single_vms(problem: &Placement, meter: &mut Meter) -> Vec<String> {
    let types = &problem.types;
    let max_vm_demand =
        |dimension: usize| types.iter().map(|kind| kind.max_vm_demand[dimension]).max();
    let max_vm_demand: Vec<_> = (0..problem.dimensions.len()).filter_map(max_vm_demand).collect();
    let mut last_fit = 0;
    let reason = |shape: &Shape| {
        let cause =
            match shape.demand.iter().zip(&max_vm_demand).position(|(need, most)| need > most) {
                Some(index) => {
                    let dimension = &problem.dimensions[index];
                    let need = Shown(decimal(shape.demand[index] as f64 * dimension.unit));
                    let most = types
                        .iter()
                        .map(|kind| kind.stated_max_vm_demand[index])
                        .fold(0.0, f64::max);
                    format!(
                        "{need} of {dimension} is needed, and no host gives one VM more than {}",
                        Shown(decimal(most))
                    )
                }
                None => {
                    let effort = 1 + max_vm_demand.len() as Effort / 8;
                    let mut order = (last_fit..types.len()).chain(0..last_fit);
                    if let Some(kind) =
                        order.find(|&k| types[k].admits(shape) || !meter.spend(effort))
                    {
                        last_fit = kind;
                        return None;
                    }
                    "no host has enough of every resource at once".to_owned()
                }
            };
        Some(format!("no host can take {}: {cause}", problem.list_vms(&shape.vms)))
    };
    problem.shapes.iter().filter_map(reason).take(MAX_REASONS).collect()
}
