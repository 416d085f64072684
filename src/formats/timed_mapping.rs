//! Timed mapping in files.

use std::time::Duration;

use super::{Answer, Documented, Run};
use crate::analysis::report_data::{ReportData, TasksData};
use crate::analysis::{Analysis, TimedTaskAnalysis, Unit};
use crate::engine::Problem;
use crate::math::SharedSort;
use crate::problems::timed_mapping::{Job, Schedule, TimedMapping, Workload};
use crate::problems::{Ids, Invalid, decimal};

impl Documented for TimedMapping {
    const NAME: &str = "timed-mapping";
    const WRITING: Duration = Duration::from_nanos(1_000);
    type Description = Workload;

    fn build(workload: &Workload) -> Result<Self, Invalid> {
        Self::new(workload)
    }

    fn unit(&self) -> &'static str {
        Unit::WattHour.get_symbol()
    }

    fn item_ids(&self) -> &Ids {
        self.task_ids()
    }

    fn get_bin_ids(&self) -> Option<&Ids> {
        Some(self.vm_ids())
    }

    fn write_answer(&self, Schedule { vms, starts }: &Schedule) -> Answer {
        let run = |task: usize| Run {
            task: self.task_ids().name(task).into(),
            vm: self.vm_ids().name(vms[task]).into(),
            start: starts[task],
            end: starts[task] + self.jobs()[task].duration,
            frequency: None,
        };
        let mut runs: Vec<_> = (0..self.items()).map(run).collect();
        runs.sort_by_scalar(|entry| entry.start);
        Answer { schedule: Some(runs), ..Answer::new(self.task_ids(), self.vm_ids(), vms) }
    }

    fn read_answer(&self, answer: &Answer) -> Result<Schedule, Invalid> {
        let vms = answer.indices(self.task_ids(), self.vm_ids())?;
        if answer.schedule.is_none() {
            return Ok(self.finish(&vms).unwrap_or(Schedule { vms, starts: Vec::new() }));
        }
        let runs = answer.runs(self.task_ids(), self.vm_ids(), &vms)?.into_iter().zip(self.jobs());
        let starts = runs.map(|(run, job)| match run {
            Some((index, run)) => start(run, job).map_err(|e| e.at_entry("schedule", index)),
            None => Ok(0.0),
        });
        Ok(Schedule { starts: starts.collect::<Result<_, _>>()?, vms })
    }

    fn portray(&self, schedule: &Schedule) -> Option<ReportData<'_>> {
        Some(ReportData::Tasks(TasksData::from_timed_mapping(self, schedule)))
    }

    fn analyse(&self, schedule: &Schedule) -> Option<Analysis<'_>> {
        Some(Analysis::TimedTasks(TimedTaskAnalysis::new(self, schedule)))
    }
}

fn start(run: &Run, job: &Job) -> Result<f64, Invalid> {
    if run.frequency.is_some_and(|frequency| frequency != 1.0) {
        return Err(Invalid::new("these VMs have one frequency", "remove it").at("frequency"));
    }
    let end = run.start + job.duration;
    if (run.end - end).abs() > 2.0 * TimedMapping::TOLERANCE {
        let cause = format!("task `{}` takes {} s", run.task, job.duration);
        return Err(Invalid::new(cause, format!("give {}", decimal(end))).at("end"));
    }
    Ok(run.start)
}
