//! The result of capacity planning.

use serde::Serialize;

use crate::problems::Named;
use crate::problems::placement::Quantity;

/// What [`plan_capacity`](super::plan_capacity) returns.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CapacityPlan {
    /// The most further VMs that were placed, summed over the clusters that they may use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_vms: Option<u64>,
    /// A proved limit on `additional_vms`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_bound: Option<u64>,
    /// The share by which the VMs grow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth: Option<f64>,
    /// The groups of hosts that share no VM.
    pub clusters: Vec<ClusterCapacity>,
}

/// The capacity of one cluster.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClusterCapacity {
    /// Its `cluster` label or path. Empty if it has none.
    pub name: String,
    /// Its hosts that are not drained.
    pub host_count: usize,
    /// Its present VMs.
    pub vm_count: usize,
    /// How many hosts may fail together.
    pub host_failures: usize,
    /// The label of which one value may fail.
    pub survive_domain_loss: Option<String>,
    /// Each resource, in its fullest time slot.
    pub resources: Vec<ResourceUsage>,
    /// How many more VMs fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headroom: Option<Headroom>,
    /// The hosts to add or retire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
}

/// The sums of one resource over a cluster, in the instance's unit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ResourceUsage {
    /// The resource, or `load`.
    pub resource: String,
    /// What the hosts allow.
    pub limit: f64,
    /// What the VMs demand.
    pub allocated: f64,
    /// The limit that the worst failure removes.
    pub reserve: f64,
    /// The rest. It is negative if the reserve is in use.
    pub free: f64,
}

/// How many copies of a VM fit a cluster.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Headroom {
    /// The VM that is copied with its rules. Without one, only the size counts.
    pub vm: Option<String>,
    /// The demand of one copy.
    pub demand: Named<Quantity>,
    /// Whether the copies may use this cluster, and so count towards the total.
    pub is_counted: bool,
    /// Whether the present VMs were placed with all rules and failover kept.
    pub is_feasible: bool,
    /// The most copies in a checked solution.
    pub additional_vms: u64,
    /// No solution has more.
    pub upper_bound: u64,
    /// The migrations in that solution.
    pub moves: usize,
    /// The resource whose free amount holds the fewest copies.
    pub limiting_resource: String,
    /// Why the present VMs do not fit, or why `upper_bound` is lower than that resource allows.
    pub reasons: Vec<String>,
}

/// What a cluster needs for its growth.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Growth {
    /// The VMs that stand for the growth.
    pub added_vms: usize,
    /// If the present hosts suffice, those that are not needed.
    pub retirement: Option<Retirement>,
    /// Otherwise the hosts to add, if any were found to suffice.
    pub purchase: Option<Purchase>,
    /// With neither, why.
    pub reasons: Vec<String>,
}

/// Hosts that can be retired together.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Retirement {
    /// Their ids.
    pub hosts: Vec<String>,
    /// Whether the two figures are sums of `cost`, and not numbers of hosts.
    pub has_cost: bool,
    /// What retiring them saves.
    pub saving: f64,
    /// No retirement saves more.
    pub upper_bound: f64,
}

/// Hosts to add.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Purchase {
    /// The hosts, by model and location.
    pub hosts: Vec<PurchasedHosts>,
    /// Whether the two figures are sums of `cost`, and not numbers of hosts.
    pub has_cost: bool,
    /// Their total cost.
    pub cost: f64,
    /// No purchase that suffices costs less.
    pub bound: f64,
}

/// Hosts of one model at one location.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PurchasedHosts {
    /// The id in the catalogue, or that of a present host of this type.
    pub model: String,
    /// How many.
    pub count: usize,
    /// The values of the labels that rules and failover refer to.
    pub labels: Named<String>,
    /// The `cluster` path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
}

impl CapacityPlan {
    pub(super) fn new(
        clusters: Vec<ClusterCapacity>,
        growth: Option<f64>,
        has_headroom: bool,
    ) -> Self {
        let sum = |get: fn(&Headroom) -> u64| {
            let all = clusters.iter().filter_map(|cluster| cluster.headroom.as_ref());
            all.filter(|headroom| headroom.is_counted).map(get).fold(0, u64::saturating_add)
        };
        Self {
            additional_vms: has_headroom.then(|| sum(|headroom| headroom.additional_vms)),
            upper_bound: has_headroom.then(|| sum(|headroom| headroom.upper_bound)),
            growth,
            clusters,
        }
    }

    /// Whether every figure rests on a checked solution.
    pub fn is_feasible(&self) -> bool {
        self.clusters.iter().all(|cluster| {
            cluster.headroom.iter().all(|headroom| headroom.is_feasible)
                && cluster.growth.iter().all(|it| it.retirement.is_some() || it.purchase.is_some())
        })
    }
}
