//! Makes the model from a workload.

use std::cmp::Ordering;
use std::iter::repeat_n;
use std::sync::OnceLock;

use super::{Gear, Graph, VmType, Workflow};
use crate::energy::transfer_seconds;
use crate::math::SharedSort;
use crate::problems::mapping::{Level, Mapping, Vm, Workload};
use crate::problems::{Invalid, Shown, limits};

const DEFAULT_BANDWIDTH: f64 = 10.0;
/// The least bandwidth and frequency, which keeps every time finite.
const LEAST_RATE: f64 = 1e-9;

impl Workflow {
    /// Validates a workload.
    pub fn new(workload: &Workload) -> Result<Self, Invalid> {
        let tasks = Mapping::of_tasks(workload, None)?;
        for (index, vm) in workload.vms.iter().enumerate() {
            validate(vm).map_err(|e| e.at_entry("vms", index))?;
        }
        let graph = Graph::new(tasks.task_ids(), &workload.edges)?;
        let vms = workload.vms.iter().flat_map(|vm| repeat_n(vm, vm.count.unwrap_or(1)));
        let vms: Vec<_> = vms.collect();
        let bandwidths = vms.iter().map(|vm| vm.bandwidth.unwrap_or(DEFAULT_BANDWIDTH));
        let per_gib = bandwidths.map(|bandwidth| transfer_seconds(1.0, bandwidth)).collect();
        let (types, mut type_of) = (types(workload, &vms), vec![0; vms.len()]);
        for (index, kind) in types.iter().enumerate() {
            kind.vms.iter().for_each(|&vm| type_of[vm] = index);
        }
        let deadline = workload.deadline;
        Ok(Self { tasks, graph, deadline, per_gib, types, type_of, guide: OnceLock::new() })
    }
}

fn validate(vm: &Vm) -> Result<(), Invalid> {
    if let Some(bandwidth) = vm.bandwidth {
        Invalid::unless_quantity(bandwidth).map_err(|e| e.at("bandwidth"))?;
        if bandwidth < LEAST_RATE {
            let remedy = format!("give at least {LEAST_RATE:e} Gbit/s");
            return Err(Invalid::new(format!("the bandwidth is {}", Shown(bandwidth)), remedy)
                .at("bandwidth"));
        }
    }
    Invalid::unless_within(vm.levels.len(), limits::LEVELS, "levels")
        .map_err(|e| e.at("levels"))?;
    (0..vm.levels.len())
        .try_for_each(|index| validate_level(vm, index).map_err(|e| e.at_entry("levels", index)))
}

fn validate_level(vm: &Vm, index: usize) -> Result<(), Invalid> {
    let Level { frequency, power } = vm.levels[index];
    Invalid::unless_quantity(power).map_err(|e| e.at("power"))?;
    if !(LEAST_RATE..1.0).contains(&frequency) {
        let cause =
            format!("{} is not a share of the full speed between 0 and 1", Shown(frequency));
        let remedy = "give 0.8 for 80%; the full speed needs no level";
        return Err(Invalid::new(cause, remedy).at("frequency"));
    }
    if vm.levels[..index].iter().any(|other| other.frequency == frequency) {
        let cause = format!("the frequency {frequency} is repeated");
        return Err(Invalid::new(cause, "keep one of the levels").at("frequency"));
    }
    match vm.power.as_deref() {
        Some(&[idle, _]) if power >= idle => Ok(()),
        Some(&[idle, _]) => {
            let cause =
                format!("{} W when busy is less than {} W when idle", Shown(power), Shown(idle));
            Err(Invalid::new(cause, "give all that the VM draws at this level").at("power"))
        }
        _ => Err(Invalid::new("the VM has levels but no `power`", "give it, or remove the levels")),
    }
}

/// Groups the VMs that differ only in name.
fn types(workload: &Workload, vms: &[&Vm]) -> Vec<VmType> {
    let tables: Vec<_> = workload.tasks.iter().filter_map(|task| task.times.as_ref()).collect();
    let figures = |index: usize| {
        let vm = vms[index];
        let own = [vm.speed, vm.bandwidth, Some(vm.failure_rate), vm.always_on.then_some(1.0)];
        let power = [0, 1].map(|figure| vm.power.as_ref().map(|watts| watts[figure]));
        let levels = vm.levels.iter().flat_map(|level| [level.frequency, level.power].map(Some));
        let times = tables.iter().map(move |times| times[index]);
        own.into_iter().chain(power).chain(times).chain(levels).map(|x| x.map(f64::to_bits))
    };
    let compare = |a: &usize, b: &usize| figures(*a).cmp(figures(*b));
    let mut sorted: Vec<_> = (0..vms.len()).collect();
    sorted.sort_by_comparator(compare);
    let mut groups: Vec<_> = sorted.chunk_by(|a, b| compare(a, b) == Ordering::Equal).collect();
    groups.sort_unstable();
    let of_group = |group: &[usize]| VmType { vms: group.to_vec(), gears: gears(vms[group[0]]) };
    groups.into_iter().map(of_group).collect()
}

fn gears(vm: &Vm) -> Vec<Gear> {
    let [idle, busy] = [0, 1].map(|figure| vm.power.as_ref().map_or(0.0, |watts| watts[figure]));
    let mut levels = vm.levels.clone();
    levels.push(Level { frequency: 1.0, power: busy });
    levels.sort_by_scalar(|entry| -entry.frequency);
    let gear = |Level { frequency, power }| Gear {
        frequency,
        stretch: 1.0 / frequency,
        added: power - idle,
    };
    levels.into_iter().map(gear).collect()
}
