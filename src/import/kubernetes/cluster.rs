//! The pods that hold a node, and the rules that are collected for them.

use std::collections::BTreeSet;

use compact_str::CompactString as Text;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::export::Export;
use super::objects::Object;
use super::selectors::{LabelSelector, Operator};
use crate::problems::decimal;
use crate::problems::placement::{Rule, RuleKind};

pub(super) const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
/// The penalty of a preference for each point of its weight, in nodes. No preference outweighs a
/// node, as none stops the scheduler.
const PENALTY_PER_WEIGHT: f64 = 1e-5;

/// Whether each node is in the set.
pub(super) type NodeSet = Vec<bool>;
/// The weight of a preference, or `None` for a requirement.
pub(super) type Weight = Option<u32>;

pub(super) struct Pod<'a> {
    pub id: &'a str,
    pub object: &'a Object,
    pub node: usize,
    /// Whether it goes with its node: a DaemonSet's pod, a static one, or one that is ending.
    pub is_fixed: bool,
    /// Why it may not be evicted, as a clause.
    pub pin_reason: Option<String>,
}

pub(super) struct Cluster<'a> {
    pub export: &'a Export,
    pub nodes: Vec<&'a Object>,
    pub pods: Vec<Pod<'a>>,
    /// For each node, why it stays although no pod on it requires that.
    pub stay_reasons: Vec<Option<&'static str>>,
    /// The pods of each namespace, and those with each label.
    pods_by_namespace: FxHashMap<&'a str, Vec<usize>>,
    pods_by_label: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    pub node_sets: IndexSet<NodeSet, FxBuildHasher>,
    /// For each node set and weight, a subject and the pods that are limited to it.
    restrictions: IndexMap<(usize, Weight), (String, Vec<usize>), FxBuildHasher>,
    /// The value of each node for each label that a rule has as its level.
    pub levels: IndexMap<String, Vec<Text>>,
    rules: Vec<Rule>,
}

impl<'a> Cluster<'a> {
    pub fn new(export: &'a Export, pods: Vec<Pod<'a>>) -> Self {
        let mut pods_by_namespace = FxHashMap::<_, Vec<_>>::default();
        let mut pods_by_label = FxHashMap::<_, Vec<_>>::default();
        for (index, pod) in pods.iter().enumerate() {
            let metadata = &pod.object.metadata;
            pods_by_namespace.entry(metadata.namespace.as_str()).or_default().push(index);
            for (key, value) in &metadata.labels {
                pods_by_label.entry((key.as_str(), value.as_str())).or_default().push(index);
            }
        }
        let mut stay_reasons = vec![None; export.nodes.len()];
        for pod in export.pods.values().filter(|pod| pod.spec.node_name.is_empty()) {
            if let Some(node) = export.nodes.get_index_of(pod.status.nominated_node_name.as_str()) {
                stay_reasons[node] = Some("a pending pod is nominated for it");
            }
        }
        Self {
            export,
            stay_reasons,
            nodes: export.nodes.values().collect(),
            pods,
            pods_by_namespace,
            pods_by_label,
            node_sets: IndexSet::default(),
            restrictions: IndexMap::default(),
            levels: IndexMap::new(),
            rules: Vec::new(),
        }
    }

    /// The pods that `selector` matches in the namespaces that `includes_namespace`, in order.
    /// `only_namespace` says if that is a single one.
    pub fn select_pods<'s>(
        &'s self,
        selector: Option<&'s LabelSelector>,
        only_namespace: Option<&'s str>,
        includes_namespace: impl Fn(&Text) -> bool,
    ) -> Vec<usize> {
        let Some(selector) = selector else { return Vec::new() };
        let find_labelled = |key: &'s Text, value: &'s Text| {
            self.pods_by_label.get(&(key.as_str(), value.as_str())).map_or(&[][..], Vec::as_slice)
        };
        let labelled =
            selector.match_labels.iter().map(|(key, value)| vec![find_labelled(key, value)]);
        let listed = selector.match_expressions.iter().filter(|it| it.operator == Operator::In);
        let listed =
            listed.map(|it| it.values.iter().map(|value| find_labelled(&it.key, value)).collect());
        let local = only_namespace
            .map(|it| vec![self.pods_by_namespace.get(it).map_or(&[][..], Vec::as_slice)]);
        let count_pods = |lists: &Vec<&[usize]>| lists.iter().map(|list| list.len()).sum::<usize>();
        let mut pods = match labelled.chain(listed).chain(local).min_by_key(count_pods) {
            Some(lists) => lists.concat(),
            None => (0..self.pods.len()).collect(),
        };
        pods.retain(|&pod| {
            let metadata = &self.pods[pod].object.metadata;
            includes_namespace(&metadata.namespace) && selector.matches_labels(&metadata.labels)
        });
        pods.sort_unstable();
        pods.dedup();
        pods
    }

    /// The pods of one `namespace` that `selector` matches.
    pub fn select_local_pods(
        &self,
        selector: Option<&LabelSelector>,
        namespace: &str,
    ) -> Vec<usize> {
        self.select_pods(selector, Some(namespace), |other| other == namespace)
    }

    /// Limits `pods` to a node set. `subject` is a noun phrase that the pods' workload ends.
    pub fn restrict_pods(
        &mut self,
        pods: &[usize],
        node_set: usize,
        weight: Weight,
        subject: &str,
    ) {
        let create_entry = || (subject.to_owned(), Vec::new());
        self.restrictions.entry((node_set, weight)).or_insert_with(create_entry).1.extend(pods);
    }

    pub fn pin_pods(&mut self, pods: &[usize], reason: &str) {
        for &pod in pods {
            self.pods[pod].pin_reason.get_or_insert_with(|| reason.to_owned());
        }
    }

    /// The value of the label `key` on the node of `pod`.
    pub fn get_domain(&self, pod: usize, key: &str) -> Option<&'a Text> {
        self.nodes[self.pods[pod].node].metadata.labels.get(key)
    }

    /// The domains of `key` that hold one of `pods`.
    pub fn list_domains(&self, pods: &[usize], key: &str) -> BTreeSet<&'a Text> {
        pods.iter().filter_map(|&pod| self.get_domain(pod, key)).collect()
    }

    /// The level of a rule on the topology `key`. `None` stands for single nodes, and a node without
    /// the label is a domain of its own.
    pub fn add_level(&mut self, key: &str) -> Option<String> {
        if key == HOSTNAME_LABEL {
            return None;
        }
        self.levels.entry(key.to_owned()).or_insert_with(|| {
            let get_value = |node: &&Object| match node.metadata.labels.get(key) {
                Some(value) if value.is_empty() => "(blank)".into(),
                Some(value) => value.clone(),
                None => format!("(none on {})", node.metadata.name).into(),
            };
            self.nodes.iter().map(get_value).collect()
        });
        Some(key.to_owned())
    }

    /// A rule on those of `pods` that are VMs of the instance.
    pub fn create_rule(
        &self,
        kind: RuleKind,
        pods: &[usize],
        weight: Weight,
        name: String,
    ) -> Rule {
        let penalty = weight.map(|weight| decimal(PENALTY_PER_WEIGHT * f64::from(weight)));
        Rule { penalty, name: Some(name), ..Rule::new(kind, self.list_ids(pods)) }
    }

    pub fn add_rule(&mut self, rule: Rule) {
        self.rules.push(rule);
    }

    /// The ids of those of `pods` that are VMs of the instance.
    pub fn list_ids(&self, pods: &[usize]) -> Vec<String> {
        let pods = pods.iter().map(|&pod| &self.pods[pod]).filter(|pod| !pod.is_fixed);
        pods.map(|pod| pod.id.to_owned()).collect()
    }

    /// The workload of the first of `pods`, and whether there are others.
    fn describe_workloads(&self, pods: &[usize]) -> String {
        let mut names = pods.iter().map(|&pod| self.pods[pod].object.describe_workload());
        let first = names.next().unwrap_or_default();
        if names.all(|name| name == first) { first } else { format!("{first} and others") }
    }

    /// All rules. A requirement binds a pod only when it is scheduled, so one that runs on a node
    /// outside its set may stay there.
    pub fn take_rules(&mut self) -> Vec<Rule> {
        let mut rules = std::mem::take(&mut self.rules);
        for ((node_set, weight), (subject, mut pods)) in std::mem::take(&mut self.restrictions) {
            let is_allowed = &self.node_sets[node_set];
            pods.retain(|&pod| !self.pods[pod].is_fixed && self.pods[pod].pin_reason.is_none());
            pods.sort_unstable();
            pods.dedup();
            let mut pods_by_exception = IndexMap::<_, Vec<_>>::new();
            for pod in pods {
                let node =
                    Some(self.pods[pod].node).filter(|&it| weight.is_none() && !is_allowed[it]);
                pods_by_exception.entry(node).or_default().push(pod);
            }
            for (exception, pods) in pods_by_exception {
                let (allowed, forbidden): (Vec<_>, Vec<_>) =
                    (0..is_allowed.len()).partition(|&it| is_allowed[it] || exception == Some(it));
                let (kind, nodes) = match allowed.len() <= forbidden.len() {
                    true => (RuleKind::Only, &allowed),
                    false => (RuleKind::Never, &forbidden),
                };
                if !forbidden.is_empty() && !allowed.is_empty() {
                    let names = nodes.iter().map(|&node| self.nodes[node].metadata.name.as_str());
                    let name = format!("{subject} {}", self.describe_workloads(&pods));
                    rules.push(self.create_rule(kind, &pods, weight, name).hosts(names));
                }
            }
        }
        rules
    }
}
