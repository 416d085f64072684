//! The list of constraint kinds, and static dispatch to them.

use std::ops::Range;

use super::allowed_hosts::AllowedHosts;
use super::apart::Apart;
use super::avoid::Avoid;
use super::counters::{DomainCounts, RoleCounts};
use super::kind::{ConstraintKind, CountProfile, HostMap, Scope};
use super::level::Level;
use super::resolver::Resolver;
use super::row_builder::RowBuilder;
use super::spread::Spread;
use super::together::Together;
use crate::engine::{Bin, Item, Score};
use crate::problems::Invalid;
use crate::problems::placement::{Rule, RuleKind};

/// What a constraint requires of its VMs.
#[derive(Clone, Debug)]
pub enum Requirement {
    /// At most some number in one domain of a level.
    Apart(Apart),
    /// All in one domain of a level.
    Together(Together),
    /// Only on some hosts, or never on them.
    AllowedHosts(AllowedHosts),
    /// At most some number of one set in a domain that holds a VM of another set.
    Avoid(Avoid),
    /// Nearly equal numbers in all domains of a level.
    Spread(Spread),
}

impl Requirement {
    /// Parses `rule`, and adds any further VMs that it binds to its `vms`.
    pub(super) fn parse<'a>(
        rule: &'a Rule,
        vms: &mut Vec<Item>,
        resolver: &mut Resolver<'a>,
    ) -> Result<Self, Invalid> {
        match rule.kind {
            RuleKind::Apart => Apart::parse(rule, resolver).map(Self::Apart),
            RuleKind::Together => Together::parse(rule, resolver).map(Self::Together),
            RuleKind::Only | RuleKind::Never => {
                AllowedHosts::parse(rule, resolver).map(Self::AllowedHosts)
            }
            RuleKind::Avoid => Avoid::parse(rule, vms, resolver).map(Self::Avoid),
            RuleKind::Spread => Spread::parse(rule, vms.len(), resolver).map(Self::Spread),
        }
    }

    /// What replaces it in a subproblem with these `levels` that has only `vm_count` of its VMs, all
    /// unassigned. `None` if its restriction serves.
    pub(super) fn scale_down(&self, vm_count: usize, levels: &[Level]) -> Option<Self> {
        let Self::Spread(spread) = self else { return None };
        Some(Self::Spread(spread.scale_down(vm_count, levels)))
    }
}

/// Defines each method as a `match` that calls the variant's own.
macro_rules! dispatch {
    ($(fn $method:ident(&self $(, $name:ident: $type:ty)*) $(-> $output:ty)?;)*) => {$(
        #[inline]
        fn $method(&self $(, $name: $type)*) $(-> $output)? {
            match self {
                Self::Apart(kind) => kind.$method($($name),*),
                Self::Together(kind) => kind.$method($($name),*),
                Self::AllowedHosts(kind) => kind.$method($($name),*),
                Self::Avoid(kind) => kind.$method($($name),*),
                Self::Spread(kind) => kind.$method($($name),*),
            }
        }
    )*};
}

// A method that is missing here would use the trait's default for every kind.
#[deny(clippy::missing_trait_methods)]
impl ConstraintKind for Requirement {
    dispatch! {
        fn get_level(&self) -> Option<usize>;
        fn get_role(&self, vm: Item) -> usize;
        fn get_thresholds(&self) -> Range<usize>;
        fn score_arrival(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> Score;
        fn score_assignment(&self, scope: Scope, hosts: &[Bin], scratch: &mut Vec<u32>) -> Score;
        fn admits_arrival(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> bool;
        fn mask_hosts(
            &self, scope: Scope, counts: DomainCounts, vm: Item, host_of: &[Bin], prices: &mut [f32]
        );
        fn is_violated_by(&self, scope: Scope, counts: DomainCounts, vm: Item, host: Bin) -> bool;
        fn count_domain_violations(&self, counts: RoleCounts) -> usize;
        fn count_profile_violations(&self, profile: CountProfile) -> usize;
        fn add_penalty_rows(&self, scope: Scope, penalty: f64, builder: &mut RowBuilder);
        fn allows(&self, host: Bin) -> bool;
        fn count_allowed_hosts(&self, host_count: usize) -> usize;
        fn get_listed_hosts(&self) -> Option<&[Bin]>;
        fn get_required_hosts(&self) -> Option<&[Bin]>;
        fn get_colocation_level(&self) -> Option<usize>;
        fn get_balance_level(&self) -> Option<usize>;
        fn describe_contradiction(&self) -> Option<String>;
        fn count_min_domains(&self, vm_count: usize) -> Option<(usize, usize)>;
        fn count_forced_moves(&self, scope: Scope, host_of: &[Bin]) -> usize;
        fn get_arrival_level(&self) -> Option<usize>;
        fn is_within_limit(&self, counts: RoleCounts) -> bool;
        fn get_clustering_level(&self) -> Option<usize>;
        fn is_pairwise(&self) -> bool;
        fn binds_restarts(&self) -> bool;
        fn add_rows(&self, scope: Scope, index: usize, builder: &mut RowBuilder);
        fn get_coupling_level(&self, is_uncut: &[bool]) -> Option<usize>;
    }

    fn restrict(&self, vms: &[Item], hosts: HostMap) -> Self {
        match self {
            Self::Apart(kind) => Self::Apart(kind.restrict(vms, hosts)),
            Self::Together(kind) => Self::Together(kind.restrict(vms, hosts)),
            Self::AllowedHosts(kind) => Self::AllowedHosts(kind.restrict(vms, hosts)),
            Self::Avoid(kind) => Self::Avoid(kind.restrict(vms, hosts)),
            Self::Spread(kind) => Self::Spread(kind.restrict(vms, hosts)),
        }
    }
}
