//! How long a best schedule can take. The shorter this is, the stronger the model.

use super::Workflow;
use crate::energy::watt_hours;
use crate::engine::{Bin, Item, Problem};
use crate::problems::mapping::{Mapping, Objective};

impl Workflow {
    /// Seconds by which some best schedule ends, if one costs no more than `ceiling`.
    pub(super) fn horizon(&self, ceiling: Option<f64>) -> f64 {
        // Where nothing waits without cause, some task or transfer is always under way.
        let slowest = self.per_gib.iter().copied().fold(0.0, f64::max);
        let longest = |task| {
            let data = self.graph.parents(task).iter().map(|link| link.data).fold(0.0, f64::max);
            self.ways(task).map(|(_, _, seconds)| seconds).fold(0.0, f64::max) + data * slowest
        };
        let serial: f64 = (0..self.items()).map(longest).sum();
        let affordable = ceiling.map_or(f64::INFINITY, |ceiling| self.affordable(ceiling));
        (serial.min(affordable) * Mapping::SLACK).min(self.latest_end())
    }

    /// The longest makespan that `ceiling` could pay for.
    fn affordable(&self, ceiling: f64) -> f64 {
        if self.objective() == Objective::Makespan {
            return ceiling;
        }
        let cheapest = |task| {
            let ways = self.ways(task);
            let costs = ways.map(|(vm, gear, s)| watt_hours(self.running_rate(vm, gear), s));
            costs.fold(f64::INFINITY, f64::min)
        };
        let left = ceiling * Mapping::SLACK - (0..self.items()).map(cheapest).sum::<f64>();
        let least_idle = (0..self.bins()).map(|vm| self.standing_rate(vm));
        let watts = self.time_rate(|_| false).max(least_idle.fold(f64::INFINITY, f64::min));
        if watts > 0.0 { left.max(0.0) / watt_hours(watts, 1.0) } else { f64::INFINITY }
    }

    /// Each VM and gear in which a task may run, with its seconds.
    pub(super) fn ways(&self, task: Item) -> impl Iterator<Item = (Bin, usize, f64)> {
        let gears = move |vm| {
            (0..self.gears(vm).len()).map(move |gear| (vm, gear, self.seconds(task, vm, gear)))
        };
        (0..self.bins()).flat_map(gears).filter(|(_, _, seconds)| seconds.is_finite())
    }
}
