//! The hosts and VMs of a replay.

use std::iter::repeat_n;

use indexmap::IndexSet;

use crate::energy::{PowerCurve, transfer_seconds};
use crate::engine::{Bin, Problem};
use crate::problems::placement::{Fleet, Placement};
use crate::problems::{Ids, Invalid};

/// A fleet, and where its VMs start.
#[derive(Clone, Debug)]
pub struct Datacentre {
    /// The hosts.
    pub hosts: Vec<Server>,
    /// The VMs.
    pub vms: Vec<Guest>,
    /// The allocated resources, their limits and the rules, which no migration may break.
    pub placement: Placement,
    /// The fleet as it was described.
    pub(super) fleet: Fleet,
    /// The host of each VM at first.
    pub(super) start: Vec<Bin>,
    /// The columns of the placement that can stop a VM from going to a host.
    pub(super) binding: Vec<usize>,
    /// For each VM, the first of those that rules keep together with it.
    pub(super) party_of: Vec<usize>,
}

/// A host.
#[derive(Clone, Debug)]
pub struct Server {
    /// Its CPU capacity.
    pub cpu: f64,
    /// Its watts by CPU utilisation.
    pub curve: PowerCurve,
    /// Whether it is on even when empty.
    pub always_on: bool,
    /// Whether it receives no VM.
    pub drain: bool,
    /// Its Gbit/s for migrations.
    pub bandwidth: f64,
    /// Hosts of one kind differ only in rules and bandwidth. Kinds count from 0.
    pub kind: usize,
}

/// A VM.
#[derive(Clone, Copy, Debug)]
pub struct Guest {
    /// The CPU that it demands when its trace is at 1.
    pub cpu: f64,
    /// The GiB that a migration copies.
    pub memory: f64,
    /// Whether it may migrate.
    pub movable: bool,
}

impl Server {
    /// Its watts when it is on and its VMs demand so much `cpu`.
    #[inline]
    pub fn watts(&self, cpu: f64) -> f64 {
        self.curve.watts(cpu / self.cpu)
    }

    /// The share of the time in which it is overloaded, while demand goes from one value to another.
    pub fn overload(&self, [one, other]: [f64; 2]) -> f64 {
        // A host that is exactly full is not overloaded, however its sum was rounded.
        let (low, high, full) = (one.min(other), one.max(other), self.cpu * (1.0 + 1e-9));
        if high <= full { 0.0 } else { ((high - full) / (high - low)).min(1.0) }
    }
}

impl Datacentre {
    /// The most hosts.
    pub const MAX_HOSTS: usize = 20_000;

    /// A fleet whose VMs have no hosts yet.
    pub(super) fn unplaced(fleet: &Fleet) -> Result<Self, Invalid> {
        let hosts = fleet.hosts.iter().map(|host| (host.id.as_str(), host.count));
        Ids::count("hosts", "host", Self::MAX_HOSTS, hosts)?;
        let placement = Placement::new(&allocations(fleet))?;
        let (mut hosts, mut kinds) = (Vec::new(), IndexSet::new());
        for (index, host) in fleet.hosts.iter().enumerate().filter(|(_, h)| h.count != Some(0)) {
            let cpu = named(host.capacity.iter(), "cpu").copied().filter(|&cpu| cpu > 0.0);
            let (cpu, curve) =
                cpu.zip(host.power.clone().and_then(PowerCurve::new)).ok_or_else(|| {
                    let cause = "a replay needs the `power` and the `cpu` capacity of each host";
                    Invalid::new(cause, "give both").at_entry("hosts", index)
                })?;
            let likeness = (placement.type_of(hosts.len()), cpu.to_bits(), host.drain);
            let server = Server {
                cpu,
                curve,
                always_on: host.always_on || host.stays_on,
                drain: host.drain,
                bandwidth: host.bandwidth.unwrap_or(10.0),
                kind: kinds.insert_full(likeness).0,
            };
            hosts.extend(repeat_n(server, host.count.unwrap_or(1)));
        }
        let mut vms = Vec::new();
        for (index, vm) in fleet.vms.iter().enumerate() {
            let peak = |name| {
                let demand = named(vm.demand.iter(), name)?;
                Some(demand.values().iter().copied().fold(0.0, f64::max))
            };
            let cpu = peak("cpu").ok_or_else(|| {
                let cause = "a trace is a share of its VM's `cpu` demand, and this VM has none";
                Invalid::new(cause, "give it one").at_entry("vms", index)
            })?;
            let (memory, movable) = (peak("memory").unwrap_or(0.0), vm.movable != Some(false));
            vms.extend(repeat_n(Guest { cpu, memory, movable }, vm.count.unwrap_or(1)));
        }
        let mut party_of: Vec<_> = (0..vms.len()).collect();
        for group in placement.groups() {
            group.iter().for_each(|&vm| party_of[vm] = group[0]);
        }
        Ok(Self {
            hosts,
            vms,
            binding: binding_columns(&placement),
            party_of,
            placement,
            fleet: fleet.clone(),
            start: Vec::new(),
        })
    }

    /// The fleet as it was described, without its objective and soft rules.
    pub fn get_fleet(&self) -> &Fleet {
        &self.fleet
    }

    /// Whether the fleet must survive the loss of a host or a domain.
    pub fn has_failover(&self) -> bool {
        self.placement.pools().is_some()
    }

    /// How long a VM takes to migrate between two hosts.
    pub fn migration_seconds(&self, vm: usize, from: Bin, to: Bin) -> f64 {
        let bandwidth = self.hosts[from].bandwidth.min(self.hosts[to].bandwidth);
        transfer_seconds(self.vms[vm].memory, bandwidth)
    }
}

fn named<'a, T>(mut all: impl Iterator<Item = (&'a str, &'a T)>, name: &str) -> Option<&'a T> {
    all.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// The fleet as a plain placement, without the loads that the traces replace.
pub(super) fn allocations(fleet: &Fleet) -> Fleet {
    let mut fleet = Fleet { horizon: None, migration: None, ..fleet.clone() };
    for host in &mut fleet.hosts {
        host.bandwidth = None;
        host.drain = false;
        host.on = None;
    }
    for vm in &mut fleet.vms {
        (vm.load, vm.host, vm.movable) = (None, None, None);
    }
    fleet
}

fn binding_columns(placement: &Placement) -> Vec<usize> {
    let total = placement.total_demand();
    let binds = |&column: &usize| {
        let widest = placement.shapes().iter().map(|shape| shape.demand[column]).max();
        let mut types = placement.types().iter();
        types.any(|host| {
            host.limit[column] < total[column] || Some(host.max_vm_demand[column]) < widest
        })
    };
    (0..total.len()).filter(binds).collect()
}
