//! When each task runs, and what the VMs draw meanwhile.

use crate::analysis::tasks::has_power;
use crate::energy::{FULL, power_over_time};
use crate::engine::{Bin, Problem};
use crate::problems::mapping::{Mapping, Usage};
use crate::problems::timed_mapping::{self, TimedMapping};
use crate::problems::workflow::{self, Workflow};

/// Tasks under an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct TasksData<'a> {
    /// The ids of the VMs.
    pub vms: Vec<&'a str>,
    /// Every task, in order. Those of a mapping follow each other on their VM in that order.
    pub tasks: Vec<TaskData<'a>>,
    /// Seconds, and the watts of all VMs from then on. It is empty if some VM has no power.
    pub power: Vec<(f64, f64)>,
}

/// One task's time on its VM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskData<'a> {
    /// Its id.
    pub id: &'a str,
    /// An index into the VMs.
    pub vm: Bin,
    /// The second at which it starts.
    pub start: f64,
    /// The second at which it ends.
    pub end: f64,
    /// The share of the VM's full speed that it takes.
    pub share: f64,
}

impl<'a> TasksData<'a> {
    pub(crate) fn from_mapping(problem: &'a Mapping, assignment: &[Bin]) -> Self {
        let mut free = vec![0.0; problem.bins()];
        let runs = assignment.iter().enumerate().map(|(task, &vm)| {
            let (start, machine) = (free[vm], problem.machines()[vm]);
            free[vm] += problem.stated_time(task, vm).unwrap_or(0.0);
            let id = problem.task_ids().name(task);
            (TaskData { id, vm, start, end: free[vm], share: 1.0 }, machine.busy - machine.idle)
        });
        Self::on_machines(problem, &problem.usage(assignment), runs)
    }

    pub(crate) fn from_workflow(problem: &'a Workflow, schedule: &workflow::Schedule) -> Self {
        let runs = problem.tasks().task_ids().iter().zip(&schedule.vms).zip(&schedule.slots);
        let runs = runs.map(|((id, &vm), &workflow::Slot { start, end, gear })| {
            let gear = problem.gears(vm)[gear];
            (TaskData { id, vm, start, end, share: gear.frequency }, gear.added)
        });
        Self::on_machines(problem.tasks(), &problem.usage(schedule), runs)
    }

    pub(crate) fn from_timed_mapping(
        problem: &'a TimedMapping,
        schedule: &timed_mapping::Schedule,
    ) -> Self {
        let tasks = problem.jobs().iter().enumerate().map(|(task, job)| TaskData {
            id: problem.task_ids().name(task),
            vm: schedule.vms[task],
            start: schedule.starts[task],
            end: schedule.starts[task] + job.duration,
            share: job.cpu as f64 / FULL as f64,
        });
        let (vms, power) = (problem.vm_ids().iter().collect(), problem.power_over_time(schedule));
        Self { vms, tasks: tasks.collect(), power }
    }

    /// `runs` are the tasks, each with the watts that it adds to those of its idle VM.
    fn on_machines(
        problem: &'a Mapping,
        usage: &Usage,
        runs: impl Iterator<Item = (TaskData<'a>, f64)>,
    ) -> Self {
        let (tasks, added): (Vec<_>, Vec<_>) = runs.unzip();
        let (machines, mut power) = (problem.machines(), Vec::new());
        if has_power(problem) {
            let on = machines.iter().zip(&usage.seconds).filter(|(_, work)| work.is_some());
            let idle = (0.0, usage.makespan, on.map(|(vm, _)| vm.idle).sum());
            let work = tasks.iter().zip(added).map(|(task, watts)| (task.start, task.end, watts));
            power = power_over_time(work.chain([idle]));
        }
        Self { vms: problem.vm_ids().iter().collect(), tasks, power }
    }
}
