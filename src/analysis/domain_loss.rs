//! What the loss of each failure domain would mean.

use crate::engine::UNASSIGNED;
use crate::problems::placement::{Layout, Placement, placed};

/// A solution under `survive_domain_loss`.
pub(crate) struct DomainLossAnalysis<'a> {
    pub label: &'a str,
    /// The domains with a host that is on.
    pub domains: Vec<DomainLoss<'a>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct DomainLoss<'a> {
    pub name: &'a str,
    pub powered_count: usize,
    /// Its VMs that restart elsewhere, that are exempt, and that have no host to restart on.
    pub restart_count: usize,
    pub exempt_count: usize,
    pub stranded_count: usize,
}

impl<'a> DomainLossAnalysis<'a> {
    pub fn new(placement: &'a Placement, layout: &Layout, is_powered: &[bool]) -> Option<Self> {
        let failure_domains = placement.failure_domains()?;
        let domain_of = &failure_domains.level.domain_of;
        let names = failure_domains.names.iter();
        let mut domains: Vec<_> =
            names.map(|name| DomainLoss { name, ..DomainLoss::default() }).collect();
        for (&domain, &is_on) in domain_of.iter().zip(is_powered) {
            domains[domain].powered_count += usize::from(is_on);
        }
        for (vm, host) in placed(&layout.assignment) {
            let domain = &mut domains[domain_of[host]];
            if failure_domains.confining_domains[vm].is_some() {
                domain.exempt_count += 1;
            } else if layout.domain_failover.get(vm).is_some_and(|&to| to != UNASSIGNED) {
                domain.restart_count += 1;
            } else {
                domain.stranded_count += 1;
            }
        }
        domains.retain(|domain| domain.powered_count > 0);
        Some(Self { label: &failure_domains.level.name, domains })
    }
}
