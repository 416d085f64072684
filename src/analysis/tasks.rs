//! The analysis of tasks on VMs.

use crate::engine::{Bin, Problem};
use crate::problems::mapping::{Mapping, Objective, Usage};
use crate::problems::timed_mapping::{self, TimedMapping};
use crate::problems::workflow::{self, Workflow};

/// A mapping or a workflow under an answer.
pub struct TaskAnalysis {
    pub(crate) task_count: usize,
    pub(crate) vm_count: usize,
    pub(crate) used_vm_count: usize,
    pub(crate) objective: Objective,
    pub(crate) makespan: f64,
    pub(crate) deadline: Option<f64>,
    /// `None` if some VM has no power, since a sum would then mislead.
    pub(crate) energy: Option<TaskEnergy>,
    /// The share of the makespan for which the used VMs work, if it is not 0.
    pub(crate) utilisation: Option<f64>,
    /// The tasks that run at a lower frequency.
    pub(crate) slowed_task_count: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct TaskEnergy {
    pub busy_wh: f64,
    pub idle_wh: f64,
}

/// A timed mapping under an answer.
pub struct TimedTaskAnalysis {
    pub(crate) task_count: usize,
    pub(crate) vm_count: usize,
    pub(crate) max_wait: Option<f64>,
    pub(crate) usage: timed_mapping::Usage,
}

impl TaskAnalysis {
    pub(crate) fn from_mapping(problem: &Mapping, assignment: &[Bin]) -> Self {
        Self::new(problem, problem.usage(assignment), problem.deadline())
    }

    pub(crate) fn from_workflow(problem: &Workflow, schedule: &workflow::Schedule) -> Self {
        let slowed_task_count = schedule.slots.iter().filter(|slot| slot.gear > 0).count();
        let tasks = Self::new(problem.tasks(), problem.usage(schedule), problem.deadline());
        Self { slowed_task_count, ..tasks }
    }

    fn new(problem: &Mapping, usage: Usage, deadline: Option<f64>) -> Self {
        let Usage { seconds, makespan, busy_energy, idle_energy } = usage;
        let used_vm_count = seconds.iter().flatten().count();
        let busy_seconds: f64 = seconds.iter().flatten().sum();
        Self {
            task_count: problem.items(),
            vm_count: problem.bins(),
            used_vm_count,
            objective: problem.objective(),
            makespan,
            deadline,
            energy: has_power(problem)
                .then_some(TaskEnergy { busy_wh: busy_energy, idle_wh: idle_energy }),
            utilisation: (makespan > 0.0).then(|| busy_seconds / (used_vm_count as f64 * makespan)),
            slowed_task_count: 0,
        }
    }
}

impl TimedTaskAnalysis {
    pub(crate) fn new(problem: &TimedMapping, schedule: &timed_mapping::Schedule) -> Self {
        Self {
            task_count: problem.items(),
            vm_count: problem.bins(),
            max_wait: problem.max_wait(),
            usage: problem.usage(schedule),
        }
    }
}

/// Whether the power of every VM is known.
pub(super) fn has_power(problem: &Mapping) -> bool {
    problem.objective() == Objective::Energy || problem.machines().iter().all(|vm| vm.busy > 0.0)
}
