//! Which labels a selector matches, and which taints a toleration covers.

use std::collections::BTreeMap;

use compact_str::CompactString as Text;
use serde::Deserialize;

pub(super) type Labels = BTreeMap<Text, Text>;

#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct LabelSelector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Expression>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct Expression {
    pub key: Text,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub(super) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct NodeSelector {
    node_selector_terms: Vec<NodeSelectorTerm>,
}

#[derive(Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct NodeSelectorTerm {
    match_expressions: Vec<Expression>,
    /// The only field is `metadata.name`.
    match_fields: Vec<Expression>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Taint {
    key: Text,
    value: Text,
    effect: Text,
}

#[derive(Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(super) struct Toleration {
    key: Text,
    operator: Text,
    value: Text,
    effect: Text,
}

impl Expression {
    fn matches_value(&self, value: Option<&Text>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.contains(value));
        let compare = || {
            let bound: i64 = self.values.first()?.parse().ok()?;
            Some(value?.parse::<i64>().ok()?.cmp(&bound))
        };
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => compare().is_some_and(|order| order.is_gt()),
            Operator::Lt => compare().is_some_and(|order| order.is_lt()),
        }
    }
}

/// Whether `labels` has every pair of `required`.
pub(super) fn contains_labels(labels: &Labels, required: &Labels) -> bool {
    required.iter().all(|(key, value)| labels.get(key) == Some(value))
}

fn matches_expressions(labels: &Labels, expressions: &[Expression]) -> bool {
    expressions.iter().all(|expression| expression.matches_value(labels.get(&expression.key)))
}

impl LabelSelector {
    pub fn matches_labels(&self, labels: &Labels) -> bool {
        contains_labels(labels, &self.match_labels)
            && matches_expressions(labels, &self.match_expressions)
    }

    /// The keys that it reads.
    pub fn iter_keys(&self) -> impl Iterator<Item = &Text> {
        self.match_labels.keys().chain(self.match_expressions.iter().map(|it| &it.key))
    }
}

impl NodeSelector {
    pub fn matches_node(&self, name: &Text, labels: &Labels) -> bool {
        self.node_selector_terms.iter().any(|term| term.matches_node(name, labels))
    }
}

impl NodeSelectorTerm {
    /// An empty term matches no node.
    pub fn matches_node(&self, name: &Text, labels: &Labels) -> bool {
        *self != Self::default()
            && matches_expressions(labels, &self.match_expressions)
            && self.match_fields.iter().all(|field| field.matches_value(Some(name)))
    }
}

impl Taint {
    /// The taint that cordoning gives a node.
    pub const CORDON: Self = Self {
        key: Text::const_new("node.kubernetes.io/unschedulable"),
        value: Text::const_new(""),
        effect: Text::const_new("NoSchedule"),
    };

    /// Whether it keeps a pod with these `tolerations` off its node.
    pub fn repels_pod(&self, tolerations: &[Toleration]) -> bool {
        let covers = |toleration: &Toleration| {
            (toleration.effect.is_empty() || toleration.effect == self.effect)
                && (toleration.key.is_empty() || toleration.key == self.key)
                && (toleration.operator == "Exists" || toleration.value == self.value)
        };
        self.effect != "PreferNoSchedule" && !tolerations.iter().any(covers)
    }
}
