//! What an export shows, in the same form for every hypervisor.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::notes::Notes;
use super::processor::{CpuNeed, HostCpu};
use crate::problems::normalize_unicode;
use crate::problems::placement::{Hypervisor, RuleKind};

/// The hosts and VMs of an export.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// What errors call the export.
    pub(super) file: String,
    pub(super) hypervisor: Option<Hypervisor>,
    /// Never reordered, so that an index stays valid.
    pub(super) hosts: Vec<HostRecord>,
    pub(super) vms: Vec<VmRecord>,
    /// The names of the resources besides CPU and memory.
    pub(super) resource_names: Vec<String>,
    pub(super) restrictions: IndexSet<Restriction>,
    pub(super) groups: IndexSet<VmGroup>,
    /// Whether the hosts vote, so that a majority must stay on.
    pub(super) needs_quorum: bool,
    pub(super) left_out: Notes,
    pub(super) assumptions: Notes,
    /// The subjects on which the export has no data.
    pub(super) unchecked: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct HostRecord {
    /// The name, after the vCenter if another host has it too.
    pub id: String,
    pub name: String,
    /// Empty unless the export has several.
    pub vcenter: String,
    /// Empty if the export has no clusters.
    pub cluster: String,
    pub model: String,
    pub labels: Vec<(String, String)>,
    pub cpu: HostCpu,
    pub sockets: Option<f64>,
    pub cores: f64,
    pub threads: f64,
    pub clock_mhz: Option<f64>,
    pub memory: f64,
    /// One amount for each of the inventory's `resource_names`.
    pub resources: Vec<f64>,
    /// The share of `cores` that is in use.
    pub cpu_usage: Option<f64>,
    /// The share of `memory` that is in use.
    pub memory_usage: Option<f64>,
    /// The share of `cores` that the listed VMs do not account for.
    pub cpu_overhead: f64,
    /// The share of `memory` that the listed VMs do not account for.
    pub memory_overhead: f64,
    pub power: Option<Vec<f64>>,
    /// How many hosts of its cluster may fail together, if the export says.
    pub failover_level: Option<usize>,
    pub is_offline: bool,
    /// Whether it is offline or outside the selected clusters.
    pub is_excluded: bool,
    pub is_in_maintenance: bool,
    /// The state in which it receives no VM, such as "quarantine".
    pub closed_by: Option<&'static str>,
    /// The sign that it serves storage, as a clause.
    pub storage_sign: Option<String>,
    /// The sign that it holds VMs which the export omits, as a clause.
    pub hidden_vm_sign: Option<String>,
    /// Why it must stay on, as a clause.
    pub stay_reason: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct VmRecord {
    pub id: String,
    pub name: String,
    /// The hypervisor's own id, which replaces a repeated `id`.
    pub unique_id: Option<String>,
    /// What a note adds to the name, if another VM has it too.
    pub qualifier: Option<String>,
    /// An index of the inventory's `hosts`.
    pub host: Option<usize>,
    pub state: VmState,
    pub vcpus: f64,
    pub memory: f64,
    /// One amount for each of the inventory's `resource_names`.
    pub resources: Vec<f64>,
    /// The cores of its present host that it uses.
    pub load: Option<f64>,
    /// Its load in each time slot, of which `load` is the peak. Empty without monitoring data.
    pub load_profile: Vec<f64>,
    /// The cores that are reserved for it, and so the least load that it counts with.
    pub reserved_load: f64,
    /// The load of one busy vCPU, if that is not one core.
    pub cores_per_vcpu: Option<f64>,
    /// The vCPUs that it may use, if it counts with fewer.
    pub visible_vcpus: Option<f64>,
    /// The GiB of its host that it uses.
    pub memory_in_use: Option<f64>,
    pub cpu_need: CpuNeed,
    pub is_container: bool,
    /// The name of a storage of its host alone that holds one of its disks.
    pub local_storage: Option<String>,
    /// Why it does not migrate, as a clause.
    pub pin_reason: Option<String>,
    /// Whether it cannot restart on another host either.
    pub is_confined: bool,
    /// Indices of the inventory's `restrictions`.
    pub restrictions: Vec<usize>,
    /// Indices of the inventory's `groups`.
    pub groups: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum VmState {
    #[default]
    Running,
    Stopped,
    /// Stopped, with a saved state that needs a compatible CPU.
    Suspended,
    Template,
    /// It may be running.
    Unknown,
    /// Its host is offline, or no longer has it.
    Unreachable,
}

/// Hosts outside which some VMs cannot run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Restriction {
    /// A noun phrase in the user's terms, such as "datastore fast-1".
    pub name: String,
    /// Sorted indices of the inventory's `hosts`.
    pub hosts: Vec<usize>,
}

/// An affinity or anti-affinity rule. It binds its VMs within each cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct VmGroup {
    /// A noun phrase in the user's terms, such as "DRS rule web-apart".
    pub name: String,
    pub is_affinity: bool,
}

impl VmGroup {
    pub fn rule_kind(&self) -> RuleKind {
        if self.is_affinity { RuleKind::Together } else { RuleKind::Apart }
    }
}

impl Inventory {
    /// Returns the index of a restriction to `hosts`.
    pub(super) fn add_restriction(
        &mut self,
        name: String,
        hosts: impl IntoIterator<Item = usize>,
    ) -> usize {
        let mut hosts = Vec::from_iter(hosts);
        hosts.sort_unstable();
        hosts.dedup();
        self.restrictions.insert_full(Restriction { name, hosts }).0
    }

    /// Puts the VM at `vm_index` in the group called `name`.
    pub(super) fn add_to_group(&mut self, vm_index: usize, name: String, is_affinity: bool) {
        let name = normalize_unicode(&name).into_owned();
        let (group, _) = self.groups.insert_full(VmGroup { name, is_affinity });
        let groups = &mut self.vms[vm_index].groups;
        if !groups.contains(&group) {
            groups.push(group);
        }
    }

    /// The hosts that a plan is about.
    pub(super) fn included_hosts(&self) -> impl Iterator<Item = &HostRecord> + Clone {
        self.hosts.iter().filter(|host| !host.is_excluded)
    }
}

impl Restriction {
    pub fn allows_host(&self, host_index: usize) -> bool {
        self.hosts.binary_search(&host_index).is_ok()
    }
}

impl HostRecord {
    /// The first `reason` given is the one reported.
    pub fn keep_on(&mut self, reason: impl Into<String>) {
        self.stay_reason.get_or_insert_with(|| reason.into());
    }
}

impl VmRecord {
    /// What notes call it.
    pub fn get_label(&self) -> Cow<'_, str> {
        match &self.qualifier {
            Some(qualifier) => format!("{} ({qualifier})", self.name).into(),
            None => self.name.as_str().into(),
        }
    }

    pub fn get_visible_vcpus(&self) -> f64 {
        self.visible_vcpus.unwrap_or(self.vcpus)
    }

    /// Its load when monitoring shows 100%.
    pub fn get_full_load(&self) -> f64 {
        self.get_visible_vcpus() * self.cores_per_vcpu.unwrap_or(1.0)
    }

    pub fn is_running(&self) -> bool {
        self.state == VmState::Running
    }

    /// Forbids its migration. It may still restart elsewhere after a failure.
    pub fn forbid_migration(&mut self, reason: impl Into<String>) {
        self.pin_reason.get_or_insert_with(|| reason.into());
    }

    /// Forbids every other host, after a failure too.
    pub fn confine_to_host(&mut self, reason: impl Into<String>) {
        if !self.is_confined {
            self.pin_reason = Some(reason.into());
            self.is_confined = true;
        }
    }
}
