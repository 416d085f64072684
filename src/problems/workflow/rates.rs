//! Both objectives in one form: a rate for each second of work, and one for each of the makespan.

use super::Workflow;
use crate::energy::watt_hours;
use crate::engine::{Bin, Problem};
use crate::problems::mapping::Objective;

impl Workflow {
    /// What a second of work in a gear adds to the objective, in joules.
    #[inline]
    pub(crate) fn running_rate(&self, vm: Bin, gear: usize) -> f64 {
        if self.objective() == Objective::Energy { self.gears(vm)[gear].added } else { 0.0 }
    }

    /// What a VM that is on adds to the objective for each second of the makespan, in joules.
    #[inline]
    pub(crate) fn standing_rate(&self, vm: Bin) -> f64 {
        if self.objective() == Objective::Energy { self.machine(vm).idle } else { 0.0 }
    }

    /// The [`standing_rate`](Self::standing_rate) that a VM's first task sets off.
    #[inline]
    pub(crate) fn opening_rate(&self, vm: Bin) -> f64 {
        if self.machine(vm).always_on { 0.0 } else { self.standing_rate(vm) }
    }

    /// What a second of the makespan costs while these VMs have tasks.
    pub(crate) fn time_rate(&self, is_used: impl Fn(Bin) -> bool) -> f64 {
        let on = (0..self.bins()).filter(|&vm| is_used(vm) || self.machine(vm).always_on);
        match self.objective() {
            Objective::Makespan => 1.0,
            Objective::Energy => on.fold(0.0, |sum, vm| sum + self.machine(vm).idle),
        }
    }

    /// The objective that a cost in seconds or joules stands for.
    pub(crate) fn objective_of(&self, cost: f64) -> f64 {
        if self.objective() == Objective::Energy { watt_hours(cost, 1.0) } else { cost }
    }
}
