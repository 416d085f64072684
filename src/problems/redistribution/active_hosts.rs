//! Why hosts are still on after a plan, found by trying to empty each of them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::capacity_scope::CapacityScope;
use super::final_assignment::FinalAssignment;
use super::model::Redistribution;
use super::plan::{Hop, Plan};
use super::transient_usage::{Obstacle, TransientUsage};
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::math::SharedSort;
use crate::problems::placement::{Layout, Placement, count_violations, placed};

/// The most pairs of a VM and a host that are tried. A larger fleet offers only its roomiest hosts.
const PAIRS: usize = 1_000_000;
/// So many hosts are offered however many VMs there are.
const MIN_TARGETS: usize = 16;
/// In a larger fleet, the maximum number of further hosts offered to a VM that a rule restricts.
const MAX_FURTHER_TARGETS: usize = 64;
/// The maximum number of hosts that are scanned for those.
const MAX_SCANNED_HOSTS: usize = 1_024;
/// Where failure sets are many, failover is no longer tested once this many hosts have passed.
const MAX_PASSED_FAILOVER_TESTS: usize = 4;

/// What keeps a host on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ActiveHostReason {
    /// Emptying it would pay, but takes more moves than are left.
    Budget,
    /// `min_hosts`.
    MinHosts,
    /// `survive_host_loss` or `survive_domain_loss`.
    Failover,
    /// `always_on` or `stays_on`, with the index of the host's `reason`.
    AlwaysOn(Option<usize>),
    /// The other hosts that are on have too little of this dimension free.
    Dimension(usize),
    /// The other hosts that `rule` allows have too little of `dimension` free.
    DimensionWithinRule { rule: usize, dimension: usize },
    /// This constraint keeps one of its VMs from the hosts with room.
    Rule(usize),
    /// Emptying it would cost more than it saves.
    Cost,
    /// Emptying it would add more in penalties than it saves.
    Penalty,
    /// Its VMs fit elsewhere, but not under every choice that a scheduler could make.
    Scheduler,
    /// No other host that is on takes VMs.
    Alone,
    /// Nothing: the plan could be better.
    Nothing,
}

impl Plan {
    /// What keeps the hosts on, each with the hosts that it applies to, in the order of
    /// [`ActiveHostReason`].
    pub(crate) fn explain_active_hosts(
        &self,
        problem: &Redistribution,
    ) -> IndexMap<ActiveHostReason, Vec<Bin>> {
        let (placement, end) = (problem.placement(), &self.layout.assignment);
        let powered = self.layout.powered(placement);
        let on: Vec<_> = (0..problem.bins()).filter(|&host| powered[host]).collect();
        let (fixed, mut tried): (Vec<Bin>, Vec<Bin>) =
            on.iter().partition(|&&host| placement.host_type(host).always_on);
        let mut reasons = IndexMap::<_, Vec<_>>::new();
        for host in fixed {
            reasons
                .entry(ActiveHostReason::AlwaysOn(placement.get_reason_index(host)))
                .or_default()
                .push(host);
        }
        if on.len() <= placement.stated_min_hosts() {
            reasons.extend((!tried.is_empty()).then_some((ActiveHostReason::MinHosts, tried)));
            reasons.sort_keys();
            return reasons;
        }
        let mut usage = TransientUsage::new(problem);
        let mut residents = vec![Vec::<Item>::new(); problem.bins()];
        for (vm, to) in placed(end) {
            let hop = Hop { vm, from: problem.origins().host_of[vm], to };
            residents[to].push(vm);
            if hop.from == UNASSIGNED {
                usage.begin(hop);
            } else if hop.from != to {
                usage.make(hop);
            }
        }
        tried.sort_by_scalar(|&host| residents[host].len());
        let mut targets = sort_by_room(problem, &usage, on);
        let target_count = (PAIRS / problem.items().max(1)).max(MIN_TARGETS);
        let omitted_hosts = targets.split_off(target_count.min(targets.len()));
        targets.sort_unstable();
        let mut is_omitted = vec![false; problem.bins()];
        omitted_hosts.iter().for_each(|&host| is_omitted[host] = true);
        let moves = self.hops().count();
        let end = FinalAssignment::new(problem, end);
        let mut trial = Trial {
            problem,
            usage,
            end,
            others: Vec::new(),
            omitted_hosts,
            is_omitted,
            passed_test_count: 0,
        };
        let is_needed = self.needed_for_failover(placement, &powered);
        for host in tried {
            trial.others = targets.iter().copied().filter(|&other| other != host).collect();
            let mut vms = std::mem::take(&mut residents[host]);
            let mut reason = trial.empty(host, &mut vms, moves);
            let is_reserve = match reason {
                ActiveHostReason::Nothing | ActiveHostReason::Budget => {
                    is_needed[host] || trial.is_fragile(&powered)
                }
                ActiveHostReason::Cost | ActiveHostReason::Penalty => is_needed[host],
                ActiveHostReason::Alone => {
                    is_needed[host] && reasons.contains_key(&ActiveHostReason::Failover)
                }
                _ => false,
            };
            if is_reserve {
                // It stays empty, so that its capacity does not explain another host as well.
                reason = ActiveHostReason::Failover;
                targets.retain(|&other| other != host);
                trial.is_omitted[host] = false;
                let host_of = trial.end.get_hosts();
                for vm in vms.into_iter().filter(|&vm| host_of[vm] != UNASSIGNED) {
                    residents[host_of[vm]].push(vm);
                }
            } else {
                trial.refill(host, &vms);
            }
            reasons.entry(reason).or_default().push(host);
        }
        reasons.sort_keys();
        reasons
    }

    /// Whether each host is a spare for a failover, or in a pool that could not do with fewer.
    fn needed_for_failover(&self, placement: &Placement, powered: &[bool]) -> Vec<bool> {
        let mut is_needed = vec![false; powered.len()];
        let Some(pools) = placement.pools() else { return is_needed };
        let pools_with_spares: FxHashSet<_> =
            self.layout.spare.iter().map(|&host| pools.pool_of[host]).collect();
        for (index, pool) in pools.pools.iter().enumerate() {
            let on = pool.hosts.iter().filter(|&&host| powered[host]).count();
            let is_least = placement.fewest_hosts(pool).ok().is_none_or(|fewest| on <= fewest)
                // Under a domain's loss, a host that is emptied would only become another spare.
                || (!pool.domains.is_empty() && pools_with_spares.contains(&index));
            pool.hosts.iter().for_each(|&host| is_needed[host] = is_least);
        }
        self.layout.spare.iter().for_each(|&host| is_needed[host] = true);
        is_needed
    }
}

/// The hosts `on`, first those with room for the most VMs of average size.
fn sort_by_room(problem: &Redistribution, usage: &TransientUsage, mut on: Vec<Bin>) -> Vec<Bin> {
    let placement = problem.placement();
    let demand = placement.total_demand();
    let room = |host: Bin| -> f64 {
        let dimensions = placement.host_type(host).limit.iter().zip(usage.used(host)).zip(&demand);
        let shares = dimensions.map(|((limit, used), &all)| (limit - used) as f64 / all as f64);
        shares.fold(f64::INFINITY, f64::min)
    };
    on.sort_by_scalar(|&index| -room(index));
    on
}

/// Attempts to move one host's VMs to the others that are on, largest first.
struct Trial<'a> {
    problem: &'a Redistribution,
    usage: TransientUsage<'a>,
    end: FinalAssignment<'a>,
    others: Vec<Bin>,
    /// The hosts that are on but not among `others`, the roomiest first.
    omitted_hosts: Vec<Bin>,
    is_omitted: Vec<bool>,
    passed_test_count: usize,
}

impl Trial<'_> {
    /// Whether a failover would now need as many hosts as were `powered`. It is not worked out for
    /// a large fleet.
    fn is_fragile(&mut self, powered: &[bool]) -> bool {
        let placement = self.problem.placement();
        let Some(pools) = placement.pools() else { return false };
        let is_exhausted = self.passed_test_count >= MAX_PASSED_FAILOVER_TESTS
            && pools.pools.iter().any(|pool| pool.is_sampled());
        let max_pairs = if placement.failure_domains().is_some() { PAIRS / 10 } else { PAIRS };
        if is_exhausted || placement.items() * placement.bins() > max_pairs {
            return false;
        }
        let count = |on: &[bool]| on.iter().filter(|&&on| on).count();
        let needed = Layout::finished(placement, self.end.get_hosts().to_vec()).powered(placement);
        let is_fragile = count(&needed) >= count(powered);
        self.passed_test_count += usize::from(!is_fragile);
        is_fragile
    }

    /// Takes back what [`empty`](Self::empty) did.
    fn refill(&mut self, host: Bin, vms: &[Item]) {
        for &vm in vms {
            let from = self.end.assign(vm, host);
            if from != UNASSIGNED {
                self.usage.make(Hop { vm, from, to: host });
            }
        }
    }

    fn empty(&mut self, host: Bin, vms: &mut [Item], mut moves: usize) -> ActiveHostReason {
        let (problem, origins) = (self.problem, self.problem.origins());
        vms.sort_by_scalar(|&vm| -problem.size(vm));
        // A VM that may go nowhere else is the plainest cause, so it is tried first.
        vms.sort_by_scalar(|&vm| {
            let may_move = || self.iter_targets(vm, host).any(|to| self.allows_host(vm, to));
            if problem.placement().is_pinned(vm) { 0.0 } else { 1.0 + f64::from(may_move()) }
        });
        for &vm in &*vms {
            self.end.assign(vm, UNASSIGNED);
        }
        let (mut saved, mut cost) = (self.watts(host), 0.0);
        for &vm in &*vms {
            let to = match self.destination(vm, host) {
                Ok(to) => to,
                Err(reason) => return reason,
            };
            let placement = problem.placement();
            let activity = |host| placement.host_type(host).activity_watts(placement.shape(vm));
            saved += self.watts(to) + activity(host) - activity(to);
            self.usage.make(Hop { vm, from: host, to });
            saved -= self.watts(to);
            self.end.assign(vm, to);
            // A VM that moves anyway, or is new, would only go elsewhere.
            if origins.host_of[vm] == host {
                cost += origins.energy(vm, host, to) + origins.terms.overhead;
                moves += 1;
            }
        }
        if problem.over_horizon(saved) <= cost {
            ActiveHostReason::Cost
        } else if problem.over_horizon(saved - self.compute_added_penalties(host, vms)) <= cost {
            ActiveHostReason::Penalty
        } else if moves > origins.max_moves() {
            ActiveHostReason::Budget
        } else if problem.has_evictions() {
            ActiveHostReason::Scheduler
        } else {
            ActiveHostReason::Nothing
        }
    }

    /// What the soft rules charge, in watts, for `vms` having left `host`.
    fn compute_added_penalties(&mut self, host: Bin, vms: &[Item]) -> f64 {
        let placement = self.problem.placement();
        let rules = &placement.soft_rules;
        let indices: BTreeSet<_> = vms.iter().flat_map(|&vm| rules.get_indices(vm)).collect();
        let sum_penalties = |assignment: &[Bin]| -> f64 {
            let count = |constraint| count_violations(placement, constraint, assignment) as f64;
            let rules = indices.iter().map(|&&index| rules.get_rule(index));
            rules.map(|rule| rule.penalty * count(rule.constraint)).sum()
        };
        let after = sum_penalties(self.end.get_hosts());
        let targets: Vec<_> = vms.iter().map(|&vm| self.end.assign(vm, host)).collect();
        let before = sum_penalties(self.end.get_hosts());
        for (&vm, target) in vms.iter().zip(targets) {
            self.end.assign(vm, target);
        }
        after - before
    }

    fn watts(&self, host: Bin) -> f64 {
        let placement = self.problem.placement();
        placement.host_type(host).watts(&self.usage.used(host)[placement.utilisation_dimensions()])
    }

    fn allows_host(&self, vm: Item, host: Bin) -> bool {
        let placement = self.problem.placement();
        placement.constraints_of(vm).iter().all(|&rule| placement.constraints()[rule].allows(host))
    }

    /// The hosts that are offered to `vm`, which leaves `from`.
    fn iter_targets(&self, vm: Item, from: Bin) -> impl Iterator<Item = Bin> {
        let placement = self.problem.placement();
        let further_hosts = match placement.find_narrowest_host_set(vm) {
            Some((_, hosts)) => hosts,
            None if placement.constraint_set.is_restricted(vm) => &self.omitted_hosts,
            None => &[],
        };
        let further_hosts = further_hosts.iter().take(MAX_SCANNED_HOSTS).copied();
        let is_offered =
            move |&to: &Bin| self.is_omitted[to] && to != from && self.allows_host(vm, to);
        self.others
            .iter()
            .copied()
            .chain(further_hosts.filter(is_offered).take(MAX_FURTHER_TARGETS))
    }

    /// The first host that takes a VM, or else a rule that keeps it from a host with room, or else
    /// the dimension that most hosts are short of.
    fn destination(&self, vm: Item, from: Bin) -> Result<Bin, ActiveHostReason> {
        let placement = self.problem.placement();
        let find_conflict = self.end.create_conflict_finder(vm);
        let rules = placement.constraints_of(vm).iter().copied();
        let allows = |rule: usize, to| placement.constraints()[rule].allows(to);
        let mut conflict = None;
        let mut has_forbidden_room = false;
        let mut shortage_counts = vec![0; placement.columns().len()];
        for to in self.iter_targets(vm, from) {
            let shortage = self.usage.shortage(to, vm);
            if placement.host_type(to).drain {
                continue;
            } else if !self.allows_host(vm, to) {
                has_forbidden_room |= shortage.is_none();
            } else if let Some(dimension) = shortage {
                shortage_counts[dimension] += 1;
            } else {
                match (self.usage.obstacle(Hop { vm, from, to }), find_conflict(to)) {
                    (None, None) => return Ok(to),
                    (Some(Obstacle::Full(CapacityScope::Domain { rule, .. })), _)
                    | (_, Some(rule)) => {
                        conflict = conflict.or(Some(rule));
                    }
                    _ => {}
                }
            }
        }
        let dimensions = (0..shortage_counts.len()).rev().filter(|&at| shortage_counts[at] > 0);
        let dimension = dimensions.max_by_key(|&at| shortage_counts[at]);
        let count_forbidden = |rule| self.others.iter().filter(|&&to| !allows(rule, to)).count();
        let forbidding = rules.filter(|&rule| count_forbidden(rule) > 0);
        let narrowest = forbidding.max_by_key(|&rule| count_forbidden(rule));
        Err(match (conflict, narrowest, dimension) {
            (Some(rule), ..) | (None, Some(rule), None) => ActiveHostReason::Rule(rule),
            (None, Some(rule), Some(dimension)) if has_forbidden_room => {
                ActiveHostReason::DimensionWithinRule { rule, dimension }
            }
            (None, _, Some(dimension)) => ActiveHostReason::Dimension(dimension),
            (None, None, None) => ActiveHostReason::Alone,
        })
    }
}
