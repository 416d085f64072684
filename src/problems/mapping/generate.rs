//! Makes up times by the range-based method of Braun and others (2001): each task draws a size,
//! and each VM multiplies that by a draw of its own.

use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use super::{Objective, Task, Vm, Workload};
use crate::engine::Random;
use crate::math::SharedSort;
use crate::problems::{Invalid, limits};

/// The kind of workload to make up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// The number of tasks.
    pub tasks: usize,
    /// The number of VMs.
    pub vms: usize,
    /// Whether the VMs rank alike for all tasks.
    pub consistency: Consistency,
    /// Sizes of tasks are 1 to 3,000 when high, and 1 to 100 when low.
    pub task_heterogeneity: Heterogeneity,
    /// Factors of VMs are 1 to 1,000 when high, and 1 to 10 when low.
    pub vm_heterogeneity: Heterogeneity,
    /// For energy, the VMs also get a power.
    pub objective: Objective,
}

/// Whether a VM that is faster on one task is faster on all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Consistency {
    /// It holds among all VMs.
    Consistent,
    /// It does not hold.
    #[default]
    Inconsistent,
    /// It holds among every other VM.
    SemiConsistent,
}

/// How widely times vary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Heterogeneity {
    /// By a factor of thousands.
    #[default]
    High,
    /// By a factor of 100 for tasks, and of 10 for VMs.
    Low,
}

/// A workload with times in hundredths of a second. A seed gives the same times for both objectives.
pub fn generate(recipe: &Recipe, seed: u64) -> Result<Workload, Invalid> {
    let &Recipe { tasks, vms, objective, .. } = recipe;
    if vms == 0 {
        return Err(Invalid::new("tasks need a VM to run on", "ask for 1 or more"));
    }
    Invalid::unless_within(tasks, limits::ITEMS, "tasks")?;
    Invalid::unless_within(vms, limits::BINS, "VMs")?;
    Invalid::unless_within(tasks.saturating_mul(vms), limits::TIMES, "times (tasks times VMs)")?;
    let random = &mut Random::seed_from_u64(seed);
    let tasks = (1..=tasks).map(|number| {
        let times = Some(times(recipe, random).into_iter().map(Some).collect());
        Task { id: format!("task{number}"), times, ..Task::default() }
    });
    let tasks = tasks.collect();
    let vms = (1..=vms).map(|number| {
        let power = (objective == Objective::Energy).then(|| power(random));
        Vm { id: format!("vm{number}"), power, ..Vm::default() }
    });
    Ok(Workload { objective, vms: vms.collect(), tasks, ..Workload::default() })
}

fn times(recipe: &Recipe, random: &mut Random) -> Vec<f64> {
    let mut draw = |spread, high, low| {
        random.random_range(1.0..if spread == Heterogeneity::High { high } else { low })
    };
    let size: f64 = draw(recipe.task_heterogeneity, 3000.0, 100.0);
    let time = |_| (100.0 * size * draw(recipe.vm_heterogeneity, 1000.0, 10.0)).round() / 100.0;
    let mut times: Vec<_> = (0..recipe.vms).map(time).collect();
    let stride = match recipe.consistency {
        Consistency::Inconsistent => return times,
        Consistency::Consistent => 1,
        Consistency::SemiConsistent => 2,
    };
    let mut ranked: Vec<_> = times.iter().copied().step_by(stride).collect();
    ranked.sort_by_scalar(|&value| value);
    times.iter_mut().step_by(stride).zip(ranked).for_each(|(time, ranked)| *time = ranked);
    times
}

/// Whole watts: 80 to 300 when busy, and 20 to 60% of that when idle.
fn power(random: &mut Random) -> Vec<f64> {
    let busy = f64::from(random.random_range(80..=300u32));
    vec![(busy * random.random_range(0.2..0.6)).round(), busy]
}
