//! The answer to a workflow, and what it costs.

use super::Workflow;
use crate::energy::watt_hours;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::mapping::{Objective, Usage};

/// Where, when and how fast each task runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// The VM of each task.
    pub vms: Vec<Bin>,
    /// The time of each task.
    pub slots: Vec<Slot>,
}

/// When and how fast a task runs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slot {
    /// The second at which it starts.
    pub start: f64,
    /// The second at which it ends.
    pub end: f64,
    /// An index into its VM's [`gears`](Workflow::gears), where 0 is the full speed.
    pub gear: usize,
}

impl AsRef<[Bin]> for Schedule {
    fn as_ref(&self) -> &[Bin] {
        &self.vms
    }
}

impl Schedule {
    pub(super) fn empty(tasks: usize) -> Self {
        Self { vms: vec![UNASSIGNED; tasks], slots: vec![Slot::default(); tasks] }
    }

    /// The seconds until the last task ends.
    #[doc(hidden)]
    pub fn makespan(&self) -> f64 {
        self.slots.iter().map(|slot| slot.end).fold(0.0, f64::max)
    }
}

impl Workflow {
    /// When all the data of a task's parents has reached `vm`. A parent without a VM is left out.
    #[inline]
    pub(crate) fn ready(&self, task: Item, vm: Bin, vms: &[Bin], end: impl Fn(Item) -> f64) -> f64 {
        let parents = self.graph.parents(task).iter().filter(|at| vms[at.task] != UNASSIGNED);
        parents.map(|at| end(at.task) + self.transfer(at.data, vms[at.task], vm)).fold(0.0, later)
    }

    /// The longest path from the end of a task on `vm` through one of its children, where `tail`
    /// is that from a child's start. A child without a VM is left out.
    #[inline]
    pub(crate) fn rest(&self, task: Item, vm: Bin, vms: &[Bin], tail: impl Fn(Item) -> f64) -> f64 {
        let children = self.graph.children(task).iter().filter(|at| vms[at.task] != UNASSIGNED);
        children.map(|at| tail(at.task) + self.transfer(at.data, vm, vms[at.task])).fold(0.0, later)
    }

    /// Starts the tasks as early as they can, in an `order` that has each after its parents.
    pub(crate) fn schedule_in(
        &self,
        order: &[Item],
        vms: &[Bin],
        gear: impl Fn(Item) -> usize,
    ) -> Schedule {
        let (mut slots, mut free) = (vec![Slot::default(); vms.len()], vec![0.0; self.bins()]);
        for &task in order {
            let (vm, gear) = (vms[task], gear(task));
            let start = self.ready(task, vm, vms, |parent| slots[parent].end).max(free[vm]);
            free[vm] = start + self.held_seconds(task, vm, gear);
            slots[task] = Slot { start, end: free[vm], gear };
        }
        Schedule { vms: vms.to_vec(), slots }
    }

    /// The tasks by their time in a schedule, each after its parents.
    pub(crate) fn order_of(&self, schedule: &Schedule) -> Vec<Item> {
        let (mut order, slots) = (self.graph.order().to_vec(), &schedule.slots);
        order.sort_by_comparator(|&a, &b| {
            slots[a].start.total_cmp(&slots[b].start).then(slots[a].end.total_cmp(&slots[b].end))
        });
        order
    }

    /// The seconds for which a task holds a VM, even if that is not allowed.
    #[inline]
    pub(super) fn held_seconds(&self, task: Item, vm: Bin, gear: usize) -> f64 {
        self.tasks.stated_time(task, vm).unwrap_or(0.0) * self.gears(vm)[gear].stretch
    }

    /// What the VMs do under a complete schedule.
    #[doc(hidden)]
    pub fn usage(&self, schedule: &Schedule) -> Usage {
        let machines = self.tasks.machines();
        let mut seconds: Vec<_> = machines.iter().map(|vm| vm.always_on.then_some(0.0)).collect();
        let (makespan, mut busy_energy) = (schedule.makespan(), 0.0);
        for (task, (&vm, slot)) in schedule.vms.iter().zip(&schedule.slots).enumerate() {
            let held = self.held_seconds(task, vm, slot.gear);
            *seconds[vm].get_or_insert(0.0) += held;
            busy_energy += watt_hours(machines[vm].idle + self.gears(vm)[slot.gear].added, held);
        }
        let on = machines.iter().zip(&seconds).filter_map(|(vm, work)| Some((vm, (*work)?)));
        let idle_energy = on.fold(0.0, |sum, (vm, work)| sum + vm.energy(work, makespan)[1]);
        Usage { seconds, makespan, busy_energy, idle_energy }
    }

    /// The objective of a complete schedule: its makespan, or its Wh.
    #[doc(hidden)]
    pub fn value(&self, schedule: &Schedule) -> f64 {
        match self.objective() {
            Objective::Makespan => schedule.makespan(),
            Objective::Energy => {
                let usage = self.usage(schedule);
                usage.busy_energy + usage.idle_energy
            }
        }
    }
}

/// The greater of two times, neither of which is NaN. It is one instruction, unlike [`f64::max`].
#[inline]
pub(crate) fn later(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
