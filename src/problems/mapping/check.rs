//! Judges an answer from the instance alone, in the user's units.

use super::{Mapping, Objective};
use crate::engine::{Bin, Item, Problem, Verdict};
use crate::problems::{Shown, decimal};

/// What the VMs do under an assignment. A task on a forbidden VM takes no time.
#[derive(Clone, Debug, PartialEq)]
pub struct Usage {
    /// The seconds for which each VM works, if it is on.
    pub seconds: Vec<Option<f64>>,
    /// The seconds until the last task ends.
    pub makespan: f64,
    /// The Wh drawn by VMs at work.
    pub busy_energy: f64,
    /// The Wh drawn by VMs that wait for the makespan.
    pub idle_energy: f64,
}

impl Mapping {
    /// What the VMs do under a complete assignment.
    #[doc(hidden)]
    pub fn usage(&self, assignment: &[Bin]) -> Usage {
        let mut seconds: Vec<_> =
            self.machines.iter().map(|machine| machine.always_on.then_some(0.0)).collect();
        for (task, &vm) in assignment.iter().enumerate() {
            *seconds[vm].get_or_insert(0.0) += self.stated_time(task, vm).unwrap_or(0.0);
        }
        let makespan = seconds.iter().flatten().copied().fold(0.0, f64::max);
        let (mut busy_energy, mut idle_energy) = (0.0, 0.0);
        for (machine, work) in self.machines.iter().zip(&seconds) {
            let Some(work) = work else { continue };
            let [busy, idle] = machine.energy(*work, makespan);
            (busy_energy, idle_energy) = (busy_energy + busy, idle_energy + idle);
        }
        Usage { seconds, makespan, busy_energy, idle_energy }
    }

    pub(crate) fn is_complete(&self, assignment: &[Bin]) -> bool {
        assignment.len() == self.items() && assignment.iter().all(|&vm| vm < self.bins())
    }

    pub(super) fn judge(&self, assignment: &[Bin]) -> Verdict {
        if !self.is_complete(assignment) {
            let violation = "the answer does not put each task on one of the VMs".to_owned();
            return Verdict { objective: f64::INFINITY, violations: vec![violation] };
        }
        let usage = self.usage(assignment);
        let pairs =
            assignment.iter().enumerate().filter_map(|(task, &vm)| self.misfit(task, vm, 1.0));
        let late = usage.seconds.iter().enumerate().filter_map(|(vm, &end)| self.delay(vm, end?));
        let objective = match self.objective {
            Objective::Makespan => usage.makespan,
            Objective::Energy => usage.busy_energy + usage.idle_energy,
        };
        Verdict { objective, violations: pairs.chain(late).collect() }
    }

    /// Why a task may not run on a VM at this share of its full speed.
    pub(crate) fn misfit(&self, task: Item, vm: Bin, frequency: f64) -> Option<String> {
        let (machine, needed) = (&self.machines[vm], self.reliability(task));
        let names = || (self.task_ids.name(task), self.vm_ids.name(vm));
        let Some(seconds) = self.stated_time(task, vm).map(|seconds| seconds / frequency) else {
            let (name, vm_name) = names();
            return Some(format!("task {name} cannot run on VM {vm_name}"));
        };
        (!machine.is_reliable(seconds, needed)).then(|| {
            let (chance, (name, vm_name)) = (decimal(machine.survival(seconds)), names());
            format!("task {name} has a reliability of {chance} on VM {vm_name}, and needs {needed}")
        })
    }

    fn delay(&self, vm: Bin, end: f64) -> Option<String> {
        let deadline = self.deadline.filter(|_| !self.is_in_time(end))?;
        let (name, end) = (self.vm_ids.name(vm), decimal(end));
        Some(format!(
            "VM {name} ends after {} s, and the deadline is {} s",
            Shown(end),
            Shown(deadline)
        ))
    }
}
