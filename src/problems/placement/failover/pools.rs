//! Partitions a fleet into pools, and bounds the number of hosts that each needs.

use std::cmp::Reverse;
use std::iter::repeat_n;

use petgraph::unionfind::UnionFind;

use super::pool::{Pool, Pools};
use crate::engine::{Bin, Item, Problem};
use crate::math::SharedSort;
use crate::problems::counted;
use crate::problems::placement::indexing::{list_members, renumber_keys};
use crate::problems::placement::{Fleet, Placement, add};

impl Placement {
    /// The running VMs that failover exempts: those confined to one host, and those confined to
    /// several hosts that may fail together.
    pub(crate) fn find_exempt_vms(&self) -> (Vec<Item>, Vec<Item>) {
        let Some(pools) = self.pools().filter(|_| self.survives_host_loss()) else {
            return Default::default();
        };
        let is_exempt = |&vm: &Item| {
            let host = self.find_narrowest_host_set(vm).and_then(|(_, hosts)| hosts.first());
            host.is_some_and(|&host| {
                self.may_be_exempt(vm, pools.pools[pools.pool_of[host]].host_failures)
            })
        };
        let running = (0..self.items()).filter(|&vm| !self.is_stopped(vm));
        running.filter(is_exempt).partition(|&vm| self.may_be_exempt(vm, 1))
    }

    pub(crate) fn find_pools(&self, fleet: &Fleet) -> Pools {
        let mut linked = UnionFind::new(self.bins());
        let mut link =
            |hosts: &[Bin]| hosts.iter().for_each(|&host| _ = linked.union(hosts[0], host));
        let all: Vec<_> = (0..self.bins()).collect();
        if self.failure_domains().is_some_and(|domains| domains.is_exact) {
            // The cheapest spares of one pool depend on the others through `min_hosts`.
            link(&all);
        }
        let home =
            |vm| self.find_narrowest_host_set(vm).unwrap_or((self.constraints().len(), &all));
        let mut is_linked = vec![false; self.constraints().len() + 1];
        for (rule, hosts) in (0..self.items()).map(home) {
            if !std::mem::replace(&mut is_linked[rule], true) {
                link(hosts);
            }
        }
        let a_host = |vm: Item| home(vm).1.first().copied();
        for rule in self.constraints() {
            if rule.get_arrival_level().is_some_and(|level| !self.levels()[level].is_by_host()) {
                link(&rule.vms.iter().filter_map(|&vm| a_host(vm)).collect::<Vec<_>>());
            }
        }
        let (roots, pool_of) = renumber_keys(all.iter().map(|&host| linked.find_mut(host)));
        let mut pools = vec![Pool::default(); roots.len()];
        let mut usable: Vec<_> = all.iter().filter(|&&host| !self.host_type(host).drain).collect();
        let idle = |host: Bin| self.host_type(host).curve.idle();
        usable.sort_by_scalar(|&&index| idle(index));
        usable.into_iter().for_each(|&host| pools[pool_of[host]].hosts.push(host));
        for vm in 0..self.items() {
            if let Some(host) = a_host(vm).filter(|&host| !self.is_confined(vm, &[host])) {
                pools[pool_of[host]].vms.push(vm);
            }
        }
        let stated = fleet
            .hosts
            .iter()
            .flat_map(|host| repeat_n(host.host_failures, host.count.unwrap_or(1)));
        let mut highest = vec![None; pools.len()];
        for (&pool, host_failures) in pool_of.iter().zip(stated) {
            highest[pool] = highest[pool].max(host_failures);
        }
        for (pool, host_failures) in pools.iter_mut().zip(highest) {
            let default = usize::from(fleet.survive_host_loss);
            pool.host_failures = host_failures.or(fleet.host_failures).unwrap_or(default);
            if let Some(domains) = self.failure_domains() {
                let keys = pool.hosts.iter().map(|&host| domains.level.domain_of[host]);
                pool.domains = list_members(&renumber_keys(keys).1);
                for member in pool.domains.iter_mut().flatten() {
                    *member = pool.hosts[*member];
                }
            }
        }
        Pools { pools, pool_of }
    }

    /// The fewest hosts of a pool that can be on, or why all of them are too few.
    pub(crate) fn fewest_hosts(&self, pool: &Pool) -> Result<usize, String> {
        let mut fewest = pool.hosts.iter().filter(|&&host| self.host_type(host).always_on).count();
        let mut vms = pool.vms.clone();
        for failure_count in 1..=pool.host_failures {
            vms.retain(|&vm| !self.may_be_exempt(vm, failure_count));
            if vms.is_empty() {
                break;
            }
            let survivor_count =
                self.count_survivors(pool, &vms, failure_count).map_err(|cause| {
                    format!(
                        "failover is impossible for {}: they may use {}, and if {} {cause}; \
                     `solve --no-failover` plans without failover",
                        self.list_vms(&vms),
                        counted(pool.hosts.len(), "host"),
                        if failure_count == 1 {
                            "1 fails".to_owned()
                        } else {
                            format!("{failure_count} fail")
                        },
                    )
                })?;
            fewest = fewest.max(failure_count + survivor_count);
        }
        Ok(fewest.max(self.count_hosts_for_domain_loss(pool)?))
    }

    /// The fewest hosts that hold `vms` after the `failure_count` largest of `pool` have failed, in
    /// each dimension, or why the others are not enough.
    fn count_survivors(
        &self,
        pool: &Pool,
        vms: &[Item],
        failure_count: usize,
    ) -> Result<usize, String> {
        if pool.hosts.len() <= failure_count {
            return Err("none is left to restart on".to_owned());
        }
        let mut survivor_count = 1;
        for (dimension, demand) in self.demand_of(vms).into_iter().enumerate() {
            let mut limits: Vec<_> =
                pool.hosts.iter().map(|&host| self.host_type(host).limit[dimension]).collect();
            limits.sort_by_composite(|&limit| Reverse(limit));
            let mut missing = i128::from(demand);
            let last_index = limits[failure_count..].iter().position(|&limit| {
                missing -= i128::from(limit);
                missing <= 0
            });
            let last_index = last_index.ok_or_else(|| {
                format!("the rest have too little {}", self.dimensions[dimension])
            })?;
            survivor_count = survivor_count.max(last_index + 1);
        }
        Ok(survivor_count)
    }

    /// With failover, a lower bound on the summed limits of the hosts that are on, in each dimension.
    pub(crate) fn compute_failover_supply(&self) -> Option<Vec<i64>> {
        let mut supply = vec![0; self.dimensions.len()];
        for pool in &self.pools()?.pools {
            let for_hosts = self.compute_host_loss_supply(pool).into_iter();
            let amounts = for_hosts.zip(self.compute_domain_loss_supply(pool));
            add(&mut supply, &Vec::from_iter(amounts.map(|(a, b)| a.max(b))), 1);
        }
        Some(supply)
    }

    /// The demand of `pool`, plus the limit of the largest host that is always on and so may fail.
    fn compute_host_loss_supply(&self, pool: &Pool) -> Vec<i64> {
        let mut supply = self.demand_of(&pool.vms);
        let kinds = pool.hosts.iter().map(|&host| self.host_type(host));
        let kinds = kinds.filter(|kind| kind.always_on && pool.host_failures > 0);
        for (dimension, amount) in supply.iter_mut().enumerate() {
            *amount +=
                kinds.clone().map(|kind| kind.limit[dimension]).max().unwrap_or(0).min(*amount);
        }
        supply
    }

    /// Why no answer survives the loss of a host or a domain, as far as sums show.
    pub(crate) fn find_failover_shortages(&self) -> Vec<String> {
        let pools = self.pools().into_iter().flat_map(|pools| &pools.pools);
        pools.filter_map(|pool| self.fewest_hosts(pool).err()).collect()
    }
}
