//! What one host holds, and what is left to place.

use smallvec::SmallVec;

use crate::problems::placement::{HostClass, HostType, Placement};

/// A multiset of shapes on a host of a cohort.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub cohort: usize,
    /// Shapes in rising order, with their copies.
    pub shapes: SmallVec<[(u16, u32); 4]>,
}

impl Pattern {
    /// The pattern with one VM for each mention of a shape.
    pub fn new(cohort: usize, shapes: impl IntoIterator<Item = usize>) -> Self {
        let mut shapes: SmallVec<[usize; 16]> = shapes.into_iter().collect();
        shapes.sort_unstable();
        let runs = shapes.chunk_by(|a, b| a == b);
        Self { cohort, shapes: runs.map(|run| (run[0] as u16, run.len() as u32)).collect() }
    }

    pub fn shapes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.shapes.iter().map(|&(shape, copies)| (usize::from(shape), copies as usize))
    }

    /// The shape of each VM.
    pub fn vms(&self) -> impl Iterator<Item = usize> {
        self.shapes().flat_map(|(shape, copies)| std::iter::repeat_n(shape, copies))
    }

    pub fn used(&self, problem: &Placement, column: usize) -> i64 {
        self.shapes().map(|(shape, n)| problem.shapes()[shape].demand[column] * n as i64).sum()
    }

    pub fn is_feasible(&self, problem: &Placement) -> bool {
        let host = problem.get_host_class_type(self.cohort);
        self.shapes().all(|(shape, _)| host.admits(&problem.shapes()[shape]))
            && host.limit.iter().enumerate().all(|(c, &limit)| self.used(problem, c) <= limit)
    }

    /// The watts that it adds to an empty host, less the fees of the residents that it keeps.
    pub fn watts(&self, problem: &Placement) -> f64 {
        let host = problem.get_host_class_type(self.cohort);
        let drivers: SmallVec<[i64; 4]> =
            problem.utilisation_dimensions().map(|c| self.used(problem, c)).collect();
        let activity = |(shape, n)| host.activity_watts(&problem.shapes()[shape]) * n as f64;
        host.watts(&drivers) - empty_watts(host) + self.shapes().map(activity).sum::<f64>()
            - self.kept(problem).map(|(copies, fee)| copies as f64 * fee).sum::<f64>()
    }

    /// How many residents it keeps at each fee.
    fn kept(&self, problem: &Placement) -> impl Iterator<Item = (usize, f64)> {
        let cohort = &problem.host_classes()[self.cohort];
        self.shapes().flat_map(|(shape, copies)| {
            split(cohort, shape, copies).filter_map(|(n, fee)| Some((n, fee?)))
        })
    }

    /// How many residents it keeps.
    pub fn stays(&self, problem: &Placement) -> usize {
        self.kept(problem).map(|(copies, _)| copies).sum()
    }

    /// The sum of the prices of its VMs.
    pub fn worth(&self, prices: &[f64]) -> f64 {
        self.shapes().map(|(shape, copies)| prices[shape] * copies as f64).sum()
    }
}

/// Splits so many VMs of a shape into residents, with their fees, and arrivals.
pub(super) fn split(
    cohort: &HostClass,
    shape: usize,
    mut copies: usize,
) -> impl Iterator<Item = (usize, Option<f64>)> {
    let residents = cohort.residents_of(shape).iter().map(|r| (r.copies, Some(r.fee)));
    residents.chain([(usize::MAX, None)]).map(move |(most, fee)| {
        let taken = most.min(copies);
        copies -= taken;
        (taken, fee)
    })
}

/// What a host draws with no VM.
pub(super) fn empty_watts(host: &HostType) -> f64 {
    if host.always_on { host.curve.idle() } else { 0.0 }
}

/// No pattern on this type of host adds fewer watts.
pub(super) fn least_watts(host: &HostType) -> f64 {
    host.curve.points().iter().copied().fold(f64::INFINITY, f64::min) - empty_watts(host)
}

/// The VMs of each shape and the hosts of each cohort that are still free, and the watts so far.
/// These count a fee for every VM that runs, until a pattern keeps it.
#[derive(Clone, Debug)]
pub(super) struct Remainder {
    pub vms: Vec<usize>,
    pub hosts: Vec<usize>,
    pub watts: f64,
    /// How many more residents must be kept, for the moves to be within their budget.
    pub stays: usize,
}

impl Remainder {
    pub fn all(problem: &Placement) -> Self {
        let cohorts = problem.host_classes().iter();
        let emptied =
            |cohort: &HostClass| empty_watts(&problem.types()[cohort.kind]) + cohort.fees();
        let running: usize = cohorts.clone().map(|cohort| cohort.vms() * cohort.hosts.len()).sum();
        Self {
            vms: problem.shapes().iter().map(|shape| shape.vms.len()).collect(),
            hosts: cohorts.clone().map(|cohort| cohort.hosts.len()).collect(),
            watts: cohorts.map(|cohort| emptied(cohort) * cohort.hosts.len() as f64).sum(),
            stays: running.saturating_sub(problem.migration().max_moves()),
        }
    }

    /// How many times the pattern can still be used.
    pub fn room_for(&self, pattern: &Pattern) -> usize {
        let times = pattern.shapes().map(|(shape, copies)| self.vms[shape] / copies);
        times.fold(self.hosts[pattern.cohort], usize::min)
    }

    pub fn take(&mut self, problem: &Placement, pattern: &Pattern, times: usize) {
        pattern.shapes().for_each(|(shape, copies)| self.vms[shape] -= copies * times);
        self.hosts[pattern.cohort] -= times;
        self.stays = self.stays.saturating_sub(pattern.stays(problem) * times);
        self.watts += pattern.watts(problem) * times as f64;
    }

    /// The number of shapes that have VMs left.
    pub fn shapes(&self) -> usize {
        self.vms.iter().filter(|&&vms| vms > 0).count()
    }
}
