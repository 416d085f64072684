//! Hosts among which VMs may move, with the limits and rules that a plan keeps there.

mod entries;
mod failover;
mod limits;
mod scopes;

use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

pub(super) use self::failover::search_feasible_plan;
use super::Policy;
use super::notes::Notes;
use super::records::{HostRecord, Inventory, VmGroup, VmRecord};

/// vCPUs, GiB and CPU load, then the inventory's other resources.
type Amounts = SmallVec<[f64; 4]>;
const VCPUS: usize = 0;
const MEMORY: usize = 1;
const LOAD: usize = 2;

pub(super) struct Cluster<'a> {
    inventory: &'a Inventory,
    policy: &'a Policy,
    /// Empty if the export has no clusters.
    name: &'a str,
    hosts: Vec<ClusterHost<'a>>,
    vms: Vec<ClusterVm<'a>>,
    scopes: IndexSet<Scope>,
    rules: Vec<GroupRule<'a>>,
    /// How many hosts may fail together.
    failure_count: usize,
}

struct ClusterHost<'a> {
    record: &'a HostRecord,
    /// Its index in the inventory.
    record_index: usize,
    /// Its cores, its GiB, and its cores at the cluster's lowest clock speed.
    capacity: Amounts,
    /// The multiples of `capacity` that VMs may take.
    limits: Amounts,
    /// Why a plan does not switch it off, unless the user drains it.
    on_reason: Option<String>,
}

struct ClusterVm<'a> {
    record: &'a VmRecord,
    /// An index of the cluster's `hosts`.
    host: usize,
    demand: Amounts,
    /// Its load in each time slot, of which `demand` has the peak. Empty if that is steady.
    load_profile: Vec<f64>,
    /// An index of the cluster's `scopes`.
    scope: usize,
}

/// The hosts that some VMs may use.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Scope {
    /// What excludes the other hosts, as a noun phrase. Empty if only the cluster does.
    name: String,
    /// Sorted indices of the cluster's `hosts`.
    hosts: Vec<usize>,
}

/// A group's running VMs in one cluster.
struct GroupRule<'a> {
    group: &'a VmGroup,
    /// Indices of the cluster's `vms`.
    vms: Vec<usize>,
    /// For anti-affinity, how many may share a host.
    max_per_host: usize,
}

impl<'a> Cluster<'a> {
    /// The clusters of an inventory, each with constraints that a plan can keep.
    pub fn build_all(inventory: &'a Inventory, policy: &'a Policy, notes: &mut Notes) -> Vec<Self> {
        let mut members = IndexMap::<&str, (Vec<_>, Vec<_>)>::new();
        let mut positions = vec![None; inventory.hosts.len()];
        for (index, host) in inventory.hosts.iter().enumerate().filter(|(_, h)| !h.is_excluded) {
            let name = if policy.across_clusters { &host.vcenter } else { &host.cluster };
            let entry = members.entry(name);
            let cluster_index = entry.index();
            let (hosts, _) = entry.or_default();
            positions[index] = Some((cluster_index, hosts.len()));
            hosts.push(index);
        }
        for vm in &inventory.vms {
            if let Some((cluster_index, host)) = vm.host.and_then(|index| positions[index]) {
                members[cluster_index].1.push((vm, host));
            }
        }
        let mut clusters = Vec::new();
        for (name, (hosts, vms)) in members {
            let mut cluster = Self::new(inventory, policy, name, &hosts, &vms);
            cluster.set_limits(notes);
            cluster.set_scopes(notes);
            cluster.raise_limits_for_fixed_vms(notes);
            cluster.ensure_feasibility(notes);
            clusters.push(cluster);
        }
        clusters
    }

    fn new(
        inventory: &'a Inventory,
        policy: &'a Policy,
        name: &'a str,
        host_indices: &[usize],
        vm_records: &[(&'a VmRecord, usize)],
    ) -> Self {
        let records = || host_indices.iter().map(|&index| &inventory.hosts[index]);
        let clocks: Option<Vec<_>> = records().map(|host| host.clock_mhz).collect();
        let min_clock = clocks.and_then(|clocks| clocks.into_iter().reduce(f64::min));
        let get_speed =
            |host: &HostRecord| host.clock_mhz.zip(min_clock).map_or(1.0, |(own, min)| own / min);
        let hosts = records().zip(host_indices).map(|(record, &record_index)| {
            let load = (1e3 * record.cores * get_speed(record) + 1e-6).floor() / 1e3;
            let capacity = [record.cores, record.memory, load].into_iter();
            ClusterHost {
                record,
                record_index,
                capacity: capacity.chain(record.resources.iter().copied()).collect(),
                limits: Amounts::new(),
                on_reason: None,
            }
        });
        let hosts: Vec<_> = hosts.collect();
        let vms = vm_records.iter().map(|&(record, host)| {
            let scale_load = |load: f64| {
                let load = load * get_speed(hosts[host].record);
                ((1e3 * load).round() / 1e3).min(hosts[host].capacity[LOAD])
            };
            let load = scale_load(record.load.unwrap_or(0.0));
            let load_profile = record.load_profile.iter().copied().map(scale_load).collect();
            let vcpus = if record.is_running() { record.vcpus } else { 0.0 };
            let demand = [vcpus, record.memory, load].into_iter();
            let demand = demand.chain(record.resources.iter().copied()).collect();
            ClusterVm { record, host, demand, load_profile, scope: 0 }
        });
        let vms: Vec<_> = vms.collect();
        let mut members = IndexMap::<usize, Vec<usize>>::new();
        for (index, vm) in vms.iter().enumerate().filter(|(_, vm)| vm.record.is_running()) {
            for &group in &vm.record.groups {
                members.entry(group).or_default().push(index);
            }
        }
        let rules = members.into_iter().filter(|(_, vms)| vms.len() > 1);
        let rules = rules.map(|(group, vms)| GroupRule {
            group: &inventory.groups[group],
            vms,
            max_per_host: 1,
        });
        let level = records().filter_map(|host| host.failover_level).max().unwrap_or(1);
        // A guest that may move cannot be exempt from failover, and its disks would not be there.
        let copies_disks = vms.iter().any(|vm| vm.record.local_storage.is_some());
        Self {
            inventory,
            policy,
            name,
            hosts,
            vms,
            scopes: IndexSet::new(),
            rules: rules.collect(),
            failure_count: if policy.no_failover || copies_disks { 0 } else { level },
        }
    }

    /// The subject of a sentence about it.
    fn get_title(&self) -> &str {
        if self.name.is_empty() { "The cluster" } else { self.name }
    }

    /// Whether `vm` must end on the host that it is on.
    fn is_fixed(&self, vm: &ClusterVm) -> bool {
        vm.record.pin_reason.is_some() || self.scopes[vm.scope].hosts == [vm.host]
    }

    /// Whether `vm` must be able to restart on another host.
    fn is_protected(&self, vm: &ClusterVm) -> bool {
        vm.record.is_running() && self.scopes[vm.scope].hosts.len() > 1
    }

    /// Restricts the VM at `vm_index` to `host`, which exempts it from failover.
    fn hold_vm(&mut self, vm_index: usize, host: usize, name: &str) {
        let scope = Scope { name: name.to_owned(), hosts: vec![host] };
        self.vms[vm_index].scope = self.scopes.insert_full(scope).0;
    }

    /// How many hosts may fail together, or 0 if no VM is protected.
    pub fn get_failure_count(&self) -> usize {
        if self.vms.iter().any(|vm| self.is_protected(vm)) { self.failure_count } else { 0 }
    }

    fn add_vm_note(&self, notes: &mut Notes, heading: &str, vm_indices: &[usize]) {
        notes.add_list(heading, vm_indices.iter().map(|&index| self.vms[index].record.get_label()));
    }
}
