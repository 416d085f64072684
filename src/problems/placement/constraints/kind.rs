//! The trait that each constraint kind implements.

use std::ops::Range;

use super::counters::{DomainCounts, RoleCounts};
use super::level::Level;
use super::row_builder::RowBuilder;
use crate::engine::{Bin, Item, Score, UNASSIGNED};

/// The VMs of one constraint, and the levels of its problem.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub vms: &'a [Item],
    pub levels: &'a [Level],
}

/// How the assigned VMs of a soft rule are distributed over the domains of its level.
#[derive(Clone, Copy)]
pub(crate) struct CountProfile<'a> {
    pub assigned_count: usize,
    /// Entry `k` is the number of domains with more than `k` VMs. The last entry is not 0.
    pub domain_counts: &'a [u32],
}

impl CountProfile<'_> {
    /// The most VMs in one domain.
    pub fn get_max_count(self) -> usize {
        self.domain_counts.len()
    }

    /// The fewest VMs in one of `domain_count` domains.
    pub fn get_min_count(self, domain_count: usize) -> usize {
        self.domain_counts.partition_point(|&count| count as usize >= domain_count)
    }
}

/// Maps the hosts of a problem to those of one subproblem.
#[derive(Clone, Copy)]
pub(crate) struct HostMap<'a> {
    /// The index of the subproblem.
    pub part: usize,
    pub part_of_host: &'a [usize],
    /// Each host's index within its own subproblem.
    pub local_indices: &'a [Bin],
}

impl HostMap<'_> {
    /// The index of `host` in the subproblem, or [`UNASSIGNED`] if it is not there.
    pub fn to_local(self, host: Bin) -> Bin {
        let is_included = self.part_of_host.get(host) == Some(&self.part);
        if is_included { self.local_indices[host] } else { UNASSIGNED }
    }
}

/// The semantics of one kind of constraint.
///
/// The methods without a default define its score, its MILP rows and its subproblems. The others
/// declare capabilities, which bounds, failover, waves and searches use. Their defaults claim
/// nothing.
pub(crate) trait ConstraintKind: Sized {
    // Scoring.

    /// The level in whose domains [`DomainCounts`] counts the VMs. `None` if it needs no counts.
    fn get_level(&self) -> Option<usize>;

    /// The set that `vm` belongs to, 0 or 1, for a kind that relates two sets of VMs. Roles are
    /// counted separately, and VMs of different roles are not interchangeable.
    #[inline]
    fn get_role(&self, _vm: Item) -> usize {
        0
    }

    /// The thresholds for which it calls [`DomainCounts::count_excess`].
    fn get_thresholds(&self) -> Range<usize> {
        0..0
    }

    /// The change in score when `vm`, which `counts` omits, is assigned to `host`.
    fn score_arrival(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> Score;

    /// The score of a complete `assignment`, which equals the sum of its arrivals in any order.
    /// `scratch` holds only zeros, before and after.
    fn score_assignment(&self, scope: Scope, assignment: &[Bin], scratch: &mut Vec<u32>) -> Score;

    /// Whether a construction may assign `vm`, which `counts` omits, to `host`.
    #[inline]
    fn admits_arrival(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> bool {
        self.score_arrival(scope, counts, vm, host).violation <= 0
    }

    /// Sets `prices` to infinity on exactly the hosts that [`Self::admits_arrival`] refuses.
    fn mask_hosts(
        &self,
        scope: Scope,
        counts: DomainCounts,
        vm: Item,
        host_of: &[Bin],
        prices: &mut [f32],
    );

    /// Whether `vm`, which `counts` includes on `host`, takes part in a violation.
    fn is_violated_by(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> bool;

    // As a soft rule, whose violations are the sum of these two and the VMs on hosts that it does not
    // allow. No arrival lowers that sum.

    /// The violations within one domain that holds `counts`.
    fn count_domain_violations(&self, _counts: RoleCounts) -> usize {
        0
    }

    /// The violations that depend on all domains. While VMs are unassigned, it is a lower bound.
    fn count_profile_violations(&self, _profile: CountProfile) -> usize {
        0
    }

    /// Adds the variables and rows that charge `penalty` for each violation in a MILP.
    fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder);

    // Propagation: what holds whatever the other VMs do.

    /// Whether its VMs may use `host` at all.
    #[inline]
    fn allows(&self, _host: Bin) -> bool {
        true
    }

    /// How many of the `host_count` hosts it [allows](Self::allows).
    fn count_allowed_hosts(&self, host_count: usize) -> usize {
        host_count
    }

    /// The hosts that it names, in order. Only these and its level tell hosts apart.
    fn get_listed_hosts(&self) -> Option<&[Bin]> {
        None
    }

    /// The hosts to which it confines its VMs, in order.
    #[inline]
    fn get_required_hosts(&self) -> Option<&[Bin]> {
        None
    }

    /// The level in one domain of which all its VMs must lie.
    #[inline]
    fn get_colocation_level(&self) -> Option<usize> {
        None
    }

    /// The level whose domains must hold similar numbers of its VMs once all are assigned. A move
    /// within one domain does not affect it.
    #[inline]
    fn get_balance_level(&self) -> Option<usize> {
        None
    }

    /// The level at which the VMs of one role should share few domains, because each domain that
    /// they occupy is closed to the other role.
    #[inline]
    fn get_clustering_level(&self) -> Option<usize> {
        None
    }

    // Bounds.

    /// Why no assignment keeps it whatever the hosts hold, as a clause that follows its name.
    fn describe_contradiction(&self) -> Option<String> {
        None
    }

    /// A level, and the minimum number of its domains that any `vm_count` of the VMs occupy.
    fn count_min_domains(&self, _vm_count: usize) -> Option<(usize, usize)> {
        None
    }

    /// A lower bound on the VMs that must leave their hosts in `host_of`, which are all allowed.
    fn count_forced_moves(&self, _scope: Scope, _host_of: &[Bin]) -> usize {
        0
    }

    // Arrivals during a wave or a failover.

    /// The level in whose domains it limits arrivals, by [`Self::is_within_limit`].
    #[inline]
    fn get_arrival_level(&self) -> Option<usize> {
        None
    }

    /// Whether one domain of the arrival level may hold `counts` VMs at once.
    #[inline]
    fn is_within_limit(&self, _counts: RoleCounts) -> bool {
        true
    }

    /// Whether a domain is within its limit exactly if every pair of VMs there would be.
    fn is_pairwise(&self) -> bool {
        false
    }

    /// Whether a VM that restarts after a host failure must keep it.
    fn binds_restarts(&self) -> bool {
        false
    }

    // MILP.

    /// Adds the rows of the constraint with this `index`. A host that it does not allow has no
    /// variable for its VMs.
    fn add_rows(&self, scope: Scope, index: usize, builder: &mut RowBuilder);

    // Decomposition.

    /// The level at which its VMs in different subproblems affect each other, if they do. They then
    /// keep their domains. `is_uncut[level]` says whether each domain lies in one subproblem.
    fn get_coupling_level(&self, is_uncut: &[bool]) -> Option<usize>;

    /// The same requirement in a subproblem whose VM `i` is `vms[i]`, which are in order. Levels
    /// keep their indices.
    fn restrict(&self, vms: &[Item], hosts: HostMap) -> Self;
}

/// The score of `count` violations of a hard constraint.
#[inline]
pub(super) fn score_violations(count: i64) -> Score {
    Score { violation: Score::BREACH * count, cost: 0 }
}

/// Sets the price of `hosts` to infinity.
pub(super) fn forbid_hosts(hosts: &[Bin], prices: &mut [f32]) {
    for &host in hosts {
        prices[host] = f32::INFINITY;
    }
}

/// Sets the price to infinity on all but `hosts`, which are in order.
pub(super) fn forbid_other_hosts(hosts: &[Bin], prices: &mut [f32]) {
    let mut next = 0;
    for &host in hosts {
        prices[next..host].fill(f32::INFINITY);
        next = host + 1;
    }
    prices[next..].fill(f32::INFINITY);
}
