//! Grows the VMs of a cluster, and finds the hosts that it can then retire or must add.

use std::iter::repeat_n;

use super::catalog::Catalog;
use super::cluster::Cluster;
use super::plan::{Growth, Retirement};
use super::purchase::plan_purchase;
use super::template::{copy_size, find_demand, get_peak};
use super::time_budget::TimeBudget;
use crate::engine::Problem;
use crate::math::SharedSort;
use crate::problems::placement::{Fleet, FleetObjective, Vm};
use crate::problems::{Invalid, decimal};

pub(super) fn plan_growth(
    cluster: &Cluster,
    share: f64,
    min_hosts: usize,
    catalog: Option<&Catalog>,
    budget: &TimeBudget,
) -> Result<Growth, Invalid> {
    let mut fleet = Fleet { min_hosts, ..add_vms(cluster, share) };
    // Growth takes longer than one plan, so the move budget of one does not apply.
    if let Some(migration) = &mut fleet.migration {
        migration.max_moves = None;
    }
    let grown = Cluster::new(cluster.name.clone(), fleet, cluster.is_running)?;
    let added_vms = grown.placement.items() - cluster.placement.items();
    let mut growth = Growth { added_vms, ..Growth::default() };
    let needs_hosts = grown.prove_infeasible(&grown.fleet)?.is_some();
    if !needs_hosts {
        growth.retirement = plan_retirement(&grown, &budget.take_share(2))?;
    }
    if growth.retirement.is_none() {
        match plan_purchase(&grown, catalog, needs_hosts, budget)? {
            Ok(purchase) if purchase.hosts.is_empty() => {
                let upper_bound = grown.count_usable_hosts() as f64;
                growth.retirement = Some(Retirement { upper_bound, ..Retirement::default() });
            }
            Ok(purchase) => growth.purchase = Some(purchase),
            Err(reasons) => growth.reasons = reasons,
        }
    }
    Ok(growth)
}

/// The fleet of `cluster` with new VMs of the present sizes, so that each resource grows by at
/// least `share`.
fn add_vms(cluster: &Cluster, share: f64) -> Fleet {
    let prefix = cluster.create_id_prefix("growth");
    let mut fleet = cluster.fleet.clone();
    let counts = cluster.fleet.vms.iter().zip(count_copies(cluster, share)).enumerate();
    for (index, (vm, count)) in counts.filter(|(_, (_, count))| *count > 0) {
        fleet.vms.push(Vm { id: format!("{prefix}{index}"), count: Some(count), ..copy_size(vm) });
    }
    let ids: Vec<_> = fleet.vms[cluster.fleet.vms.len()..].iter().map(|vm| vm.id.clone()).collect();
    cluster.add_members(&mut fleet, ids);
    fleet
}

/// The copies of each VM entry: a systematic sample in order of size, and then the largest VMs in
/// each resource that the sample leaves short.
fn count_copies(cluster: &Cluster, share: f64) -> Vec<usize> {
    let problem = &cluster.placement;
    let entries = &cluster.fleet.vms;
    let get_count = |entry: usize| entries[entry].count.unwrap_or(1);
    let entry_of: Vec<_> = (0..entries.len()).flat_map(|it| repeat_n(it, get_count(it))).collect();
    let mut order: Vec<_> = (0..problem.items()).collect();
    order.sort_by_scalar(|&vm| -problem.costs.size(problem.shape(vm)));
    let mut counts = vec![0; entries.len()];
    let get_total = |rank: usize| (rank as f64 * share).round() as usize;
    for (rank, &vm) in order.iter().enumerate() {
        counts[entry_of[vm]] += get_total(rank + 1) - get_total(rank);
    }
    for slots in problem.columns().chunk_by(|a, b| a.resource == b.resource) {
        let get_size = |entry: usize| get_peak(find_demand(&entries[entry], &slots[0].resource));
        let get_deficit =
            |it: usize| get_size(it) * (share * get_count(it) as f64 - counts[it] as f64);
        let mut deficit: f64 = (0..entries.len()).map(get_deficit).sum();
        let mut candidates: Vec<_> =
            entry_of.iter().copied().filter(|&it| get_size(it) > 0.0).collect();
        candidates.sort_by_scalar(|&entry| -get_size(entry));
        for (rank, &entry) in candidates.iter().enumerate() {
            // The smallest VM that covers the deficit ends the loop.
            let is_oversized = candidates.get(rank + 1).is_some_and(|&it| get_size(it) >= deficit);
            if deficit > 1e-6 * get_size(entry) && !is_oversized {
                counts[entry] += 1;
                deficit -= get_size(entry);
            }
        }
    }
    counts
}

/// The hosts that the cheapest solution leaves off, or `None` if there is no solution.
fn plan_retirement(cluster: &Cluster, budget: &TimeBudget) -> Result<Option<Retirement>, Invalid> {
    let has_cost = cluster.fleet.hosts.iter().all(|host| host.cost.is_some());
    let objective = if has_cost { FleetObjective::Cost } else { FleetObjective::Hosts };
    let fleet = Fleet { objective: Some(objective), ..cluster.fleet.clone() };
    let attempt = cluster.solve_variant(&fleet, None, budget)?;
    let Some(solution) = attempt.solution else { return Ok(None) };
    let mut retirement = Retirement { has_cost, ..Retirement::default() };
    let hosts = fleet.hosts.iter().flat_map(|host| repeat_n(host, host.count.unwrap_or(1)));
    for (index, host) in hosts.enumerate() {
        if !solution.is_powered[index] && !host.drain {
            retirement.hosts.push(cluster.placement.host_ids().name(index).to_owned());
            retirement.saving += host.cost.filter(|_| has_cost).unwrap_or(1.0);
        }
    }
    let gap = solution.objective - attempt.bound.value().unwrap_or(0.0);
    let gap = if attempt.bound.is_met_by(solution.objective) { 0.0 } else { gap };
    retirement.upper_bound = decimal(retirement.saving + gap);
    retirement.saving = decimal(retirement.saving);
    Ok(Some(retirement))
}
