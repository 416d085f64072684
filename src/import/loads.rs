//! Divides the CPU and memory that a host uses between its VMs and the host itself.

use super::records::{Inventory, VmRecord};

/// A host's own CPU use below this share is sampling noise.
const MIN_CPU_OVERHEAD: f64 = 0.05;
/// The share of a host's memory, beyond all that its VMs are given, that suggests unlisted VMs.
const MAX_UNEXPLAINED_MEMORY: f64 = 0.25;

/// Sums over the running VMs of one host.
#[derive(Clone, Default)]
struct HostTotals {
    memory: f64,
    memory_in_use: f64,
    known_load: f64,
    vcpus_without_load: f64,
}

impl Inventory {
    /// Makes each running VM fit the host that it evidently runs on, and a stopped one take no room.
    pub(super) fn reconcile_sizes(&mut self) {
        let mut oversized = Vec::new();
        for vm in &mut self.vms {
            let Some(host) = vm.host.map(|index| &mut self.hosts[index]) else { continue };
            if !vm.is_running() {
                vm.memory = 0.0;
                vm.load = None;
                vm.resources.fill(0.0);
                continue;
            }
            host.threads = host.threads.max(host.cores).max(vm.vcpus);
            if vm.memory > host.memory {
                vm.memory = host.memory;
                oversized.push(vm.get_label());
            }
        }
        let heading = "These VMs have more memory than their host, and count as filling it";
        self.assumptions.add_list(heading, oversized);
    }

    /// Finds what each host uses beyond its listed VMs.
    pub(super) fn find_overheads(&mut self) {
        let totals = self.sum_by_host();
        let round_up = |share: f64| (100.0 * share - 1e-9).ceil().max(0.0) / 100.0;
        for (host, totals) in self.hosts.iter_mut().zip(totals).filter(|(h, _)| !h.is_excluded) {
            if let Some(usage) = host.memory_usage {
                host.memory_overhead = round_up(usage - totals.memory_in_use / host.memory);
                if usage - totals.memory / host.memory > MAX_UNEXPLAINED_MEMORY {
                    let remedy = match self.needs_quorum {
                        true => "guests that the export omits without VM.Audit",
                        false => "VMs that the export omits",
                    };
                    host.hidden_vm_sign.get_or_insert(format!(
                        "it uses far more memory than its listed VMs have, and so may hold {remedy}"
                    ));
                }
            }
            let overhead = host.cpu_usage.unwrap_or(0.0) - totals.known_load / host.cores;
            if totals.vcpus_without_load == 0.0 && overhead > MIN_CPU_OVERHEAD {
                host.cpu_overhead = round_up(overhead);
            }
        }
        let reserving = self.hosts.iter().filter(|host| host.memory_overhead > 0.0);
        self.assumptions.add_list(
            "Memory that a host uses beyond its VMs is reserved",
            reserving
                .map(|host| format!("{} {:.0} GiB", host.id, host.memory_overhead * host.memory)),
        );
        let reserving = self.hosts.iter().filter(|host| host.cpu_overhead > 0.0);
        self.assumptions.add_list(
            "CPU that a host uses beyond its VMs is reserved",
            reserving.map(|host| format!("{} {:.0}%", host.id, 100.0 * host.cpu_overhead)),
        );
    }

    /// Gives every running VM a load, or none. Returns whether any is an estimate.
    pub(super) fn estimate_loads(&mut self) -> bool {
        let totals = self.sum_by_host();
        let unmeasured = self.vms.iter().enumerate();
        let unmeasured = unmeasured.filter(|(_, vm)| vm.is_running() && vm.load.is_none());
        let unmeasured: Vec<_> = unmeasured.map(|(index, _)| index).collect();
        for &index in &unmeasured {
            let vm = &mut self.vms[index];
            vm.load = vm.host.and_then(|host_index| {
                let (host, totals) = (&self.hosts[host_index], &totals[host_index]);
                let remainder = (host.cpu_usage? * host.cores - totals.known_load).max(0.0);
                Some(remainder * vm.vcpus / totals.vcpus_without_load)
            });
        }
        let loaded = self.vms.iter().filter_map(|vm| Some((vm.load?, vm.vcpus)));
        let Some((load, vcpus)) = loaded.reduce(|sum, vm| (sum.0 + vm.0, sum.1 + vm.1)) else {
            self.assumptions.add_sentence(
                "No CPU load is known, so none is limited, and watts are an estimate from the vCPUs placed.",
            );
            return true;
        };
        for (has_load, method) in [
            (true, "their host's load, shared by vCPU"),
            (false, "the other VMs' mean for each vCPU"),
        ] {
            let vms = unmeasured.iter().map(|&index| &self.vms[index]);
            let labels = vms.filter(|vm| vm.load.is_some() == has_load).map(VmRecord::get_label);
            let heading = format!("The CPU load of these VMs is an estimate, from {method}");
            self.assumptions.add_list(&heading, labels);
        }
        for vm in &mut self.vms {
            let max_load = vm.host.map_or(f64::MAX, |index| self.hosts[index].cores);
            let estimate = if vm.is_running() { vm.vcpus * load / vcpus } else { 0.0 };
            vm.load = Some(vm.load.unwrap_or(estimate).min(max_load));
        }
        if self.vms.iter().all(|vm| vm.load_profile.is_empty()) {
            self.assumptions
                .add_sentence("Loads are those of the moment of the export; peaks may be higher.");
        }
        !unmeasured.is_empty()
    }

    fn sum_by_host(&self) -> Vec<HostTotals> {
        let mut totals = vec![HostTotals::default(); self.hosts.len()];
        for vm in self.vms.iter().filter(|vm| vm.is_running()) {
            let Some(totals) = vm.host.map(|index| &mut totals[index]) else { continue };
            totals.memory += vm.memory;
            totals.memory_in_use += vm.memory_in_use.unwrap_or(vm.memory).min(vm.memory);
            match vm.load {
                Some(load) => totals.known_load += load,
                None => totals.vcpus_without_load += vm.vcpus,
            }
        }
        totals
    }
}
