//! List scheduling with insertion, and HEFT (Topcuoglu, Hariri and Wu 2002).

use super::timeline::Timeline;
use super::{Schedule, Slot, Workflow};
use crate::engine::{Bin, Effort, Item, Problem};
use crate::math::SharedSort;

/// Builds a schedule task by task, each after its parents. A task may fill a gap between others.
#[derive(Clone, Debug)]
pub struct Planner<'a> {
    problem: &'a Workflow,
    schedule: Schedule,
    timelines: Vec<Timeline>,
}

impl<'a> Planner<'a> {
    /// A planner with no task placed.
    pub fn new(problem: &'a Workflow) -> Self {
        let timelines = vec![Timeline::default(); problem.bins()];
        Self { problem, schedule: Schedule::empty(problem.items()), timelines }
    }

    /// The earliest slot for a task on a VM in this gear, if it may run so.
    #[inline]
    pub fn earliest(&self, task: Item, vm: Bin, gear: usize) -> Option<Slot> {
        let seconds = self.problem.seconds(task, vm, gear);
        seconds.is_finite().then(|| self.slot(task, vm, gear, seconds))
    }

    /// The earliest slot of so many seconds for a task on a VM.
    #[inline]
    pub fn slot(&self, task: Item, vm: Bin, gear: usize, seconds: f64) -> Slot {
        let Schedule { vms, slots } = &self.schedule;
        let ready = self.problem.ready(task, vm, vms, |parent| slots[parent].end);
        let start = self.timelines[vm].earliest(ready, seconds);
        Slot { start, end: start + seconds, gear }
    }

    /// Puts a task in the slot that [`earliest`](Self::earliest) has just given for it.
    pub fn place(&mut self, task: Item, vm: Bin, slot: Slot) {
        self.timelines[vm].take(slot.start, slot.end);
        (self.schedule.vms[task], self.schedule.slots[task]) = (vm, slot);
    }

    /// Puts a task where it ends first, of these VMs and gears. If it may use none of them, it
    /// goes to any VM at full speed.
    pub fn place_soonest(&mut self, task: Item, choices: impl Iterator<Item = (Bin, usize)>) {
        let (vm, slot) = self
            .soonest(task, choices)
            .or_else(|| self.soonest(task, (0..self.problem.bins()).map(|vm| (vm, 0))))
            .unwrap_or_else(|| (0, self.slot(task, 0, 0, self.problem.held_seconds(task, 0, 0))));
        self.place(task, vm, slot);
    }

    fn soonest(
        &self,
        task: Item,
        choices: impl Iterator<Item = (Bin, usize)>,
    ) -> Option<(Bin, Slot)> {
        let slots = choices.filter_map(|(vm, gear)| Some((vm, self.earliest(task, vm, gear)?)));
        slots.min_by(|a, b| a.1.end.total_cmp(&b.1.end))
    }

    /// The schedule so far.
    pub fn into_schedule(self) -> Schedule {
        self.schedule
    }
}

impl Workflow {
    /// The schedule of HEFT. Without a VM, it leaves every task unassigned.
    #[doc(hidden)]
    pub fn heft(&self) -> Schedule {
        self.heft_on(&(0..self.bins()).collect::<Vec<_>>(), |_, _| 0)
    }

    /// HEFT on some of the VMs, with a `gear` for each pair of a task and a VM.
    pub(crate) fn heft_on(&self, vms: &[Bin], gear: impl Fn(Item, Bin) -> usize) -> Schedule {
        let mut planner = Planner::new(self);
        if self.bins() > 0 {
            for task in self.by_rank(vms, &gear) {
                planner.place_soonest(task, vms.iter().map(|&vm| (vm, gear(task, vm))));
            }
        }
        planner.into_schedule()
    }

    /// A list schedule at full speed, with each task on its VM in `vms` if it may run there.
    pub(crate) fn schedule_assignment(&self, vms: &[Bin]) -> Schedule {
        let mut tails = vec![0.0; self.items()];
        let mut order = self.graph.order().to_vec();
        for &task in order.iter().rev() {
            let rest = self.rest(task, vms[task], vms, |child| tails[child]);
            tails[task] = self.held_seconds(task, vms[task], 0) + rest;
        }
        order.sort_by_scalar(|&task| -tails[task]);
        let mut planner = Planner::new(self);
        for task in order {
            planner.place_soonest(task, [(vms[task], 0)].into_iter());
        }
        planner.into_schedule()
    }

    /// Whether the mean transfer of some edge takes longer than one of its tasks on the first VM.
    pub(crate) fn has_slow_edges(&self) -> bool {
        let per_gib = self.mean_per_gib(&(0..self.bins()).collect::<Vec<_>>());
        let get_seconds = |task| self.held_seconds(task, 0, 0);
        (0..self.items()).any(|task| {
            let mut links = self.graph.children(task).iter();
            links.any(|link| link.data * per_gib > get_seconds(task).min(get_seconds(link.task)))
        })
    }

    /// The steps that [`heft_on`](Self::heft_on) so many VMs counts for.
    pub(crate) fn heft_effort(&self, vms: usize) -> Effort {
        self.pass_effort() * (16 + 3 * vms as Effort)
    }

    /// The tasks by falling upward rank, from mean times on these VMs. Each follows its parents.
    pub(crate) fn by_rank(&self, vms: &[Bin], gear: impl Fn(Item, Bin) -> usize) -> Vec<Item> {
        let mean = |task| {
            let times = vms.iter().map(|&vm| self.seconds(task, vm, gear(task, vm)));
            let (sum, count) = times
                .filter(|seconds| seconds.is_finite())
                .fold((0.0, 0.0), |(sum, count), seconds| (sum + seconds, count + 1.0));
            sum / f64::max(count, 1.0)
        };
        let ranks = self.graph.upward_ranks(mean, self.mean_per_gib(vms));
        let mut order = self.graph.order().to_vec();
        order.sort_by_scalar(|&index| -ranks[index]);
        order
    }

    /// The mean seconds of a GiB between two of these VMs.
    pub(crate) fn mean_per_gib(&self, vms: &[Bin]) -> f64 {
        let mut rates: Vec<_> = vms.iter().map(|&vm| self.per_gib[vm]).collect();
        rates.sort_by_scalar(|&value| value);
        // Each is the slower of a pair with all those before it.
        let total: f64 = rates.iter().enumerate().map(|(faster, rate)| faster as f64 * rate).sum();
        total / (vms.len() * vms.len().saturating_sub(1) / 2).max(1) as f64
    }
}
