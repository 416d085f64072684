//! The rule `avoid`.
//!
//! In each domain, each pair of one of `vms` and one of `others` past `max` is one violation, so
//! that the departure of either lowers the score.

use std::ops::Range;

use super::counters::{DomainCounts, RoleCounts};
use super::kind::{ConstraintKind, HostMap, Scope, score_violations};
use super::resolver::Resolver;
use super::row_builder::RowBuilder;
use crate::engine::{Bin, Item, Score};
use crate::math::linear::{Relation, Term};
use crate::problems::Invalid;
use crate::problems::placement::Rule;

/// A domain that holds one of `vms` (role 0) holds at most `max` of `others` (role 1).
#[derive(Clone, Debug)]
pub struct Avoid {
    /// The index of the level.
    pub level: usize,
    /// How many of `others` may share a domain with one of `vms`.
    pub max: usize,
    /// The VMs of each role, in order. The copies of a counted VM are one range.
    pub ranges: [Box<[Range<Item>]>; 2],
}

impl Avoid {
    /// Parses `rule`, and adds its `others` to `vms`, which stay in order.
    pub(super) fn parse<'a>(
        rule: &'a Rule,
        vms: &mut Vec<Item>,
        resolver: &mut Resolver<'a>,
    ) -> Result<Self, Invalid> {
        rule.refuse_other_keys(&["others", "level", "max"])?;
        let Some(names) = &rule.others else {
            let remedy = "list the VMs that `vms` avoid";
            return Err(Invalid::new("a rule of kind `avoid` needs `others`", remedy));
        };
        let others = resolver.resolve_ids("others", names, resolver.vm_ids)?;
        if let Some(&vm) = vms.iter().find(|vm| others.binary_search(vm).is_ok()) {
            let cause = format!("`{}` is in both `vms` and `others`", resolver.vm_ids.name(vm));
            let remedy = "remove it from one; `apart` separates the VMs of one set";
            return Err(Invalid::new(cause, remedy).at("others"));
        }
        let ranges = [compress_ranges(vms), compress_ranges(&others)];
        vms.reserve_exact(others.len());
        vms.extend(others);
        vms.sort();
        Ok(Self { level: resolver.resolve_rule_level(rule)?, max: rule.max.unwrap_or(0), ranges })
    }

    /// The VMs that have this `role`.
    pub(crate) fn iter_vms(&self, role: usize) -> impl Iterator<Item = Item> + Clone {
        self.ranges[role].iter().cloned().flatten()
    }

    #[inline]
    fn count_near(&self, scope: Scope, counts: DomainCounts, host: Bin) -> RoleCounts {
        counts.count_in_domain(scope.levels[self.level].domain_of[host])
    }

    /// The violations that a VM of `role` adds to a domain that holds `counts`.
    #[inline]
    fn count_added_violations(&self, role: usize, counts: RoleCounts) -> usize {
        let [vm_count, other_count] = counts.map(|count| count as usize);
        match role {
            0 => other_count.saturating_sub(self.max),
            _ => vm_count * usize::from(other_count >= self.max),
        }
    }

    /// Gives each domain a switch that must be on for it to hold `vms`. Returns, for each, a sum
    /// and the threshold that it exceeds by the number of `others` past `max`.
    fn add_switches(&self, scope: Scope, builder: &mut RowBuilder) -> Vec<(Vec<Term>, f64)> {
        let [vms, others] = [0, 1].map(|role| Vec::from_iter(self.iter_vms(role)));
        let level = &scope.levels[self.level];
        let other_sums = builder.sum_by_domain(&builder.list_groups(&others), level);
        let mut rows = Vec::new();
        for (domain, vm_sum) in builder.sum_by_domain(&builder.list_groups(&vms), level) {
            let Ok(position) = other_sums.binary_search_by_key(&domain, |entry| entry.0) else {
                continue;
            };
            let other_sum = &other_sums[position].1;
            let max_vms = builder.compute_upper_bound(&vm_sum).min(vms.len() as f64);
            let max_others = builder.compute_upper_bound(other_sum).min(others.len() as f64);
            let max_excess = max_others - self.max as f64;
            if max_excess > 0.0 {
                let switch = builder.add_switch(builder.create_name("avoid"), &vm_sum);
                let vm_row = vm_sum.into_iter().chain([(switch, -max_vms)]);
                builder.model.require(vm_row, Relation::AtMost, 0.0);
                rows.push(([other_sum, &[(switch, max_excess)][..]].concat(), max_others));
            }
        }
        rows
    }
}

fn compress_ranges(sorted_vms: &[Item]) -> Box<[Range<Item>]> {
    let runs = sorted_vms.chunk_by(|a, b| a + 1 == *b);
    runs.map(|run| run[0]..run[0] + run.len()).collect()
}

impl ConstraintKind for Avoid {
    #[inline]
    fn get_level(&self) -> Option<usize> {
        Some(self.level)
    }

    #[inline]
    fn get_role(&self, vm: Item) -> usize {
        let others = &self.ranges[1];
        let range = others.get(others.partition_point(|range| range.end <= vm));
        usize::from(range.is_some_and(|range| range.start <= vm))
    }

    #[inline]
    fn score_arrival(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> Score {
        match self.count_near(scope, counts, host) {
            [0, 0] => Score::ZERO,
            near => score_violations(self.count_added_violations(self.get_role(vm), near) as i64),
        }
    }

    fn score_assignment(&self, scope: Scope, assignment: &[Bin], scratch: &mut Vec<u32>) -> Score {
        let level = &scope.levels[self.level];
        let get_domain = |vm: Item| level.domain_of[assignment[vm]];
        scratch.resize(scratch.len().max(level.domains.len()), 0);
        for other in self.iter_vms(1) {
            scratch[get_domain(other)] += 1;
        }
        let count_violations = |vm| self.count_added_violations(0, [0, scratch[get_domain(vm)]]);
        let violation_count: usize = self.iter_vms(0).map(count_violations).sum();
        for other in self.iter_vms(1) {
            scratch[get_domain(other)] = 0;
        }
        score_violations(violation_count as i64)
    }

    fn mask_hosts(
        &self,
        scope: Scope,
        counts: DomainCounts,
        vm: Item,
        host_of: &[Bin],
        prices: &mut [f32],
    ) {
        // Only a domain with a VM of the opposite role can refuse.
        let role = self.get_role(vm);
        let is_refused =
            |domain| self.count_added_violations(role, counts.count_in_domain(domain)) > 0;
        let level = &scope.levels[self.level];
        let opposite_count = self.ranges[1 - role].iter().map(Range::len).sum();
        level.mask_domains(self.iter_vms(1 - role), opposite_count, host_of, prices, is_refused);
    }

    #[inline]
    fn is_violated_by(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> bool {
        !self.is_within_limit(self.count_near(scope, counts, host))
    }

    /// Each domain loses either all of its `vms` or its `others` past `max`.
    fn count_forced_moves(&self, scope: Scope, host_of: &[Bin]) -> usize {
        let domain_of = &scope.levels[self.level].domain_of;
        let find_domain = |&vm: &Item| Some((*domain_of.get(host_of[vm])?, self.get_role(vm)));
        let mut members: Vec<_> = scope.vms.iter().filter_map(find_domain).collect();
        members.sort_unstable();
        let count_moves = |members: &[(usize, usize)]| {
            let vm_count = members.partition_point(|&(_, role)| role == 0);
            vm_count.min((members.len() - vm_count).saturating_sub(self.max))
        };
        members.chunk_by(|a, b| a.0 == b.0).map(count_moves).sum()
    }

    #[inline]
    fn get_arrival_level(&self) -> Option<usize> {
        Some(self.level)
    }

    #[inline]
    fn is_within_limit(&self, counts: RoleCounts) -> bool {
        counts[0] == 0 || counts[1] as usize <= self.max
    }

    #[inline]
    fn get_clustering_level(&self) -> Option<usize> {
        Some(self.level)
    }

    fn is_pairwise(&self) -> bool {
        self.max == 0
    }

    fn binds_restarts(&self) -> bool {
        true
    }

    fn add_rows(&self, scope: Scope, _index: usize, builder: &mut RowBuilder) {
        for (row, max_others) in self.add_switches(scope, builder) {
            builder.model.require(row, Relation::AtMost, max_others);
        }
    }

    fn count_domain_violations(&self, counts: RoleCounts) -> usize {
        if counts[0] > 0 { (counts[1] as usize).saturating_sub(self.max) } else { 0 }
    }

    fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder) {
        for (row, max_others) in self.add_switches(scope, builder) {
            builder.charge_excess(row, max_others, max_others, penalty);
        }
    }

    fn get_coupling_level(&self, is_uncut: &[bool]) -> Option<usize> {
        (!is_uncut[self.level]).then_some(self.level)
    }

    fn restrict(&self, vms: &[Item], _hosts: HostMap) -> Self {
        let to_local = |bound: Item| vms.partition_point(|&vm| vm < bound);
        let ranges = self.ranges.each_ref().map(|ranges| {
            let local = ranges.iter().map(|range| to_local(range.start)..to_local(range.end));
            local.filter(|range| !range.is_empty()).collect()
        });
        Self { ranges, ..*self }
    }
}
