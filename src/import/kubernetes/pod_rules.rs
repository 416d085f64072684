//! The rules between pods: affinity, anti-affinity and host ports.

use compact_str::CompactString as Text;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cluster::{Cluster, HOSTNAME_LABEL, Weight};
use super::objects::{PodAffinity, PodTerm, Spec};
use super::selectors::Labels;
use crate::problems::placement::{Rule, RuleKind};

const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

/// The pods that have each key, in order.
pub(super) type Owners<K> = IndexMap<K, Vec<usize>, FxBuildHasher>;

pub(super) fn add_owner<K: std::hash::Hash + Eq>(owners: &mut Owners<K>, key: K, pod: usize) {
    let pods = owners.entry(key).or_default();
    if pods.last() != Some(&pod) {
        pods.push(pod);
    }
}

/// The pods of the sorted `pods` that are in the sorted `others`, and those that are not.
pub(super) fn split_pods(pods: &[usize], others: &[usize]) -> (Vec<usize>, Vec<usize>) {
    pods.iter().partition(|pod| others.binary_search(pod).is_ok())
}

pub(super) fn add_pod_rules(cluster: &mut Cluster) {
    for ((namespace, term, weight), owners) in
        group_terms(cluster, |it| &it.affinity.pod_anti_affinity)
    {
        let subject = match weight {
            None => "the pod anti-affinity of",
            Some(_) => "the preferred pod anti-affinity of",
        };
        let matches = select_matches(cluster, namespace, term, true);
        separate_pods(cluster, [&owners, &matches], &term.topology_key, weight, subject);
    }
    add_host_ports(cluster);
    add_required_affinity(cluster);
    for ((namespace, term, weight), owners) in group_terms(cluster, |it| &it.affinity.pod_affinity)
    {
        if weight.is_some() {
            let matches = select_matches(cluster, namespace, term, false);
            restrict_to_domains(cluster, [&owners, &matches], &term.topology_key, weight);
        }
    }
}

/// The pods that have each distinct term, with its namespace and its weight.
fn group_terms<'a>(
    cluster: &Cluster<'a>,
    get_terms: fn(&Spec) -> &PodAffinity,
) -> Owners<(&'a str, &'a PodTerm, Weight)> {
    let mut owners = Owners::default();
    for (index, pod) in cluster.pods.iter().enumerate() {
        let terms = get_terms(&pod.object.spec);
        let preferred = terms.preferred.iter().map(|it| (&it.pod_affinity_term, Some(it.weight)));
        for (term, weight) in terms.required.iter().map(|term| (term, None)).chain(preferred) {
            add_owner(&mut owners, (pod.object.metadata.namespace.as_str(), term, weight), index);
        }
    }
    owners
}

/// The pods that a `term` of a pod in `namespace` matches. A namespace whose labels the export
/// lacks counts as selected if `includes_unknown`, so that the caller can err on the safe side.
fn select_matches(
    cluster: &Cluster,
    namespace: &str,
    term: &PodTerm,
    includes_unknown: bool,
) -> Vec<usize> {
    let selector = term.label_selector.as_ref();
    if term.namespaces.is_empty() && term.namespace_selector.is_none() {
        return cluster.select_local_pods(selector, namespace);
    }
    let is_selected = |name: &Text| {
        let Some(selector) = &term.namespace_selector else { return false };
        match cluster.export.namespaces.get(name.as_str()) {
            Some(namespace) => selector.matches_labels(&namespace.metadata.labels),
            None if selector.iter_keys().any(|key| key != NAMESPACE_LABEL) => includes_unknown,
            None => {
                selector.matches_labels(&Labels::from([(NAMESPACE_LABEL.into(), name.clone())]))
            }
        }
    };
    cluster.select_pods(selector, None, |name| term.namespaces.contains(name) || is_selected(name))
}

/// No domain of `key` may hold one of `owners` with another pod of `matches`.
fn separate_pods(
    cluster: &mut Cluster,
    [owners, matches]: [&[usize]; 2],
    key: &str,
    weight: Weight,
    subject: &str,
) {
    let split_fixed = |pods: &[usize]| -> (Vec<usize>, Vec<usize>) {
        pods.iter().partition(|&&pod| cluster.pods[pod].is_fixed)
    };
    let name = format!("{subject} {}", cluster.pods[owners[0]].object.describe_workload());
    let (fixed_owners, owners) = split_fixed(owners);
    let (fixed_matches, matches) = split_fixed(matches);
    for (fixed, movable) in [(&fixed_owners, &matches), (&fixed_matches, &owners)] {
        if !fixed.is_empty() && !movable.is_empty() {
            let is_taken = find_occupied_nodes(cluster, fixed, key);
            let node_set = cluster.node_sets.insert_full(is_taken.iter().map(|it| !it).collect()).0;
            cluster.restrict_pods(movable, node_set, weight, subject);
        }
    }
    if weight.is_none() && is_separation_violated(cluster, &owners, &matches, key) {
        let reason = format!("{name} does not hold now");
        cluster.pin_pods(&[owners, matches].concat(), &reason);
        return;
    }
    let (both, only_owners) = split_pods(&owners, &matches);
    let (_, only_matches) = split_pods(&matches, &owners);
    let level = cluster.add_level(key);
    if both.len() > 1 {
        let rule = cluster.create_rule(RuleKind::Apart, &both, weight, name.clone());
        cluster.add_rule(Rule { level: level.clone(), ..rule });
    }
    for (pods, others) in [(&only_owners, &matches), (&both, &only_matches)] {
        if !pods.is_empty() && !others.is_empty() {
            let rule = cluster.create_rule(RuleKind::Avoid, pods, weight, name.clone());
            cluster
                .add_rule(Rule { level: level.clone(), ..rule.others(cluster.list_ids(others)) });
        }
    }
}

/// Whether each node shares a domain of `key` with one of `pods`.
fn find_occupied_nodes(cluster: &Cluster, pods: &[usize], key: &str) -> Vec<bool> {
    let mut is_occupied = vec![false; cluster.nodes.len()];
    if key != HOSTNAME_LABEL {
        let domains = cluster.list_domains(pods, key);
        for (is_occupied, node) in is_occupied.iter_mut().zip(&cluster.nodes) {
            *is_occupied = node.metadata.labels.get(key).is_some_and(|it| domains.contains(it));
        }
    } else {
        pods.iter().for_each(|&pod| is_occupied[cluster.pods[pod].node] = true);
    }
    is_occupied
}

fn is_separation_violated(
    cluster: &Cluster,
    owners: &[usize],
    matches: &[usize],
    key: &str,
) -> bool {
    let get_domain = |pod: usize| {
        let value = cluster.get_domain(pod, key).filter(|_| key != HOSTNAME_LABEL);
        value.ok_or(cluster.pods[pod].node)
    };
    let mut counts = FxHashMap::<_, usize>::default();
    matches.iter().for_each(|&pod| *counts.entry(get_domain(pod)).or_default() += 1);
    owners.iter().any(|&pod| {
        let own_count = usize::from(matches.binary_search(&pod).is_ok());
        counts.get(&get_domain(pod)).is_some_and(|&count| count > own_count)
    })
}

/// A port on one address conflicts with the same there, and with the same on all addresses.
fn add_host_ports(cluster: &mut Cluster) {
    let mut owners = Owners::default();
    for (index, pod) in cluster.pods.iter().enumerate() {
        let spec = &pod.object.spec;
        let sidecars = spec.init_containers.iter().filter(|container| container.is_sidecar());
        for port in spec.containers.iter().chain(sidecars).flat_map(|it| &it.ports) {
            let number = if spec.host_network { port.container_port } else { port.host_port };
            let protocol = if port.protocol.is_empty() { "TCP" } else { &port.protocol };
            let address = if port.host_ip == "0.0.0.0" { "" } else { &port.host_ip };
            if number > 0 {
                add_owner(&mut owners, (number, protocol, address), index);
            }
        }
    }
    for (&(number, protocol, _), pods) in &owners {
        let wildcards = owners.get(&(number, protocol, "")).into_iter().flatten();
        let mut conflicts: Vec<_> = pods.iter().chain(wildcards).copied().collect();
        conflicts.sort_unstable();
        conflicts.dedup();
        let subject = format!("the host port {number}/{protocol} of");
        separate_pods(cluster, [pods, &conflicts], HOSTNAME_LABEL, None, &subject);
    }
}

/// The scheduler counts only the pods that match all of a pod's required terms.
fn add_required_affinity(cluster: &mut Cluster) {
    let mut owners = Owners::default();
    for (index, pod) in cluster.pods.iter().enumerate().filter(|(_, pod)| !pod.is_fixed) {
        let terms = &pod.object.spec.affinity.pod_affinity.required;
        if !terms.is_empty() {
            add_owner(&mut owners, (pod.object.metadata.namespace.as_str(), terms), index);
        }
    }
    for ((namespace, terms), owners) in owners {
        let matches = terms.iter().map(|term| select_matches(cluster, namespace, term, false));
        let mut matches = matches.reduce(|a, b| split_pods(&a, &b).0).unwrap_or_default();
        matches.retain(|&pod| cluster.pods[pod].object.metadata.deletion_timestamp.is_none());
        for term in terms {
            // A node that stays keeps its pods, but a wider domain needs one that cannot leave.
            if term.topology_key != HOSTNAME_LABEL {
                pin_anchors(cluster, &owners, &matches, &term.topology_key);
            } else {
                restrict_to_domains(cluster, [&owners, &matches], HOSTNAME_LABEL, None);
            }
        }
    }
}

/// Keeps one of `matches` in each domain that has one of `owners`, and limits those to these domains.
fn pin_anchors(cluster: &mut Cluster, owners: &[usize], matches: &[usize], key: &str) {
    let used_domains = cluster.list_domains(owners, key);
    let mut anchors = IndexMap::new();
    for &pod in matches {
        let Some(domain) = cluster.get_domain(pod, key) else { continue };
        let is_pinned = |pod: usize| cluster.pods[pod].pin_reason.is_some();
        if used_domains.contains(domain) {
            let anchor = anchors.entry(domain).or_insert(pod);
            if is_pinned(pod) || cluster.pods[*anchor].is_fixed {
                *anchor = pod;
            }
        }
    }
    let anchors: Vec<_> = anchors.into_values().collect();
    let workload = cluster.pods[owners[0]].object.describe_workload();
    cluster.pin_pods(&anchors, &format!("the pod affinity of {workload} needs it in its {key}"));
    restrict_to_domains(cluster, [owners, &anchors], key, None);
    // Pinning does not keep a DaemonSet's pod, so only its own node is sure to have it.
    if anchors.iter().any(|&pod| cluster.pods[pod].is_fixed) {
        restrict_to_domains(cluster, [owners, matches], HOSTNAME_LABEL, None);
    }
}

fn restrict_to_domains(
    cluster: &mut Cluster,
    [owners, matches]: [&[usize]; 2],
    key: &str,
    weight: Weight,
) {
    let node_set = cluster.node_sets.insert_full(find_occupied_nodes(cluster, matches, key)).0;
    let subject =
        if weight.is_none() { "the pod affinity of" } else { "the preferred pod affinity of" };
    cluster.restrict_pods(owners, node_set, weight, subject);
}
