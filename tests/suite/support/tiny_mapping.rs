//! Random workloads small enough for brute force, which between them use every feature.

use rand::{RngExt, SeedableRng};
use wattpack::engine::Random;
use wattpack::problems::mapping::{Mapping, Objective, Task, Vm, Workload};

/// A workload of at most four VMs and six tasks. Times are in tenths, so ties and exact fits occur.
pub fn tiny_workload(seed: u64) -> Workload {
    let random = &mut Random::seed_from_u64(seed);
    let (mut vms, mut tasks) = (Vec::new(), Vec::new());
    let mut machines = 0;
    while machines == 0 || (machines < 3 && random.random_bool(0.85)) {
        vms.push(vm(vms.len(), random));
        machines += vms[vms.len() - 1].count.unwrap_or(1);
    }
    let mut items = 0;
    while items == 0 || (items < 5 && random.random_bool(0.9)) {
        tasks.push(task(tasks.len(), machines, random));
        items += tasks[tasks.len() - 1].count.unwrap_or(1);
    }
    let objective = if random.random() { Objective::Energy } else { Objective::Makespan };
    let deadline = random.random_bool(0.4).then(|| tenths(40, random));
    Workload { objective, deadline, vms, tasks, edges: Vec::new() }
}

/// The tiny mappings of the first `count` seeds, each with its seed.
pub fn tiny_mappings(count: u64) -> impl Iterator<Item = (u64, Mapping)> {
    (0..count).map(|seed| (seed, Mapping::new(&tiny_workload(seed)).unwrap()))
}

fn tenths(most: u32, random: &mut Random) -> f64 {
    f64::from(random.random_range(0..=most)) / 10.0
}

fn vm(index: usize, random: &mut Random) -> Vm {
    let idle = tenths(300, random);
    Vm {
        id: format!("vm{index}"),
        count: random.random_bool(0.25).then_some(2),
        speed: Some(0.5 * f64::from(random.random_range(1..=4))),
        power: Some(vec![idle, idle + tenths(600, random)]),
        always_on: random.random_bool(0.3),
        failure_rate: if random.random_bool(0.3) { 0.1 } else { 0.0 },
        ..Vm::default()
    }
}

fn task(index: usize, machines: usize, random: &mut Random) -> Task {
    let length = random.random_bool(0.4).then(|| tenths(15, random));
    let time = |_| random.random_bool(0.85).then(|| tenths(15, random));
    Task {
        id: format!("task{index}"),
        times: length.is_none().then(|| (0..machines).map(time).collect()),
        length,
        count: random.random_bool(0.25).then_some(2),
        reliability: if random.random_bool(0.2) { 0.92 } else { 0.0 },
    }
}
