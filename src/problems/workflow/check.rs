//! Judges a schedule from the instance alone, in the user's units.

use super::{Schedule, Slot, Workflow};
use crate::engine::{Item, Problem, Verdict};
use crate::problems::{Shown, decimal};

/// Times may be off by this share of the makespan, for their rounding.
const ROUNDING: f64 = 1e-9;

impl Workflow {
    pub(super) fn judge(&self, schedule: &Schedule) -> Verdict {
        let Schedule { vms, slots } = schedule;
        let is_whole = self.tasks.is_complete(vms)
            && slots.len() == vms.len()
            && vms.iter().zip(slots).all(|(&vm, slot)| slot.gear < self.gears(vm).len());
        if !is_whole {
            let violation = "the answer does not give each task a VM and a time".to_owned();
            return Verdict { objective: f64::INFINITY, violations: vec![violation] };
        }
        let makespan = schedule.makespan();
        let margin = ROUNDING * makespan;
        let mut violations: Vec<_> =
            (0..self.items()).filter_map(|task| self.fault(schedule, task, margin)).collect();
        violations.extend(self.overlaps(schedule, margin));
        if let Some(deadline) = self.deadline.filter(|_| makespan > self.latest_end()) {
            let [makespan, deadline] = [makespan, deadline].map(decimal);
            violations.push(format!(
                "the last task ends after {} s, and the deadline is {} s",
                Shown(makespan),
                Shown(deadline)
            ));
        }
        Verdict { objective: self.value(schedule), violations }
    }

    fn fault(&self, schedule: &Schedule, task: Item, margin: f64) -> Option<String> {
        let (vm, Slot { start, end, gear }) = (schedule.vms[task], schedule.slots[task]);
        let name = |task| self.tasks.task_ids().name(task);
        if let Some(misfit) = self.tasks.misfit(task, vm, self.gears(vm)[gear].frequency) {
            return Some(misfit);
        }
        let seconds = self.held_seconds(task, vm, gear);
        if !(start >= 0.0 && (end - start - seconds).abs() <= margin) {
            let (name, seconds) = (name(task), decimal(seconds));
            return Some(format!(
                "task {name} takes {seconds} s, but runs from {start} to {end} s"
            ));
        }
        self.graph.parents(task).iter().find_map(|parent| {
            let sent = schedule.slots[parent.task].end;
            let arrival = sent + self.transfer(parent.data, schedule.vms[parent.task], vm);
            (start + margin < arrival).then(|| {
                let (name, parent, arrival) = (name(task), name(parent.task), decimal(arrival));
                format!("task {name} starts at {start} s, but waits for {parent} until {arrival} s")
            })
        })
    }

    fn overlaps(&self, schedule: &Schedule, margin: f64) -> Vec<String> {
        let (mut last, mut overlaps) = (vec![None; self.bins()], Vec::new());
        let (tasks, vms) = (self.tasks.task_ids(), self.tasks.vm_ids());
        for task in self.order_of(schedule) {
            let (vm, slot) = (schedule.vms[task], schedule.slots[task]);
            let before: Option<(Item, f64)> = last[vm];
            if let Some((other, _)) = before.filter(|&(_, end)| slot.start + margin < end) {
                let (other, task, vm) = (tasks.name(other), tasks.name(task), vms.name(vm));
                overlaps.push(format!("tasks {other} and {task} run on VM {vm} at the same time"));
            }
            last[vm] = before.filter(|&(_, end)| end > slot.end).or(Some((task, slot.end)));
        }
        overlaps
    }
}
