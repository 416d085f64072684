//! Hosts that fail at once, and the domains of `survive_domain_loss`.

use crate::engine::Bin;
use crate::problems::placement::Level;

/// The values of the label that `survive_domain_loss` names.
#[derive(Clone, Debug)]
pub(crate) struct FailureDomains {
    pub level: Level,
    /// The label value of each domain.
    pub names: Vec<String>,
    /// For each VM, the domain to which one `only` rule confines it. That exempts it.
    pub confining_domains: Vec<Option<usize>>,
    /// Whether the fleet is small enough to try every set of spares and every restart table.
    pub is_exact: bool,
}

/// Some single hosts that fail together, or one whole domain.
#[derive(Clone, Copy)]
pub(crate) struct Failure<'a> {
    /// The hosts whose VMs are lost.
    pub hosts: &'a [Bin],
    /// For the loss of a domain, its level and its index.
    pub domain: Option<(&'a Level, usize)>,
}

impl<'a> Failure<'a> {
    pub fn of_hosts(hosts: &'a [Bin]) -> Self {
        Self { hosts, domain: None }
    }

    /// The loss of the domain in which `hosts` lie. They must not be empty.
    pub fn of_domain(level: &'a Level, hosts: &'a [Bin]) -> Self {
        Self { hosts, domain: Some((level, level.domain_of[hosts[0]])) }
    }

    #[inline]
    pub fn contains(self, host: Bin) -> bool {
        match self.domain {
            Some((level, domain)) => level.domain_of.get(host) == Some(&domain),
            None => self.hosts.contains(&host),
        }
    }
}
