//! VMs with a queue each, as users describe them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::{self, MOST_MACHINES};
use super::station::one;
use crate::problems::whole::{optional_whole, whole};
use crate::problems::{Ids, Invalid, Named, limits};

/// VMs that each run the tasks of their own queue, one at a time and in order.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pool {
    /// Tasks a second, at exponential intervals.
    pub arrival_rate: f64,
    /// The tasks.
    pub tasks: Tasks,
    /// The VMs.
    pub vms: Vec<Vm>,
    /// How a task gets its VM, among those that meet its needs.
    #[serde(default)]
    pub dispatch: Dispatch,
}

/// A batch of tasks.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tasks {
    /// How many arrive.
    #[serde(deserialize_with = "whole")]
    pub count: usize,
    /// The seconds that each takes on a VM of speed 1.
    pub seconds: f64,
    /// For each resource, the least and the most that a task needs. Needs are drawn evenly.
    #[serde(default)]
    pub needs: Named<[f64; 2]>,
}

/// A VM, or several equal ones.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vm {
    /// Its name.
    pub id: String,
    /// Makes this entry stand for so many VMs, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole")]
    pub count: Option<usize>,
    /// A task takes its `seconds` over this.
    #[serde(default = "one")]
    pub speed: f64,
    /// What it offers a task. A resource that is left out is 0.
    #[serde(default)]
    pub capacity: Named<f64>,
    /// The price of a busy second.
    #[serde(default)]
    pub price: f64,
    /// Watts when idle, and watts when busy.
    #[serde(default)]
    pub power: [f64; 2],
}

/// A rule that chooses among the VMs that meet a task's needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Dispatch {
    /// The next in turn.
    RoundRobin,
    /// The one where the task costs least, and among those the shortest queue.
    CostOptimal,
    /// A random idle one, or else the one that leaves the variance of queue lengths least.
    #[default]
    AverageProbability,
}

impl Dispatch {
    /// Its name in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::RoundRobin => "round-robin",
            Self::CostOptimal => "cost-optimal",
            Self::AverageProbability => "average-probability",
        }
    }
}

impl Pool {
    /// Validates the description, and names its VMs.
    pub(super) fn check(&self) -> Result<Ids, Invalid> {
        checks::positive(self.arrival_rate).map_err(|e| e.at("arrival_rate"))?;
        let entries = self.vms.iter().map(|vm| (vm.id.as_str(), vm.count));
        let ids = Ids::expand("vms", "VM", MOST_MACHINES, entries)?;
        checks::some(ids.len(), "VM").map_err(|e| e.at("vms"))?;
        for (index, vm) in self.vms.iter().enumerate() {
            vm.check().map_err(|e| e.at_entry("vms", index))?;
        }
        self.tasks.check(&self.vms).map_err(|e| e.at("tasks"))?;
        Ok(ids)
    }

    /// Every VM, with counts expanded.
    pub(super) fn fleet(&self) -> impl Iterator<Item = &Vm> {
        self.vms.iter().flat_map(|vm| std::iter::repeat_n(vm, vm.count.unwrap_or(1)))
    }
}

impl Vm {
    fn check(&self) -> Result<(), Invalid> {
        checks::positive(self.speed).map_err(|e| e.at("speed"))?;
        Invalid::unless_quantity(self.price).map_err(|e| e.at("price"))?;
        self.power.into_iter().try_for_each(Invalid::unless_quantity).map_err(|e| e.at("power"))?;
        self.capacity.iter().try_for_each(|(name, &amount)| {
            Invalid::unless_quantity(amount).map_err(|e| e.at(name).at("capacity"))
        })
    }
}

impl Tasks {
    fn check(&self, vms: &[Vm]) -> Result<(), Invalid> {
        checks::some(self.count, "task")
            .and(Invalid::unless_within(self.count, limits::ITEMS, "tasks"))
            .map_err(|e| e.at("count"))?;
        checks::positive(self.seconds).map_err(|e| e.at("seconds"))?;
        Invalid::unless_within(self.needs.0.len(), limits::RESOURCES, "resources")
            .map_err(|e| e.at("needs"))?;
        let offered = || vms.iter().flat_map(|vm| vm.capacity.iter()).map(|(name, _)| name);
        let need = |name: &str, [least, most]: [f64; 2]| {
            Invalid::unless_quantity(least).and(Invalid::unless_quantity(most))?;
            if least > most {
                return Err(Invalid::new(
                    format!("{least} is above {most}"),
                    "give the least first",
                ));
            }
            if offered().all(|known| known != name) {
                return Err(Invalid::unknown("resource", name, offered()));
            }
            Ok(())
        };
        (self.needs.iter())
            .try_for_each(|(name, &range)| need(name, range).map_err(|e| e.at(name).at("needs")))
    }
}
