//! Mapping in files.

use super::{Answer, Documented};
use crate::analysis::report_data::{ReportData, TasksData};
use crate::analysis::{Analysis, TaskAnalysis, Unit};
use crate::engine::Bin;
use crate::problems::mapping::{Mapping, Objective, Workload};
use crate::problems::{Ids, Invalid};

impl Documented for Mapping {
    const NAME: &str = "mapping";
    type Description = Workload;

    fn build(workload: &Workload) -> Result<Self, Invalid> {
        Self::new(workload)
    }

    fn unit(&self) -> &'static str {
        match self.objective() {
            Objective::Makespan => Unit::Second.get_symbol(),
            Objective::Energy => Unit::WattHour.get_symbol(),
        }
    }

    fn item_ids(&self) -> &Ids {
        self.task_ids()
    }

    fn get_bin_ids(&self) -> Option<&Ids> {
        Some(self.vm_ids())
    }

    fn write_answer(&self, assignment: &Vec<Bin>) -> Answer {
        Answer::new(self.task_ids(), self.vm_ids(), assignment)
    }

    fn read_answer(&self, answer: &Answer) -> Result<Vec<Bin>, Invalid> {
        answer.indices(self.task_ids(), self.vm_ids())
    }

    fn portray(&self, assignment: &Vec<Bin>) -> Option<ReportData<'_>> {
        Some(ReportData::Tasks(TasksData::from_mapping(self, assignment)))
    }

    fn analyse(&self, assignment: &Vec<Bin>) -> Option<Analysis<'_>> {
        Some(Analysis::Tasks(TaskAnalysis::from_mapping(self, assignment)))
    }
}
