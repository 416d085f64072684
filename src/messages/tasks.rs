//! The rows of a mapping, a workflow and a timed mapping.

use super::phrases::join_parts;
use super::row::{RowList, Topic};
use crate::analysis::{TaskAnalysis, TimedTaskAnalysis};
use crate::problems::Shown;
use crate::problems::mapping::Objective;

pub(super) fn add_task_rows(list: &mut RowList, tasks: &TaskAnalysis) {
    let TaskAnalysis { task_count, vm_count, used_vm_count, makespan, slowed_task_count, .. } =
        *tasks;
    list.add_row(Topic::VmsUsed, format!("{used_vm_count} of {vm_count}, for {task_count} tasks"));
    if let Some(deadline) = tasks.deadline {
        let text = format!("{makespan:.2} s, for a deadline of {deadline:.2} s");
        list.add_row(Topic::Makespan, text);
    } else if tasks.objective == Objective::Energy {
        list.add_row(Topic::Makespan, format!("{makespan:.2} s"));
    }
    if let Some(energy) = tasks.energy {
        add_energy_row(list, &[("busy", energy.busy_wh), ("idle", energy.idle_wh)]);
    }
    if let Some(share) = tasks.utilisation {
        list.add_row(Topic::Utilisation, format!("{:.0}%", 100.0 * share));
    }
    if slowed_task_count > 0 {
        let text = format!("{slowed_task_count} of {task_count} tasks run at a lower frequency");
        list.add_row(Topic::Slowed, text);
    }
}

pub(super) fn add_timed_task_rows(list: &mut RowList, tasks: &TimedTaskAnalysis) {
    let TimedTaskAnalysis { task_count, vm_count, max_wait, usage } = tasks;
    let text = format!("{task_count} on {vm_count} VMs, {} in another cluster", usage.transfers);
    list.add_row(Topic::Tasks, text);
    list.add_row(Topic::Makespan, format!("{:.2} s", usage.makespan));
    let waits = format!("mean {:.2} s, longest {:.2} s", usage.mean_wait, usage.longest_wait);
    let limit = max_wait.map(|limit| format!(", for a limit of {} s", Shown(limit)));
    list.add_row(Topic::Waiting, waits + &limit.unwrap_or_default());
    let parts = [
        ("idle", usage.idle_energy),
        ("load", usage.load_energy),
        ("transfer", usage.transfer_energy),
    ];
    add_energy_row(list, &parts);
}

fn add_energy_row(list: &mut RowList, parts: &[(&str, f64)]) {
    let parts = parts.iter().map(|&(name, wh)| format!("{name} {:.2} Wh", Shown(wh)));
    list.add_row(Topic::Energy, join_parts(parts));
}
