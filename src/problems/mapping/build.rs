//! Makes the model from a workload.

use std::iter::repeat_n;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::costs::Costs;
use super::validate::{refuse_workflow_keys, validate};
use super::{Machine, Mapping, ProportionalModel, Task, Vm, Workload};
use crate::engine::Bin;
use crate::math::gcd;
use crate::problems::{Ids, Invalid, limits};

/// The most cells of a table of lengths over speeds that a mapping stores.
const MAX_STORED_CELLS: usize = 1 << 20;
/// Whole numbers up to this value are exact in an `f64`.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;

impl Mapping {
    /// Validates a workload.
    pub fn new(workload: &Workload) -> Result<Self, Invalid> {
        refuse_workflow_keys(workload)?;
        let mut mapping = Self::build(workload, workload.deadline, MAX_STORED_CELLS)?;
        mapping.proportional = mapping.detect_proportional_model();
        mapping.costs = Costs::new(&mapping);
        Ok(mapping)
    }

    /// Validates what a mapping and a workflow have in common, and ignores the rest.
    pub(crate) fn of_tasks(workload: &Workload, deadline: Option<f64>) -> Result<Self, Invalid> {
        let mut mapping = Self::build(workload, deadline, usize::MAX)?;
        mapping.costs = Costs::new(&mapping);
        Ok(mapping)
    }

    /// Stores the table of times if it has at most `max_stored_cells`, or if a task gives `times`.
    fn build(
        workload: &Workload,
        deadline: Option<f64>,
        max_stored_cells: usize,
    ) -> Result<Self, Invalid> {
        let Workload { objective, vms, tasks, .. } = workload;
        let vm_entries = vms.iter().map(|vm| (vm.id.as_str(), vm.count));
        let bins = Ids::count("vms", "VM", limits::BINS, vm_entries.clone())?;
        let task_entries = tasks.iter().map(|task| (task.id.as_str(), task.count));
        let items = Ids::count("tasks", "task", limits::ITEMS, task_entries.clone())?;
        validate(workload, bins)?;
        Invalid::unless_within(
            items.saturating_mul(bins),
            limits::PAIRS,
            "pairs (tasks times VMs)",
        )
        .map_err(|e| e.at("tasks"))?;
        let (rows, row_of) = share_rows(tasks);
        let machines = vms.iter().flat_map(|vm| repeat_n(machine(vm), vm.count.unwrap_or(1)));
        let machines: Vec<_> = machines.collect();
        let is_large = rows.len().saturating_mul(bins) > max_stored_cells;
        let lengths: Option<Vec<_>> =
            is_large.then(|| rows.iter().map(|task| task.length).collect()).flatten();
        let columns = match lengths {
            Some(_) => share_columns(&machines),
            None => (0..bins).map(|vm| (vm, 1)).collect(),
        };
        let cells = rows.len().saturating_mul(columns.len());
        Invalid::unless_within(cells, limits::TIMES, "times (distinct tasks times VMs)")
            .map_err(|e| e.at("tasks"))?;
        let mut mapping = Self {
            vm_ids: Ids::expand("vms", "VM", limits::BINS, vm_entries)?,
            task_ids: Ids::expand("tasks", "task", limits::ITEMS, task_entries)?,
            objective: *objective,
            deadline,
            machines,
            row_of,
            times: Vec::with_capacity(if lengths.is_some() { 0 } else { cells }),
            lengths: lengths.unwrap_or_default(),
            columns,
            time_divisor: None,
            proportional: None,
            reliabilities: rows.iter().map(|task| task.reliability).collect(),
            ruled_out: Vec::new(),
            costs: Costs::default(),
        };
        if mapping.has_table() {
            rows.into_iter().enumerate().for_each(|(row, task)| mapping.add_row(row, task));
        }
        mapping.time_divisor = mapping.find_time_divisor();
        Ok(mapping)
    }

    fn find_time_divisor(&self) -> Option<f64> {
        let times = (0..self.count_rows()).flat_map(|row| self.iter_distinct_times(row));
        let mut divisor = 0;
        for (seconds, _) in times.filter(|(seconds, _)| seconds.is_finite()) {
            if seconds > MAX_EXACT_INTEGER || seconds as i64 as f64 != seconds {
                return None;
            }
            if divisor != 1 {
                divisor = gcd(seconds as i64, divisor);
            }
        }
        (divisor > 0).then_some(divisor as f64)
    }

    /// The proportional model, unless a pair is forbidden or unreliable, or a row is out of proportion.
    fn detect_proportional_model(&self) -> Option<ProportionalModel> {
        let get_time = |row: usize, vm: Bin| {
            let is_reliable =
                |&seconds: &f64| self.machines[vm].is_reliable(seconds, self.reliabilities[row]);
            self.get_stated_row_time(row, vm).filter(is_reliable)
        };
        let &(reference_vm, _) = self.columns.first()?;
        let lengths: Vec<_> =
            (0..self.count_rows()).map(|row| get_time(row, reference_vm)).collect::<Option<_>>()?;
        let mut speed_by_key = FxHashMap::default();
        let get_key = |vm: Bin| match self.has_table() {
            true => [vm as u64, 0],
            false => get_column_key(&self.machines[vm]),
        };
        for &(vm, _) in &self.columns {
            let speed = ProportionalModel::fit_speed(&lengths, |row| get_time(row, vm))?;
            speed_by_key.insert(get_key(vm), speed);
        }
        let speeds: Vec<_> =
            (0..self.machines.len()).map(|vm| speed_by_key[&get_key(vm)]).collect();
        ProportionalModel::new(&lengths, &self.row_of, &speeds)
    }

    fn add_row(&mut self, row: usize, task: &Task) {
        for (vm, machine) in self.machines.iter().enumerate() {
            let stated = match &task.times {
                Some(times) => times[vm],
                None => task.length.zip(machine.speed).map(|(length, speed)| length / speed),
            };
            let allowed = stated.filter(|&seconds| self.allows_time(row, vm, seconds));
            if let (Some(seconds), None) = (stated, allowed) {
                self.ruled_out.push((self.times.len(), seconds));
            }
            self.times.push(allowed.unwrap_or(f64::INFINITY));
        }
    }
}

fn machine(vm: &Vm) -> Machine {
    let [idle, busy] = [0, 1].map(|figure| vm.power.as_ref().map_or(0.0, |watts| watts[figure]));
    Machine { idle, busy, always_on: vm.always_on, speed: vm.speed, failure_rate: vm.failure_rate }
}

/// A key that is equal for VMs on which every task with a length has the same allowed time.
fn get_column_key(machine: &Machine) -> [u64; 2] {
    [machine.speed.unwrap_or(0.0), machine.failure_rate].map(f64::to_bits)
}

/// The first VM with each column key, and the number of VMs with that key.
fn share_columns(machines: &[Machine]) -> Vec<(Bin, usize)> {
    let mut columns = IndexMap::new();
    for (vm, machine) in machines.iter().enumerate() {
        columns.entry(get_column_key(machine)).or_insert((vm, 0)).1 += 1;
    }
    columns.into_values().collect()
}

/// A task for each row, and the row of each task. Copies share one, and so do equal lengths.
fn share_rows(tasks: &[Task]) -> (Vec<&Task>, Vec<usize>) {
    let (mut rows, mut row_of, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
    for task in tasks.iter().filter(|task| task.count != Some(0)) {
        let key = task.length.map(|length| [length, task.reliability].map(f64::to_bits));
        let row = key.map_or(rows.len(), |key| *known.entry(key).or_insert(rows.len()));
        if row == rows.len() {
            rows.push(task);
        }
        row_of.extend(repeat_n(row, task.count.unwrap_or(1)));
    }
    (rows, row_of)
}
