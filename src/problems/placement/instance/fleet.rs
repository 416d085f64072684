use std::fmt;

use schemars::JsonSchema;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::evictions::Evictions;
use super::objective::FleetObjective;
use crate::problems::whole::{optional_whole, whole};
use crate::problems::{Invalid, Named, is_default};

/// Hosts, the VMs to place on them, and the rules to keep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fleet {
    /// The servers.
    pub hosts: Vec<Host>,
    /// The VMs.
    pub vms: Vec<Vm>,
    /// Where VMs may and may not go.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// What is minimised. Default `power`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub objective: Option<FleetObjective>,
    /// At least so many hosts stay on.
    #[serde(default, deserialize_with = "whole", skip_serializing_if = "is_default")]
    pub min_hosts: usize,
    /// Whether the VMs of any one host that fails must be able to restart on the others that are on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub survive_host_loss: bool,
    /// With `survive_host_loss`, how many hosts may fail together. Default 1.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub host_failures: Option<usize>,
    /// A host label, such as `rack`. The VMs of any one value of it that fails must be able to
    /// restart on the other hosts that are on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub survive_domain_loss: Option<String>,
    /// For a redistribution, the seconds for which the result will run. Default 86400.
    #[serde(default, skip_serializing_if = "is_default")]
    pub horizon: Option<f64>,
    /// For a redistribution, what moves cost and how many are allowed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub migration: Option<Migration>,
    /// For a redistribution, makes its moves evictions: VMs leave only the hosts that go, and a
    /// scheduler picks their new hosts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub evictions: Option<Evictions>,
    /// Where an imported fleet came from. It changes no answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: Option<About>,
}

/// What a reader of a plan should know about the data behind it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct About {
    /// What runs the VMs.
    #[serde(skip_serializing_if = "is_default")]
    pub hypervisor: Option<Hypervisor>,
    /// Whether some power curves or loads are estimates, and so every figure of energy is one.
    #[serde(skip_serializing_if = "is_default")]
    pub estimated: bool,
    /// A sentence for each thing that was assumed or left out.
    #[serde(skip_serializing_if = "is_default")]
    pub assumptions: Vec<String>,
    /// What the data could not tell, and so no plan has checked, such as "local disks".
    #[serde(skip_serializing_if = "is_default")]
    pub unchecked: Vec<String>,
    /// Why `min_hosts` has its value, as a clause such as "quorum needs 4 of 5 votes".
    #[serde(skip_serializing_if = "is_default")]
    pub min_hosts_reason: Option<String>,
}

/// What runs the VMs, and so which commands move them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Hypervisor {
    /// Proxmox VE. A VM's id is its `vmid`.
    Proxmox,
    /// VMware vSphere.
    Vsphere,
    /// Kubernetes. A VM is a pod, whose id is `namespace/name`.
    Kubernetes,
}

/// The terms on which running VMs move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Migration {
    /// The watts that one migration draws while it lasts.
    pub power: f64,
    /// The Wh charged for each move on top, so that no VM is disturbed for a trifle.
    pub overhead: f64,
    /// The most moves in all. Unlimited by default.
    #[serde(deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub max_moves: Option<usize>,
    /// The most moves that one host takes part in at a time.
    #[serde(deserialize_with = "whole")]
    pub per_host: usize,
}

impl Default for Migration {
    fn default() -> Self {
        Self { power: 40.0, overhead: 20.0, max_moves: None, per_host: 2 }
    }
}

/// A server, or several that are alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Host {
    /// Its name.
    pub id: String,
    /// What its hypervisor calls it, where that is not its id. Names may repeat.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Makes this entry stand for so many hosts, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub count: Option<usize>,
    /// How much it has of each resource. One that is left out is 0.
    pub capacity: Named<f64>,
    /// For a resource or `load`, the multiple of capacity that may be allocated. Default 1.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub limit: Named<f64>,
    /// Watts at evenly spaced CPU utilisation from 0 to 100%. Give it for every host, or for none
    /// to minimise the number of hosts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub power: Option<Vec<f64>>,
    /// Joules for one event of each kind of VM `activity`.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub joules_per: Named<f64>,
    /// What it costs to keep it on, in any currency. The objective `cost` needs it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<f64>,
    /// Whether it draws power even when it holds no VM.
    #[serde(default, skip_serializing_if = "is_default")]
    pub always_on: bool,
    /// Values, such as its rack, that rules refer to by `level`.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub labels: Named<String>,
    /// A path such as `row1/rack4`. Hosts without one form one cluster.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster: Option<String>,
    /// For a redistribution, its Gbit/s for migrations. Default 10.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bandwidth: Option<f64>,
    /// For a redistribution, whether it must end empty, and off unless it `stays_on`. It receives
    /// no VM.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drain: bool,
    /// For a redistribution, whether it is powered before the plan. By default, whether it holds a
    /// VM or is `always_on`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on: Option<bool>,
    /// Whether it is on at the end even if it is drained.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stays_on: bool,
    /// Why it is `always_on` or `stays_on`, as a clause such as "it serves Ceph".
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// Replaces the fleet's `host_failures` for the hosts that share VMs with this one. Among
    /// those, the highest value applies.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub host_failures: Option<usize>,
}

/// A virtual machine, or several that are alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vm {
    /// Its name.
    pub id: String,
    /// What its hypervisor calls it, where that is not its id. Names may repeat.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Makes this entry stand for so many VMs, `id-1` to `id-n`.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub count: Option<usize>,
    /// How much it is allocated of each resource. One that is left out is 0.
    pub demand: Named<Quantity>,
    /// The CPU that it really uses. Give it for every VM or for none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub load: Option<Quantity>,
    /// Events a second of each kind, which cost a host its `joules_per`.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub activity: Named<f64>,
    /// A path such as `shop/db`. VMs that share its first parts lie on hosts that share as many
    /// parts of their cluster.
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: Option<String>,
    /// For a redistribution, the host that it runs on now. A VM without one is new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub host: Option<String>,
    /// For a redistribution, whether it may migrate. Default true.
    #[serde(default, skip_serializing_if = "is_default")]
    pub movable: Option<bool>,
    /// Whether it is a container, which restarts if it moves. It changes only the commands.
    #[serde(default, skip_serializing_if = "is_default")]
    pub container: bool,
    /// Whether it is powered off, and so moves offline. It changes only the commands and the summary.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stopped: bool,
    /// Whether its disks are copied when it moves. It changes only the commands.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local_disks: bool,
    /// Why it is not `movable`, as a clause such as "it is locked for a backup".
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
}

/// A constraint on where some VMs go. The bare id of an entry with a count means all its copies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What it requires.
    pub kind: RuleKind,
    /// The VMs that it applies to.
    pub vms: Vec<String>,
    /// For `avoid`, the VMs that `vms` avoid. No VM may be in both.
    #[serde(default, skip_serializing_if = "is_default")]
    pub others: Option<Vec<String>>,
    /// For `only` and `never`, the hosts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hosts: Option<Vec<String>>,
    /// Except for `only` and `never`, a host label whose values count in place of single hosts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub level: Option<String>,
    /// For `apart`, how many may share (default 1). For `avoid`, how many of `others` (default 0).
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub max: Option<usize>,
    /// For `spread`, by how much the counts may differ. Default 1.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub max_skew: Option<usize>,
    /// For `spread` under `evictions`, the skew that the scheduler allows an arrival. Default `max_skew`.
    #[serde(default, deserialize_with = "optional_whole", skip_serializing_if = "is_default")]
    pub arrival_skew: Option<usize>,
    /// Makes the rule soft: each violation at the end adds this much to the objective, in its unit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub penalty: Option<f64>,
    /// What messages call it, such as "DRS rule web-apart". By default, its position and kind.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
}

/// What a [`Rule`] requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    /// At most `max` of the VMs on one host, or in one value of `level`.
    Apart,
    /// All the VMs on one host, or in one value of `level`.
    Together,
    /// The VMs use only `hosts`.
    Only,
    /// The VMs use none of `hosts`.
    Never,
    /// A host, or a value of `level`, that holds one of the VMs holds at most `max` of `others`.
    Avoid,
    /// The counts of the VMs differ by at most `max_skew` among the values of `level` that an
    /// undrained host has.
    Spread,
}

impl Fleet {
    /// Whether it must survive some failure.
    pub(crate) fn has_failover(&self) -> bool {
        self.survive_host_loss || self.survive_domain_loss.is_some()
    }

    pub(crate) fn remove_failover(&mut self) {
        self.survive_host_loss = false;
        self.survive_domain_loss = None;
        self.host_failures = None;
        for host in &mut self.hosts {
            host.host_failures = None;
        }
    }

    /// The objective in effect. By default, hosts without `power` are counted.
    pub(crate) fn get_objective(&self) -> FleetObjective {
        match self.objective.unwrap_or_default() {
            FleetObjective::Power if !self.has_power() => FleetObjective::Hosts,
            objective => objective,
        }
    }

    pub(crate) fn has_power(&self) -> bool {
        self.hosts.iter().any(|host| host.power.is_some())
    }
}

impl Host {
    /// Whether it is on at the end even if it is empty.
    pub(crate) fn is_kept_on(&self, objective: FleetObjective) -> bool {
        self.stays_on || ((self.always_on || objective.keeps_hosts_on()) && !self.drain)
    }
}

impl Rule {
    /// Refuses any optional key that is given and is not among the `allowed_keys` of its kind.
    pub(crate) fn refuse_other_keys(&self, allowed_keys: &[&str]) -> Result<(), Invalid> {
        let keys = [
            ("hosts", self.hosts.is_some()),
            ("level", self.level.is_some()),
            ("max", self.max.is_some()),
            ("others", self.others.is_some()),
            ("max_skew", self.max_skew.is_some()),
            ("arrival_skew", self.arrival_skew.is_some()),
        ];
        match keys.into_iter().find(|(key, is_given)| *is_given && !allowed_keys.contains(key)) {
            Some((key, _)) => {
                let cause = format!("a rule of kind `{}` takes no `{key}`", self.kind.get_name());
                Err(Invalid::new(cause, "remove it").at(key))
            }
            None => Ok(()),
        }
    }
}

impl RuleKind {
    /// The value of `kind` in a file.
    pub(crate) fn get_name(self) -> &'static str {
        match self {
            Self::Apart => "apart",
            Self::Together => "together",
            Self::Only => "only",
            Self::Never => "never",
            Self::Avoid => "avoid",
            Self::Spread => "spread",
        }
    }
}

/// An amount that is the same all the time, or given for each time slot.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Quantity {
    /// The same in every slot.
    Steady(f64),
    /// One value a slot. All such lists are equally long.
    Slots(Vec<f64>),
}

impl Quantity {
    /// The one value, or those of the slots.
    pub fn values(&self) -> &[f64] {
        match self {
            Self::Steady(value) => std::slice::from_ref(value),
            Self::Slots(values) => values,
        }
    }

    /// The amount in a time slot.
    pub fn at(&self, slot: usize) -> f64 {
        match self {
            Self::Steady(value) => *value,
            Self::Slots(values) => values[slot],
        }
    }
}

impl From<f64> for Quantity {
    fn from(value: f64) -> Self {
        Self::Steady(value)
    }
}

// An untagged enum would buffer each value, and lose the place and cause of an error.
impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberOrList)
    }
}

struct NumberOrList;

impl<'de> Visitor<'de> for NumberOrList {
    type Value = Quantity;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, or a list with a number for each time slot")
    }

    fn visit_f64<E>(self, value: f64) -> Result<Quantity, E> {
        Ok(Quantity::Steady(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Quantity, E> {
        Ok(Quantity::Steady(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Quantity, E> {
        Ok(Quantity::Steady(value as f64))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Quantity, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Quantity::Slots)
    }
}
