//! The cheapest hosts to add: the `cost` objective, with the present hosts free and always on.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::catalog::Catalog;
use super::cluster::{Cluster, FoundSolution};
use super::plan::{Purchase, PurchasedHosts};
use super::time_budget::TimeBudget;
use super::usage::{count_host_failures, list_resource_usage};
use crate::engine::{Bound, Problem};
use crate::math::SharedSort;
use crate::problems::placement::{Fleet, FleetObjective, Host, lookup};
use crate::problems::{Invalid, Named, decimal};

/// Without a catalogue, the most types of present hosts that may be added.
const MAX_DEFAULT_MODELS: usize = 8;
/// Up to this many candidates of a model, any one location may take the whole purchase.
const MAX_UNDIVIDED_CANDIDATES: usize = 200;
/// The most candidates of one model.
const MAX_CANDIDATES: f64 = 100_000.0;

/// The labels that rules and failover refer to, and the `cluster` path.
type Location = (Vec<(String, String)>, Option<String>);

/// The cheapest purchase that was found, or why none was. If the present hosts are known to be
/// too few, `needs_hosts` is true.
pub(super) fn plan_purchase(
    cluster: &Cluster,
    catalog: Option<&Catalog>,
    needs_hosts: bool,
    budget: &TimeBudget,
) -> Result<Result<Purchase, Vec<String>>, Invalid> {
    let present = list_present_types(cluster);
    let has_cost = catalog.is_some() || present.iter().all(|host| host.cost.is_some());
    let models: Vec<_> = match catalog {
        Some(catalog) => catalog.hosts.iter().map(|it| inherit_limits(it, &present)).collect(),
        None => present.iter().take(MAX_DEFAULT_MODELS).map(|it| copy_type(it, has_cost)).collect(),
    };
    let mut candidates = Vec::new();
    // A purchase with more hosts than there are candidates costs at least this much.
    let mut max_bound = f64::INFINITY;
    for model in &models {
        let location_count = list_locations(cluster, model).len();
        let count = count_candidates(cluster, model, location_count);
        if model.count != Some(count) || location_count > 1 {
            max_bound = max_bound.min(get_cost(model) * (count / location_count + 1) as f64);
        }
        candidates.push((model, count));
    }
    let offer = Offer::new(cluster, &candidates);
    let min_cost = models.iter().map(get_cost).reduce(f64::min).filter(|_| needs_hosts);
    let bound = cluster.bound_cost(&offer.fleet)?.max(min_cost.unwrap_or(0.0));
    let attempt = cluster.solve_variant(&offer.fleet, Some(bound), &budget.take_share(2))?;
    let bound = bound.max(attempt.bound.value().unwrap_or(0.0));
    let mut best = attempt.solution.map(|it| offer.read_purchase(cluster, &it));
    // A search rarely trades several hosts for one, so each model is also tried alone.
    for (index, &(model, mut count)) in candidates.iter().enumerate() {
        let budget = budget.take_share((candidates.len() - index).min(2));
        while !budget.is_exhausted() && get_cost(model) > 0.0 {
            let cost = best.as_ref().map_or(f64::INFINITY, |best| best.0);
            count = count.min(((cost / get_cost(model) * (1.0 - 1e-9)).ceil() - 1.0) as usize);
            let offer = Offer::new(cluster, &[(model, count)]);
            if count == 0
                || get_cost(model) * (count as f64) < bound * (1.0 - 1e-9)
                || cluster.prove_infeasible(&offer.fleet)?.is_some()
            {
                break;
            }
            let attempt = cluster.solve_variant(&offer.fleet, Some(f64::MAX), &budget)?;
            let Some(solution) = attempt.solution else { break };
            best = Some(offer.read_purchase(cluster, &solution));
        }
    }
    let Some((cost, hosts)) = best else { return Ok(Err(attempt.reasons)) };
    let bound = if Bound::AtLeast(bound).is_met_by(cost) { cost } else { bound };
    Ok(Ok(Purchase { hosts, has_cost, cost, bound: bound.min(max_bound) }))
}

/// A cluster with candidates to buy.
struct Offer {
    fleet: Fleet,
    /// The entries of `fleet.hosts` that follow the present hosts.
    candidates: Vec<PurchasedHosts>,
}

impl Offer {
    /// Spreads the count of each model evenly over its locations.
    fn new(cluster: &Cluster, models: &[(&Host, usize)]) -> Self {
        let mut fleet = Fleet { objective: Some(FleetObjective::Cost), ..cluster.fleet.clone() };
        for host in &mut fleet.hosts {
            host.cost = Some(0.0);
            host.always_on = true;
        }
        let prefix = cluster.create_id_prefix("new");
        let mut candidates = Vec::new();
        for &(model, total) in models {
            let locations = list_locations(cluster, model);
            for (index, (labels, path)) in locations.iter().enumerate().take(total) {
                let count = (total - index).div_ceil(locations.len());
                let labels: Named<String> =
                    labels.iter().map(|it| (it.0.as_str(), it.1.clone())).collect();
                fleet.hosts.push(Host {
                    id: format!("{prefix}{}", candidates.len()),
                    count: Some(count),
                    labels: labels.clone(),
                    cluster: path.clone(),
                    ..copy_type(model, true)
                });
                let model = model.id.clone();
                candidates.push(PurchasedHosts { model, count, labels, cluster: path.clone() });
            }
        }
        let new_ids = fleet.hosts[cluster.fleet.hosts.len()..].iter().map(|host| host.id.clone());
        for rule in fleet.rules.iter_mut().filter(|rule| cluster.is_membership_rule(rule)) {
            rule.hosts.get_or_insert_default().extend(new_ids.clone());
        }
        Self { fleet, candidates }
    }

    /// The cost of `solution`, and the candidates that are on in it.
    fn read_purchase(
        &self,
        cluster: &Cluster,
        solution: &FoundSolution,
    ) -> (f64, Vec<PurchasedHosts>) {
        let mut is_powered = solution.is_powered[cluster.placement.bins()..].iter();
        let mut hosts = self.candidates.clone();
        for entry in &mut hosts {
            entry.count = is_powered.by_ref().take(entry.count).filter(|&&is_on| is_on).count();
        }
        hosts.retain(|entry| entry.count > 0);
        (decimal(solution.objective), hosts)
    }
}

fn get_cost(model: &Host) -> f64 {
    model.cost.unwrap_or(1.0)
}

/// A host with only the id and the size of `host`, and its cost or else 1.
fn copy_type(host: &Host, has_cost: bool) -> Host {
    Host {
        capacity: host.capacity.clone(),
        limit: host.limit.clone(),
        cost: Some(if has_cost { get_cost(host) } else { 1.0 }),
        ..Host::new(&host.id, [])
    }
}

/// One host of each size, the commonest first. Drained hosts count only if all are.
fn list_present_types(cluster: &Cluster) -> Vec<&Host> {
    let mut types = IndexMap::<Vec<_>, (&Host, usize)>::new();
    let has_usable_host = cluster.count_usable_hosts() > 0;
    let is_listed = |host: &&Host| !(host.drain && has_usable_host) && host.count != Some(0);
    for host in cluster.fleet.hosts.iter().filter(is_listed) {
        let values = host.capacity.iter().chain(host.limit.iter());
        let key = values.map(|(name, value)| (name, value.to_bits())).collect();
        types.entry(key).or_insert((host, 0)).1 += host.count.unwrap_or(1);
    }
    let mut types: Vec<_> = types.into_values().collect();
    types.sort_by_composite(|&(_, count)| Reverse(count));
    types.into_iter().map(|(host, _)| host).collect()
}

/// `model` with the limits of the commonest present host wherever it states none.
fn inherit_limits(model: &Host, present: &[&Host]) -> Host {
    let mut model = model.clone();
    for (name, &limit) in present.iter().take(1).flat_map(|host| host.limit.iter()) {
        let applies = name.eq_ignore_ascii_case("load") || lookup(&model.capacity, name).is_some();
        if applies && lookup(&model.limit, name).is_none() {
            model.limit.0.push((name.into(), limit));
        }
    }
    model
}

/// The locations of the present hosts, with what `model` states of its own.
fn list_locations(cluster: &Cluster, model: &Host) -> IndexSet<Location> {
    let Fleet { hosts, rules, survive_domain_loss, .. } = &cluster.fleet;
    let levels: IndexSet<_> =
        rules.iter().flat_map(|rule| &rule.level).chain(survive_domain_loss).collect();
    let get_location = |host: &Host| {
        let get_label = |level: &&String| {
            let value = model.labels.get_normalized(level).or(host.labels.get_normalized(level))?;
            Some((level.to_string(), value.into_owned()))
        };
        (
            levels.iter().filter_map(get_label).collect(),
            model.cluster.clone().or(host.cluster.clone()),
        )
    };
    hosts.iter().chain(hosts.is_empty().then_some(model)).map(get_location).collect()
}

/// How many hosts of `model` the search is offered: well above what the sums call for.
fn count_candidates(cluster: &Cluster, model: &Host, location_count: usize) -> usize {
    let mut needed = 0.0f64;
    for usage in list_resource_usage(&cluster.placement) {
        let name = if usage.resource == "load" { "cpu" } else { &usage.resource };
        let multiple = lookup(&model.limit, &usage.resource).unwrap_or(&1.0);
        if let Some(limit) =
            lookup(&model.capacity, name).map(|it| it * multiple).filter(|&it| it > 0.0)
        {
            needed = needed.max((0.3 * usage.allocated - usage.free) / limit);
        }
    }
    let needed =
        (2.0 * needed).min(MAX_CANDIDATES) as usize + count_host_failures(&cluster.placement) + 4;
    let total = match needed * location_count {
        total @ ..=MAX_UNDIVIDED_CANDIDATES => total,
        _ => (2 * needed).next_multiple_of(location_count),
    };
    total.min(model.count.unwrap_or(usize::MAX))
}
