//! Makes up workloads in the shape of the experiments of Zhang, Kang and Dong.

use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use super::{Cluster, Link, Power, PowerStep, Task, Workload};
use crate::engine::Random;
use crate::problems::{Invalid, limits};

/// The watts of the paper's unit of power, β.
const BETA: f64 = 10.0;

/// The kind of workload to make up: a cluster `a` and two others, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// The number of tasks that arrive at `a`.
    pub tasks: usize,
    /// The number of VMs in `a`.
    pub vms: usize,
    /// The number of tasks that arrive at each of the others.
    pub other_tasks: usize,
    /// The number of VMs in each of the others.
    pub other_vms: usize,
    /// Tasks arrive from 0 until this second.
    pub window: u32,
    /// How power rises with load.
    pub steps: Steps,
}

impl Recipe {
    /// The paper's setting, with so many tasks at each cluster.
    pub fn new(tasks: usize) -> Self {
        Self { tasks, vms: 10, other_tasks: tasks, other_vms: 10, window: 9, steps: Steps::Steep }
    }
}

/// The watts on top of idle at up to 20, 50, 70, 80, 90 and 100%.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Steps {
    /// 10, 30, 50, 80, 110 and 120 W, so that work is cheapest at 70%.
    Steep,
    /// 10 to 60 W, so that work is cheapest at full load.
    Even,
}

impl Steps {
    /// The whole table, with 70 W when idle and 20 W for a transfer.
    pub fn power(self) -> Power {
        let betas = match self {
            Self::Steep => [1.0, 3.0, 5.0, 8.0, 11.0, 12.0],
            Self::Even => [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
        };
        let steps = [20.0, 50.0, 70.0, 80.0, 90.0, 100.0].into_iter().zip(betas);
        let steps = steps.map(|(up_to, betas)| PowerStep { up_to, watts: betas * BETA }).collect();
        Power { idle: 7.0 * BETA, steps, transfer: 2.0 * BETA }
    }
}

/// A workload of whole numbers, with means of 50 s, 50% and 100 Mbit, and links of 100 to 1,000 Mbit/s.
pub fn generate(recipe: &Recipe, seed: u64) -> Result<Workload, Invalid> {
    let &Recipe { tasks, vms, other_tasks, other_vms, window, steps } = recipe;
    if vms == 0 || other_vms == 0 {
        return Err(Invalid::new("a cluster needs a VM", "ask for 1 or more"));
    }
    let all = |own: usize, others: usize| own.saturating_add(others.saturating_mul(2));
    Invalid::unless_within(all(tasks, other_tasks), limits::ITEMS, "tasks")?;
    Invalid::unless_within(all(vms, other_vms), limits::BINS, "VMs")?;
    Invalid::unless_within(window as usize, limits::SECONDS as usize, "seconds")?;
    let mut random = Random::seed_from_u64(seed);
    let mut draw = |low: u32, high: u32| f64::from(random.random_range(low..=high));
    let mut workload = Workload { power: steps.power(), ..Workload::default() };
    for pair in [["a", "b"], ["a", "c"], ["b", "c"]] {
        let between = pair.map(String::from).to_vec();
        workload.links.push(Link { between, bandwidth: draw(100, 1_000) });
    }
    let others = ["b", "c"].map(|id| (id, other_vms, other_tasks));
    for (id, vms, tasks) in [("a", vms, tasks)].into_iter().chain(others) {
        workload.clusters.push(Cluster { id: id.to_owned(), vms });
        workload.tasks.extend((1..=tasks).map(|number| Task {
            id: format!("{id}{number}"),
            count: None,
            cluster: id.to_owned(),
            arrival: draw(0, window),
            duration: draw(10, 90),
            cpu: draw(10, 90),
            data: draw(20, 180),
        }));
    }
    Ok(workload)
}
