//! Makes up a task graph, and VMs whose power rises faster than their speed.

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use crate::energy::transfer_seconds;
use crate::engine::Random;
use crate::problems::mapping::{Edge, Level, Task, Vm, Workload};
use crate::problems::{Invalid, limits};

/// The seconds of a task at speed 1.
const LENGTHS: Range<f64> = 10.0..100.0;
const FREQUENCIES: [f64; 3] = [0.8, 0.6, 0.4];
const IDLE_SHARE: f64 = 0.25;

/// The kind of workflow to make up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// The number of tasks.
    pub tasks: usize,
    /// The number of VMs.
    pub vms: usize,
    /// The number of types that the VMs are shared among: by default 4, or one a VM if fewer.
    pub vm_types: Option<usize>,
    /// How the tasks depend on each other.
    pub shape: Shape,
    /// The mean time of an edge at 1 Gbit/s, over the mean time of a task at speed 1.
    pub data_intensity: f64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { tasks: 100, vms: 16, vm_types: None, shape: Shape::default(), data_intensity: 1.0 }
    }
}

/// How the tasks of a made-up workflow depend on each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// Layers, in which a task needs one to three tasks of the two layers before.
    #[default]
    Layered,
    /// Stages of parallel tasks, with one task between each and the next.
    ForkJoin,
    /// Each task needs the one before.
    Chain,
}

/// A workflow for makespan. A seed gives the same graph whatever the VMs and the data intensity.
pub fn generate(recipe: &Recipe, seed: u64) -> Result<Workload, Invalid> {
    let &Recipe { tasks, vms, vm_types, shape, data_intensity } = recipe;
    let types = vm_types.unwrap_or(vms.min(4));
    if vms == 0 {
        return Err(Invalid::new("tasks need a VM to run on", "ask for 1 or more"));
    }
    if !(1..=vms).contains(&types) {
        let cause = format!("{vms} VMs cannot be of {types} types");
        return Err(Invalid::new(cause, format!("ask for 1 to {vms} types")));
    }
    if !(0.0..=1e6).contains(&data_intensity) {
        let cause = format!("{data_intensity} is not a data intensity");
        return Err(Invalid::new(cause, "give 0 to a million, such as 0.5"));
    }
    Invalid::unless_within(tasks, limits::ITEMS, "tasks")?;
    Invalid::unless_within(vms, limits::BINS, "VMs")?;
    Invalid::unless_within(tasks.saturating_mul(vms), limits::TIMES, "times (tasks times VMs)")?;

    let random = &mut Random::seed_from_u64(seed);
    let name = |task: usize| format!("task{}", task + 1);
    let task = |task| {
        let length = Some(rounded(random.random_range(LENGTHS), 100.0));
        Task { id: name(task), length, ..Task::default() }
    };
    let tasks: Vec<_> = (0..tasks).map(task).collect();
    let edges = links(shape, tasks.len(), random).into_iter().map(|(from, to)| {
        let data = rounded(
            random.random_range(LENGTHS) * data_intensity / transfer_seconds(1.0, 1.0),
            1e6,
        );
        Edge { from: name(from), to: name(to), data }
    });
    let vms = (0..types).map(|rank| vm(rank, types, (vms + rank) / types)).collect();
    Ok(Workload { vms, edges: edges.collect(), tasks, ..Workload::default() })
}

/// Pairs of a task and a later one that needs it. Wide layers average the root of `tasks`.
fn links(shape: Shape, tasks: usize, random: &mut Random) -> Vec<(usize, usize)> {
    let mut links = Vec::new();
    let (mut before, mut last) = (0..0, 0..0);
    while last.end < tasks {
        let width = match shape {
            Shape::Layered => random.random_range(1..2 * tasks.isqrt()),
            Shape::ForkJoin if last.len() == 1 => random.random_range(2..2 * tasks.isqrt() + 1),
            Shape::ForkJoin | Shape::Chain => 1,
        };
        let layer = last.end..tasks.min(last.end + width);
        for task in layer.clone().filter(|_| !last.is_empty()) {
            let mut parents: Vec<_> = match shape {
                Shape::Layered => {
                    let first = random.random_range(last.clone());
                    let more = 0..random.random_range(0..3);
                    let more = more.map(|_| random.random_range(before.start..last.end));
                    more.chain([first]).collect()
                }
                Shape::ForkJoin | Shape::Chain => last.clone().collect(),
            };
            parents.sort_unstable();
            parents.dedup();
            links.extend(parents.into_iter().map(|parent| (parent, task)));
        }
        (before, last) = (last, layer);
    }
    links
}

/// The `count` VMs of the type that has this `rank` by speed.
fn vm(rank: usize, types: usize, count: usize) -> Vm {
    let place = if types == 1 { 0.5 } else { rank as f64 / (types - 1) as f64 };
    let speed = 0.5 * libm::pow(4.0, place);
    let busy = 80.0 * libm::pow(speed, 1.4);
    let idle = IDLE_SHARE * busy;
    // Switching draws frequency times voltage squared, and voltage falls half as fast as frequency.
    let level = |frequency: f64| {
        let voltage = (1.0 + frequency) / 2.0;
        let power = idle + (busy - idle) * frequency * voltage * voltage;
        Level { frequency, power: rounded(power, 10.0) }
    };
    Vm {
        id: format!("type{}", rank + 1),
        count: Some(count),
        speed: Some(rounded(speed, 1000.0)),
        power: Some(vec![rounded(idle, 10.0), rounded(busy, 10.0)]),
        bandwidth: Some(rounded(libm::pow(10.0, place), 10.0)),
        levels: FREQUENCIES.map(level).to_vec(),
        ..Vm::default()
    }
}

fn rounded(value: f64, parts: f64) -> f64 {
    (value * parts).round() / parts
}
