//! The domains in which constraints count VMs.

use crate::engine::{Bin, Item, UNASSIGNED};
use crate::problems::placement::indexing::list_members;

/// A partition of the hosts into domains: each alone, by a label, or by cluster to some depth.
#[derive(Clone, Debug)]
pub struct Level {
    /// What one domain is: `host`, the label, or `cluster`.
    pub name: String,
    /// The domain of each host.
    pub domain_of: Vec<usize>,
    /// The hosts of each domain, in order.
    pub domains: Vec<Vec<Bin>>,
    /// Whether it comes from a label, even one whose values all differ.
    pub is_label: bool,
}

impl Level {
    pub(super) fn new(name: &str, domain_of: Vec<usize>) -> Self {
        Self {
            name: name.to_owned(),
            domains: list_members(&domain_of),
            domain_of,
            is_label: false,
        }
    }

    /// Whether each domain is a single host.
    pub(crate) fn is_by_host(&self) -> bool {
        self.domains.len() == self.domain_of.len()
    }

    /// The hosts of the domain of each assigned VM among `vms`.
    pub(super) fn iter_occupied_domains(
        &self,
        vms: &[Item],
        host_of: &[Bin],
    ) -> impl Iterator<Item = &Vec<Bin>> {
        let hosts = vms.iter().map(|&vm| host_of[vm]).filter(|&host| host != UNASSIGNED);
        hosts.map(|host| &self.domains[self.domain_of[host]])
    }

    /// Sets `prices` to infinity in each domain that `is_refused`, which only a domain with one of
    /// the `vm_count` `vms` can be.
    #[inline]
    pub(super) fn mask_domains(
        &self,
        vms: impl Iterator<Item = Item>,
        vm_count: usize,
        host_of: &[Bin],
        prices: &mut [f32],
        is_refused: impl Fn(usize) -> bool,
    ) {
        let mask_domain = |domain: usize| {
            if is_refused(domain) {
                for &host in &self.domains[domain] {
                    prices[host] = f32::INFINITY;
                }
            }
        };
        if self.domains.len() < vm_count {
            (0..self.domains.len()).for_each(mask_domain);
        } else {
            vms.filter_map(|vm| self.domain_of.get(host_of[vm]).copied()).for_each(mask_domain);
        }
    }

    /// The number of assigned `vms` in each domain that holds any.
    pub(super) fn count_by_domain(&self, vms: &[Item], host_of: &[Bin]) -> Vec<usize> {
        let mut domains: Vec<usize> =
            vms.iter().filter_map(|&vm| self.domain_of.get(host_of[vm]).copied()).collect();
        domains.sort_unstable();
        domains.chunk_by(|a, b| a == b).map(<[_]>::len).collect()
    }

    /// Sums `count_violations(earlier VMs, earlier VMs in the same domain)` over `vms`, which are
    /// all assigned. `scratch` holds only zeros, before and after.
    #[inline]
    pub(super) fn sum_over_arrivals(
        &self,
        vms: &[Item],
        host_of: &[Bin],
        scratch: &mut Vec<u32>,
        count_violations: impl Fn(usize, usize) -> usize,
    ) -> i64 {
        scratch.resize(scratch.len().max(self.domains.len()), 0);
        let domains = vms.iter().map(|&vm| self.domain_of[host_of[vm]]);
        let mut total = 0;
        for (earlier_count, domain) in domains.clone().enumerate() {
            total += count_violations(earlier_count, scratch[domain] as usize);
            scratch[domain] += 1;
        }
        for domain in domains {
            scratch[domain] = 0;
        }
        total as i64
    }
}
