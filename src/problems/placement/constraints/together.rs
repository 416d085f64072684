//! The rule `together`, and each depth of a package.
//!
//! Each pair of VMs in different domains is one violation, which draws a search toward the domain
//! of the majority.

use std::collections::BTreeMap;

use super::counters::DomainCounts;
use super::kind::{
    ConstraintKind, CountProfile, HostMap, Scope, forbid_other_hosts, score_violations,
};
use super::resolver::Resolver;
use super::row_builder::RowBuilder;
use crate::engine::{Bin, Item, Score};
use crate::math::linear::{Name, Relation};
use crate::problems::Invalid;
use crate::problems::placement::Rule;

/// All the VMs in one domain of a level.
#[derive(Clone, Copy, Debug)]
pub struct Together {
    /// The index of the level.
    pub level: usize,
}

impl Together {
    pub(super) fn parse<'a>(rule: &'a Rule, resolver: &mut Resolver<'a>) -> Result<Self, Invalid> {
        rule.refuse_other_keys(&["level"])?;
        Ok(Self { level: resolver.resolve_rule_level(rule)? })
    }

    /// The assigned VMs outside the domain of `host`.
    #[inline]
    fn count_elsewhere(&self, scope: Scope, counts: DomainCounts, host: Bin) -> u32 {
        counts.count_assigned()
            - counts.count_in_domain(scope.levels[self.level].domain_of[host])[0]
    }
}

impl ConstraintKind for Together {
    #[inline]
    fn get_level(&self) -> Option<usize> {
        Some(self.level)
    }

    #[inline]
    fn score_arrival(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> Score {
        score_violations(self.count_elsewhere(scope, counts, host).into())
    }

    #[inline]
    fn score_assignment(&self, scope: Scope, assignment: &[Bin], scratch: &mut Vec<u32>) -> Score {
        let count_violations = |earlier_count, near_count| earlier_count - near_count;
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
        match scope.levels[self.level].iter_occupied_domains(scope.vms, host_of).next() {
            Some(hosts) if self.count_elsewhere(scope, counts, hosts[0]) > 0 => {
                prices.fill(f32::INFINITY)
            }
            Some(hosts) => forbid_other_hosts(hosts, prices),
            None => {}
        }
    }

    #[inline]
    fn is_violated_by(&self, scope: Scope, counts: DomainCounts, _vm: Item, host: Bin) -> bool {
        self.count_elsewhere(scope, counts, host) > 0
    }

    fn count_profile_violations(&self, profile: CountProfile) -> usize {
        profile.assigned_count - profile.get_max_count()
    }

    /// One domain is chosen, and the VMs outside it are violations.
    fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder) {
        let vm_count = scope.vms.len() as f64;
        let level = &scope.levels[self.level];
        let mut switches = Vec::new();
        let mut kept_counts = Vec::new();
        for (_, mut sum) in builder.sum_by_domain(&builder.list_groups(scope.vms), level) {
            let switch = builder.model.switch(builder.create_name("majority"), 0.0, false);
            let kept = builder.add_real("kept", vm_count);
            builder.model.require([(kept, 1.0), (switch, -vm_count)], Relation::AtMost, 0.0);
            sum.push((kept, -1.0));
            builder.model.require(sum, Relation::AtLeast, 0.0);
            switches.push((switch, 1.0));
            kept_counts.push((kept, -1.0));
        }
        builder.model.require(switches, Relation::AtMost, 1.0);
        builder.charge_excess(kept_counts, -vm_count, vm_count, penalty);
    }

    #[inline]
    fn get_colocation_level(&self) -> Option<usize> {
        Some(self.level)
    }

    fn count_forced_moves(&self, scope: Scope, host_of: &[Bin]) -> usize {
        let counts = scope.levels[self.level].count_by_domain(scope.vms, host_of);
        counts.iter().sum::<usize>() - counts.iter().max().unwrap_or(&0)
    }

    /// Each domain has a switch, and holds all VMs of each group if that is on and otherwise none.
    fn add_rows(&self, scope: Scope, index: usize, builder: &mut RowBuilder) {
        let mut switches = BTreeMap::new();
        for group in builder.list_groups(scope.vms) {
            let size = builder.groups[group].len() as f64;
            for (domain, sum) in builder.sum_by_domain(&[group], &scope.levels[self.level]) {
                let add_switch = || builder.add_switch(Name("together", index, domain), &sum);
                let switch = *switches.entry(domain).or_insert_with(add_switch);
                let row = sum.into_iter().chain([(switch, -size)]);
                builder.model.require(row, Relation::Equal, 0.0);
            }
        }
        builder.model.require(
            switches.into_values().map(|switch| (switch, 1.0)),
            Relation::Equal,
            1.0,
        );
    }

    fn get_coupling_level(&self, _is_uncut: &[bool]) -> Option<usize> {
        Some(self.level)
    }

    fn restrict(&self, _vms: &[Item], _hosts: HostMap) -> Self {
        *self
    }
}
