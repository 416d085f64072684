//! Splits a fleet into clusters that share no VM and no rule.

use std::iter::repeat_n;

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

use super::cluster::Cluster;
use crate::engine::{Bin, Item, Problem, UNASSIGNED};
use crate::problems::placement::{Fleet, Host, Rule, Vm};
use crate::problems::{Ids, Invalid, first_few};

pub(super) fn split_clusters(whole: Cluster) -> Result<Vec<Cluster>, Invalid> {
    let Cluster { fleet, placement, .. } = &whole;
    let hosts = fleet.hosts.iter().flat_map(|host| repeat_n(host, host.count.unwrap_or(1)));
    let hosts: Vec<_> = hosts.collect();
    let (cluster_of_host, cluster_of_vm) = assign_clusters(&whole, &hosts);
    let cluster_count = cluster_of_host.iter().max().map_or(0, |last| last + 1);
    let mut names = vec![IndexSet::new(); cluster_count];
    for (host, &cluster) in hosts.iter().zip(&cluster_of_host) {
        names[cluster].extend(get_cluster_name(host));
    }
    let names = names.into_iter().map(|names| first_few(names.into_iter().cloned(), 3));
    if cluster_count <= 1 {
        let name = names.collect();
        return Ok(vec![Cluster { name, ..whole }]);
    }
    let empty = Fleet { hosts: vec![], vms: vec![], rules: vec![], min_hosts: 0, ..fleet.clone() };
    let mut parts = vec![empty; cluster_count];
    for ((&host, id), &cluster) in
        hosts.iter().zip(placement.host_ids().iter()).zip(&cluster_of_host)
    {
        parts[cluster].hosts.push(Host { id: id.to_owned(), count: None, ..host.clone() });
    }
    let vms = fleet.vms.iter().flat_map(|vm| repeat_n(vm, vm.count.unwrap_or(1)));
    for ((vm, id), &cluster) in vms.zip(placement.vm_ids().iter()).zip(&cluster_of_vm) {
        parts[cluster].vms.push(Vm { id: id.to_owned(), count: None, ..vm.clone() });
    }
    for rule in &fleet.rules {
        let group_vms = |names| group_ids(names, placement.vm_ids(), &cluster_of_vm);
        let others = rule.others.as_deref().map(group_vms);
        let hosts =
            rule.hosts.as_ref().map(|it| group_ids(it, placement.host_ids(), &cluster_of_host));
        for (cluster, vms) in group_vms(&rule.vms) {
            let select = |groups: &IdsByCluster| groups.get(&cluster).cloned().unwrap_or_default();
            let (others, hosts) = (others.as_ref().map(select), hosts.as_ref().map(select));
            // Only a `never` rule can list no host of its VMs' cluster, and it then has no effect.
            if !hosts.as_ref().is_some_and(Vec::is_empty) {
                parts[cluster].rules.push(Rule { vms, others, hosts, ..rule.clone() });
            }
        }
    }
    names.zip(parts).map(|(name, fleet)| Cluster::new(name, fleet, whole.is_running)).collect()
}

type IdsByCluster = IndexMap<usize, Vec<String>>;

fn group_ids(names: &[String], ids: &Ids, cluster_of: &[usize]) -> IdsByCluster {
    let mut groups = IdsByCluster::new();
    for index in names.iter().flat_map(|name| ids.indices(name)).flatten() {
        groups.entry(cluster_of[index]).or_default().push(ids.name(index).to_owned());
    }
    groups
}

fn get_cluster_name(host: &Host) -> Option<&String> {
    host.labels.get("cluster").or(host.cluster.as_ref())
}

/// The cluster of each host and of each VM. Hosts are linked by their cluster name, by a VM that
/// may use or runs on both, and by a rule that relates their VMs.
fn assign_clusters(whole: &Cluster, hosts: &[&Host]) -> (Vec<usize>, Vec<usize>) {
    let problem = &whole.placement;
    let find_hosts = |vm: Item| problem.find_narrowest_host_set(vm).filter(|it| !it.1.is_empty());
    let sets: Option<Vec<_>> = (0..problem.items()).map(find_hosts).collect();
    let is_spread = problem.constraints().iter().any(|rule| rule.get_balance_level().is_some());
    let Some(sets) = sets.filter(|sets| !sets.is_empty() && !is_spread) else {
        return (vec![0; problem.bins()], vec![0; problem.items()]);
    };
    let mut links = UnionFind::new(problem.bins());
    let mut first_hosts = IndexMap::new();
    for (index, host) in hosts.iter().enumerate() {
        let key = (get_cluster_name(host), host.labels.get("vcenter"));
        links.union(index, *first_hosts.entry(key).or_insert(index));
    }
    let lists = problem.constraints().iter().filter(|rule| rule.get_required_hosts().is_some());
    for rule in lists {
        let hosts = rule.get_required_hosts().unwrap_or_default();
        for &host in hosts {
            links.union(hosts[0], host);
        }
    }
    let get_host = |vm: Item| -> Bin { sets[vm].1[0] };
    for rule in problem.constraints() {
        let first = match rule.get_required_hosts().and_then(<[_]>::first) {
            Some(&host) => host,
            None if rule.restricts_hosts() => continue,
            None => get_host(rule.vms[0]),
        };
        for &vm in &rule.vms {
            links.union(first, get_host(vm));
        }
    }
    for vm in 0..problem.items() {
        let initial = problem.migration().get_initial_host(vm);
        if initial != UNASSIGNED {
            links.union(initial, get_host(vm));
        }
    }
    let mut roots = IndexSet::new();
    let labels = links.into_labeling().into_iter();
    let of_host: Vec<_> = labels.map(|root| roots.insert_full(root).0).collect();
    let of_vm = (0..problem.items()).map(|vm| of_host[get_host(vm)]).collect();
    (of_host, of_vm)
}
