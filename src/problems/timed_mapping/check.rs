//! Judges a schedule from the instance alone, in the user's units.

use super::{Schedule, TimedMapping};
use crate::energy::{FULL, Share, power_over_time, watt_hours};
use crate::engine::{Bin, Item, Problem, Verdict};
use crate::problems::{Shown, decimal};

/// What a schedule comes to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// The second at which the last task ends.
    pub makespan: f64,
    /// The Wh that all VMs draw until then, whatever they do.
    pub idle_energy: f64,
    /// The Wh that load adds.
    pub load_energy: f64,
    /// The Wh of sending tasks to other clusters.
    pub transfer_energy: f64,
    /// How many tasks run in another cluster than their own.
    pub transfers: usize,
    /// The mean seconds between a task's arrival and its start.
    pub mean_wait: f64,
    /// The most such seconds.
    pub longest_wait: f64,
}

impl Usage {
    /// The Wh in all.
    pub fn energy(&self) -> f64 {
        self.idle_energy + self.load_energy + self.transfer_energy
    }
}

/// A time in which the load of a VM stays the same.
struct Stretch {
    vm: Bin,
    from: f64,
    until: f64,
    load: Share,
}

impl TimedMapping {
    /// What a complete schedule comes to.
    #[doc(hidden)]
    pub fn usage(&self, schedule: &Schedule) -> Usage {
        self.usage_in(schedule, &self.stretches(schedule))
    }

    /// The watts of all VMs together, as seconds and the watts from then on. It begins at 0 and
    /// ends with 0 W at the makespan. Transfers take no time, and are not in it.
    #[doc(hidden)]
    pub fn power_over_time(&self, schedule: &Schedule) -> Vec<(f64, f64)> {
        let stretches = self.stretches(schedule);
        let idle = (0.0, self.usage_in(schedule, &stretches).makespan, self.idle_watts());
        let loads = stretches.iter().map(|it| (it.from, it.until, self.power.extra(it.load)));
        power_over_time([idle].into_iter().chain(loads))
    }

    fn usage_in(&self, schedule: &Schedule, stretches: &[Stretch]) -> Usage {
        let mut usage = Usage::default();
        for ((job, &vm), start) in self.jobs.iter().zip(&schedule.vms).zip(&schedule.starts) {
            let wait = (start - job.arrival).max(0.0);
            usage.makespan = usage.makespan.max(start + job.duration);
            usage.mean_wait += wait;
            usage.longest_wait = usage.longest_wait.max(wait);
            usage.transfers += usize::from(self.site_of[vm] != job.home);
            let joules = self.transfer(job, self.site_of[vm]).unwrap_or(0.0);
            usage.transfer_energy += watt_hours(joules, 1.0);
        }
        usage.mean_wait /= self.items().max(1) as f64;
        usage.idle_energy = watt_hours(self.idle_watts(), usage.makespan);
        for stretch in stretches {
            let seconds = stretch.until - stretch.from;
            usage.load_energy += watt_hours(self.power.extra(stretch.load), seconds);
        }
        usage
    }

    /// The stretches with a load, by VM and then by time.
    fn stretches(&self, schedule: &Schedule) -> Vec<Stretch> {
        let mut changes = Vec::with_capacity(2 * self.items());
        for ((job, &vm), &start) in self.jobs.iter().zip(&schedule.vms).zip(&schedule.starts) {
            let cpu = job.cpu as isize;
            changes.extend([(vm, start, cpu), (vm, start + job.duration, -cpu)]);
        }
        changes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut load = 0;
        let stretches = changes.windows(2).filter_map(|pair| {
            let ((vm, from, change), (next_vm, until, _)) = (pair[0], pair[1]);
            load += change;
            let lasts = vm == next_vm && from < until && load > 0;
            lasts.then_some(Stretch { vm, from, until, load: load as Share })
        });
        stretches.collect()
    }

    pub(super) fn judge(&self, schedule: &Schedule) -> Verdict {
        let Schedule { vms, starts } = schedule;
        let is_timed = starts.len() == self.items() && starts.iter().all(|start| start.is_finite());
        if !self.is_complete(vms) || !is_timed {
            let violation = "the answer does not give each task a VM and a start".to_owned();
            return Verdict { objective: f64::INFINITY, violations: vec![violation] };
        }
        let stretches = self.stretches(schedule);
        let tasks = (0..self.items()).filter_map(|task| self.fault(task, vms[task], starts[task]));
        let by_vm = stretches.chunk_by(|a, b| a.vm == b.vm);
        let violations = tasks.chain(by_vm.filter_map(|own| self.overload(own))).collect();
        Verdict { objective: self.usage_in(schedule, &stretches).energy(), violations }
    }

    fn fault(&self, task: Item, vm: Bin, start: f64) -> Option<String> {
        let (job, name) = (&self.jobs[task], self.task_ids.name(task));
        if self.transfer(job, self.site_of[vm]).is_none() {
            Some(format!("task {name} has no link to VM {}", self.vm_ids.name(vm)))
        } else if start < job.arrival - Self::TOLERANCE {
            Some(format!("task {name} starts at {start} s, and arrives at {} s", job.arrival))
        } else {
            let limit = self.max_wait.filter(|_| self.is_overdue(job, start))?;
            let wait = decimal(start - job.arrival);
            Some(format!(
                "task {name} waits for {} s, and the limit is {} s",
                Shown(wait),
                Shown(limit)
            ))
        }
    }

    /// The first overload of one VM that is more than a rounding error.
    fn overload(&self, stretches: &[Stretch]) -> Option<String> {
        let mut spells = stretches.chunk_by(|a, b| a.until == b.from && a.load.min(b.load) > FULL);
        let spell = spells.find(|spell| {
            spell[0].load > FULL && spell[spell.len() - 1].until - spell[0].from > Self::TOLERANCE
        })?;
        let Stretch { vm, from, load, .. } = spell[0];
        let (name, percent) = (self.vm_ids.name(vm), load as f64 / 100.0);
        Some(format!("VM {name} is loaded to {percent}% at {} s", decimal(from)))
    }
}
