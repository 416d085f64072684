//! What a report draws of an answer, as plain data in the user's ids.

mod fleet;
mod savings_curve;
mod tasks;

pub use fleet::{FleetData, HostData, HostState, MoveData, PlanData, VmData};
pub use tasks::{TaskData, TasksData};

/// The data for the charts and tables of a report.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ReportData<'a> {
    /// VMs on hosts.
    Fleet(FleetData<'a>),
    /// Tasks on VMs, over time.
    Tasks(TasksData<'a>),
}
