//! Packs the VMs of one set of failed hosts onto the others, and adds spares where needed.

use smallvec::SmallVec;

use super::failure::Failure;
use crate::engine::{Bin, Effort, Item, Problem, Score, State, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{Placement, PlacementState, add};

/// How often one packing may take a VM back.
const BACKTRACKS: usize = 40;
/// How often a packing is begun anew, with the VM that found no room first.
const RESTARTS: usize = 2;
/// The most kinds of host that are tried as the next spare.
const SPARE_TYPES: usize = 6;

/// Hosts that fail together.
pub(crate) type FailureSet = SmallVec<[Bin; 4]>;

/// What it takes for a pool to survive.
#[derive(Clone, Debug, Default)]
pub struct Reserve {
    /// The empty hosts that are kept on.
    pub spares: Vec<Bin>,
    /// The violation of the VMs that find no room even so.
    pub shortfall: i64,
    /// Those VMs.
    pub stranded_vms: Vec<Item>,
    /// The sets of two or more failed hosts that added a spare or a shortfall.
    pub critical_sets: Vec<FailureSet>,
}

/// The hosts of a pool that are off and may become spares.
pub(super) struct Candidates {
    pub hosts: Vec<Bin>,
    /// Whether they are taken in order, which repeats the choices of an earlier run.
    pub is_ordered: bool,
}

/// Packs the VMs of one set of failed hosts after another onto the rest of its pool.
#[derive(Clone, Debug)]
pub struct Failover<'a> {
    pub(super) problem: &'a Placement,
    /// The host on which each VM restarts, as far as that was found.
    pub(super) restarts: Vec<Bin>,
    /// The same for the loss of its domain. The two are swapped while domains are packed.
    pub(super) domain_restarts: Vec<Bin>,
    /// The hosts that are on, the fullest first, and what each has free.
    pub(super) hosts: Vec<Bin>,
    pub(super) free: Vec<i64>,
    pub(super) lost: Vec<Item>,
    /// For each lost VM that is placed, its try among `hosts`.
    tries: Vec<usize>,
    pub(super) probes: Effort,
}

impl<'a> Failover<'a> {
    /// A packer for the answers to `problem`.
    pub fn new(problem: &'a Placement) -> Self {
        let (hosts, free, lost, tries, probes) = Default::default();
        Self {
            problem,
            restarts: vec![UNASSIGNED; problem.items()],
            domain_restarts: vec![
                UNASSIGNED;
                problem.failure_domains().map_or(0, |_| problem.items())
            ],
            hosts,
            free,
            lost,
            tries,
            probes,
        }
    }

    /// The host on which each VM restarts, or [`UNASSIGNED`]: if its host fails, and if its domain
    /// does.
    pub(crate) fn into_restarts(self) -> (Vec<Bin>, Vec<Bin>) {
        (self.restarts, self.domain_restarts)
    }

    /// The steps of work since the last call.
    pub fn take_effort(&mut self) -> Effort {
        std::mem::take(&mut self.probes) / 3
    }

    /// Covers the failure of the `failed` hosts, and records it if it is critical.
    pub(super) fn cover_set(
        &mut self,
        state: &PlacementState,
        failed: &[Bin],
        candidates: &mut Candidates,
        reserve: &mut Reserve,
    ) {
        let previous = (reserve.spares.len(), reserve.shortfall);
        self.cover_failure(state, Failure::of_hosts(failed), candidates, reserve);
        if failed.len() > 1
            && previous != (reserve.spares.len(), reserve.shortfall)
            && reserve.critical_sets.last().is_none_or(|set| **set != *failed)
        {
            reserve.critical_sets.push(failed.into());
        }
    }

    /// Packs the VMs that are lost, with as many further spares as that takes.
    pub(super) fn cover_failure(
        &mut self,
        state: &PlacementState,
        failed: Failure,
        candidates: &mut Candidates,
        reserve: &mut Reserve,
    ) {
        while let Err(vm) = self.pack(state, failed) {
            let index = match candidates.is_ordered {
                true => (!candidates.hosts.is_empty()).then_some(0),
                false => self.best_spare(state, failed, vm, &candidates.hosts),
            };
            let Some(index) = index else {
                self.strand(state, failed, reserve);
                break;
            };
            self.open(state, candidates.hosts[index]);
            reserve.spares.push(candidates.hosts.remove(index));
        }
    }

    /// Makes `hosts` the only open ones, in order of rising free capacity.
    pub(super) fn open_fullest_first(&mut self, state: &PlacementState, hosts: &[Bin]) {
        let measure_free = |host: Bin| self.problem.costs.measure(free_on(state, host));
        let mut rooms: Vec<_> = hosts.iter().map(|&host| (measure_free(host), host)).collect();
        rooms.sort_by_scalar(|entry| entry.0);
        self.hosts.clear();
        self.free.clear();
        for (_, host) in rooms {
            self.open(state, host);
        }
    }

    pub(super) fn open(&mut self, state: &PlacementState, host: Bin) {
        self.hosts.push(host);
        self.free.extend(free_on(state, host));
    }

    /// Of the hosts that are `off`, the cheapest that is enough, or else the cheapest that takes
    /// the `stuck` VM.
    fn best_spare(
        &mut self,
        state: &PlacementState,
        failed: Failure,
        stuck: Item,
        off: &[Bin],
    ) -> Option<usize> {
        let problem = self.problem;
        let admits = problem.restart_filter(stuck, failed, |vm| survivor(state, failed, vm));
        let mut kinds = Vec::<usize>::new();
        for at in (0..off.len()).filter(|&at| !failed.contains(off[at]) && admits(off[at])) {
            let is_alike = |&other: &usize| problem.type_of(off[other]) == problem.type_of(off[at]);
            if kinds.len() < SPARE_TYPES && !kinds.iter().any(is_alike) {
                kinds.push(at);
            }
        }
        self.probes += off.len() as Effort;
        let mut is_enough = |at: usize| {
            self.open(state, off[at]);
            let is_packed = self.pack(state, failed).is_ok();
            self.hosts.pop();
            self.free.truncate(self.hosts.len() * problem.dimensions.len());
            is_packed
        };
        if kinds.is_empty() {
            // A host that `stuck` may not use can still take the VMs that compete with it.
            let indices = (0..off.len()).filter(|&at| !failed.contains(off[at]));
            return indices.take(SPARE_TYPES).find(|&at| is_enough(at));
        }
        let enough = kinds.iter().find(|&&at| kinds.len() > 1 && is_enough(at));
        enough.or(kinds.first()).copied()
    }

    /// Lists the VMs that must restart in `lost`, the largest first.
    pub(super) fn collect_lost_vms(&mut self, state: &PlacementState, failed: Failure) {
        let problem = self.problem;
        self.lost.clear();
        for &vm in failed.hosts.iter().flat_map(|&host| state.residents(host)) {
            self.restarts[vm] = UNASSIGNED;
            if !problem.is_exempt(vm, failed) {
                self.lost.push(vm);
            }
        }
        let size = |vm: Item| match failed.domain {
            Some(_) => problem.get_restricted_size(vm),
            None => problem.costs.size(problem.shape(vm)),
        };
        self.lost.sort_by_cached_key(|&vm| (std::cmp::Reverse(size(vm).to_bits()), vm));
        self.probes += 12 * self.lost.len() as Effort;
    }

    /// The host of `vm` after the failure, as far as its restart is known.
    pub(super) fn get_host_after(&self, state: &PlacementState, failed: Failure, vm: Item) -> Bin {
        match state.assignment()[vm] {
            host if failed.contains(host) => self.restarts[vm],
            host => host,
        }
    }

    /// Finds a host for each VM of `failed`, or returns one for which it finds none.
    fn pack(&mut self, state: &PlacementState, failed: Failure) -> Result<(), Item> {
        self.collect_lost_vms(state, failed);
        if self.problem.has_exact_failover() {
            return self
                .search(state, failed, false, usize::MAX)
                .map_or(Ok(()), |at| Err(self.lost[at]));
        }
        // The roomiest hosts first is quick, and the fullest first packs tightly.
        let mut stuck = self.search(state, failed, true, 0);
        for _ in 0..=RESTARTS {
            let Some(at) = stuck else { break };
            self.lost[..=at].rotate_right(usize::from(at > 0));
            stuck = self.search(state, failed, false, BACKTRACKS);
        }
        stuck.map_or(Ok(()), |at| Err(self.lost[at]))
    }

    /// Places what it can of the lost VMs, and records the others in `reserve`.
    fn strand(&mut self, state: &PlacementState, failed: Failure, reserve: &mut Reserve) {
        while let Some(at) = self.search(state, failed, false, 0) {
            reserve.stranded_vms.push(self.lost.remove(at));
            reserve.shortfall += Score::BREACH;
        }
    }

    /// First-fit with so many `backtracks`. Returns the last of `lost` that it could not place.
    /// Either way `free` is as it was.
    fn search(
        &mut self,
        state: &PlacementState,
        failed: Failure,
        roomiest: bool,
        mut backtracks: usize,
    ) -> Option<usize> {
        let (problem, count) = (self.problem, self.hosts.len());
        let row = |tried: usize| if roomiest { count - 1 - tried } else { tried };
        self.lost.iter().for_each(|&vm| self.restarts[vm] = UNASSIGNED);
        let (mut first, mut deepest) = (0, 0);
        while let Some(&vm) = self.lost.get(self.tries.len()) {
            let host_of = |vm: Item| self.get_host_after(state, failed, vm);
            let (admits, demand) =
                (problem.restart_filter(vm, failed, host_of), &problem.shape(vm).demand);
            let fits = |&tried: &usize| {
                let (free, host) =
                    (&self.free[row(tried) * demand.len()..], self.hosts[row(tried)]);
                demand.iter().zip(free).all(|(demand, free)| demand <= free)
                    && !failed.contains(host)
                    && admits(host)
            };
            let found = (first..count).find(fits);
            drop(admits);
            self.probes += 6 + (found.unwrap_or(count) - first) as Effort;
            deepest = deepest.max(self.tries.len());
            if let Some(tried) = found {
                self.hold(vm, row(tried), -1);
                self.restarts[vm] = self.hosts[row(tried)];
                self.tries.push(tried);
                first = 0;
            } else if let Some(tried) = self.tries.last().copied().filter(|_| backtracks > 0) {
                self.tries.pop();
                let vm = self.lost[self.tries.len()];
                self.hold(vm, row(tried), 1);
                (self.restarts[vm], first, backtracks) = (UNASSIGNED, tried + 1, backtracks - 1);
            } else {
                break;
            }
        }
        let stuck = (self.tries.len() < self.lost.len()).then_some(deepest);
        while let Some(tried) = self.tries.pop() {
            self.hold(self.lost[self.tries.len()], row(tried), 1);
        }
        stuck
    }

    pub(super) fn hold(&mut self, vm: Item, row: usize, times: i64) {
        let demand = &self.problem.shape(vm).demand;
        add(&mut self.free[row * demand.len()..], demand, times);
    }
}

/// A VM's host, unless that has failed.
fn survivor(state: &PlacementState, failed: Failure, vm: Item) -> Bin {
    Some(state.assignment()[vm]).filter(|&host| !failed.contains(host)).unwrap_or(UNASSIGNED)
}

fn free_on<'a>(state: &'a PlacementState, host: Bin) -> impl Iterator<Item = i64> + 'a {
    let limits = &state.problem().host_type(host).limit;
    limits.iter().zip(state.used(host)).map(|(limit, used)| limit - used)
}
