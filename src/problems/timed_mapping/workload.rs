use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problems::is_default;
use crate::problems::whole::{optional_whole, whole};

/// Tasks that arrive over time, and the clusters of VMs that can run them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TimedWorkload")]
pub struct Workload {
    /// What each VM, and each transfer, draws.
    pub power: Power,
    /// The most seconds between a task's arrival and its start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_wait: Option<f64>,
    /// The virtual clusters.
    pub clusters: Vec<Cluster>,
    /// The pairs of clusters that can run each other's tasks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Vec<Link>,
    /// The tasks.
    pub tasks: Vec<Task>,
}

/// The power of a VM and of a transfer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StepPower")]
pub struct Power {
    /// The watts that every VM draws from time 0 until the last task ends.
    pub idle: f64,
    /// What a VM with tasks draws on top of that. The last step is up to 100.
    pub steps: Vec<PowerStep>,
    /// The watts drawn while a task's data cross a link.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transfer: f64,
}

/// One step of a VM's power.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PowerStep {
    /// The highest utilisation of this step, in percent.
    pub up_to: f64,
    /// The watts on top of idle.
    pub watts: f64,
}

/// A virtual cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "VirtualCluster")]
pub struct Cluster {
    /// Its name.
    pub id: String,
    /// How many VMs it has. They are called `id-1` to `id-n`.
    #[serde(deserialize_with = "whole")]
    pub vms: usize,
}

/// A link between two clusters, for both directions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ClusterLink")]
pub struct Link {
    /// The two clusters.
    #[schemars(length(equal = 2))]
    pub between: Vec<String>,
    /// The `data` that cross it in a second.
    pub bandwidth: f64,
}

/// A task, or several that are alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TimedTask")]
pub struct Task {
    /// Its name.
    pub id: String,
    /// Makes this entry stand for so many tasks, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub count: Option<usize>,
    /// The cluster at which it arrives.
    pub cluster: String,
    /// The second at which it arrives.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arrival: f64,
    /// The seconds for which it runs, without a break.
    pub duration: f64,
    /// The percent of a VM that it holds meanwhile.
    pub cpu: f64,
    /// What has to be sent if it runs in another cluster.
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: f64,
}
