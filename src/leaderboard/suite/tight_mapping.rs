//! Mappings with a planted optimum in which no VM is ever idle.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::engine::Random;
use crate::problems::Invalid;
use crate::problems::mapping::{Objective, Task, Vm, Workload};

const MAX_TASK_COUNT: usize = 1_000_000;
/// The length that each VM runs in the optimal makespan of 1,000 s.
const LENGTH_PER_VM: u32 = 1_000_000;
const SPEED: f64 = 1000.0;

/// Cuts the time of each of `vm_count` identical VMs at random points into its share of the tasks.
pub(super) fn generate_tight_mapping(
    task_count: usize,
    vm_count: usize,
    seed: u64,
) -> Result<Workload, Invalid> {
    if vm_count == 0 || !(vm_count..=MAX_TASK_COUNT).contains(&task_count) {
        return Err(Invalid::new(
            format!("cannot plant {task_count} tasks on {vm_count} VMs"),
            format!("give `vms` of 1 or more, and `sizes` from `vms` to {MAX_TASK_COUNT}"),
        ));
    }
    let mut random = Random::seed_from_u64(seed);
    let mut lengths = Vec::with_capacity(task_count);
    for vm in 0..vm_count {
        let share = (task_count - vm).div_ceil(vm_count);
        let mut cuts = vec![0, LENGTH_PER_VM];
        cuts.extend((1..share).map(|_| random.random_range(1..LENGTH_PER_VM)));
        cuts.sort_unstable();
        lengths.extend(cuts.windows(2).map(|pair| f64::from(pair[1] - pair[0])));
    }
    lengths.shuffle(&mut random);
    let mut workload = Workload::new(Objective::Makespan).vm(Vm::new("vm", SPEED).count(vm_count));
    for (index, length) in lengths.into_iter().enumerate() {
        workload = workload.task(Task::new(format!("t{index}"), length));
    }
    Ok(workload)
}
