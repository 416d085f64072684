use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problems::is_default;
use crate::problems::whole::optional_whole;

/// Tasks, and the VMs that can run them. Only a workflow has edges, bandwidths and levels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    /// What to minimise.
    pub objective: Objective,
    /// The seconds within which every task must end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deadline: Option<f64>,
    /// The VMs. Each runs its tasks one after another from time 0.
    pub vms: Vec<Vm>,
    /// The tasks.
    pub tasks: Vec<Task>,
    /// Which tasks wait for which.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edges: Vec<Edge>,
}

/// A task that cannot start before another has ended and its data has arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edge {
    /// The earlier task, or all copies of a counted one.
    pub from: String,
    /// The later task, or all copies of a counted one.
    pub to: String,
    /// The GiB that it hands over.
    #[serde(default, skip_serializing_if = "is_default")]
    pub data: f64,
}

/// A lower frequency at which a VM can run a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Level {
    /// Its share of the full speed, between 0 and 1.
    pub frequency: f64,
    /// Watts when busy at this frequency.
    pub power: f64,
}

/// What a mapping minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Objective {
    /// The seconds until the last task ends.
    #[default]
    Makespan,
    /// The Wh that the VMs which are on draw until the last task ends.
    Energy,
}

/// A VM that runs tasks, or several that are alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TaskVm")]
pub struct Vm {
    /// Its name.
    pub id: String,
    /// Makes this entry stand for so many VMs, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub count: Option<usize>,
    /// The `length` that it works off in a second. Needed if any task has a length.
    #[serde(default, skip_serializing_if = "is_default")]
    pub speed: Option<f64>,
    /// Watts when idle, and watts when busy. Needed for the objective `energy`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(equal = 2))]
    pub power: Option<Vec<f64>>,
    /// Whether it draws power even when it has no task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub always_on: bool,
    /// Failures a second.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure_rate: f64,
    /// Gbit/s to other VMs. The default is 10.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bandwidth: Option<f64>,
    /// The frequencies that it has besides the full one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub levels: Vec<Level>,
}

/// A task, or several that are alike. It has either a `length` or `times`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Its name.
    pub id: String,
    /// Makes this entry stand for so many tasks, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub count: Option<usize>,
    /// Its work. On a VM it takes this over the VM's `speed`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub length: Option<f64>,
    /// Its seconds on each VM, after counts are expanded. Null forbids a VM.
    #[serde(default, skip_serializing_if = "is_default")]
    pub times: Option<Vec<Option<f64>>>,
    /// The least allowed chance that its VM does not fail while it runs, from 0 to 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reliability: f64,
}
