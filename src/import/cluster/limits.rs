//! The limits of a cluster's hosts: the cautious ones, unless its VMs could never keep them.

use super::{Amounts, Cluster, ClusterHost, ClusterVm, LOAD, MEMORY, VCPUS};
use crate::import::notes::Notes;
use crate::math::SharedSort;
use crate::problems::decimal;

/// vCPUs a core, and the shares of memory and CPU.
const DEFAULT_LIMITS: [f64; 3] = [4.0, 0.9, 0.8];

impl ClusterHost<'_> {
    /// The share of `resource` that the host itself uses.
    fn get_overhead(&self, resource: usize) -> f64 {
        match resource {
            MEMORY => self.record.memory_overhead,
            LOAD => self.record.cpu_overhead,
            _ => 0.0,
        }
    }

    /// Whether `vm` fits, if the host is otherwise empty.
    pub(super) fn can_hold(&self, vm: &ClusterVm) -> bool {
        let amounts = vm.demand.iter().zip(&self.capacity).zip(&self.limits);
        amounts.into_iter().all(|((demand, capacity), limit)| *demand <= capacity * limit + 1e-9)
    }
}

impl Cluster<'_> {
    pub(super) fn set_limits(&mut self, notes: &mut Notes) {
        let levels = self.compute_levels(|_| true);
        let mut limits = Amounts::new();
        let mut ratio_remark = "";
        for resource in 0..self.hosts[0].capacity.len() {
            let totals = self.hosts.iter().zip(&levels);
            let totals = totals.map(|(host, level)| level[resource] + host.get_overhead(resource));
            let highest = decimal(totals.fold(0.0, f64::max));
            let given = self.get_given_limit(resource);
            let mut limit = given.unwrap_or(DEFAULT_LIMITS.get(resource).copied().unwrap_or(1.0));
            if resource == VCPUS && given.is_none() && highest > limit {
                limit = highest;
                ratio_remark = " (as its fullest host runs now)";
            }
            let open_hosts = self.hosts.iter().filter(|host| !host.record.is_in_maintenance);
            let room: f64 = open_hosts
                .map(|host| {
                    host.capacity[resource] * (limit - host.get_overhead(resource)).max(0.0)
                })
                .sum();
            if compute_peak_demand(&self.vms, resource) > room + 1e-6 {
                let (title, name) = (self.get_title(), self.get_resource_name(resource));
                notes.add_sentence(if given.is_none() && highest > limit {
                    limit = highest;
                    format!("{title} does not fit the usual limit on {name}, so it takes that of its fullest host.")
                } else {
                    format!("{title} does not fit its limit on {name}.")
                });
            }
            limits.push(limit);
        }
        for host in &mut self.hosts {
            let shares = limits.iter().enumerate();
            host.limits =
                shares.map(|(r, limit)| (limit - host.get_overhead(r)).max(0.0)).collect();
        }
        let [memory, load] = [MEMORY, LOAD].map(|resource| (1e3 * limits[resource]).round() / 10.0);
        notes.add_sentence(format!(
            "{}: a host may take {} vCPUs a core{ratio_remark}, {memory}% of its memory and {load}% CPU load.",
            self.get_title(),
            limits[VCPUS]
        ));
    }

    pub(super) fn raise_limits_for_fixed_vms(&mut self, notes: &mut Notes) {
        let levels = self.compute_levels(|vm| self.is_fixed(vm));
        self.raise_limits(&levels, "VMs that cannot move", notes);
    }

    pub(super) fn raise_limits_for_present_vms(&mut self, notes: &mut Notes) {
        self.raise_limits(&self.compute_levels(|_| true), "the present VMs", notes);
    }

    /// Raises each limit that the policy does not give to the host's entry of `levels`.
    fn raise_limits(&mut self, levels: &[Amounts], subject: &str, notes: &mut Notes) {
        let resources = 0..self.hosts[0].capacity.len();
        let adjustable: Vec<_> = resources.filter(|&r| self.get_given_limit(r).is_none()).collect();
        let mut raised = Vec::new();
        for (host, level) in self.hosts.iter_mut().zip(levels) {
            if adjustable.iter().any(|&resource| level[resource] > host.limits[resource] + 1e-9) {
                raised.push(host.record.id.as_str());
            }
            for &resource in &adjustable {
                host.limits[resource] = host.limits[resource].max(level[resource]);
            }
        }
        notes.add_list(&format!("Limits are raised to hold {subject} on"), raised);
    }

    /// A clause on the resource that runs out when the `failure_count` largest hosts fail, if any does.
    pub(super) fn find_shortage(&self, failure_count: usize) -> Option<String> {
        (0..self.hosts[0].capacity.len()).find_map(|resource| {
            let open_hosts = self.hosts.iter().filter(|host| !host.record.is_in_maintenance);
            let mut rooms: Vec<_> =
                open_hosts.map(|h| h.capacity[resource] * h.limits[resource]).collect();
            rooms.sort_by_scalar(|&entry| -entry);
            let room: f64 = rooms.iter().skip(failure_count).sum();
            let protected = self.vms.iter().filter(|vm| self.scopes[vm.scope].hosts.len() > 1);
            let percent = 100.0 * compute_peak_demand(protected, resource) / room;
            let name = self.get_resource_name(resource);
            (percent > 100.0 && room > 0.0).then(|| {
                format!("its VMs would need {percent:.0}% of the {name} allowed on the rest")
            })
        })
    }

    /// For each host, the multiples of its capacity that the counted VMs take, rounded up.
    fn compute_levels(&self, is_counted: impl Fn(&ClusterVm) -> bool) -> Vec<Amounts> {
        let mut vms_by_host = vec![Vec::new(); self.hosts.len()];
        for vm in self.vms.iter().filter(|vm| is_counted(vm)) {
            vms_by_host[vm.host].push(vm);
        }
        let compute_level = |vms: &[&ClusterVm], resource, capacity: f64| {
            let sum = compute_peak_demand(vms.iter().copied(), resource);
            if sum > 0.0 { decimal(1e3 * sum / capacity).ceil() / 1e3 } else { 0.0 }
        };
        let levels = self.hosts.iter().zip(&vms_by_host).map(|(host, vms)| {
            let capacities = host.capacity.iter().enumerate();
            capacities.map(|(resource, &capacity)| compute_level(vms, resource, capacity)).collect()
        });
        levels.collect()
    }

    fn get_given_limit(&self, resource: usize) -> Option<f64> {
        let policy = self.policy;
        *[policy.cpu_ratio, policy.memory_limit, policy.load_limit].get(resource)?
    }

    fn get_resource_name(&self, resource: usize) -> &str {
        match resource {
            VCPUS => "vCPUs",
            MEMORY => "memory",
            LOAD => "CPU load",
            _ => &self.inventory.resource_names[resource - LOAD - 1],
        }
    }
}

/// The total demand of `vms` for `resource`, in the time slot where that is highest.
fn compute_peak_demand<'a>(
    vms: impl IntoIterator<Item = &'a ClusterVm<'a>>,
    resource: usize,
) -> f64 {
    let mut steady_sum = 0.0;
    let mut slot_sums = Vec::new();
    for vm in vms {
        if resource == LOAD && !vm.load_profile.is_empty() {
            slot_sums.resize(vm.load_profile.len(), 0.0);
            for (sum, load) in slot_sums.iter_mut().zip(&vm.load_profile) {
                *sum += load;
            }
        } else {
            steady_sum += vm.demand[resource];
        }
    }
    steady_sum + slot_sums.into_iter().fold(0.0, f64::max)
}
