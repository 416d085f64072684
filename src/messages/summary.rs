//! The rows of any analysis, in the order of a summary.

use super::row::{Row, RowList};
use super::{fleet, plan, tasks, terms};
use crate::analysis::Analysis;

pub(crate) fn list_rows(analysis: &Analysis) -> Vec<Row> {
    let is_estimated = analysis.as_fleet().is_some_and(|fleet| fleet.is_estimated);
    let mut list = RowList { rows: Vec::new(), is_estimated };
    if let Some(fleet) = analysis.as_fleet() {
        terms::add_term_rows(&mut list, fleet);
    }
    match analysis {
        Analysis::Fleet(fleet) => match &fleet.plan {
            Some(plan) => plan::add_plan_rows(&mut list, fleet, plan),
            None => fleet::add_placement_rows(&mut list, fleet),
        },
        Analysis::Tasks(analysis) => tasks::add_task_rows(&mut list, analysis),
        Analysis::TimedTasks(analysis) => tasks::add_timed_task_rows(&mut list, analysis),
    }
    list.rows
}
