//! A seeded estate with every kind of restriction, as the ground truth for an import.

use rand_xoshiro::Xoshiro256PlusPlus;
use wattpack::rand::seq::IndexedRandom;
use wattpack::rand::{RngExt, SeedableRng};

/// Model, EVC mode and MHz. The first two are generations of one vendor, the older first.
pub const CPUS: [(&str, &str, f64); 3] = [
    ("Intel(R) Xeon(R) Gold 6130 CPU @ 2.10GHz", "intel-skylake", 2100.0),
    ("Intel(R) Xeon(R) Gold 6326 CPU @ 2.90GHz", "intel-icelake", 2900.0),
    ("AMD EPYC 7313 16-Core Processor @ 3.00GHz", "amd-zen3", 3000.0),
];
pub const HOST_CORES: f64 = 32.0;
pub const HOST_GIB: f64 = 512.0;

pub struct Estate {
    pub hosts: Vec<Host>,
    pub vms: Vec<Vm>,
    /// The hosts that mount each datastore.
    pub datastores: Vec<Vec<usize>>,
    /// For each cluster, how many hosts may fail together.
    pub failover_levels: Vec<usize>,
    pub rules: Vec<(RuleKind, Vec<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RuleKind {
    Apart,
    Together,
    /// The VMs may use only the hosts on which one of them runs.
    HostGroup,
}

#[derive(Default)]
pub struct Host {
    pub cluster: usize,
    /// An index of [`CPUS`].
    pub cpu: usize,
    pub overhead_gib: f64,
    pub is_in_maintenance: bool,
    pub is_quarantined: bool,
    pub serves_storage: bool,
    pub has_hidden_vms: bool,
}

pub struct Vm {
    pub host: usize,
    pub vcpus: f64,
    pub gib: f64,
    pub mhz: f64,
    /// An index of [`CPUS`]: the one that it booted on.
    pub cpu: usize,
    pub datastores: [usize; 2],
    pub kind: VmKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum VmKind {
    Plain,
    Stopped,
    /// It cannot migrate, and can restart elsewhere.
    Locked,
    /// A system VM, which belongs to its host.
    System,
    Passthrough,
}

/// What an estate has.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The hosts of each cluster.
    pub cluster_sizes: &'static [usize],
    pub rule_count: usize,
    pub cpu_count: usize,
    pub max_failover_level: usize,
    pub has_quarantine: bool,
}

impl Estate {
    pub fn generate(shape: Shape, seed: u64) -> Self {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let levels =
            shape.cluster_sizes.iter().map(|_| random.random_range(1..=shape.max_failover_level));
        let failover_levels = levels.collect();
        let mut estate =
            Self { hosts: vec![], vms: vec![], datastores: vec![], failover_levels, rules: vec![] };
        for (cluster, &size) in shape.cluster_sizes.iter().enumerate() {
            estate.add_cluster(cluster, size, shape, random);
        }
        while estate.rules.len() < shape.rule_count {
            estate.try_add_rule(random);
        }
        estate
    }

    fn add_cluster(&mut self, cluster: usize, size: usize, shape: Shape, random: &mut impl RngExt) {
        let hosts = self.hosts.len()..self.hosts.len() + size;
        let serves_storage = cluster > 0 && random.random_bool(0.25);
        let shared = self.datastores.len();
        self.datastores.push(hosts.clone().collect());
        self.datastores.push(hosts.clone().filter(|host| host % 2 == 0).collect());
        self.datastores.push(hosts.clone().filter(|host| host % 3 != 0).collect());
        for host in hosts.clone() {
            let cpu = (host - hosts.start) * shape.cpu_count / size;
            self.hosts.push(Host {
                cluster,
                cpu,
                overhead_gib: *[4.0, 4.0, 16.0, 90.0].choose(random).unwrap(),
                is_in_maintenance: random.random_bool(0.05),
                is_quarantined: shape.has_quarantine && random.random_bool(0.05),
                serves_storage,
                has_hidden_vms: random.random_bool(0.04),
            });
            self.datastores.push(vec![host]);
            for _ in 0..random.random_range(0..9) {
                let kind = match random.random_range(0..100) {
                    0 => VmKind::Locked,
                    1 => VmKind::System,
                    2 => VmKind::Passthrough,
                    3..10 => VmKind::Stopped,
                    _ => VmKind::Plain,
                };
                let second = match random.random_range(0..100) {
                    0 => self.datastores.len() - 1,
                    1..20 => random.random_range(shared + 1..shared + 3),
                    _ => shared,
                };
                let is_mounted = self.datastores[second].contains(&host);
                let vcpus = *[1.0, 2.0, 4.0, 8.0].choose(random).unwrap();
                self.vms.push(Vm {
                    host,
                    vcpus,
                    gib: *[4.0, 8.0, 16.0, 32.0, 64.0].choose(random).unwrap(),
                    mhz: vcpus * f64::from(random.random_range(0..900u32)),
                    cpu: if cpu == 1 && random.random_bool(0.3) { 0 } else { cpu },
                    datastores: [shared, if is_mounted { second } else { shared }],
                    kind,
                });
            }
        }
    }

    /// Adds a rule that the present placement keeps, if the sampled VMs allow one.
    fn try_add_rule(&mut self, random: &mut impl RngExt) {
        let kinds = [RuleKind::Apart, RuleKind::Apart, RuleKind::Together, RuleKind::HostGroup];
        let kind = kinds[random.random_range(0..10) / 3];
        let first = random.random_range(0..self.vms.len());
        let mut members = vec![first];
        for _ in 0..random.random_range(1..4) {
            let vm = match kind {
                RuleKind::Together => (first + 1) % self.vms.len(),
                _ => random.random_range(0..self.vms.len()),
            };
            let host = self.vms[vm].host;
            let shares_host = members.iter().any(|&other| self.vms[other].host == host);
            let shares_cluster =
                self.hosts[host].cluster == self.hosts[self.vms[first].host].cluster;
            if shares_cluster
                && shares_host == (kind == RuleKind::Together)
                && !members.contains(&vm)
            {
                members.push(vm);
            }
        }
        let is_free = |vm: &Vm| vm.kind == VmKind::Plain && !self.hosts[vm.host].is_in_maintenance;
        if members.len() > 1 && members.iter().all(|&vm| is_free(&self.vms[vm])) {
            self.rules.push((kind, members));
        }
    }

    /// The memory in use on `host` when it holds these `vms`.
    pub fn sum_memory(&self, host: usize, vms: impl Iterator<Item = usize>) -> f64 {
        let running = vms.map(|vm| &self.vms[vm]).filter(|vm| vm.kind != VmKind::Stopped);
        let hidden = if self.hosts[host].has_hidden_vms { 150.0 } else { 0.0 };
        self.hosts[host].overhead_gib + hidden + running.map(|vm| vm.gib).sum::<f64>()
    }

    /// Whether a VM can run on another `host`, apart from room and rules between VMs.
    pub fn allows_host(&self, vm_index: usize, host: usize) -> bool {
        let (vm, target) = (&self.vms[vm_index], &self.hosts[host]);
        let mut host_groups = self.rules.iter().filter(|(kind, _)| *kind == RuleKind::HostGroup);
        target.cluster == self.hosts[vm.host].cluster
            && !target.is_in_maintenance
            && !target.is_quarantined
            && ![VmKind::System, VmKind::Passthrough].contains(&vm.kind)
            && (vm.kind == VmKind::Stopped
                || vm.cpu == target.cpu
                || (vm.cpu, target.cpu) == (0, 1))
            && vm.datastores.iter().all(|&datastore| self.datastores[datastore].contains(&host))
            && host_groups.all(|(_, members)| {
                !members.contains(&vm_index) || members.iter().any(|&m| self.vms[m].host == host)
            })
    }
}
