//! Capacity planning: how many more VMs fit, and which hosts to add or retire.

mod catalog;
mod cluster;
mod growth;
mod headroom;
mod partition;
mod plan;
mod purchase;
mod template;
mod time_budget;
mod usage;

pub use catalog::Catalog;
pub use plan::{
    CapacityPlan, ClusterCapacity, Growth, Headroom, Purchase, PurchasedHosts, ResourceUsage,
    Retirement,
};

use self::cluster::Cluster;
use self::template::Template;
use self::time_budget::TimeBudget;
use super::Instance;
use crate::engine::Settings;
use crate::problems::Invalid;
use crate::problems::placement::Vm;

/// The highest `growth`, which is 10,000%.
const MAX_GROWTH: f64 = 100.0;

/// What [`plan_capacity`] is asked. The default asks how many more typical VMs fit.
#[derive(Clone, Debug, Default)]
pub struct CapacityRequest {
    /// The VM to count copies of: an id, a unique name, or a size such as `cpu=4,memory=16`.
    pub add: Option<String>,
    /// The share by which the VMs of each cluster grow, such as 0.3.
    pub growth: Option<f64>,
    /// The hosts that may be added. By default, the types that the cluster has. It implies a
    /// `growth` of 0.
    pub catalog: Option<Catalog>,
}

/// Answers `request` for each cluster of a placement or a redistribution, with failover kept.
///
/// Of `settings` it uses the time limit, which covers all clusters, the seed, the threads and the
/// cancellation.
pub fn plan_capacity(
    instance: &Instance,
    request: &CapacityRequest,
    settings: &Settings,
) -> Result<CapacityPlan, Invalid> {
    let budget = TimeBudget::new(settings);
    let whole = Cluster::from_instance(instance)?;
    let growth = request.growth.or(request.catalog.as_ref().map(|_| 0.0));
    if let Some(growth) = growth.filter(|growth| !(0.0..=MAX_GROWTH).contains(growth)) {
        return Err(Invalid::new(format!("`growth` is {growth}"), "give a share from 0 to 100"));
    }
    if let Some(catalog) = &request.catalog {
        catalog.require_resources(&whole)?;
    }
    let requested = request.add.as_deref().map(|text| Template::parse(text, &whole)).transpose()?;
    let mut min_hosts = whole.fleet.min_hosts;
    let mut later_host_count = whole.count_possible_hosts();
    // An entry without copies belongs to no cluster, so only its rules confine it.
    let is_unplaced = |vm: &Vm| vm.count == Some(0) && request.add.as_ref() == Some(&vm.id);
    let clusters = match whole.fleet.vms.iter().any(is_unplaced) {
        true => vec![whole],
        false => partition::split_clusters(whole)?,
    };
    let has_headroom = requested.is_some() || growth.is_none();
    let tasks_per_cluster = usize::from(has_headroom) + usize::from(growth.is_some());
    let mut remaining_tasks = clusters.len() * tasks_per_cluster + 1;
    let mut take_budget = || {
        remaining_tasks -= 1;
        budget.take_share(remaining_tasks)
    };
    let mut results = Vec::new();
    for cluster in &clusters {
        let mut result = cluster.describe();
        if has_headroom {
            let budget = take_budget();
            if let Some(template) = requested.clone().or_else(|| Template::find_median(cluster)) {
                result.headroom = Some(headroom::compute_headroom(cluster, &template, &budget)?);
            }
        }
        if let Some(share) = growth {
            // The clusters share `min_hosts`, so each must keep what the later ones cannot.
            later_host_count -= cluster.count_possible_hosts();
            let own_minimum = min_hosts.saturating_sub(later_host_count);
            let catalog = request.catalog.as_ref();
            let growth = growth::plan_growth(cluster, share, own_minimum, catalog, &take_budget())?;
            let retired_count = growth.retirement.as_ref().map_or(0, |it| it.hosts.len());
            min_hosts = min_hosts.saturating_sub(cluster.count_possible_hosts() - retired_count);
            result.growth = Some(growth);
        }
        results.push(result);
    }
    Ok(CapacityPlan::new(results, growth, has_headroom))
}
