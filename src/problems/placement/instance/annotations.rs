//! The names and reasons that messages quote. They change no solution.

use std::iter::repeat_n;
use std::sync::Arc;

use indexmap::IndexSet;

use super::fleet::{Fleet, Vm};
use crate::engine::Item;

/// The descriptive keys of a fleet, indexed by VM and host. A subproblem has the default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Annotations {
    /// The `name` of each VM. Empty if none has one.
    pub vm_names: Vec<Option<Arc<str>>>,
    /// The `reason` of each VM. Empty if none has one.
    pub vm_reasons: Vec<Option<Arc<str>>>,
    /// The VMs that are `stopped`, in order.
    pub stopped_vms: Vec<Item>,
    /// The distinct host reasons, and each host's index into them.
    pub host_reasons: IndexSet<String>,
    pub host_reason_indices: Vec<Option<usize>>,
    pub min_hosts_reason: Option<String>,
    /// Whether an import generated the keys, which then mean nothing to the user.
    pub is_imported: bool,
    /// Whether the VMs are Kubernetes pods.
    pub has_pods: bool,
}

impl Annotations {
    pub fn new(fleet: &Fleet) -> Self {
        let stopped = fleet.vms.iter().flat_map(|vm| repeat_n(vm.stopped, vm.count.unwrap_or(1)));
        let mut annotations = Self {
            min_hosts_reason: fleet.about.as_ref().and_then(|about| about.min_hosts_reason.clone()),
            is_imported: fleet.about.is_some(),
            has_pods: fleet.evictions.is_some(),
            vm_names: expand_texts(&fleet.vms, |vm| vm.name.as_deref()),
            vm_reasons: expand_texts(&fleet.vms, |vm| vm.reason.as_deref()),
            stopped_vms: stopped
                .enumerate()
                .filter_map(|(vm, is_stopped)| is_stopped.then_some(vm))
                .collect(),
            ..Self::default()
        };
        if fleet.hosts.iter().any(|host| host.reason.is_some()) {
            for host in &fleet.hosts {
                let reasons = &mut annotations.host_reasons;
                let index = host.reason.clone().map(|reason| reasons.insert_full(reason).0);
                annotations.host_reason_indices.extend(repeat_n(index, host.count.unwrap_or(1)));
            }
        }
        annotations
    }
}

/// An optional text for each copy of each VM, or no entries if no VM has one.
fn expand_texts(vms: &[Vm], get_text: fn(&Vm) -> Option<&str>) -> Vec<Option<Arc<str>>> {
    if vms.iter().all(|vm| get_text(vm).is_none()) {
        return Vec::new();
    }
    vms.iter().flat_map(|vm| repeat_n(get_text(vm).map(Arc::from), vm.count.unwrap_or(1))).collect()
}
