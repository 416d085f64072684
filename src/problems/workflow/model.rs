use std::sync::OnceLock;

use super::Graph;
use super::guide::Guide;
use crate::engine::{Bin, Effort, Item, Problem};
use crate::problems::mapping::{Machine, Mapping, Objective};

/// A validated workflow. Its items are tasks and its bins are VMs.
#[derive(Clone, Debug)]
pub struct Workflow {
    pub(super) tasks: Mapping,
    pub(super) graph: Graph,
    pub(super) deadline: Option<f64>,
    /// The seconds that each VM takes to send or receive a GiB.
    pub(super) per_gib: Vec<f64>,
    pub(super) types: Vec<VmType>,
    pub(super) type_of: Vec<usize>,
    /// Only generic solvers need it.
    pub(super) guide: OnceLock<Guide>,
}

/// VMs that can stand in for each other.
#[derive(Clone, Debug, PartialEq)]
pub struct VmType {
    /// The VMs, of which there is at least one.
    pub vms: Vec<Bin>,
    /// Their frequencies, from the full one downward.
    pub gears: Vec<Gear>,
}

/// A frequency at which a VM can run a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gear {
    /// Its share of the full speed.
    pub frequency: f64,
    /// The factor by which a task takes longer.
    pub stretch: f64,
    /// The watts that a task adds to those of the idle VM.
    pub added: f64,
}

impl Workflow {
    /// The same tasks and VMs without edges, levels or deadline.
    pub fn tasks(&self) -> &Mapping {
        &self.tasks
    }

    /// Which tasks wait for which.
    #[doc(hidden)]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What is minimised: seconds of makespan, or Wh.
    pub fn objective(&self) -> Objective {
        self.tasks.objective()
    }

    /// The seconds within which every task must end.
    pub fn deadline(&self) -> Option<f64> {
        self.deadline
    }

    /// The latest makespan that counts as meeting the deadline. It is infinite without one.
    #[doc(hidden)]
    pub fn latest_end(&self) -> f64 {
        self.deadline.map_or(f64::INFINITY, |deadline| deadline * Mapping::SLACK)
    }

    /// A VM's power and reliability.
    #[inline]
    pub(crate) fn machine(&self, vm: Bin) -> &Machine {
        &self.tasks.machines()[vm]
    }

    /// The VMs, grouped.
    #[doc(hidden)]
    pub fn types(&self) -> &[VmType] {
        &self.types
    }

    /// The index of a VM's type.
    #[inline]
    #[doc(hidden)]
    pub fn type_of(&self, vm: Bin) -> usize {
        self.type_of[vm]
    }

    /// A VM's frequencies, from the full one downward.
    #[inline]
    #[doc(hidden)]
    pub fn gears(&self, vm: Bin) -> &[Gear] {
        &self.types[self.type_of[vm]].gears
    }

    /// A task's seconds on a VM in one of its gears: infinite if it is forbidden or unreliable.
    #[inline]
    #[doc(hidden)]
    pub fn seconds(&self, task: Item, vm: Bin, gear: usize) -> f64 {
        let seconds = self.tasks.times(task)[vm] * self.gears(vm)[gear].stretch;
        let machine = self.machine(vm);
        let lasts = || machine.is_reliable(seconds, self.tasks.reliability(task));
        if machine.failure_rate == 0.0 || lasts() { seconds } else { f64::INFINITY }
    }

    /// The seconds that so many GiB take between two VMs.
    #[inline]
    #[doc(hidden)]
    pub fn transfer(&self, data: f64, from: Bin, to: Bin) -> f64 {
        if from == to { 0.0 } else { data * self.per_gib[from].max(self.per_gib[to]) }
    }

    /// The steps that one pass over the tasks and edges counts for.
    pub(crate) fn pass_effort(&self) -> Effort {
        1 + (2 * self.items() + self.graph.edges()) as Effort / 8
    }
}
