//! The rule `apart`. Each VM past `max` in a domain is one violation.

use super::counters::{DomainCounts, RoleCounts};
use super::kind::{ConstraintKind, HostMap, Scope, score_violations};
use super::resolver::Resolver;
use super::row_builder::RowBuilder;
use crate::engine::{Bin, Item, Score};
use crate::math::linear::Relation;
use crate::problems::Invalid;
use crate::problems::placement::Rule;

/// At most `max` of the VMs in one domain of a level.
#[derive(Clone, Copy, Debug)]
pub struct Apart {
    /// The index of the level.
    pub level: usize,
    /// How many VMs may share a domain.
    pub max: usize,
}

impl Apart {
    pub(super) fn parse<'a>(rule: &'a Rule, resolver: &mut Resolver<'a>) -> Result<Self, Invalid> {
        rule.refuse_other_keys(&["level", "max"])?;
        if rule.max == Some(0) {
            return Err(
                Invalid::new("`max` is 0, which no VM can keep", "give 1 or more").at("max")
            );
        }
        Ok(Self { level: resolver.resolve_rule_level(rule)?, max: rule.max.unwrap_or(1) })
    }

    #[inline]
    fn count_near(&self, scope: Scope, counts: DomainCounts, host: Bin) -> usize {
        counts.count_in_domain(scope.levels[self.level].domain_of[host])[0] as usize
    }
}

impl ConstraintKind for Apart {
    #[inline]
    fn get_level(&self) -> Option<usize> {
        Some(self.level)
    }

    #[inline]
    fn score_arrival(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> Score {
        score_violations(i64::from(self.count_near(scope, counts, host) >= self.max))
    }

    #[inline]
    fn score_assignment(&self, scope: Scope, assignment: &[Bin], scratch: &mut Vec<u32>) -> Score {
        let count_violations = |_, near_count| usize::from(near_count >= self.max);
        let level = &scope.levels[self.level];
        score_violations(level.sum_over_arrivals(scope.vms, assignment, scratch, count_violations))
    }

    fn mask_hosts(
        &self,
        scope: Scope,
        counts: DomainCounts,
        _vm: Item,
        host_of: &[Bin],
        prices: &mut [f32],
    ) {
        let is_full = |domain| counts.count_in_domain(domain)[0] as usize >= self.max;
        let vms = scope.vms.iter().copied();
        scope.levels[self.level].mask_domains(vms, scope.vms.len(), host_of, prices, is_full);
    }

    #[inline]
    fn is_violated_by(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> bool {
        self.count_near(scope, counts, host) > self.max
    }

    fn count_domain_violations(&self, counts: RoleCounts) -> usize {
        (counts[0] as usize).saturating_sub(self.max)
    }

    fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder) {
        let level = &scope.levels[self.level];
        for (_, sum) in builder.sum_by_domain(&builder.list_groups(scope.vms), level) {
            builder.charge_excess(sum, self.max as f64, scope.vms.len() as f64, penalty);
        }
    }

    fn count_min_domains(&self, vm_count: usize) -> Option<(usize, usize)> {
        Some((self.level, vm_count.div_ceil(self.max)))
    }

    fn count_forced_moves(&self, scope: Scope, host_of: &[Bin]) -> usize {
        let counts = scope.levels[self.level].count_by_domain(scope.vms, host_of);
        counts.into_iter().map(|count| count.saturating_sub(self.max)).sum()
    }

    #[inline]
    fn get_arrival_level(&self) -> Option<usize> {
        Some(self.level)
    }

    #[inline]
    fn is_within_limit(&self, counts: RoleCounts) -> bool {
        counts[0] as usize <= self.max
    }

    fn is_pairwise(&self) -> bool {
        self.max == 1
    }

    fn binds_restarts(&self) -> bool {
        true
    }

    fn add_rows(&self, scope: Scope, _index: usize, builder: &mut RowBuilder) {
        if scope.vms.len() <= self.max {
            return;
        }
        let level = &scope.levels[self.level];
        let max = self.max as f64;
        for (domain, mut sum) in builder.sum_by_domain(&builder.list_groups(scope.vms), level) {
            // In the relaxation, a host that is fractionally on holds that fraction of `max`.
            let switch =
                level.is_by_host().then(|| builder.host_switches[&level.domains[domain][0]]);
            sum.extend(switch.map(|switch| (switch, -max)));
            builder.model.require(sum, Relation::AtMost, if switch.is_some() { 0.0 } else { max });
        }
    }

    fn get_coupling_level(&self, is_uncut: &[bool]) -> Option<usize> {
        (!is_uncut[self.level]).then_some(self.level)
    }

    fn restrict(&self, _vms: &[Item], _hosts: HostMap) -> Self {
        *self
    }
}
