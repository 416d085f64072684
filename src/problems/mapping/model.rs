use std::borrow::Cow;

use super::costs::Costs;
use super::{Objective, ProportionalModel};
use crate::energy::watt_hours;
use crate::engine::{Bin, Item, Problem};
use crate::problems::Ids;

/// A validated mapping problem. Its items are tasks and its bins are VMs.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(super) task_ids: Ids,
    pub(super) vm_ids: Ids,
    pub(super) objective: Objective,
    pub(super) deadline: Option<f64>,
    pub(super) machines: Vec<Machine>,
    pub(super) row_of: Vec<usize>,
    /// The seconds on each VM, row by row. Empty if they are computed from `lengths`.
    pub(super) times: Vec<f64>,
    /// The length of each row. Empty if `times` is stored.
    pub(super) lengths: Vec<f64>,
    /// One VM for each distinct column of times, and the number of VMs that share the column.
    pub(super) columns: Vec<(Bin, usize)>,
    /// The greatest common divisor of the allowed times, if all are whole and not all are 0.
    pub(super) time_divisor: Option<f64>,
    pub(super) proportional: Option<ProportionalModel>,
    /// The reliability that each row needs.
    pub(super) reliabilities: Vec<f64>,
    /// In order, the cells of `times` that reliability or the deadline made infinite, with the
    /// seconds that were stated for them.
    pub(super) ruled_out: Vec<(usize, f64)>,
    pub(super) costs: Costs,
}

/// One VM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Machine {
    /// Watts while it is on and waits for the makespan; 0 if no power was given.
    pub idle: f64,
    /// Watts while it runs a task, never below `idle`.
    pub busy: f64,
    /// Whether it is on even without a task.
    pub always_on: bool,
    /// The length that it works off in a second.
    pub speed: Option<f64>,
    /// Failures a second.
    pub failure_rate: f64,
}

impl Machine {
    /// The Wh that it draws while it works for so long, and while it then waits for the `end`.
    pub fn energy(&self, work: f64, end: f64) -> [f64; 2] {
        [watt_hours(self.busy, work), watt_hours(self.idle, end - work)]
    }

    /// The chance that it runs for so long without failing.
    pub fn survival(&self, seconds: f64) -> f64 {
        libm::exp(-self.failure_rate * seconds)
    }

    /// Whether it lasts for so long with a chance of at least `reliability`.
    pub fn is_reliable(&self, seconds: f64, reliability: f64) -> bool {
        reliability == 0.0 || self.survival(seconds) * Mapping::SLACK >= reliability
    }
}

impl Mapping {
    /// The factor by which a deadline or a reliability may be missed, so that rounding in binary
    /// does not break what holds in decimals. A proof must allow for it.
    pub const SLACK: f64 = 1.0 + 5e-10;

    /// The names of the tasks.
    pub fn task_ids(&self) -> &Ids {
        &self.task_ids
    }

    /// The names of the VMs.
    pub fn vm_ids(&self) -> &Ids {
        &self.vm_ids
    }

    /// What is minimised: seconds of makespan, or Wh.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The seconds within which every task must end.
    pub fn deadline(&self) -> Option<f64> {
        self.deadline
    }

    /// The VMs.
    #[doc(hidden)]
    pub fn machines(&self) -> &[Machine] {
        &self.machines
    }

    /// A task's seconds on each VM: infinite where it is forbidden, would be unreliable, or would
    /// outlast the deadline on its own. Requires the stored table, which every workflow has;
    /// [`get_times`](Self::get_times) does not.
    #[inline]
    #[doc(hidden)]
    pub fn times(&self, task: Item) -> &[f64] {
        &self.times[self.cell(task, 0)..][..self.bins()]
    }

    /// Like [`times`](Self::times), but computes the row if the table is not stored.
    #[inline]
    pub(crate) fn get_times(&self, task: Item) -> Cow<'_, [f64]> {
        if self.has_table() {
            return Cow::Borrowed(self.times(task));
        }
        Cow::Owned(self.compute_row(self.row_of[task]))
    }

    fn compute_row(&self, row: usize) -> Vec<f64> {
        if self.reliabilities[row] > 0.0 {
            return (0..self.bins()).map(|vm| self.compute_time(row, vm)).collect();
        }
        // Without a reliability the loop needs no call to `exp`, and no lookup by row.
        let length = self.lengths[row];
        let times = self.machines.iter().map(|machine| length / machine.speed.unwrap_or(0.0));
        times
            .map(|seconds| if self.is_in_time(seconds) { seconds } else { f64::INFINITY })
            .collect()
    }

    /// One entry of [`get_times`](Self::get_times).
    #[inline]
    pub(crate) fn get_time(&self, task: Item, vm: Bin) -> f64 {
        self.get_row_time(self.row_of[task], vm)
    }

    /// The tasks as integer sizes and the VMs as speeds, if the VMs differ only in speed.
    pub(crate) fn get_proportional_model(&self) -> Option<&ProportionalModel> {
        self.proportional.as_ref()
    }

    #[inline]
    pub(super) fn has_table(&self) -> bool {
        self.lengths.is_empty()
    }

    pub(super) fn count_rows(&self) -> usize {
        self.reliabilities.len()
    }

    /// The seconds of `row` on each distinct column, each with the number of VMs in that column.
    pub(super) fn iter_distinct_times(&self, row: usize) -> impl Iterator<Item = (f64, usize)> {
        self.columns.iter().map(move |&(vm, vm_count)| (self.get_row_time(row, vm), vm_count))
    }

    #[inline]
    fn get_row_time(&self, row: usize, vm: Bin) -> f64 {
        match self.times.get(row * self.bins() + vm) {
            Some(&seconds) => seconds,
            None => self.compute_time(row, vm),
        }
    }

    #[inline]
    fn compute_time(&self, row: usize, vm: Bin) -> f64 {
        let allowed = |&seconds: &f64| self.allows_time(row, vm, seconds);
        self.get_stated_row_time(row, vm).filter(allowed).unwrap_or(f64::INFINITY)
    }

    /// Whether a task of `row` that takes `seconds` on `vm` meets the deadline and its reliability.
    #[inline]
    pub(super) fn allows_time(&self, row: usize, vm: Bin, seconds: f64) -> bool {
        self.is_in_time(seconds) && self.machines[vm].is_reliable(seconds, self.reliabilities[row])
    }

    /// A task's seconds on a VM, whatever its reliability and the deadline, unless it is forbidden.
    pub(crate) fn stated_time(&self, task: Item, vm: Bin) -> Option<f64> {
        self.get_stated_row_time(self.row_of[task], vm)
    }

    #[inline]
    pub(super) fn get_stated_row_time(&self, row: usize, vm: Bin) -> Option<f64> {
        if let Some(length) = self.lengths.get(row) {
            return self.machines[vm].speed.map(|speed| length / speed);
        }
        let cell = row * self.bins() + vm;
        Some(self.times[cell]).filter(|seconds| seconds.is_finite()).or_else(|| {
            let at = self.ruled_out.binary_search_by_key(&cell, |entry| entry.0).ok()?;
            Some(self.ruled_out[at].1)
        })
    }

    /// The least allowed chance that a task's VM does not fail while it runs.
    pub(crate) fn reliability(&self, task: Item) -> f64 {
        self.reliabilities[self.row_of[task]]
    }

    /// Whether work that ends after so many seconds meets the deadline.
    pub(crate) fn is_in_time(&self, seconds: f64) -> bool {
        self.deadline.is_none_or(|deadline| seconds <= deadline * Self::SLACK)
    }

    /// Where a pair lies in the tables.
    #[inline]
    pub(super) fn cell(&self, task: Item, vm: Bin) -> usize {
        self.row_of[task] * self.bins() + vm
    }
}
