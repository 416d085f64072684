//! The nodes that a pod may use: selectors, node affinity and taints.

use rustc_hash::FxHashMap;

use super::cluster::Cluster;
use super::objects::{Object, Spec};
use super::selectors::{Labels, NodeSelector, NodeSelectorTerm, Toleration, contains_labels};

/// A volume with one of these labels needs a node with one of its values.
const TOPOLOGY_LABELS: [[&str; 2]; 2] = [
    ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"],
    ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"],
];

/// Everything that decides a node set, so that equal ones are evaluated once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Filter<'a> {
    Affinity(&'a Labels, Option<&'a NodeSelector>),
    Preference(&'a NodeSelectorTerm),
    Taints(&'a [Toleration]),
    /// As `Taints`, with the nodes that receive no pod anyway, so that their own pods need no rule.
    TaintsOfOpenNodes(&'a [Toleration]),
    /// The index in [`TOPOLOGY_LABELS`], and values that `__` separates.
    Topology(usize, &'a str),
}

/// The indices of the node sets of the filters so far.
#[derive(Default)]
pub(super) struct FilterCache<'a>(FxHashMap<Filter<'a>, usize>);

impl<'a> FilterCache<'a> {
    /// The node set of a pod's selector and required node affinity.
    pub fn find_affinity_set(&mut self, cluster: &mut Cluster, spec: &'a Spec) -> usize {
        let required = spec.affinity.node_affinity.required.as_ref();
        self.find_node_set(cluster, Filter::Affinity(&spec.node_selector, required))
    }

    /// The set of the nodes whose taints a pod tolerates.
    pub fn find_taint_set(&mut self, cluster: &mut Cluster, spec: &'a Spec) -> usize {
        self.find_node_set(cluster, Filter::Taints(&spec.tolerations))
    }

    /// The node sets of a volume: that of its node affinity, and then those of its labels.
    pub fn find_volume_sets(&mut self, cluster: &mut Cluster, volume: &'a Object) -> Vec<usize> {
        static NO_LABELS: Labels = Labels::new();
        let find_topology = |(index, keys): (usize, &[&str; 2])| {
            let values = keys.iter().find_map(|&key| volume.metadata.labels.get(key))?;
            Some(Filter::Topology(index, values))
        };
        let affinity = Filter::Affinity(&NO_LABELS, volume.spec.node_affinity.required.as_ref());
        let topologies = TOPOLOGY_LABELS.iter().enumerate().filter_map(find_topology);
        [affinity].into_iter().chain(topologies).map(|it| self.find_node_set(cluster, it)).collect()
    }

    fn find_node_set(&mut self, cluster: &mut Cluster, filter: Filter<'a>) -> usize {
        *self.0.entry(filter).or_insert_with(|| {
            let nodes = cluster.nodes.iter().map(|node| matches_filter(node, filter)).collect();
            cluster.node_sets.insert_full(nodes).0
        })
    }
}

fn matches_filter(node: &Object, filter: Filter) -> bool {
    let name = &node.metadata.name;
    let labels = &node.metadata.labels;
    match filter {
        Filter::Affinity(selector, required) => {
            contains_labels(labels, selector)
                && required.is_none_or(|it| it.matches_node(name, labels))
        }
        Filter::Preference(term) => term.matches_node(name, labels),
        Filter::Taints(tolerations) => {
            !node.spec.taints.iter().any(|it| it.repels_pod(tolerations))
        }
        Filter::TaintsOfOpenNodes(tolerations) => {
            node.find_closing_reason().is_some()
                || matches_filter(node, Filter::Taints(tolerations))
        }
        Filter::Topology(index, values) => {
            let value = TOPOLOGY_LABELS[index].iter().find_map(|&key| labels.get(key));
            value.is_some_and(|value| values.split("__").any(|allowed| allowed == value))
        }
    }
}

pub(super) fn add_node_rules<'a>(cluster: &mut Cluster<'a>, cache: &mut FilterCache<'a>) {
    for pod in 0..cluster.pods.len() {
        if cluster.pods[pod].is_fixed {
            continue;
        }
        let object = cluster.pods[pod].object;
        let spec = &*object.spec;
        let node_set = cache.find_affinity_set(cluster, spec);
        cluster.restrict_pods(&[pod], node_set, None, "the node selector or affinity of");
        let node_set = cache.find_node_set(cluster, Filter::TaintsOfOpenNodes(&spec.tolerations));
        cluster.restrict_pods(&[pod], node_set, None, "the list of tolerations of");
        for preferred in &spec.affinity.node_affinity.preferred {
            let node_set = cache.find_node_set(cluster, Filter::Preference(&preferred.preference));
            let weight = Some(preferred.weight);
            cluster.restrict_pods(&[pod], node_set, weight, "the preferred node affinity of");
        }
    }
}
