//! What every part of the page needs.

use crate::analysis::{Analysis, FleetAnalysis, PlanAnalysis, Unit};
use crate::formats::Solution;
use crate::messages::get_caveat;

#[derive(Clone, Copy)]
pub(super) struct ReportContext<'a> {
    pub solution: &'a Solution,
    pub analysis: Option<&'a Analysis<'a>>,
}

impl<'a> ReportContext<'a> {
    pub fn get_fleet(self) -> Option<&'a FleetAnalysis<'a>> {
        self.analysis?.as_fleet()
    }

    pub fn get_plan(self) -> Option<&'a PlanAnalysis<'a>> {
        self.get_fleet()?.plan.as_ref()
    }

    /// Returns the unit of the objective.
    pub fn get_unit(self) -> Unit<'static> {
        Unit::from_symbol(self.solution.unit)
    }

    pub fn is_estimated(self) -> bool {
        self.solution.premises.is_estimated()
    }

    /// An attempt with violations is no plan to act on, and achieves no saving.
    pub fn has_violations(self) -> bool {
        !self.solution.violations.is_empty()
    }

    /// Completes the `label` of a figure that rests on watts.
    pub fn label_energy(self, label: &str) -> String {
        label.to_owned() + get_caveat(self.is_estimated())
    }

    /// Completes the `label` of a figure in the unit of the objective.
    pub fn label_objective(self, label: &str) -> String {
        label.to_owned() + get_caveat(self.is_estimated() && self.get_unit().is_power_or_energy())
    }
}
