//! Draws hosts, and VMs that fill them.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::engine::{Bin, Random};
use crate::problems::placement::generator::{SERVERS, SHAPES, create_host, draw};
use crate::problems::placement::{Fleet, Host, Quantity, Vm};

/// A host is full once this many VMs that were drawn for it have not fitted.
const MAX_REJECTIONS: usize = 24;
const RESOURCES: [&str; 5] = ["cpu", "memory", "disk", "gpu", "load"];

/// The optional features of one fleet.
struct Features {
    /// The indices in [`SERVERS`] of the host types.
    servers: Vec<usize>,
    has_power: bool,
    /// Whether every host has a power curve of its own.
    has_unique_curves: bool,
    has_disks: bool,
    has_gpus: bool,
    has_loads: bool,
    /// Whether memory demands vary around those of the standard shapes.
    has_irregular_memory: bool,
    cpu_limit: f64,
    memory_limit: f64,
    slot_count: usize,
    always_on_share: f64,
}

impl Features {
    fn sample(is_running: bool, random: &mut Random) -> Self {
        let mut servers = Vec::from_iter(0..SERVERS.len());
        servers.shuffle(random);
        servers.truncate(random.random_range(1..=SERVERS.len()));
        Self {
            servers,
            has_power: random.random_bool(0.75) || is_running,
            has_unique_curves: random.random_bool(0.15),
            has_disks: random.random_bool(0.3),
            has_gpus: random.random_bool(0.15),
            has_loads: random.random_bool(0.3),
            has_irregular_memory: random.random_bool(0.3),
            cpu_limit: choose(&[1.0, 1.0, 1.5, 2.0, 4.0], random),
            memory_limit: choose(&[1.0, 1.0, 0.9], random),
            slot_count: choose(&[1, 1, 1, 1, 4, 24], random),
            always_on_share: choose(&[0.0, 0.0, 0.05], random),
        }
    }

    fn sample_host(&self, random: &mut Random) -> Host {
        let mut host = create_host(&SERVERS[choose(&self.servers, random)].1);
        let cpu = get_capacity(&host, "cpu");
        if self.has_disks {
            host.capacity.0.push(("disk".into(), 40.0 * cpu));
        }
        if self.has_gpus {
            host.capacity.0.push(("gpu".into(), choose(&[0.0, 0.0, 4.0], random)));
        }
        let limits = [("cpu", self.cpu_limit), ("memory", self.memory_limit)];
        host.limit = limits.into_iter().filter(|&(_, limit)| limit != 1.0).collect();
        let factor = if self.has_unique_curves { random.random_range(0.8..1.25) } else { 1.0 };
        for watts in host.power.iter_mut().flatten() {
            *watts = f64::round(*watts * factor);
        }
        host.power.take_if(|_| !self.has_power);
        host.always_on = random.random_bool(self.always_on_share);
        host
    }

    /// Every quantity is a multiple of 1/4, so that sums of `f64` are exact.
    fn sample_vm(&self, random: &mut Random) -> Vm {
        let [cpu, mut memory] = *draw(&SHAPES, random);
        if self.has_irregular_memory {
            memory = f64::ceil(memory * random.random_range(2.0..4.0)) / 4.0;
        }
        let mut vm = Vm::new("", [("cpu", cpu), ("memory", memory)]);
        if self.has_disks {
            vm.demand.0.push(("disk".into(), (cpu * choose(&[10.0, 20.0, 80.0], random)).into()));
        }
        if self.has_gpus && random.random_bool(0.1) {
            vm.demand.0.push(("gpu".into(), 1.0.into()));
        }
        if self.has_loads {
            vm.load = Some(self.sample_usage(cpu * random.random_range(0.1..0.9), random));
        } else if self.slot_count > 1 {
            vm.demand.0[0].1 = self.sample_usage(cpu, random);
        }
        vm
    }

    /// A quantity that reaches `peak` in a random slot, and falls with the distance from it.
    fn sample_usage(&self, peak: f64, random: &mut Random) -> Quantity {
        let peak_slot = random.random_range(0..self.slot_count);
        let compute_value = |slot: usize| {
            let distance = slot.abs_diff(peak_slot);
            let share = distance.min(self.slot_count - distance) as f64 / self.slot_count as f64;
            f64::ceil(4.0 * peak * (1.0 - 1.5 * share)) / 4.0
        };
        match self.slot_count {
            1 => Quantity::Steady(compute_value(0)),
            count => Quantity::Slots((0..count).map(compute_value).collect()),
        }
    }

    /// The demand of `vm` for each of [`RESOURCES`] in each slot.
    fn list_demands(&self, vm: &Vm) -> Vec<f64> {
        let quantities = RESOURCES.iter().map(|&resource| match resource {
            "load" => vm.load.as_ref(),
            _ => vm.demand.get(resource),
        });
        let list_slots = |quantity: Option<&Quantity>| {
            Vec::from_iter((0..self.slot_count).map(|slot| quantity.map_or(0.0, |q| q.at(slot))))
        };
        quantities.flat_map(list_slots).collect()
    }

    /// The limits of `host`, in the order of [`Self::list_demands`].
    fn list_limits(&self, host: &Host) -> Vec<f64> {
        let limits = RESOURCES.iter().map(|&resource| {
            let capacity = get_capacity(host, if resource == "load" { "cpu" } else { resource });
            capacity * host.limit.get(resource).unwrap_or(&1.0)
        });
        limits.flat_map(|limit| std::iter::repeat_n(limit, self.slot_count)).collect()
    }
}

/// A uniform choice among `values`, which is not empty.
pub(super) fn choose<T: Copy>(values: &[T], random: &mut Random) -> T {
    values[random.random_range(0..values.len())]
}

fn get_capacity(host: &Host, resource: &str) -> f64 {
    host.capacity.get(resource).copied().unwrap_or(0.0)
}

fn add_values(sums: &mut [f64], values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// A fleet without rules, in random order, and an assignment within its limits. The undrained
/// hosts are about `fill` full.
pub(super) fn pack_fleet(
    vm_count: usize,
    fill: f64,
    is_running: bool,
    random: &mut Random,
) -> (Fleet, Vec<Bin>) {
    let features = Features::sample(is_running, random);
    let host_fill = random.random_range((fill + 0.08).min(1.0)..=1.0);
    let mut total_demands = vec![0.0; RESOURCES.len() * features.slot_count];
    let mut total_limits = total_demands.clone();
    let mut hosts = Vec::new();
    let mut vms = Vec::new();
    while vms.len() < vm_count {
        let host = features.sample_host(random);
        let limits = features.list_limits(&host);
        let mut used = vec![0.0; limits.len()];
        let mut rejection_count = 0;
        while vms.len() < vm_count && rejection_count < MAX_REJECTIONS {
            let vm = features.sample_vm(random);
            let demands = features.list_demands(&vm);
            if (0..used.len())
                .all(|index| used[index] + demands[index] <= host_fill * limits[index])
            {
                add_values(&mut used, &demands);
                vms.push((vm, hosts.len()));
            } else {
                rejection_count += 1;
            }
        }
        add_values(&mut total_demands, &used);
        add_values(&mut total_limits, &limits);
        hosts.push(host);
    }
    while total_demands.iter().zip(&total_limits).any(|(demand, limit)| *demand > fill * limit) {
        let host = features.sample_host(random);
        add_values(&mut total_limits, &features.list_limits(&host));
        hosts.push(host);
    }
    if is_running && let Some(share) = [0.0, 0.01, 0.08].choose(random) {
        for _ in 0..f64::ceil(share * hosts.len() as f64) as usize {
            hosts.push(Host { drain: true, ..features.sample_host(random) });
        }
    }
    shuffle_fleet(hosts, vms, random)
}

/// Shuffles and names the `hosts`, and the `vms` with their host indices, so that the order of the
/// file does not reveal the assignment.
fn shuffle_fleet(
    hosts: Vec<Host>,
    mut vms: Vec<(Vm, Bin)>,
    random: &mut Random,
) -> (Fleet, Vec<Bin>) {
    let mut hosts: Vec<_> = hosts.into_iter().enumerate().collect();
    hosts.shuffle(random);
    vms.shuffle(random);
    let mut fleet = Fleet::default();
    let mut new_indices = vec![0; hosts.len()];
    for (index, (old_index, host)) in hosts.into_iter().enumerate() {
        new_indices[old_index] = index;
        fleet.hosts.push(Host { id: format!("{}-{}", host.id, index + 1), ..host });
    }
    let assignment = vms.iter().map(|&(_, host)| new_indices[host]).collect();
    for (number, (vm, _)) in (1..).zip(vms) {
        fleet.vms.push(Vm { id: format!("vm-{number}"), ..vm });
    }
    (fleet, assignment)
}
