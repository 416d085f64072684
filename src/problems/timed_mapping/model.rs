use std::ops::Range;

use crate::energy::{Share, StepTable};
use crate::engine::{Bin, Item, Problem};
use crate::problems::Ids;

/// A validated timed mapping. Its items are tasks and its bins are VMs.
#[derive(Clone, Debug)]
pub struct TimedMapping {
    pub(super) task_ids: Ids,
    pub(super) vm_ids: Ids,
    pub(super) power: StepTable,
    pub(super) max_wait: Option<f64>,
    pub(super) jobs: Vec<Job>,
    pub(super) sites: Vec<Site>,
    pub(super) site_of: Vec<usize>,
    /// The joules for a unit of data, from each site to each: infinite without a link.
    pub(super) tolls: Vec<f64>,
    pub(super) by_arrival: Vec<Item>,
    /// Each task's place in `by_arrival`.
    pub(super) ranks: Vec<usize>,
    /// The units of a score's cost in a joule.
    pub(super) scale: f64,
}

/// One task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    /// The site at which it arrives.
    pub home: usize,
    /// The second at which it arrives.
    pub arrival: f64,
    /// The seconds for which it runs.
    pub duration: f64,
    /// What it holds of a VM.
    pub cpu: Share,
    /// What has to be sent if it leaves home.
    pub data: f64,
}

/// One virtual cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// Its VMs.
    pub vms: Range<Bin>,
    /// Itself, and then the sites that are linked to it, the fastest link first.
    pub reach: Vec<usize>,
}

/// Where and when each task runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedule {
    /// The VM of each task.
    pub vms: Vec<Bin>,
    /// The second at which each task starts.
    pub starts: Vec<f64>,
}

impl AsRef<[Bin]> for Schedule {
    fn as_ref(&self) -> &[Bin] {
        &self.vms
    }
}

impl TimedMapping {
    /// The seconds by which a time in a schedule may be off, so that it can be written in decimals.
    pub const TOLERANCE: f64 = 1e-6;

    /// The names of the tasks.
    pub fn task_ids(&self) -> &Ids {
        &self.task_ids
    }

    /// The names of the VMs.
    pub fn vm_ids(&self) -> &Ids {
        &self.vm_ids
    }

    /// The power of a VM.
    #[doc(hidden)]
    pub fn power(&self) -> &StepTable {
        &self.power
    }

    /// The watts of all VMs when idle.
    pub(crate) fn idle_watts(&self) -> f64 {
        self.power.idle() * self.bins() as f64
    }

    /// The most seconds that a task may wait.
    pub(crate) fn max_wait(&self) -> Option<f64> {
        self.max_wait
    }

    /// The tasks.
    pub(crate) fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// The tasks in order of arrival, and of the file where that ties.
    pub(crate) fn by_arrival(&self) -> &[Item] {
        &self.by_arrival
    }

    /// The mean seconds for which a task runs.
    #[doc(hidden)]
    pub fn mean_duration(&self) -> f64 {
        self.jobs.iter().map(|job| job.duration).sum::<f64>() / self.items().max(1) as f64
    }

    /// The virtual clusters.
    pub(crate) fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The site of a VM.
    pub(crate) fn site_of(&self, vm: Bin) -> usize {
        self.site_of[vm]
    }

    /// The joules of sending a task to a site, if it can get there.
    #[inline]
    #[doc(hidden)]
    pub fn transfer(&self, job: &Job, site: usize) -> Option<f64> {
        let toll = self.tolls[job.home * self.sites.len() + site];
        toll.is_finite().then_some(toll * job.data)
    }

    pub(super) fn is_overdue(&self, job: &Job, start: f64) -> bool {
        self.max_wait.is_some_and(|limit| start - job.arrival > limit + Self::TOLERANCE)
    }

    pub(super) fn is_complete(&self, assignment: &[Bin]) -> bool {
        assignment.len() == self.items() && assignment.iter().all(|&vm| vm < self.bins())
    }
}
