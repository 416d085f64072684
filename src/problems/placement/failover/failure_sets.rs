//! Covers each set of hosts that may fail together.
//!
//! A spare can fail too, so it joins the enumeration when it is added. A set that was packed before
//! then stays covered: its restarts do not use the spare.

use super::packer::{Candidates, Failover, FailureSet, Reserve};
use super::pool::Pool;
use crate::engine::{Bin, Effort};
use crate::math::SharedSort;
use crate::problems::placement::PlacementState;

/// A pool with more failure sets than this needs stand-in hosts.
const MAX_ENUMERATED_SETS: usize = 20_000;
/// A search evaluates only a sample of the failure sets of a pool that has more than this.
const MAX_UNSAMPLED_SETS: usize = 64;
/// An enumeration stops after this many sets with a shortfall.
const MAX_UNCOVERED_SETS: usize = 8;

impl Pool {
    /// The number of non-empty sets of up to `host_failures` hosts, or any number above
    /// [`MAX_ENUMERATED_SETS`].
    fn count_failure_sets(&self) -> usize {
        let mut total = 0;
        let mut binomial = 1usize;
        for size in 1..=self.host_failures.min(self.hosts.len()) {
            binomial = binomial.saturating_mul(self.hosts.len() + 1 - size) / size;
            total += binomial;
            if total > MAX_ENUMERATED_SETS {
                break;
            }
        }
        total
    }

    fn has_multiple_failures(&self) -> bool {
        self.host_failures > 1 && !self.vms.is_empty()
    }

    /// Whether multiple failures are covered by packing each set.
    pub(crate) fn enumerates_failure_sets(&self) -> bool {
        self.has_multiple_failures() && self.count_failure_sets() <= MAX_ENUMERATED_SETS
    }

    /// Whether multiple failures are covered by stand-in hosts.
    pub(crate) fn needs_stand_ins(&self) -> bool {
        self.has_multiple_failures() && !self.enumerates_failure_sets()
    }

    /// Whether [`Failover::cover_sample`] omits some failure sets.
    pub(crate) fn is_sampled(&self) -> bool {
        self.enumerates_failure_sets() && self.count_failure_sets() > MAX_UNSAMPLED_SETS
    }
}

impl Failover<'_> {
    /// Covers every set of up to `pool.host_failures` failed hosts and every failed domain, and
    /// adds a spare wherever the others are not enough.
    pub fn cover(&mut self, state: &PlacementState, pool: &Pool) -> Reserve {
        if self.problem.has_exact_failover() {
            return self.cover_exactly(state, pool);
        }
        let (mut reserve, mut candidates) = self.cover_single_failures(state, pool, None);
        if pool.enumerates_failure_sets() {
            let table: Vec<_> = pool.vms.iter().map(|&vm| self.restarts[vm]).collect();
            self.cover_all_sets(state, pool, &mut candidates, &mut reserve);
            for (&vm, host) in pool.vms.iter().zip(table) {
                self.restarts[vm] = host;
            }
        }
        if pool.host_failures > 1 {
            // The check repeats the choice of spares for multiple failures, so these come last.
            self.cover_domains(state, pool, &mut candidates, &mut reserve);
        }
        reserve
    }

    /// Opens the hosts of `pool` that are on and covers the failure of each. The spares come from
    /// `given_spares` in order or, without those, from the hosts that are off.
    fn cover_single_failures(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        given_spares: Option<Vec<Bin>>,
    ) -> (Reserve, Candidates) {
        let (on, off): (Vec<_>, Vec<_>) = pool.hosts.iter().partition(|&&host| state.is_on(host));
        self.open_fullest_first(state, &on);
        self.probes += 8 * pool.hosts.len() as Effort;
        let mut reserve = Reserve::default();
        let mut candidates =
            Candidates { is_ordered: given_spares.is_some(), hosts: given_spares.unwrap_or(off) };
        if pool.needs_stand_ins() {
            self.add_stand_ins(state, pool, &mut candidates.hosts, &mut reserve);
        }
        if pool.host_failures <= 1 {
            // The spares for a domain mostly serve for its single hosts too.
            self.cover_domains(state, pool, &mut candidates, &mut reserve);
        } else {
            self.order_candidates(state, pool, &mut candidates, &reserve);
        }
        self.cover_each_host(state, pool, &on, &mut candidates, &mut reserve);
        (reserve, candidates)
    }

    /// Covers the failure of each of `hosts`, if the pool must survive that.
    pub(super) fn cover_each_host(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        hosts: &[Bin],
        candidates: &mut Candidates,
        reserve: &mut Reserve,
    ) {
        for &failed in hosts.iter().filter(|_| pool.host_failures > 0) {
            self.cover_set(state, &[failed], candidates, reserve);
        }
    }

    /// An optimistic estimate of [`cover`](Self::cover) for a search. Of the multiple failures it
    /// covers the `known_sets`, and each run of hosts that are adjacent in order of capacity.
    pub fn cover_sample(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        known_sets: &[FailureSet],
    ) -> Reserve {
        if !pool.is_sampled() {
            return self.cover(state, pool);
        }
        let problem = self.problem;
        let capacity = |host| problem.costs.measure(problem.host_type(host).limit.iter().copied());
        let (mut reserve, mut candidates) = self.cover_single_failures(state, pool, None);
        let mut hosts = Vec::new();
        while hosts.len() < self.hosts.len() {
            hosts.clone_from(&self.hosts);
            hosts.sort_by_scalar(|&index| -capacity(index));
            for failed in hosts.chunks(pool.host_failures) {
                self.cover_set(state, failed, &mut candidates, &mut reserve);
            }
        }
        for failed in known_sets {
            self.cover_set(state, failed, &mut candidates, &mut reserve);
        }
        self.cover_domains(state, pool, &mut candidates, &mut reserve);
        reserve
    }

    fn cover_all_sets(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        candidates: &mut Candidates,
        reserve: &mut Reserve,
    ) {
        let mut cursor = SubsetCursor::new(pool.host_failures);
        let mut uncovered_count = 0;
        while uncovered_count < MAX_UNCOVERED_SETS
            && let Some(failed) = cursor.next_set(&self.hosts)
        {
            let previous_shortfall = reserve.shortfall;
            self.cover_set(state, &failed, candidates, reserve);
            uncovered_count += usize::from(reserve.shortfall > previous_shortfall);
        }
    }

    /// Repeats [`cover`](Self::cover) with a solution's `spares`, and returns the first fault that
    /// `verify` finds in a set of failed hosts and the restart host of each of their VMs.
    pub(crate) fn find_uncovered_set(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        spares: Vec<Bin>,
        verify: impl Fn(&[Bin], &[Bin]) -> Option<String>,
    ) -> Option<String> {
        let (mut reserve, mut candidates) = self.cover_single_failures(state, pool, Some(spares));
        // A spare that is never opened is in no set. If it fails, these restarts do without it.
        if !candidates.hosts.is_empty()
            && let Some(fault) = self.hosts.iter().find_map(|&host| verify(&[host], &self.restarts))
        {
            return Some(fault);
        }
        let mut cursor = SubsetCursor::new(pool.host_failures);
        while let Some(failed) = cursor.next_set(&self.hosts) {
            self.cover_set(state, &failed, &mut candidates, &mut reserve);
            if let Some(fault) = verify(&failed, &self.restarts) {
                return Some(fault);
            }
        }
        None
    }
}

/// Enumerates the subsets of 2 to `max_size` hosts by their highest index, so the list may grow.
struct SubsetCursor {
    /// The current subset, in descending order.
    indices: Vec<usize>,
    max_size: usize,
}

impl SubsetCursor {
    fn new(max_size: usize) -> Self {
        Self { indices: vec![0], max_size }
    }

    fn next_set(&mut self, hosts: &[Bin]) -> Option<FailureSet> {
        loop {
            self.advance();
            if self.indices[0] >= hosts.len() {
                return None;
            }
            if self.indices.len() > 1 {
                let mut failed: FailureSet = self.indices.iter().map(|&at| hosts[at]).collect();
                failed.sort_unstable();
                return Some(failed);
            }
        }
    }

    fn advance(&mut self) {
        if self.indices.len() < self.max_size && self.indices.last() != Some(&0) {
            return self.indices.push(0);
        }
        while let [.., previous, last] = self.indices[..]
            && last + 1 == previous
        {
            self.indices.pop();
        }
        let last = self.indices.len() - 1;
        self.indices[last] += 1;
    }
}
