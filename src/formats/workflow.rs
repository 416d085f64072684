//! Workflows in files.

use std::time::Duration;

use super::{Answer, Documented, Run};
use crate::analysis::report_data::{ReportData, TasksData};
use crate::analysis::{Analysis, TaskAnalysis};
use crate::engine::Bin;
use crate::problems::mapping::Workload;
use crate::problems::workflow::{Schedule, Slot, Workflow};
use crate::problems::{Ids, Invalid};

impl Documented for Workflow {
    const NAME: &str = "workflow";
    const BASELINE: &str = "heft";
    const WRITING: Duration = Duration::from_nanos(1_500);
    type Description = Workload;

    fn build(workload: &Workload) -> Result<Self, Invalid> {
        Self::new(workload)
    }

    fn unit(&self) -> &'static str {
        self.tasks().unit()
    }

    fn item_ids(&self) -> &Ids {
        self.tasks().task_ids()
    }

    fn get_bin_ids(&self) -> Option<&Ids> {
        Some(self.tasks().vm_ids())
    }

    fn write_answer(&self, schedule: &Schedule) -> Answer {
        let (tasks, vms) = (self.tasks().task_ids(), self.tasks().vm_ids());
        let run = |task: usize| {
            let (vm, Slot { start, end, gear }) = (schedule.vms[task], schedule.slots[task]);
            let frequency = (gear > 0).then(|| self.gears(vm)[gear].frequency);
            Run { task: tasks.name(task).into(), vm: vms.name(vm).into(), start, end, frequency }
        };
        let runs = self.order_of(schedule).into_iter().map(run).collect();
        Answer { schedule: Some(runs), ..Answer::new(tasks, vms, &schedule.vms) }
    }

    fn read_answer(&self, answer: &Answer) -> Result<Schedule, Invalid> {
        let (tasks, vm_ids) = (self.tasks().task_ids(), self.tasks().vm_ids());
        let vms = answer.indices(tasks, vm_ids)?;
        let runs = answer.runs(tasks, vm_ids, &vms)?.into_iter().zip(&vms);
        let slots = runs.map(|(run, &vm)| match run {
            Some((index, run)) => slot(self, run, vm).map_err(|e| e.at_entry("schedule", index)),
            None => Ok(Slot::default()),
        });
        Ok(Schedule { slots: slots.collect::<Result<_, _>>()?, vms })
    }

    fn portray(&self, schedule: &Schedule) -> Option<ReportData<'_>> {
        Some(ReportData::Tasks(TasksData::from_workflow(self, schedule)))
    }

    fn analyse(&self, schedule: &Schedule) -> Option<Analysis<'_>> {
        Some(Analysis::Tasks(TaskAnalysis::from_workflow(self, schedule)))
    }
}

fn slot(problem: &Workflow, run: &Run, vm: Bin) -> Result<Slot, Invalid> {
    let (frequency, gears) = (run.frequency.unwrap_or(1.0), problem.gears(vm));
    let gear = gears.iter().position(|gear| gear.frequency == frequency).ok_or_else(|| {
        let known: Vec<_> = gears.iter().map(|gear| gear.frequency.to_string()).collect();
        let cause = format!("VM `{}` has no frequency of {frequency}", run.vm);
        Invalid::new(cause, format!("choose from {}", known.join(", "))).at("frequency")
    })?;
    Ok(Slot { start: run.start, end: run.end, gear })
}
