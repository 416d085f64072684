//! The rule `spread`.
//!
//! It holds if, for some `floor`, every eligible domain has `floor` to `floor + max_skew` VMs. For
//! one `floor`, the violations are the VMs past the upper end, plus the VMs that are missing below
//! the lower end and that the unassigned VMs cannot supply. The score is the minimum over the
//! floors that the number of VMs permits. It depends only on the counts, never falls with an
//! arrival, and is zero exactly while the unassigned VMs can complete the rule.

use std::ops::Range;

use super::counters::DomainCounts;
use super::kind::{ConstraintKind, CountProfile, HostMap, Scope, score_violations};
use super::level::Level;
use super::resolver::Resolver;
use super::row_builder::RowBuilder;
use crate::engine::{Bin, Item, Score};
use crate::math::linear::{Domain, Name, Relation};
use crate::problems::Invalid;
use crate::problems::placement::Rule;

/// The numbers of the VMs in the eligible domains of a level differ by at most `max_skew`.
#[derive(Clone, Debug)]
pub struct Spread {
    /// The index of the level.
    pub level: usize,
    /// The largest allowed difference, which is at most `vm_count`.
    pub max_skew: usize,
    /// The difference that a scheduler allows an evicted VM's arrival, if that is another.
    pub arrival_skew: Option<usize>,
    /// The VMs of the rule, including those in other subproblems.
    vm_count: usize,
    /// The domains with an undrained host, including those in other subproblems. At least 1.
    domain_count: usize,
    /// The floors for which the counts can add up to `vm_count`. If there is none, the highest that
    /// is too low.
    floors: Range<usize>,
}

impl Spread {
    fn new(level: usize, max_skew: usize, vm_count: usize, domain_count: usize) -> Self {
        let max_skew = max_skew.min(vm_count);
        let domain_count = domain_count.max(1);
        let highest = vm_count / domain_count;
        let lowest = vm_count.div_ceil(domain_count).saturating_sub(max_skew);
        let floors = lowest.min(highest)..highest + 1;
        Self { level, max_skew, arrival_skew: None, vm_count, domain_count, floors }
    }

    pub(super) fn parse<'a>(
        rule: &'a Rule,
        vm_count: usize,
        resolver: &mut Resolver<'a>,
    ) -> Result<Self, Invalid> {
        rule.refuse_other_keys(&["level", "max_skew", "arrival_skew"])?;
        let level = resolver.resolve_rule_level(rule)?;
        let domain_count = resolver.count_undrained_domains(level);
        let spread = Self::new(level, rule.max_skew.unwrap_or(1), vm_count, domain_count);
        Ok(Self { arrival_skew: rule.arrival_skew.map(|skew| skew.min(vm_count)), ..spread })
    }

    /// The rule for `vm_count` of its VMs, in a subproblem that has these `levels`. If it holds in
    /// every subproblem, the whole rule is a few moves from holding.
    pub(super) fn scale_down(&self, vm_count: usize, levels: &[Level]) -> Self {
        let domain_count = self.domain_count.min(levels[self.level].domains.len());
        Self::new(self.level, self.max_skew.max(1), vm_count, domain_count)
    }

    /// The minimum over the floors of `combine(excess, deficit)`, given the VMs past each threshold
    /// in all domains. Both terms are convex in the floor, and `combine` must keep that.
    #[inline]
    fn minimise_deviation(
        &self,
        count_excess: impl Fn(usize) -> usize,
        combine: impl Fn(usize, usize) -> usize,
    ) -> usize {
        let compute_deviation = |floor: usize| {
            let surplus = self.vm_count - floor * self.domain_count;
            combine(
                count_excess(floor + self.max_skew),
                count_excess(floor).saturating_sub(surplus),
            )
        };
        let mut floors = self.floors.clone();
        while floors.len() > 3 {
            let middle = floors.start + floors.len() / 2;
            if compute_deviation(middle) < compute_deviation(middle - 1) {
                floors.start = middle;
            } else {
                floors.end = middle;
            }
        }
        floors.map(compute_deviation).min().unwrap_or(0)
    }

    #[inline]
    fn count_violations(&self, count_excess: impl Fn(usize) -> usize) -> usize {
        self.minimise_deviation(count_excess, |excess, deficit| excess + deficit)
    }

    /// The violations that an arrival adds in a domain that holds `near_count` VMs.
    #[inline]
    fn count_added_violations(&self, counts: DomainCounts, near_count: usize) -> usize {
        if near_count < self.floors.start {
            return 0;
        }
        self.count_violations(|threshold| {
            counts.count_excess(threshold) + usize::from(near_count >= threshold)
        }) - self.count_violations(|threshold| counts.count_excess(threshold))
    }

    #[inline]
    fn count_near(&self, scope: Scope, counts: DomainCounts, host: Bin) -> usize {
        counts.count_in_domain(scope.levels[self.level].domain_of[host])[0] as usize
    }

    /// For a threshold, the VMs past it in all domains under `host_of`.
    fn create_excess_counter(&self, scope: Scope, host_of: &[Bin]) -> impl Fn(usize) -> usize {
        let counts = scope.levels[self.level].count_by_domain(scope.vms, host_of);
        move |threshold| counts.iter().map(|count| count.saturating_sub(threshold)).sum()
    }
}

impl ConstraintKind for Spread {
    #[inline]
    fn get_level(&self) -> Option<usize> {
        Some(self.level)
    }

    fn get_thresholds(&self) -> Range<usize> {
        self.floors.start..self.floors.end + self.max_skew
    }

    #[inline]
    fn score_arrival(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> Score {
        let near_count = self.count_near(scope, counts, host);
        score_violations(self.count_added_violations(counts, near_count) as i64)
    }

    fn score_assignment(&self, scope: Scope, assignment: &[Bin], _scratch: &mut Vec<u32>) -> Score {
        let count_excess = self.create_excess_counter(scope, assignment);
        score_violations(self.count_violations(count_excess) as i64)
    }

    fn mask_hosts(
        &self,
        scope: Scope,
        counts: DomainCounts,
        _vm: Item,
        host_of: &[Bin],
        prices: &mut [f32],
    ) {
        let is_full = |near_count: usize| self.count_added_violations(counts, near_count) > 0;
        if is_full(0) {
            return prices.fill(f32::INFINITY);
        }
        let is_refused = |domain| is_full(counts.count_in_domain(domain)[0] as usize);
        let vms = scope.vms.iter().copied();
        scope.levels[self.level].mask_domains(vms, scope.vms.len(), host_of, prices, is_refused);
    }

    /// Whether the departure of the VM lowers the score.
    #[inline]
    fn is_violated_by(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> bool {
        let near_count = self.count_near(scope, counts, host);
        self.count_violations(|threshold| {
            counts.count_excess(threshold) - usize::from(near_count > threshold)
        }) < self.count_violations(|threshold| counts.count_excess(threshold))
    }

    fn count_profile_violations(&self, profile: CountProfile) -> usize {
        // The emptiest domain can gain no more than the unassigned VMs, nor exceed the mean.
        let unassigned_count = self.vm_count - profile.assigned_count;
        let min_count = (profile.get_min_count(self.domain_count) + unassigned_count)
            .min(self.vm_count / self.domain_count);
        profile.get_max_count().saturating_sub(min_count + self.max_skew)
    }

    fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder) {
        let vm_count = self.vm_count as f64;
        let sums =
            builder.sum_by_domain(&builder.list_groups(scope.vms), &scope.levels[self.level]);
        let max_floor = if sums.len() < self.domain_count { 0.0 } else { vm_count };
        let floor = builder.add_real("floor", max_floor);
        let ceiling = builder.add_real("ceiling", vm_count);
        for (_, sum) in sums {
            for (var, relation) in [(floor, Relation::AtLeast), (ceiling, Relation::AtMost)] {
                builder.model.require(sum.iter().copied().chain([(var, -1.0)]), relation, 0.0);
            }
        }
        let skew = vec![(ceiling, 1.0), (floor, -1.0)];
        builder.charge_excess(skew, self.max_skew as f64, vm_count, penalty);
    }

    #[inline]
    fn get_balance_level(&self) -> Option<usize> {
        Some(self.level)
    }

    fn describe_contradiction(&self) -> Option<String> {
        let Self { vm_count, domain_count, .. } = *self;
        (self.max_skew == 0 && vm_count % domain_count != 0).then(|| {
            format!("has `max_skew` 0, but its number of VMs, {vm_count}, is not a multiple of {domain_count}")
        })
    }

    fn count_min_domains(&self, vm_count: usize) -> Option<(usize, usize)> {
        // A domain is fullest when each of the others has `max_skew` fewer.
        let max_count =
            (self.vm_count + (self.domain_count - 1) * self.max_skew) / self.domain_count;
        let count = if vm_count == self.vm_count {
            // If one domain is empty, none has more than `max_skew`.
            vm_count.div_ceil(self.max_skew.max(1))
        } else {
            vm_count.div_ceil(max_count.max(1))
        };
        Some((self.level, count.min(self.domain_count)))
    }

    /// One move lowers the excess and the deficit by at most one each.
    fn count_forced_moves(&self, scope: Scope, host_of: &[Bin]) -> usize {
        self.minimise_deviation(self.create_excess_counter(scope, host_of), usize::max)
    }

    /// The floor is a variable. In a subproblem with only some of the VMs, they keep their domains.
    fn add_rows(&self, scope: Scope, index: usize, builder: &mut RowBuilder) {
        if scope.vms.len() < self.vm_count {
            return;
        }
        let level = &scope.levels[self.level];
        let sums = builder.sum_by_domain(&builder.list_groups(scope.vms), level);
        let max_floor = if sums.len() < self.domain_count { 0 } else { self.floors.end - 1 };
        let name = Name("spread", index, 0);
        let floor = builder.model.add(name, Domain::Real, max_floor as f64, 0.0);
        for (_, mut sum) in sums {
            sum.push((floor, -1.0));
            builder.model.require(sum.clone(), Relation::AtLeast, 0.0);
            builder.model.require(sum, Relation::AtMost, self.max_skew as f64);
        }
    }

    fn get_coupling_level(&self, _is_uncut: &[bool]) -> Option<usize> {
        Some(self.level)
    }

    /// The VMs of other subproblems count as unassigned, and their domains as empty.
    fn restrict(&self, _vms: &[Item], _hosts: HostMap) -> Self {
        self.clone()
    }
}
