//! The fields of Kubernetes objects that bear on scheduling. One type holds every kind, so that a
//! mixed list is read in one pass.

use compact_str::CompactString as Text;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::quantity::Quantity;
use super::selectors::{LabelSelector, Labels, NodeSelector, NodeSelectorTerm, Taint, Toleration};
use crate::problems::Named;

/// Declares structs that are read from camel-case JSON, in which every key is optional.
macro_rules! declare_objects {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$rename:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $(#[$attribute])*
        pub(super) struct $name {
            $($(#[$rename])* pub $field: $type,)*
        }
    )*};
}

declare_objects! {
    Object {
        api_version: Text,
        kind: Text,
        metadata: Metadata,
        spec: Box<Spec>,
        status: Status,
        /// For a list.
        items: Vec<Object>,
    }
    Metadata {
        name: Text,
        namespace: Text,
        labels: Labels,
        annotations: Annotations,
        owner_references: Vec<Owner>,
        deletion_timestamp: Option<IgnoredAny>,
    }
    Annotations {
        #[serde(rename = "kubernetes.io/config.mirror")]
        mirror: Option<IgnoredAny>,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict")]
        safe_to_evict: Text,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes")]
        safe_local_volumes: Text,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/scale-down-disabled")]
        scale_down_disabled: Text,
        #[serde(rename = "karpenter.sh/do-not-disrupt")]
        do_not_disrupt: Text,
        #[serde(rename = "karpenter.sh/do-not-evict")]
        do_not_evict: Text,
        #[serde(rename = "descheduler.alpha.kubernetes.io/prefer-no-eviction")]
        prefer_no_eviction: Option<IgnoredAny>,
    }
    Owner {
        kind: Text,
        name: Text,
        controller: bool,
    }
    Spec {
        // A node.
        unschedulable: bool,
        taints: Vec<Taint>,
        // A pod.
        node_name: Text,
        scheduler_name: Text,
        host_network: bool,
        containers: Vec<Container>,
        init_containers: Vec<Container>,
        resources: Resources,
        overhead: Named<Quantity>,
        resource_claims: Vec<IgnoredAny>,
        node_selector: Labels,
        affinity: Affinity,
        tolerations: Vec<Toleration>,
        topology_spread_constraints: Vec<SpreadConstraint>,
        volumes: Vec<Volume>,
        // A disruption budget.
        selector: Option<LabelSelector>,
        // A volume claim, and a volume.
        volume_name: Text,
        access_modes: Vec<Text>,
        node_affinity: VolumeAffinity,
        host_path: Option<IgnoredAny>,
        local: Option<IgnoredAny>,
    }
    Status {
        phase: Text,
        conditions: Vec<Condition>,
        capacity: Named<Quantity>,
        allocatable: Named<Quantity>,
        disruptions_allowed: usize,
        nominated_node_name: Text,
        container_statuses: Vec<ContainerStatus>,
    }
    ContainerStatus {
        resources: Option<Box<Resources>>,
    }
    Condition {
        r#type: Text,
        status: Text,
    }
    Container {
        resources: Resources,
        restart_policy: Text,
        ports: Vec<Port>,
    }
    Resources {
        requests: Named<Quantity>,
        limits: Named<Quantity>,
    }
    Port {
        container_port: u16,
        host_port: u16,
        #[serde(rename = "hostIP")]
        host_ip: Text,
        protocol: Text,
    }
    Volume {
        name: Text,
        empty_dir: Option<EmptyDirectory>,
        host_path: Option<IgnoredAny>,
        persistent_volume_claim: Option<ClaimReference>,
    }
    EmptyDirectory {
        medium: Text,
    }
    ClaimReference {
        claim_name: Text,
    }
    VolumeAffinity {
        required: Option<NodeSelector>,
    }
    Affinity {
        node_affinity: NodeAffinity,
        pod_affinity: PodAffinity,
        pod_anti_affinity: PodAffinity,
    }
    NodeAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Option<NodeSelector>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        preferred: Vec<NodePreference>,
    }
    NodePreference {
        weight: u32,
        preference: NodeSelectorTerm,
    }
    PodAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Vec<PodTerm>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        preferred: Vec<PodPreference>,
    }
    PodPreference {
        weight: u32,
        pod_affinity_term: PodTerm,
    }
    #[derive(PartialEq, Eq, Hash)]
    PodTerm {
        label_selector: Option<LabelSelector>,
        namespaces: Vec<Text>,
        namespace_selector: Option<LabelSelector>,
        topology_key: Text,
    }
    #[derive(PartialEq, Eq, Hash)]
    SpreadConstraint {
        label_selector: Option<LabelSelector>,
        match_label_keys: Vec<Text>,
        topology_key: Text,
        max_skew: usize,
        min_domains: usize,
        when_unsatisfiable: Text,
        node_affinity_policy: Text,
        node_taints_policy: Text,
    }
}

impl Object {
    /// `namespace/name`, or the name of an object without a namespace.
    pub fn get_id(&self) -> String {
        match self.metadata.namespace.as_str() {
            "" => self.metadata.name.to_string(),
            namespace => format!("{namespace}/{}", self.metadata.name),
        }
    }

    pub fn get_controller(&self) -> Option<&Owner> {
        self.metadata.owner_references.iter().find(|owner| owner.controller)
    }

    /// What messages call the workload of a pod.
    pub fn describe_workload(&self) -> String {
        let name = self.get_controller().map_or(&self.metadata.name, |owner| &owner.name);
        format!("{}/{name}", self.metadata.namespace)
    }

    pub fn is_local_volume(&self) -> bool {
        self.spec.host_path.is_some() || self.spec.local.is_some()
    }

    /// Why the scheduler puts no pod on a node, if it does not.
    pub fn find_closing_reason(&self) -> Option<&'static str> {
        let reasons =
            [(!self.is_ready(), "it is not ready"), (self.spec.unschedulable, "it is cordoned")];
        reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
    }

    /// A node that reports no conditions has no taint for them either, and counts as ready.
    pub fn is_ready(&self) -> bool {
        !self.status.conditions.iter().any(|it| it.r#type == "Ready" && it.status != "True")
    }
}
