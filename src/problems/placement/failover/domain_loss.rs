//! Covers the loss of each domain of a pool.

use super::failure::{Failure, FailureDomains};
use super::packer::{Candidates, Failover, Reserve};
use super::pool::Pool;
use crate::engine::{Bin, Effort, Item, Score};
use crate::math::SharedSort;
use crate::problems::placement::PlacementState;

/// A failure that loses more VMs than this is packed in one pass, without backtracking.
const MAX_BACKTRACKED_VMS: usize = 48;
/// A pool with more VMs than this opens the spares that sums call for before it packs.
const MAX_VMS_FOR_LAZY_SPARES: usize = 200;
/// The one-pass packing compares the hosts with room among this many, from the first that has room.
const WINDOW_SIZE: usize = 48;
/// After this many VMs without a host, the one-pass packing counts the rest as stranded.
const MAX_STRANDED_VMS: usize = 64;

impl Failover<'_> {
    /// Covers the loss of each domain with the open hosts, and adds spares where those lack room.
    pub(super) fn cover_domains(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        candidates: &mut Candidates,
        reserve: &mut Reserve,
    ) {
        let Some(domains) = self.problem.failure_domains() else { return };
        let selected_count = self.order_candidates(state, pool, candidates, reserve);
        if pool.vms.len() > MAX_VMS_FOR_LAZY_SPARES {
            for host in candidates.hosts.drain(..selected_count) {
                self.open(state, host);
                reserve.spares.push(host);
            }
        }
        std::mem::swap(&mut self.restarts, &mut self.domain_restarts);
        for hosts in &pool.domains {
            let failure = Failure::of_domain(&domains.level, hosts);
            let lost_count: usize = hosts.iter().map(|&host| state.residents(host).len()).sum();
            if lost_count > MAX_BACKTRACKED_VMS {
                self.cover_in_one_pass(state, domains, failure, &mut candidates.hosts, reserve);
            } else if lost_count > 0 {
                self.cover_failure(state, failure, candidates, reserve);
            }
        }
        std::mem::swap(&mut self.restarts, &mut self.domain_restarts);
    }

    /// Moves the hosts that sums call for to the front of `candidates`, and counts them.
    pub(super) fn order_candidates(
        &mut self,
        state: &PlacementState,
        pool: &Pool,
        candidates: &mut Candidates,
        reserve: &Reserve,
    ) -> usize {
        if candidates.hosts.is_empty() || candidates.is_ordered || pool.domains.is_empty() {
            return 0;
        }
        let problem = self.problem;
        let mut spares = reserve.spares.clone();
        spares.sort_unstable();
        let is_on = |host| state.is_on(host) || spares.binary_search(&host).is_ok();
        let get_cost = |host| problem.host_type(host).curve.idle();
        let (mut selected, effort) = problem.select_reserve_hosts(pool, 1.0, &is_on, &get_cost);
        self.probes += effort;
        selected.sort_unstable();
        candidates.hosts.sort_by_scalar(|host| selected.binary_search(host).is_err());
        selected.len()
    }

    /// Puts each lost VM, largest first, on a host whose free capacity has its proportions.
    fn cover_in_one_pass(
        &mut self,
        state: &PlacementState,
        domains: &FailureDomains,
        failure: Failure,
        off: &mut Vec<Bin>,
        reserve: &mut Reserve,
    ) {
        self.collect_lost_vms(state, failure);
        let lost = std::mem::take(&mut self.lost);
        let totals = self.problem.demand_of(&lost);
        let weights: Vec<_> = totals.iter().map(|&total| (total.max(1) as f64).powi(-2)).collect();
        let mut placements = Vec::with_capacity(lost.len());
        let mut stranded_count = 0;
        let mut cursor = self.hosts.len().saturating_sub(1);
        for &vm in &lost {
            let mut row = None;
            if stranded_count < MAX_STRANDED_VMS {
                row = self.find_aligned_row(state, failure, vm, &weights, &mut cursor);
            }
            if row.is_none()
                && stranded_count < MAX_STRANDED_VMS
                && let Some(index) = self.find_efficient_spare(state, domains, failure, vm, off)
            {
                cursor = self.hosts.len();
                row = Some(cursor);
                self.open(state, off[index]);
                reserve.spares.push(off.remove(index));
            }
            if let Some(row) = row {
                self.hold(vm, row, -1);
                self.restarts[vm] = self.hosts[row];
                placements.push((vm, row));
            } else {
                stranded_count += 1;
                reserve.stranded_vms.push(vm);
                reserve.shortfall += Score::BREACH;
            }
        }
        for (vm, row) in placements {
            self.hold(vm, row, 1);
        }
        self.lost = lost;
    }

    /// Scans the open hosts downwards from `cursor`, cyclically, for the free capacity with the
    /// highest cosine similarity to the demand of `vm`. Leaves `cursor` at the first with room.
    fn find_aligned_row(
        &mut self,
        state: &PlacementState,
        failure: Failure,
        vm: Item,
        weights: &[f64],
        cursor: &mut usize,
    ) -> Option<usize> {
        let demand = &self.problem.shape(vm).demand;
        let host_of = |vm| self.get_host_after(state, failure, vm);
        let admits = self.problem.restart_filter(vm, failure, host_of);
        let get_free = |row: usize| &self.free[row * demand.len()..][..demand.len()];
        let fits = |&row: &usize| {
            demand.iter().zip(get_free(row)).all(|(demand, free)| demand <= free)
                && !failure.contains(self.hosts[row])
                && admits(self.hosts[row])
        };
        let row_count = self.hosts.len();
        let list_rows = |start: usize| (0..=start).rev().chain((start + 1..row_count).rev());
        let mut probe_count = WINDOW_SIZE;
        let first = list_rows(*cursor).take(row_count).inspect(|_| probe_count += 1).find(fits);
        let mut best = (f64::NEG_INFINITY, first);
        for row in first.into_iter().flat_map(list_rows).take(WINDOW_SIZE).filter(fits) {
            let mut product = 0.0;
            let mut norm = f64::MIN_POSITIVE;
            for ((&demand, &free), weight) in demand.iter().zip(get_free(row)).zip(weights) {
                product += weight * demand as f64 * free as f64;
                norm += weight * free as f64 * free as f64;
            }
            if product * product / norm > best.0 {
                best = (product * product / norm, Some(row));
            }
        }
        drop(admits);
        self.probes += probe_count as Effort;
        *cursor = first.unwrap_or(*cursor);
        best.1
    }

    /// The index in `off` of the host for `vm` with the lowest cost per capacity. Ties go to the
    /// domain with the fewest open hosts, whose own loss needs the least reserve.
    fn find_efficient_spare(
        &mut self,
        state: &PlacementState,
        domains: &FailureDomains,
        failure: Failure,
        vm: Item,
        off: &[Bin],
    ) -> Option<usize> {
        let problem = self.problem;
        self.probes += (self.hosts.len() + 3 * off.len()) as Effort;
        let domain_of = &domains.level.domain_of;
        let mut open_counts = vec![0usize; domains.names.len()];
        for &host in &self.hosts {
            open_counts[domain_of[host]] += 1;
        }
        let admits =
            problem.restart_filter(vm, failure, |vm| self.get_host_after(state, failure, vm));
        let is_usable = |&index: &usize| !failure.contains(off[index]) && admits(off[index]);
        (0..off.len()).filter(is_usable).min_by_key(|&index| {
            let kind = problem.host_type(off[index]);
            let capacity = problem.costs.measure(kind.limit.iter().copied());
            ((kind.curve.idle() / capacity).to_bits(), open_counts[domain_of[off[index]]])
        })
    }

    /// Tries every set of spares of a tiny pool, cheapest first.
    pub(super) fn cover_exactly(&mut self, state: &PlacementState, pool: &Pool) -> Reserve {
        let (on, off): (Vec<Bin>, Vec<Bin>) =
            pool.hosts.iter().partition(|&&host| state.is_on(host));
        let mut cover_with = |spares: Vec<Bin>| {
            self.open_fullest_first(state, &[&on[..], &spares].concat());
            let mut reserve = Reserve { spares, ..Reserve::default() };
            let mut none = Candidates { hosts: Vec::new(), is_ordered: true };
            self.cover_domains(state, pool, &mut none, &mut reserve);
            self.cover_each_host(state, pool, &on, &mut none, &mut reserve);
            reserve
        };
        let with_all = cover_with(off.clone());
        if with_all.shortfall > 0 || off.is_empty() {
            return with_all;
        }
        let list_subset = |mask: usize| -> Vec<Bin> {
            (0..off.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| off[bit]).collect()
        };
        let mut subsets: Vec<_> = (0..1 << off.len()).map(list_subset).collect();
        subsets.sort_by_cached_key(|spares| (state.cost_of_spares(spares), spares.len()));
        subsets.into_iter().map(cover_with).find(|found| found.shortfall == 0).unwrap_or(with_all)
    }
}
