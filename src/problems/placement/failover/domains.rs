//! Reads `survive_domain_loss`, and derives the capacity that each pool must keep on for it.

use std::cmp::Reverse;

use super::failure::FailureDomains;
use super::pool::Pool;
use crate::engine::{Bin, Item, Problem};
use crate::math::SharedSort;
use crate::problems::placement::constraints::parse_label_level;
use crate::problems::placement::{Fleet, Placement};
use crate::problems::{Invalid, counted};

/// The most hosts, and the most restart tables of one failure, for which failover is exact.
const MAX_EXACT_HOSTS: usize = 8;
const MAX_EXACT_TABLES: usize = 120_000;

impl Placement {
    pub(crate) fn parse_failure_domains(
        &self,
        fleet: &Fleet,
    ) -> Result<Option<FailureDomains>, Invalid> {
        let Some(label) = &fleet.survive_domain_loss else { return Ok(None) };
        let (level, names) = parse_label_level(fleet, &self.vm_ids, &self.host_ids, label)
            .map_err(|e| Invalid::new(e.cause, e.remedy).at("survive_domain_loss"))?;
        let mut confining_domains = vec![None; self.items()];
        for rule in self.constraints().iter().filter(|rule| rule.binds_restarts) {
            let Some(hosts @ &[first, ..]) = rule.get_required_hosts() else { continue };
            let domain = level.domain_of[first];
            if hosts.iter().all(|&host| level.domain_of[host] == domain) {
                for &vm in &rule.vms {
                    confining_domains[vm] = Some(domain);
                }
            }
        }
        let mut failure_counts =
            fleet.hosts.iter().map(|host| host.host_failures).chain([fleet.host_failures]);
        let target_count = self.bins().saturating_sub(1).max(2);
        let is_exact = self.bins() <= MAX_EXACT_HOSTS
            && target_count.saturating_pow(self.items() as u32) <= MAX_EXACT_TABLES
            && failure_counts.all(|count| count.unwrap_or(1) == 1);
        Ok(Some(FailureDomains { level, names, confining_domains, is_exact }))
    }

    /// Whether `finish` is known to find the cheapest spares of every assignment that has any.
    pub(crate) fn has_exact_failover(&self) -> bool {
        self.pools().is_none() || self.failure_domains().is_some_and(|domains| domains.is_exact)
    }

    /// The VMs of `pool` that must restart when their domain fails.
    pub(crate) fn list_protected_vms(&self, pool: &Pool) -> Vec<Item> {
        let Some(domains) = self.failure_domains() else { return Vec::new() };
        pool.vms.iter().copied().filter(|&vm| domains.confining_domains[vm].is_none()).collect()
    }

    /// The running VMs that `only` confines to one domain.
    pub(crate) fn find_domain_exempt_vms(&self) -> Vec<Item> {
        let Some(domains) = self.failure_domains() else { return Vec::new() };
        let running = (0..self.items()).filter(|&vm| !self.is_stopped(vm));
        running.filter(|&vm| domains.confining_domains[vm].is_some()).collect()
    }

    /// The sum of the limits of `hosts` in each dimension, which saturates.
    pub(crate) fn sum_limits(&self, hosts: impl IntoIterator<Item = Bin>) -> Vec<i64> {
        let mut sums = vec![0i64; self.dimensions.len()];
        for host in hosts {
            for (sum, &limit) in sums.iter_mut().zip(&self.host_type(host).limit) {
                *sum = sum.saturating_add(limit);
            }
        }
        sums
    }

    /// A lower bound on the hosts of `pool` that are on, or why it cannot survive a domain's loss.
    pub(super) fn count_hosts_for_domain_loss(&self, pool: &Pool) -> Result<usize, String> {
        let vms = self.list_protected_vms(pool);
        let Some(domains) = self.failure_domains().filter(|_| !vms.is_empty()) else {
            return Ok(0);
        };
        let describe = |hosts: &[Bin], cause: &str| {
            format!(
                "failover is impossible for {}: they may use {}, and if {} {} fails {cause}; \
                 `solve --no-failover` plans without failover",
                self.list_vms(&vms),
                counted(pool.hosts.len(), "host"),
                domains.level.name,
                domains.names[domains.level.domain_of[hosts[0]]],
            )
        };
        match &pool.domains[..] {
            [] => return Ok(0),
            [hosts] => return Err(describe(hosts, "none is left to restart on")),
            _ => {}
        }
        let mut survivor_count = 1;
        for (dimension, demand) in self.demand_of(&vms).into_iter().enumerate() {
            let get_limit = |&host: &Bin| i128::from(self.host_type(host).limit[dimension]);
            let sum_limits = |hosts: &[Bin]| hosts.iter().map(get_limit).sum::<i128>();
            let max_loss = sum_limits(&pool.hosts) - i128::from(demand);
            if let Some(hosts) = pool.domains.iter().find(|hosts| sum_limits(hosts) > max_loss) {
                let cause = format!("the rest have too little {}", self.dimensions[dimension]);
                return Err(describe(hosts, &cause));
            }
            let mut limits: Vec<_> = pool.hosts.iter().map(get_limit).collect();
            limits.sort_by_composite(|&limit| Reverse(limit));
            let mut missing = i128::from(demand);
            let needed_limits = limits.into_iter().take_while(|limit| {
                let is_needed = missing > 0;
                missing -= limit;
                is_needed
            });
            survivor_count = survivor_count.max(needed_limits.count());
        }
        let sizes: Vec<_> = pool.domains.iter().map(|hosts| hosts.len() as i64).collect();
        Ok(survivor_count + compute_min_reserve(&sizes, survivor_count as i64) as usize)
    }

    /// In each dimension, a lower bound on the summed limits of the hosts of `pool` that are on.
    pub(super) fn compute_domain_loss_supply(&self, pool: &Pool) -> Vec<i64> {
        let mut supply = self.demand_of(&self.list_protected_vms(pool));
        let limits: Vec<_> =
            pool.domains.iter().map(|hosts| self.sum_limits(hosts.iter().copied())).collect();
        for (dimension, amount) in supply.iter_mut().enumerate() {
            let sizes: Vec<_> = limits.iter().map(|limits| limits[dimension]).collect();
            *amount += compute_min_reserve(&sizes, *amount);
        }
        supply
    }
}

/// A lower bound on the supply of the largest domain, if the others must supply `demand` and each
/// supplies at most its entry of `sizes`.
fn compute_min_reserve(sizes: &[i64], demand: i64) -> i64 {
    let is_enough = |cap: i64| {
        let supplies = sizes.iter().map(|&size| i128::from(size.min(cap)));
        supplies.clone().sum::<i128>() - supplies.max().unwrap_or(0) >= i128::from(demand)
    };
    let mut range = 0..demand;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end - 1);
        range = if is_enough(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}
