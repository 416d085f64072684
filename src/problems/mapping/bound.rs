//! What can be proved about every mapping.

use super::{Mapping, Objective};
use crate::energy::watt_hours;
use crate::engine::{Bin, Bound, Meter, Problem};
use crate::math::balance::Balance;
use crate::math::{ROUNDING, SharedSort};
use crate::problems::Shown;

impl Mapping {
    /// The linear relaxation, in the objective's unit. The VMs that are `on` idle until the end.
    /// Any other is charged as if it were busy for as long as it is on.
    pub(crate) fn balance(&self, on: impl Fn(Bin) -> bool) -> Balance<'_> {
        let mut balance = self.makespan_balance();
        if self.objective == Objective::Energy {
            let idle = |vm: Bin| if on(vm) { self.machines[vm].idle } else { 0.0 };
            let running = |vm: Bin| watt_hours(self.machines[vm].busy - idle(vm), 1.0);
            balance.running = (0..self.bins()).map(running).collect();
            balance.standing = watt_hours((0..self.bins()).map(idle).sum(), 1.0);
            balance.deadline =
                self.deadline.map_or(f64::INFINITY, |deadline| deadline * Self::SLACK);
        }
        balance
    }

    /// The linear relaxation of the shortest makespan, whatever the objective.
    pub(crate) fn makespan_balance(&self) -> Balance<'_> {
        Balance {
            task_count: self.items(),
            get_times: Box::new(|task| self.get_times(task)),
            running: vec![0.0; self.bins()],
            standing: 1.0,
            deadline: f64::INFINITY,
        }
    }

    pub(super) fn first_bound(&self, meter: &mut Meter) -> Bound {
        let mut fastest = match self.fastest_times() {
            Ok(fastest) => fastest,
            Err(reasons) => return Bound::Infeasible(reasons),
        };
        // Of the longest tasks, one more than there are VMs, two share a VM.
        fastest.sort_by_scalar(|&entry| -entry);
        let pair = fastest
            .get(self.bins().saturating_sub(1)..=self.bins())
            .map_or(0.0, |pair| pair.iter().sum());
        let mut makespan = fastest.first().map_or(0.0, |longest| longest.max(pair));
        if let Some(model) = &self.proportional {
            makespan = makespan.max(model.compute_lower_bound() * (1.0 - ROUNDING));
        } else if self.objective == Objective::Makespan || self.deadline.is_some() {
            let relaxed =
                meter.within(meter.left() / 2, |meter| self.makespan_balance().prices(meter));
            makespan = makespan.max(relaxed.bound);
        }
        match self.convert_makespan_bound(makespan) {
            Bound::Unknown => {
                Bound::AtLeast(self.balance(|vm| self.machines[vm].always_on).compute_bound(meter))
            }
            bound => bound,
        }
    }

    /// What follows for the objective if no assignment ends before `makespan`.
    pub(crate) fn convert_makespan_bound(&self, makespan: f64) -> Bound {
        let makespan = self.round_up(makespan);
        if let Some(deadline) = self.deadline.filter(|_| !self.is_in_time(makespan)) {
            let reason = format!(
                "the tasks need at least {:.6} s on these VMs, and the deadline is {} s",
                Shown(makespan),
                Shown(deadline)
            );
            return Bound::Infeasible(vec![reason]);
        }
        match self.objective {
            Objective::Makespan => Bound::AtLeast(makespan),
            Objective::Energy => Bound::Unknown,
        }
    }

    /// Raises a bound on the makespan to a multiple of the times' common divisor, if all are whole.
    fn round_up(&self, makespan: f64) -> f64 {
        self.time_divisor.map_or(makespan, |divisor| (makespan / divisor).ceil() * divisor)
    }

    /// Whether every allowed time is an integer.
    pub(crate) fn has_integer_times(&self) -> bool {
        self.time_divisor.is_some()
    }

    /// Each task's seconds on its fastest VM, or why some task has none.
    pub(crate) fn fastest_times(&self) -> Result<Vec<f64>, Vec<String>> {
        let find_fastest = |row| {
            self.iter_distinct_times(row).fold(f64::INFINITY, |least, time| time.0.min(least))
        };
        let by_row: Vec<_> = (0..self.count_rows()).map(find_fastest).collect();
        let fastest: Vec<_> = self.row_of.iter().map(|&row| by_row[row]).collect();
        let homeless: Vec<_> =
            (0..self.items()).filter(|&task| fastest[task].is_infinite()).collect();
        if homeless.is_empty() { Ok(fastest) } else { Err(self.why_homeless(&homeless)) }
    }

    fn why_homeless(&self, tasks: &[usize]) -> Vec<String> {
        let task = tasks[0];
        let allowed = || (0..self.bins()).filter_map(|vm| Some((vm, self.stated_time(task, vm)?)));
        let reliable = allowed()
            .filter(|&(vm, time)| self.machines[vm].is_reliable(time, self.reliability(task)));
        let cause = match (reliable.map(|(_, time)| time).reduce(f64::min), self.deadline) {
            (Some(time), Some(deadline)) => {
                format!(
                    "takes {} s on the fastest VM that it may use, and the deadline is {} s",
                    Shown(time),
                    Shown(deadline)
                )
            }
            _ if allowed().next().is_some() => {
                format!("has a reliability of {} on no VM", self.reliability(task))
            }
            _ => "may run on no VM".to_owned(),
        };
        let mut reasons = vec![format!("task {} {cause}", self.task_ids.name(task))];
        if tasks.len() > 1 {
            reasons.push(format!("no VM can take {} either", self.task_ids.list(&tasks[1..])));
        }
        reasons
    }
}
