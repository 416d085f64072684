//! The rules `only` and `never`, and `movable: false`. Each VM on another host is one violation.

use super::counters::DomainCounts;
use super::kind::{
    ConstraintKind, HostMap, Scope, forbid_hosts, forbid_other_hosts, score_violations,
};
use super::resolver::Resolver;
use super::row_builder::RowBuilder;
use crate::engine::{Bin, Item, Score, UNASSIGNED};
use crate::problems::Invalid;
use crate::problems::placement::{Rule, RuleKind};

/// The VMs use only the listed hosts, or none of them.
#[derive(Clone, Debug)]
pub struct AllowedHosts {
    /// The hosts that are listed, in order.
    pub listed: Vec<Bin>,
    /// Whether the listed hosts are the allowed ones, and not the forbidden ones.
    pub is_allow_list: bool,
}

impl AllowedHosts {
    pub(super) fn parse(rule: &Rule, resolver: &mut Resolver) -> Result<Self, Invalid> {
        rule.refuse_other_keys(&["hosts"])?;
        let Some(hosts) = &rule.hosts else {
            let cause = format!("a rule of kind `{}` needs `hosts`", rule.kind.get_name());
            return Err(Invalid::new(cause, "list them"));
        };
        let listed = resolver.resolve_ids("hosts", hosts, resolver.host_ids)?;
        Ok(Self { listed, is_allow_list: rule.kind == RuleKind::Only })
    }
}

impl ConstraintKind for AllowedHosts {
    #[inline]
    fn get_level(&self) -> Option<usize> {
        None
    }

    #[inline]
    fn score_arrival(&self, _scope: Scope, _counts: DomainCounts, _vm: Item, host: Bin) -> Score {
        score_violations(i64::from(!self.allows(host)))
    }

    #[inline]
    fn score_assignment(&self, scope: Scope, assignment: &[Bin], _scratch: &mut Vec<u32>) -> Score {
        let misplaced_vms = scope.vms.iter().filter(|&&vm| !self.allows(assignment[vm]));
        score_violations(misplaced_vms.count() as i64)
    }

    fn mask_hosts(
        &self,
        _scope: Scope,
        _counts: DomainCounts,
        _vm: Item,
        _host_of: &[Bin],
        prices: &mut [f32],
    ) {
        if self.is_allow_list {
            forbid_other_hosts(&self.listed, prices);
        } else {
            forbid_hosts(&self.listed, prices);
        }
    }

    #[inline]
    fn is_violated_by(&self, _scope: Scope, _counts: DomainCounts, _vm: Item, host: Bin) -> bool {
        !self.allows(host)
    }

    fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder) {
        for group in builder.list_groups(scope.vms) {
            for placing in builder.placings[group].iter().filter(|it| !self.allows(it.host)) {
                builder.model.variables[placing.var].cost += penalty * placing.vms;
            }
        }
    }

    #[inline]
    fn allows(&self, host: Bin) -> bool {
        self.listed.binary_search(&host).is_ok() == self.is_allow_list
    }

    fn count_allowed_hosts(&self, host_count: usize) -> usize {
        if self.is_allow_list { self.listed.len() } else { host_count - self.listed.len() }
    }

    fn get_listed_hosts(&self) -> Option<&[Bin]> {
        Some(&self.listed)
    }

    #[inline]
    fn get_required_hosts(&self) -> Option<&[Bin]> {
        self.is_allow_list.then_some(&self.listed)
    }

    fn binds_restarts(&self) -> bool {
        true
    }

    /// No rows are needed, since a forbidden pair of a VM and a host has no variable.
    fn add_rows(&self, _scope: Scope, _index: usize, _builder: &mut RowBuilder) {}

    fn get_coupling_level(&self, _is_uncut: &[bool]) -> Option<usize> {
        None
    }

    fn restrict(&self, _vms: &[Item], hosts: HostMap) -> Self {
        let local_hosts = self.listed.iter().map(|&host| hosts.to_local(host));
        Self { listed: local_hosts.filter(|&host| host != UNASSIGNED).collect(), ..*self }
    }
}
