//! The analysis of an answer to any built-in problem.

use super::{FleetAnalysis, TaskAnalysis, TimedTaskAnalysis};

/// What explains the objective of a complete answer. It borrows the problem for its ids.
pub enum Analysis<'a> {
    /// A placement or a redistribution.
    Fleet(Box<FleetAnalysis<'a>>),
    /// A mapping or a workflow.
    Tasks(TaskAnalysis),
    /// A timed mapping.
    TimedTasks(TimedTaskAnalysis),
}

impl<'a> Analysis<'a> {
    /// Returns the analysis of the fleet, if the problem has one.
    pub fn as_fleet(&self) -> Option<&FleetAnalysis<'a>> {
        match self {
            Self::Fleet(fleet) => Some(fleet),
            Self::Tasks(_) | Self::TimedTasks(_) => None,
        }
    }

    /// Records that the plan has violations, so that it saves nothing and switches no host off.
    pub(crate) fn mark_invalid(&mut self) {
        if let Self::Fleet(fleet) = self
            && let Some(plan) = &mut fleet.plan
        {
            plan.is_valid = false;
            plan.saving = None;
        }
    }
}
