//! Beam search for the makespan. It builds schedules in time order, and keeps the partial ones
//! that waste the least VM time, so it fills the waits for transfers that a list schedule leaves.

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::beam_guide::BeamGuide;
use crate::engine::{Bin, Effort, Item, Meter, Problem, Random};
use crate::math::SharedSort;
use crate::problems::workflow::{Link, Schedule, Workflow, later};

/// The most ready tasks, and the most VMs, that one expansion tries.
const MAX_TASK_CANDIDATES: usize = 64;
const MAX_VM_CANDIDATES: usize = 8;
/// The most task records in a beam, which bounds its memory.
const MAX_TASK_RECORDS: usize = 1 << 20;

#[derive(Clone, Copy)]
struct TaskRecord {
    /// While the task is ready but not scheduled, its earliest start on any VM.
    end: f64,
    /// The delay cost that it and its ancestors have paid.
    delay_cost: f32,
    vm: u32,
    pending_parent_count: u32,
}

#[derive(Default)]
struct PartialSchedule {
    tasks: Vec<TaskRecord>,
    order: Vec<u32>,
    /// The tasks whose parents are scheduled, by ascending nominal start.
    ready: Vec<u32>,
    /// The time from which each VM is free, ascending.
    vms: Vec<(f64, Bin)>,
    /// The lost VM time, in seconds of the whole platform.
    waste: f64,
    cost: f64,
    hash: u64,
}

impl PartialSchedule {
    /// Copies `source` into the existing allocations.
    fn copy_from(&mut self, source: &Self) {
        self.tasks.clone_from(&source.tasks);
        self.order.clone_from(&source.order);
        self.ready.clone_from(&source.ready);
        self.vms.clone_from(&source.vms);
    }
}

/// One more task for the partial schedule at the index `parent`.
#[derive(Clone, Copy)]
struct Extension {
    /// `cost` plus the delay cost of the tasks that remain ready.
    estimate: f64,
    cost: f64,
    waste: f64,
    end: f64,
    hash: u64,
    delay_cost: f32,
    parent: usize,
    ready_index: usize,
    vm_index: usize,
}

pub(super) struct BeamSearch<'a> {
    problem: &'a Workflow,
    guide: &'a BeamGuide,
    /// A partial schedule's hash is that of its set of tasks.
    task_hashes: Vec<u64>,
}

impl<'a> BeamSearch<'a> {
    pub fn new(problem: &'a Workflow, guide: &'a BeamGuide, random: &mut Random) -> Self {
        let task_hashes = (0..problem.items()).map(|_| random.random()).collect();
        Self { problem, guide, task_hashes }
    }

    /// The steps of a complete run with a beam of `width`.
    pub fn compute_effort(problem: &Workflow, width: usize) -> Effort {
        Self::get_node_effort(problem) * (problem.items().max(1) * width) as Effort
    }

    /// The beam width that takes about `effort`. It is 0 if no run fits.
    pub fn compute_width(problem: &Workflow, effort: Effort) -> usize {
        let width = effort / Self::compute_effort(problem, 1);
        width.min((MAX_TASK_RECORDS / problem.items().max(1)) as Effort) as usize
    }

    /// The steps that one partial schedule counts for in one level of the search.
    fn get_node_effort(problem: &Workflow) -> Effort {
        let degree = problem.graph().edges() / problem.items().max(1);
        (32 + 8 * degree + problem.items() / 32 + problem.bins() / 2) as Effort
    }

    /// The best schedule of a beam of `width`, unless `meter` runs out or no extension is allowed.
    /// It begins with `prefix`: tasks with their VMs and ends, each after its parents.
    pub fn run(
        &self,
        prefix: &[(Item, Bin, f64)],
        width: usize,
        meter: &mut Meter,
    ) -> Option<Schedule> {
        let problem = self.problem;
        let mut beam = vec![self.create_root(prefix)];
        let mut spare: Vec<PartialSchedule> = Vec::new();
        let mut extensions = Extensions::new(width);
        for _ in prefix.len()..problem.items() {
            if !meter.spend(Self::get_node_effort(problem) * beam.len() as Effort) {
                return None;
            }
            extensions.clear();
            for (index, partial) in beam.iter().enumerate() {
                self.expand(index, partial, beam[0].waste, &mut extensions);
            }
            extensions.truncate_to_best();
            let mut child_counts = vec![0; beam.len()];
            extensions.entries.iter().for_each(|extension| child_counts[extension.parent] += 1);
            let mut next_beam = Vec::with_capacity(width);
            for extension in &extensions.entries {
                child_counts[extension.parent] -= 1;
                // The last child takes over its parent, which saves a copy.
                let mut child = match child_counts[extension.parent] {
                    0 => std::mem::take(&mut beam[extension.parent]),
                    _ => {
                        let mut copy = spare.pop().unwrap_or_default();
                        copy.copy_from(&beam[extension.parent]);
                        copy
                    }
                };
                self.apply_extension(&mut child, extension);
                next_beam.push(child);
            }
            spare.extend(beam.into_iter().filter(|partial| !partial.tasks.is_empty()));
            beam = next_beam;
        }
        let get_makespan = |partial: &PartialSchedule| partial.vms[problem.bins() - 1].0;
        let best = beam.iter().min_by(|a, b| get_makespan(a).total_cmp(&get_makespan(b)))?;
        let order: Vec<_> = best.order.iter().map(|&task| task as Item).collect();
        let vms: Vec<_> = best.tasks.iter().map(|record| record.vm as Bin).collect();
        Some(problem.schedule_in(&order, &vms, |_| 0))
    }

    fn create_root(&self, prefix: &[(Item, Bin, f64)]) -> PartialSchedule {
        let Self { problem, guide, .. } = self;
        let mut root = PartialSchedule::default();
        for task in 0..problem.items() {
            let pending_parent_count = problem.graph().parents(task).len() as u32;
            root.tasks.push(TaskRecord { end: 0.0, delay_cost: 0.0, vm: 0, pending_parent_count });
            root.ready.extend((pending_parent_count == 0).then_some(task as u32));
        }
        root.ready.sort_by_scalar(|&task| guide.nominal_starts[task as Item]);
        root.vms = (0..problem.bins()).map(|vm| (0.0, vm)).collect();
        let mut is_in_prefix = vec![false; problem.items()];
        for &(task, vm, end) in prefix {
            is_in_prefix[task] = true;
            root.waste += (end - root.vms[vm].0) * guide.speed_shares[vm] - guide.works[task];
            root.vms[vm].0 = end;
            self.schedule_task(&mut root, task, vm, end, 0.0);
        }
        root.ready.retain(|&task| !is_in_prefix[task as Item]);
        root.vms.sort_by_scalar(|&(_, vm)| -guide.speed_shares[vm]);
        root.vms.sort_by_scalar(|&(free, _)| free);
        root
    }

    /// Tries ready tasks on the VMs that are free first. A VM that is skipped idles meanwhile.
    /// Due times are later by `due_offset`.
    fn expand(
        &self,
        parent: usize,
        partial: &PartialSchedule,
        due_offset: f64,
        extensions: &mut Extensions,
    ) {
        let Self { problem, guide, .. } = self;
        let vm_count = problem.bins() as f64;
        let now = partial.vms[0].0;
        let candidates = &partial.ready[..partial.ready.len().min(MAX_TASK_CANDIDATES)];
        // A task pays only for the delay beyond that of its parents.
        let compute_added_cost = |task: Item, start: f64| {
            let inherited = f64::from(partial.tasks[task].delay_cost);
            later(guide.compute_delay_cost(task, start - due_offset) - inherited, 0.0)
        };
        let mut pending_costs = [0.0; MAX_TASK_CANDIDATES];
        for (cost, &task) in pending_costs.iter_mut().zip(candidates) {
            *cost = compute_added_cost(task as Item, later(now, partial.tasks[task as Item].end));
        }
        let pending_cost: f64 = pending_costs[..candidates.len()].iter().sum();
        for (vm_index, &(free, vm)) in partial.vms.iter().enumerate().take(MAX_VM_CANDIDATES) {
            let skipped = partial.vms[..vm_index].iter();
            let skipped_waste: f64 =
                skipped.map(|&(time, other)| (free - time) * guide.speed_shares[other]).sum();
            for (ready_index, &task) in candidates.iter().enumerate() {
                let task = task as Item;
                let min_cost = partial.cost
                    + vm_count * skipped_waste
                    + guide.compute_priority_cost(task, now);
                if min_cost + pending_cost >= extensions.cutoff {
                    break;
                }
                let start = later(free, self.compute_arrival(partial, task, vm));
                let end = start + problem.seconds(task, vm, 0);
                let own_waste = (end - free) * guide.speed_shares[vm] - guide.works[task];
                let waste = partial.waste + skipped_waste + own_waste;
                // A slow VM delays the successors as much as a late start does.
                let delay_cost = compute_added_cost(task, end - vm_count * guide.works[task]);
                let overrun_cost = guide.compute_overrun_cost(task, end - waste);
                let cost = min_cost + vm_count * own_waste + overrun_cost + delay_cost;
                extensions.push(Extension {
                    estimate: cost + pending_cost - pending_costs[ready_index],
                    cost,
                    waste,
                    end,
                    hash: partial.hash ^ self.task_hashes[task],
                    delay_cost: delay_cost as f32,
                    parent,
                    ready_index,
                    vm_index,
                });
            }
        }
    }

    /// When the data of all parents of a ready `task` has reached `vm`.
    #[inline]
    fn compute_arrival(&self, partial: &PartialSchedule, task: Item, vm: Bin) -> f64 {
        let arrivals = self.problem.graph().parents(task).iter().map(|link| {
            let record = partial.tasks[link.task];
            record.end + self.problem.transfer(link.data, record.vm as Bin, vm)
        });
        arrivals.fold(0.0, later)
    }

    fn apply_extension(&self, partial: &mut PartialSchedule, extension: &Extension) {
        let &Extension { end, vm_index, .. } = extension;
        partial.cost = extension.cost;
        partial.waste = extension.waste;
        partial.hash = extension.hash;
        let task = partial.ready.remove(extension.ready_index) as Item;
        let (free, vm) = partial.vms.remove(vm_index);
        partial.vms[..vm_index].iter_mut().for_each(|skipped| skipped.0 = free);
        partial.vms.insert(partial.vms.partition_point(|other| other.0 <= end), (end, vm));
        self.schedule_task(partial, task, vm, end, extension.delay_cost);
    }

    /// Records `task` on `vm`, and adds the children that become ready.
    fn schedule_task(
        &self,
        partial: &mut PartialSchedule,
        task: Item,
        vm: Bin,
        end: f64,
        added_delay_cost: f32,
    ) {
        let graph = self.problem.graph();
        let delay_cost = partial.tasks[task].delay_cost + added_delay_cost;
        partial.order.push(task as u32);
        partial.tasks[task] =
            TaskRecord { end, delay_cost, vm: vm as u32, pending_parent_count: 0 };
        for &Link { task: child, .. } in graph.children(task) {
            let record = &mut partial.tasks[child];
            record.delay_cost = record.delay_cost.max(delay_cost);
            record.pending_parent_count -= 1;
            if record.pending_parent_count == 0 {
                let arrivals = graph.parents(child).iter().take(MAX_VM_CANDIDATES).map(|link| {
                    self.compute_arrival(partial, child, partial.tasks[link.task].vm as Bin)
                });
                partial.tasks[child].end = arrivals.fold(f64::INFINITY, f64::min);
                let starts = &self.guide.nominal_starts;
                let index = partial.ready.partition_point(|&t| starts[t as Item] <= starts[child]);
                partial.ready.insert(index, child as u32);
            }
        }
    }
}

/// The `width` cheapest extensions with distinct hashes.
struct Extensions {
    width: usize,
    entries: Vec<Extension>,
    /// An extension of this cost or more cannot be among them.
    cutoff: f64,
    hashes: FxHashSet<u64>,
}

impl Extensions {
    fn new(width: usize) -> Self {
        Self { width, entries: Vec::new(), cutoff: f64::INFINITY, hashes: FxHashSet::default() }
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.cutoff = f64::INFINITY;
    }

    #[inline]
    fn push(&mut self, extension: Extension) {
        if extension.estimate < self.cutoff {
            self.entries.push(extension);
            if self.entries.len() >= 2 * self.width {
                self.truncate_to_best();
            }
        }
    }

    fn truncate_to_best(&mut self) {
        self.entries.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
        self.hashes.clear();
        self.entries.retain(|extension| self.hashes.insert(extension.hash));
        self.entries.truncate(self.width);
        if let Some(last) = self.entries.get(self.width - 1) {
            self.cutoff = last.estimate;
        }
    }
}
