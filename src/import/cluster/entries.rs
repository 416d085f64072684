//! A cluster as the hosts, VMs and rules of a fleet.

use indexmap::IndexMap;

use super::{Cluster, ClusterHost, ClusterVm, LOAD, MEMORY, VCPUS};
use crate::problems::decimal;
use crate::problems::placement::{Fleet, Host, Quantity, Rule, RuleKind, Vm};

impl Cluster<'_> {
    /// Adds the cluster to a fleet whose `survive_host_loss` and `host_failures` are set.
    pub fn add_to_fleet(&mut self, fleet: &mut Fleet, has_neighbours: bool) {
        if fleet.survive_host_loss && self.get_failure_count() == 0 {
            self.exempt_all_vms();
        }
        let own_count = Some(self.get_failure_count());
        let own_count = own_count.filter(|&count| count > fleet.host_failures.unwrap_or(1));
        let first_host = fleet.hosts.len();
        self.write_entries(fleet, has_neighbours);
        for host in &mut fleet.hosts[first_host..] {
            host.host_failures = own_count;
        }
    }

    pub(super) fn write_entries(&self, fleet: &mut Fleet, has_neighbours: bool) {
        let scale = self.compute_cpu_scale();
        let mut is_occupied = vec![false; self.hosts.len()];
        let mut vms_by_scope = IndexMap::<usize, Vec<&str>>::new();
        for vm in &self.vms {
            is_occupied[vm.host] = true;
            vms_by_scope.entry(vm.scope).or_default().push(&vm.record.id);
            fleet.vms.push(self.describe_vm(vm, scale));
        }
        let mut open_count = 0;
        for ((host, obstacle), is_occupied) in
            self.hosts.iter().zip(self.find_drain_obstacles()).zip(is_occupied)
        {
            let drain = host.record.is_in_maintenance && obstacle.is_none();
            let stay_reason = host.record.stay_reason.clone().or(obstacle);
            let stays_on = stay_reason.is_some();
            let reason = stay_reason.or_else(|| host.on_reason.clone().filter(|_| !drain));
            open_count += usize::from(!drain);
            fleet.hosts.push(Host {
                drain,
                on: (!is_occupied).then_some(true),
                always_on: reason.is_some() && !drain,
                stays_on,
                reason,
                ..self.describe_host(host, scale)
            });
        }
        for (scope, vms) in vms_by_scope {
            let scope = &self.scopes[scope];
            let is_unrestricted = scope.hosts.len() == open_count && open_count > 1;
            if is_unrestricted && !has_neighbours {
                continue;
            }
            let name = match scope.name.as_str() {
                name if name.is_empty() || is_unrestricted => format!("cluster {}", self.name),
                name => name.to_owned(),
            };
            let all_hosts = Vec::from_iter((0..self.hosts.len()).filter(|_| is_unrestricted));
            let hosts = if is_unrestricted { &all_hosts } else { &scope.hosts };
            let hosts = hosts.iter().map(|&host| &self.hosts[host].record.id);
            fleet.rules.push(Rule::new(RuleKind::Only, vms).hosts(hosts).name(name.trim_end()));
        }
        for rule in &self.rules {
            let vms = rule.vms.iter().map(|&vm| &self.vms[vm].record.id);
            fleet.rules.push(Rule {
                max: Some(rule.max_per_host).filter(|&max| max > 1),
                ..Rule::new(rule.group.rule_kind(), vms).name(&rule.group.name)
            });
        }
    }

    /// One VM must fit a host's plain capacity. So where a VM needs more threads than a host has
    /// cores, capacities and loads are multiplied by a power of two, which divides a ratio exactly.
    fn compute_cpu_scale(&self) -> f64 {
        let max_vcpus = self.vms.iter().map(|vm| vm.demand[VCPUS]).fold(0.0, f64::max);
        let factors =
            self.hosts.iter().map(|host| max_vcpus.min(host.record.threads) / host.capacity[LOAD]);
        (factors.fold(1.0, f64::max).ceil() as u32)
            .checked_next_power_of_two()
            .map_or(1.0, f64::from)
    }

    fn describe_host(&self, host: &ClusterHost, scale: f64) -> Host {
        let ClusterHost { record, capacity, limits, .. } = host;
        // `cpu` grows with clock speed, and the vCPUs allowed do not.
        let ratio = limits[VCPUS] * capacity[VCPUS] / capacity[LOAD];
        let ratio = decimal(1e6 * ratio).ceil() / 1e6 / scale;
        let has_load = self.inventory.vms.first().is_some_and(|vm| vm.load.is_some());
        let load = has_load.then_some(("load", decimal(limits[LOAD])));
        let raised = self.name_resources(limits).filter(|&(_, limit)| limit != 1.0);
        let labels =
            [("cluster", &record.cluster), ("model", &record.model), ("vcenter", &record.vcenter)];
        let own_labels = record.labels.iter().map(|(key, value)| (key.as_str(), value));
        Host {
            id: record.id.clone(),
            name: (record.name != record.id).then(|| record.name.clone()),
            capacity: [("cpu", capacity[LOAD] * scale), ("memory", capacity[MEMORY])]
                .into_iter()
                .chain(self.name_resources(capacity))
                .collect(),
            limit: [("cpu", ratio), ("memory", decimal(limits[MEMORY]))]
                .into_iter()
                .chain(load)
                .chain(raised)
                .collect(),
            power: record.power.clone(),
            labels: labels.into_iter().chain(own_labels).filter(|(_, v)| !v.is_empty()).collect(),
            ..Host::default()
        }
    }

    fn describe_vm(&self, vm: &ClusterVm, scale: f64) -> Vm {
        let ClusterVm { record, demand, load_profile, .. } = vm;
        Vm {
            id: record.id.clone(),
            name: (record.name != record.id).then(|| record.name.clone()),
            demand: [("cpu", demand[VCPUS]), ("memory", demand[MEMORY])]
                .into_iter()
                .chain(self.name_resources(demand).filter(|&(_, amount)| amount > 0.0))
                .collect(),
            load: record.load.map(|_| match &load_profile[..] {
                [] => Quantity::Steady(demand[LOAD] * scale),
                loads => Quantity::Slots(loads.iter().map(|load| load * scale).collect()),
            }),
            host: Some(self.hosts[vm.host].record.id.clone()),
            movable: record.pin_reason.is_some().then_some(false),
            reason: record.pin_reason.clone(),
            container: record.is_container,
            stopped: !record.is_running(),
            local_disks: record.local_storage.is_some(),
            ..Vm::default()
        }
    }

    /// The entries of `amounts` for the resources besides CPU and memory.
    fn name_resources(&self, amounts: &[f64]) -> impl Iterator<Item = (&str, f64)> {
        let names = self.inventory.resource_names.iter().map(String::as_str);
        names.zip(amounts[LOAD + 1..].iter().copied())
    }
}
