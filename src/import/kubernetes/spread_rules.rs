//! Topology spread constraints as `spread` rules.

use compact_str::CompactString as Text;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::cluster::{Cluster, HOSTNAME_LABEL};
use super::node_rules::FilterCache;
use super::objects::{Object, SpreadConstraint};
use super::pod_rules::{Owners, add_owner, split_pods};
use crate::problems::placement::{Rule, RuleKind};

/// The weight of `ScheduleAnyway`, which has none of its own.
const PREFERENCE_WEIGHT: u32 = 50;

/// What decides the nodes that a constraint counts: its key, the keys of all constraints like it on
/// the pod, and the node sets that it honours.
type Scope<'a> = (&'a str, Vec<&'a str>, [Option<usize>; 2]);

/// The domains that a constraint counts.
struct Domains {
    /// The domain of each node that counts.
    domain_of: Vec<Option<usize>>,
    count: usize,
    /// The set of the nodes that count.
    node_set: usize,
    level: Option<String>,
}

pub(super) fn add_spread_rules<'a>(cluster: &mut Cluster<'a>, cache: &mut FilterCache<'a>) {
    let mut owners = Owners::default();
    for pod in 0..cluster.pods.len() {
        let object = cluster.pods[pod].object;
        let constraints = &object.spec.topology_spread_constraints;
        let is_fixed = cluster.pods[pod].is_fixed;
        for constraint in constraints.iter().filter(|_| !is_fixed) {
            let similar = constraints
                .iter()
                .filter(|it| it.when_unsatisfiable == constraint.when_unsatisfiable);
            let node_sets = [
                (constraint.node_affinity_policy != "Ignore")
                    .then(|| cache.find_affinity_set(cluster, &object.spec)),
                (constraint.node_taints_policy == "Honor")
                    .then(|| cache.find_taint_set(cluster, &object.spec)),
            ];
            let keys = similar.map(|it| it.topology_key.as_str()).collect();
            let scope: Scope = (&constraint.topology_key, keys, node_sets);
            let labels = &object.metadata.labels;
            let revision: Vec<_> = constraint
                .match_label_keys
                .iter()
                .filter_map(|it| labels.get_key_value(it))
                .collect();
            add_owner(&mut owners, (&object.metadata.namespace, constraint, revision, scope), pod);
        }
    }
    let mut domains_by_scope = FxHashMap::default();
    for ((namespace, constraint, revision, scope), owners) in owners {
        let mut selector = constraint.label_selector.clone();
        if let Some(selector) = &mut selector {
            selector.match_labels.extend(revision.into_iter().map(|(a, b)| (a.clone(), b.clone())));
        }
        let matches = cluster.select_local_pods(selector.as_ref(), namespace);
        let domains =
            domains_by_scope.entry(scope).or_insert_with_key(|scope| find_domains(cluster, scope));
        add_spread_rule(cluster, constraint, domains, &owners, matches);
    }
}

fn find_domains(cluster: &mut Cluster, (key, keys, node_sets): &Scope) -> Domains {
    let mut values = IndexSet::<&Text>::new();
    let mut domain_of = Vec::new();
    for (index, node) in cluster.nodes.iter().enumerate() {
        let labels = &node.metadata.labels;
        let is_counted = keys.iter().all(|&key| labels.contains_key(key))
            && node_sets.iter().flatten().all(|&set| cluster.node_sets[set][index]);
        domain_of.push(labels.get(*key).filter(|_| is_counted).map(|it| values.insert_full(it).0));
    }
    let node_set = cluster.node_sets.insert_full(domain_of.iter().map(Option::is_some).collect()).0;
    let is_counted =
        |node: &&Object| node.metadata.labels.get(*key).is_some_and(|value| values.contains(value));
    let is_complete = cluster.nodes.iter().all(is_counted)
        && (*key != HOSTNAME_LABEL || values.len() == cluster.nodes.len());
    let level = if is_complete || values.is_empty() {
        cluster.add_level(key)
    } else {
        // A rule counts every value of its level, so the other nodes join a domain that counts.
        let name = format!("{key} (node set {node_set})");
        let get_value = |domain: &Option<usize>| format!("domain {}", domain.unwrap_or(0)).into();
        cluster.levels.insert(name.clone(), domain_of.iter().map(get_value).collect());
        Some(name)
    };
    Domains { domain_of, count: values.len(), node_set, level }
}

fn add_spread_rule(
    cluster: &mut Cluster,
    constraint: &SpreadConstraint,
    domains: &Domains,
    owners: &[usize],
    mut matches: Vec<usize>,
) {
    let name =
        format!("the topology spread of {}", cluster.pods[owners[0]].object.describe_workload());
    let weight = (constraint.when_unsatisfiable == "ScheduleAnyway").then_some(PREFERENCE_WEIGHT);
    let is_ending = |pod: usize| cluster.pods[pod].object.metadata.deletion_timestamp.is_some();
    matches.retain(|&pod| !is_ending(pod) && domains.domain_of[cluster.pods[pod].node].is_some());
    let mut counts = IndexMap::<_, usize>::new();
    for &pod in &matches {
        *counts.entry(domains.domain_of[cluster.pods[pod].node]).or_default() += 1;
    }
    // With too few domains, the scheduler takes the lowest count as 0.
    let lacks_domains = domains.count < constraint.min_domains;
    let min_count =
        counts.values().min().filter(|_| counts.len() == domains.count && !lacks_domains);
    let skew = counts.values().max().unwrap_or(&0) - min_count.unwrap_or(&0);
    if weight.is_none() {
        cluster.restrict_pods(owners, domains.node_set, None, "the topology spread of");
        if lacks_domains && skew > constraint.max_skew {
            return cluster.pin_pods(owners, &format!("{name} does not hold now"));
        }
        if matches.iter().any(|&pod| cluster.pods[pod].is_fixed) {
            return cluster.pin_pods(owners, &format!("{name} counts the pods of a DaemonSet"));
        }
        let (_, uncounted) = split_pods(owners, &matches);
        if !matches.is_empty() {
            cluster.pin_pods(&uncounted, &format!("{name} does not count the pod itself"));
        }
        // The scheduler would place these anywhere, which could leave no domain to an owner.
        let (_, mut others) = split_pods(&matches, owners);
        others.retain(|&pod| cluster.pods[pod].pin_reason.is_none());
        if others.len() >= owners.len() {
            return cluster.pin_pods(owners, &format!("{name} counts pods that do not follow it"));
        }
        cluster.pin_pods(&others, &format!("{name} counts it, and it does not follow that"));
    }
    if matches.len() > constraint.max_skew {
        let kind = if lacks_domains { RuleKind::Apart } else { RuleKind::Spread };
        let rule = Rule {
            level: domains.level.clone(),
            ..cluster.create_rule(kind, &matches, weight, name)
        };
        let max_skew = constraint.max_skew.max(1);
        cluster.add_rule(if lacks_domains {
            rule.max(max_skew)
        } else if weight.is_none() && skew > max_skew {
            // The scheduler tests only arrivals, so the present skew may stay.
            Rule { arrival_skew: Some(max_skew), ..rule.max_skew(skew) }
        } else {
            rule.max_skew(max_skew)
        });
    }
}
