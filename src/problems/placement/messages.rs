//! How messages name the VMs, hosts and constraints of a problem.

use super::{Constraint, Placement};
use crate::engine::{Bin, Item};
use crate::problems::{counted, first_few};

impl Placement {
    /// What a VM's hypervisor calls it, where that is not its id.
    pub(crate) fn vm_name(&self, vm: Item) -> Option<&str> {
        self.annotations.vm_names.get(vm)?.as_deref().filter(|&name| name != self.vm_ids.name(vm))
    }

    /// A VM in a message: its id, after any other name.
    pub(crate) fn label_vm(&self, vm: Item) -> String {
        let id = self.vm_ids.name(vm);
        self.vm_name(vm).map_or(id.to_owned(), |name| format!("{name} ({id})"))
    }

    /// The labels of the first few `vms`, and how many more there are.
    pub(crate) fn list_vms(&self, vms: &[Item]) -> String {
        first_few(vms.iter().map(|&vm| self.label_vm(vm)), 4)
    }

    pub(crate) fn is_stopped(&self, vm: Item) -> bool {
        self.annotations.stopped_vms.binary_search(&vm).is_ok()
    }

    /// The number of VMs for a summary, with how many of them are stopped.
    pub(crate) fn describe_vm_count(&self) -> String {
        let total = counted(self.vm_ids.len(), self.get_vm_noun());
        match self.annotations.stopped_vms.len() {
            0 => total,
            stopped_count => format!("{total} ({stopped_count} stopped)"),
        }
    }

    /// What the user calls a VM.
    pub(crate) fn get_vm_noun(&self) -> &'static str {
        if self.annotations.has_pods { "pod" } else { "VM" }
    }

    /// If `constraint` stands for `movable: false`, a clause that says so in the user's terms.
    pub(crate) fn describe_immovable(&self, constraint: &Constraint) -> Option<String> {
        if constraint.binds_restarts || !constraint.restricts_hosts() {
            return None;
        }
        let vms = self.list_vms(&constraint.vms);
        match self.annotations.vm_reasons.get(constraint.vms[0]) {
            Some(Some(reason)) => Some(format!("{vms} cannot move: {reason}")),
            _ => self.annotations.is_imported.then(|| format!("{vms} cannot move")),
        }
    }

    /// An index that is equal for hosts with the same `reason`, or `None` if `host` has none.
    pub(crate) fn get_reason_index(&self, host: Bin) -> Option<usize> {
        *self.annotations.host_reason_indices.get(host)?
    }

    /// Why the hosts with this `reason_index` are on even when empty.
    pub(crate) fn describe_always_on(&self, reason_index: Option<usize>) -> &str {
        match reason_index {
            Some(index) => &self.annotations.host_reasons[index],
            None if self.annotations.is_imported => "the import keeps it on",
            None => "marked always_on or stays_on",
        }
    }

    /// The fleet's `min_hosts` as a clause, with its reason.
    pub(crate) fn describe_min_hosts(&self) -> String {
        let hosts = counted(self.stated_min_hosts, "host");
        match &self.annotations.min_hosts_reason {
            Some(reason) => format!("at least {hosts} must be on ({reason})"),
            None if self.annotations.is_imported => format!("at least {hosts} must be on"),
            None => format!("min_hosts is {}", self.stated_min_hosts),
        }
    }
}
