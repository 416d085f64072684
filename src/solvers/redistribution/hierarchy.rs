//! Packages and clusters, level by level.

use crate::engine::{Bin, Item, Problem};
use crate::math::SharedSort;
use crate::problems::placement::Placement;

/// One level: the hosts divided into clusters, and the VMs into packages that each lie in one.
pub(super) struct Tier {
    /// The hosts of each cluster.
    pub clusters: Vec<Vec<Bin>>,
    pub cluster_of: Vec<usize>,
    /// The VMs of each package, the largest first. A VM that is in no other is its own package.
    pub packages: Vec<Vec<Item>>,
    pub package_of: Vec<usize>,
}

impl Tier {
    /// The levels that packages and `together` rules use, from the top. The last is always that of
    /// VMs and hosts.
    pub fn all(problem: &Placement) -> Vec<Self> {
        let mut bound = vec![Vec::new(); problem.levels().len()];
        for constraint in problem.constraints() {
            if let Some(level) = constraint.get_colocation_level() {
                bound[level].push(&constraint.vms[..]);
            }
        }
        let mut tiers: Vec<_> = (problem.levels().iter().zip(&bound))
            .filter(|(level, packages)| level.domains.len() > 1 && !packages.is_empty())
            .map(|(level, packages)| Self::new(problem, level.domains.clone(), packages))
            .collect();
        tiers.sort_by_scalar(|tier| tier.clusters.len());
        tiers.push(Self::new(problem, (0..problem.bins()).map(|host| vec![host]).collect(), &[]));
        tiers
    }

    fn new(problem: &Placement, clusters: Vec<Vec<Bin>>, bound: &[&[Item]]) -> Self {
        let mut cluster_of = vec![0; problem.bins()];
        for (cluster, hosts) in clusters.iter().enumerate() {
            hosts.iter().for_each(|&host| cluster_of[host] = cluster);
        }
        let mut package_of: Vec<_> = (0..problem.items()).collect();
        for vms in bound {
            let package = package_of[vms[0]];
            vms.iter().for_each(|&vm| package_of[vm] = package);
        }
        let mut packages = vec![Vec::new(); problem.items()];
        package_of.iter().enumerate().for_each(|(vm, &package)| packages[package].push(vm));
        packages.iter_mut().for_each(|vms| largest_first(problem, vms));
        Self { clusters, cluster_of, packages, package_of }
    }

    /// The package that a VM is in.
    pub fn package(&self, vm: Item) -> &[Item] {
        &self.packages[self.package_of[vm]]
    }
}

pub(super) fn largest_first(problem: &Placement, vms: &mut [Item]) {
    vms.sort_by_scalar(|&vm| -problem.size(vm));
}

/// The share of each of a host's limits that is `used`. Resources that it lacks are left out.
pub(super) fn shares(problem: &Placement, host: Bin, used: &[i64]) -> impl Iterator<Item = f64> {
    let columns = problem.columns().iter().zip(used).zip(&problem.host_type(host).stated_limit);
    let present = columns.filter(|(_, limit)| **limit > 0.0);
    present.map(|((column, &used), limit)| used as f64 * column.unit / limit)
}
