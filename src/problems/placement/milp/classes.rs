//! Which VMs, and which hosts, can stand in for each other.

use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::math::SharedSort;
use crate::math::linear::{Request, TooLarge, partition};
use crate::problems::placement::{HostType, Placement};

pub(super) struct Classes {
    /// The VMs of one shape under the same constraints, the largest first.
    pub groups: Vec<Vec<Item>>,
    pub group_of: Vec<usize>,
    pub pools: Vec<HostPool>,
    /// Whether each host is on at the start.
    pub starts_on: Vec<bool>,
    /// The group of each VM that each host starts with, in order.
    pub starts_with: Vec<Vec<usize>>,
}

/// Hosts of one type that every constraint treats alike.
pub(super) struct HostPool {
    /// As many as a best answer may need, but at least one. Those that start on come first.
    pub hosts: Vec<Bin>,
    /// The groups that may use them, in order.
    pub guests: Vec<Guest>,
}

#[derive(Clone, Copy)]
pub(super) struct Guest {
    pub group: usize,
    /// Any one VM of the group.
    pub vm: Item,
    /// The most of the group that one host holds.
    pub most: usize,
    /// What each VM costs here, beyond the host's curve.
    pub cost: f64,
}

impl Classes {
    pub fn new(problem: &Placement, request: &Request) -> Result<Self, TooLarge> {
        let mut groups =
            partition(problem.items(), |vm| (problem.kind(vm), problem.migration.get_vm_key(vm)));
        groups.sort_by_scalar(|entry| -problem.size(entry[0]));
        let mut group_of = vec![0; problem.items()];
        let mut starts_with = vec![Vec::new(); problem.bins()];
        let start = request.start.and_then(|start| problem.finish(start));
        for (group, vms) in groups.iter().enumerate() {
            for &vm in vms {
                group_of[vm] = group;
                start.iter().for_each(|start| starts_with[start.assignment[vm]].push(group));
            }
        }
        let starts_on = start.map_or(vec![false; problem.bins()], |start| start.powered(problem));

        let alike = alike_hosts(problem);
        request.allow(groups.len().saturating_mul(alike.len()))?;
        let pool = |mut hosts: Vec<Bin>| {
            hosts.sort_by_scalar(|&host| !starts_on[host]);
            hosts.truncate(most_on(problem, problem.host_type(hosts[0]), request.ceiling).max(1));
            let guest = |(group, vms): (_, &Vec<_>)| Guest::new(problem, group, vms, hosts[0]);
            HostPool { guests: groups.iter().enumerate().filter_map(guest).collect(), hosts }
        };
        let pools = alike.into_iter().map(pool).collect();
        Ok(Self { groups, group_of, pools, starts_on, starts_with })
    }

    /// Gives the VMs of each group its `places`, a host for each. One that runs stays if it can.
    pub fn assignment(&self, problem: &Placement, places: Vec<Vec<Bin>>) -> Vec<Bin> {
        let (mut assignment, mut free) =
            (vec![UNASSIGNED; problem.items()], vec![0; problem.bins()]);
        for (vms, places) in self.groups.iter().zip(places) {
            places.iter().for_each(|&host| free[host] += 1);
            let mut take =
                |host: Bin| free.get_mut(host).filter(|n| **n > 0).map(|n| *n -= 1).is_some();
            let get_initial_host = |vm: Item| problem.migration.get_initial_host(vm);
            let (staying, moving): (Vec<Item>, Vec<_>) =
                vms.iter().partition(|&&vm| take(get_initial_host(vm)));
            staying.into_iter().for_each(|vm| assignment[vm] = get_initial_host(vm));
            let left: Vec<_> = places.into_iter().filter(|&host| take(host)).collect();
            moving.into_iter().zip(left).for_each(|(vm, host)| assignment[vm] = host);
        }
        assignment
    }
}

impl Guest {
    fn new(problem: &Placement, group: usize, vms: &[Item], host: Bin) -> Option<Self> {
        let (vm, kind) = (vms[0], problem.host_type(host));
        let shape = problem.shape(vm);
        let mut rules = problem.constraints_of(vm).iter().map(|&rule| &problem.constraints()[rule]);
        (kind.admits(shape) && rules.all(|rule| rule.allows(host))).then(|| {
            let fitting =
                kind.limit.iter().zip(&shape.demand).filter_map(|(l, &d)| l.checked_div(d));
            let most = fitting.fold(vms.len() as i64, i64::min) as usize;
            Self {
                group,
                vm,
                most,
                cost: kind.activity_watts(shape)
                    + problem.get_move_weight() * problem.migration.compute_move_watts(vm, host),
            }
        })
    }
}

fn alike_hosts(problem: &Placement) -> Vec<Vec<Bin>> {
    let mut listings = vec![Vec::new(); problem.bins()];
    for (index, constraint) in problem.iter_all_constraints().enumerate() {
        if let Some(listed) = constraint.get_listed_hosts() {
            listed.iter().for_each(|&host| listings[host].push(index));
        }
    }
    let migration_keys = problem.migration.list_host_keys();
    partition(problem.bins(), |host| {
        let levels = problem.levels().iter().filter(|level| !level.is_by_host());
        let domains: Vec<_> = levels.map(|level| level.domain_of[host]).collect();
        (problem.type_of(host), domains, &listings[host], migration_keys.get(host))
    })
}

/// The most hosts of a type that are on in a best answer.
fn most_on(problem: &Placement, kind: &HostType, ceiling: Option<f64>) -> usize {
    if kind.always_on {
        return usize::MAX;
    }
    let least_watts = kind.curve.points().iter().copied().fold(f64::INFINITY, f64::min);
    let affordable = match ceiling {
        Some(ceiling) if least_watts > 0.0 => (ceiling / least_watts * (1.0 + 1e-9)) as usize,
        _ => usize::MAX,
    };
    affordable.min(problem.items().max(problem.min_hosts()))
}

impl HostPool {
    /// Any one of the hosts, to ask what holds for all.
    pub fn sample(&self) -> Bin {
        self.hosts[0]
    }
}
