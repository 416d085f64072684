//! Longest-first construction, and a descent by shifts and swaps out of the VM that ends last.

use std::collections::{BTreeSet, BinaryHeap};

use crate::engine::{Bin, Effort, Item, Meter};
use crate::problems::mapping::ProportionalModel;

/// An assignment of a [`ProportionalModel`], and its makespan there.
#[derive(Clone, Debug)]
pub(super) struct Schedule {
    pub assignment: Vec<Bin>,
    pub makespan: f64,
}

impl Schedule {
    pub fn new(model: &ProportionalModel, assignment: Vec<Bin>) -> Self {
        Self { makespan: model.compute_makespan(&assignment), assignment }
    }

    /// Gives each task, the longest first, the VM with the most capacity left before `target`.
    pub fn assign_longest_first(model: &ProportionalModel, target: f64) -> Self {
        let mut vms: BinaryHeap<_> =
            (0..model.speeds.len()).map(|vm| (model.get_capacity(vm, target), vm)).collect();
        let assign_task = |size: &i64| {
            let mut emptiest = vms.peek_mut()?;
            emptiest.0 -= size;
            Some(emptiest.1)
        };
        Self::new(model, model.sizes.iter().filter_map(assign_task).collect())
    }

    /// Relieves the VM that ends last until it ends by `target`, no exchange helps, or `meter` ends.
    pub fn balance_loads(&mut self, model: &ProportionalModel, target: f64, meter: &mut Meter) {
        let mut state = BalanceState::new(model, &self.assignment);
        meter.spend((self.assignment.len() + 8 * model.speeds.len()) as Effort);
        while let Some(&(_, source)) = state.vms_by_end.last() {
            self.makespan = model.get_end(source, state.loads[source]);
            if self.makespan <= target {
                return;
            }
            let Some(exchange) = state.find_exchange(source, meter) else { return };
            state.move_task(exchange.given, source, exchange.partner, &mut self.assignment);
            if let Some(taken) = exchange.taken {
                state.move_task(taken, exchange.partner, source, &mut self.assignment);
            }
            meter.spend(24);
        }
    }
}

/// A task that moves to `partner`, and the task that moves back, if any.
struct Exchange {
    partner: Bin,
    given: Item,
    taken: Option<Item>,
}

struct BalanceState<'a> {
    model: &'a ProportionalModel,
    loads: Vec<i64>,
    /// The tasks of each VM by rising index, which is by falling size.
    tasks_by_vm: Vec<Vec<Item>>,
    /// Each VM after the bits of its end, which order as the ends do.
    vms_by_end: BTreeSet<(u64, Bin)>,
}

impl<'a> BalanceState<'a> {
    fn new(model: &'a ProportionalModel, assignment: &[Bin]) -> Self {
        let loads = model.compute_loads(assignment);
        let mut tasks_by_vm = vec![Vec::new(); loads.len()];
        assignment.iter().enumerate().for_each(|(task, &vm)| tasks_by_vm[vm].push(task));
        let ends = loads.iter().zip(0..).map(|(&load, vm)| (model.get_end(vm, load).to_bits(), vm));
        Self { model, vms_by_end: ends.collect(), loads, tasks_by_vm }
    }

    /// The best exchange with the earliest-ending VM that has one which relieves `source`.
    fn find_exchange(&self, source: Bin, meter: &mut Meter) -> Option<Exchange> {
        let partners = self.vms_by_end.iter().map(|&(_, vm)| vm);
        let count_tasks = |vm: Bin| self.tasks_by_vm[vm].len() as Effort;
        partners
            .take_while(|&vm| {
                vm != source && meter.spend(1 + (count_tasks(source) + count_tasks(vm)) / 3)
            })
            .find_map(|partner| self.find_pair_exchange(source, partner))
    }

    /// The exchange after which the later of the two VMs ends earliest, if that is a gain.
    fn find_pair_exchange(&self, source: Bin, partner: Bin) -> Option<Exchange> {
        let Self { model, loads, tasks_by_vm, .. } = self;
        let mut best_end = model.get_end(source, loads[source]);
        let mut best = None;
        let speed_sum = model.speeds[source] + model.speeds[partner];
        let common_end = (loads[source] + loads[partner]) as f64 / speed_sum;
        let ideal_transfer = (loads[source] as f64 - common_end * model.speeds[source]) as i64;
        let candidates = &tasks_by_vm[partner];
        // The index after the last candidate stands for a shift.
        let get_size = |index: usize| candidates.get(index).map_or(0, |&task| model.sizes[task]);
        let mut first_smaller = 0;
        for &given in &tasks_by_vm[source] {
            let size = model.sizes[given];
            while first_smaller < candidates.len()
                && size - get_size(first_smaller) <= ideal_transfer
            {
                first_smaller += 1;
            }
            for index in first_smaller.saturating_sub(1)..=first_smaller {
                let transfer = size - get_size(index);
                let source_end = model.get_end(source, loads[source] - transfer);
                let end = source_end.max(model.get_end(partner, loads[partner] + transfer));
                if end < best_end {
                    best_end = end;
                    best = Some(Exchange { partner, given, taken: candidates.get(index).copied() });
                }
            }
        }
        best
    }

    fn move_task(&mut self, task: Item, from: Bin, to: Bin, assignment: &mut [Bin]) {
        let size = self.model.sizes[task];
        for (vm, change) in [(from, -size), (to, size)] {
            self.vms_by_end.remove(&(self.model.get_end(vm, self.loads[vm]).to_bits(), vm));
            self.loads[vm] += change;
            self.vms_by_end.insert((self.model.get_end(vm, self.loads[vm]).to_bits(), vm));
            match self.tasks_by_vm[vm].binary_search(&task) {
                Ok(index) => _ = self.tasks_by_vm[vm].remove(index),
                Err(index) => self.tasks_by_vm[vm].insert(index, task),
            }
        }
        assignment[task] = to;
    }
}
