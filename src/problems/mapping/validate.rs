//! Refuses a workload whose values make no sense, and says where.

use super::{Objective, Task, Vm, Workload};
use crate::problems::{Invalid, Shown, limits};

/// Validates a workload that has `machines` VMs once counts are expanded.
pub(super) fn validate(workload: &Workload, machines: usize) -> Result<(), Invalid> {
    quantity(workload.deadline, "deadline")?;
    let longest = workload.tasks.iter().filter_map(|task| task.length).reduce(f64::max);
    for (index, task) in workload.tasks.iter().enumerate() {
        validate_task(task, machines).map_err(|e| e.at_entry("tasks", index))?;
    }
    for (index, vm) in workload.vms.iter().enumerate() {
        validate_speed(vm, longest)
            .and_then(|()| validate_power(vm, workload.objective))
            .and_then(|()| quantity(Some(vm.failure_rate), "failure_rate"))
            .map_err(|e| e.at_entry("vms", index))?;
    }
    Ok(())
}

pub(super) fn refuse_workflow_keys(workload: &Workload) -> Result<(), Invalid> {
    let foreign = |key| {
        let remedy = "remove it, or change `problem` to `workflow`";
        Invalid::new(format!("a mapping has no `{key}`"), remedy).at(key)
    };
    if !workload.edges.is_empty() {
        return Err(foreign("edges"));
    }
    workload.vms.iter().enumerate().try_for_each(|(index, vm)| match vm.bandwidth {
        Some(_) => Err(foreign("bandwidth").at_entry("vms", index)),
        None if vm.levels.is_empty() => Ok(()),
        None => Err(foreign("levels").at_entry("vms", index)),
    })
}

fn quantity(value: Option<f64>, key: &str) -> Result<(), Invalid> {
    value.map_or(Ok(()), Invalid::unless_quantity).map_err(|e| e.at(key))
}

fn quantities(values: impl Iterator<Item = f64>, key: &str) -> Result<(), Invalid> {
    let check =
        |(index, value)| Invalid::unless_quantity(value).map_err(|e| e.at_entry(key, index));
    values.enumerate().try_for_each(check)
}

fn validate_speed(vm: &Vm, longest: Option<f64>) -> Result<(), Invalid> {
    quantity(vm.speed, "speed")?;
    match (vm.speed, longest) {
        (Some(0.0), _) => {
            Err(Invalid::new("the speed is 0", "give more than 0, or remove the VM").at("speed"))
        }
        (Some(speed), Some(length)) if length / speed > limits::MAGNITUDE => {
            let cause = format!("a task would take more than {:e} s", limits::MAGNITUDE);
            Err(Invalid::new(cause, "give `speed` and `length` in the same unit").at("speed"))
        }
        (None, Some(_)) => Err(Invalid::new(
            format!("VM `{}` has no `speed`, but a task has a `length`", vm.id),
            "give `speed` for every VM, or `times` for every task",
        )),
        _ => Ok(()),
    }
}

fn validate_power(vm: &Vm, objective: Objective) -> Result<(), Invalid> {
    const REMEDY: &str = "give the watts when idle and then when busy, such as [20, 45]";
    quantities(vm.power.iter().flatten().copied(), "power")?;
    let cause = match vm.power.as_deref() {
        None if objective == Objective::Makespan => return Ok(()),
        None => {
            let cause = format!("VM `{}` has no `power`, but the objective is energy", vm.id);
            return Err(Invalid::new(cause, REMEDY));
        }
        Some([idle, busy]) if idle <= busy => return Ok(()),
        Some(&[idle, busy]) => {
            format!("{} W when idle is more than {} W when busy", Shown(idle), Shown(busy))
        }
        Some(figures) => format!("this needs 2 figures, and has {}", figures.len()),
    };
    Err(Invalid::new(cause, REMEDY).at("power"))
}

fn validate_task(task: &Task, machines: usize) -> Result<(), Invalid> {
    if !(0.0..=1.0).contains(&task.reliability) {
        let cause = format!("{} is not a chance", task.reliability);
        return Err(Invalid::new(cause, "give 0 to 1, such as 0.99 for 99%").at("reliability"));
    }
    let unclear = |has| Invalid::new(format!("task `{}` has {has}", task.id), "give one of them");
    match (task.length, &task.times) {
        (Some(_), None) => quantity(task.length, "length"),
        (None, Some(times)) if times.len() == machines => {
            quantities(times.iter().map(|time| time.unwrap_or(0.0)), "times")
        }
        (None, Some(times)) => {
            let cause = format!("there are {} times for {machines} VMs", times.len());
            let remedy = "give one for each VM and each copy of a counted VM, or null to forbid it";
            Err(Invalid::new(cause, remedy).at("times"))
        }
        (Some(_), Some(_)) => Err(unclear("both `length` and `times`")),
        (None, None) => Err(unclear("neither `length` nor `times`")),
    }
}
