//! Kubernetes objects, and their import.

use serde_json::{Value, json};

use super::ImportedPlan;
use crate::support::command::Desk;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// `object` with the keys of `patch`, at any depth.
pub fn apply_patch(mut object: Value, patch: Value) -> Value {
    let (true, Value::Object(entries)) = (object.is_object(), &patch) else { return patch };
    for (key, value) in entries {
        object[key] = apply_patch(object[key].take(), value.clone());
    }
    object
}

/// A ready node with 8 cores and 32 GiB.
pub fn create_node(name: &str, patch: Value) -> Value {
    let node = json!({
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name}},
        "status": {
            "allocatable": {"cpu": "8", "memory": "32Gi", "pods": "110"},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    });
    apply_patch(node, patch)
}

pub fn create_nodes(names: &[&str]) -> Vec<Value> {
    names.iter().map(|name| create_node(name, json!({}))).collect()
}

pub fn create_container(cpu: &str) -> Value {
    json!({"resources": {"requests": {"cpu": cpu}}})
}

/// A running pod of one core. Its label `app` and its controller are its name up to a hyphen.
pub fn create_pod(name: &str, node: &str, patch: Value) -> Value {
    let app = name.split('-').next();
    let pod = json!({
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": "default",
            "labels": {"app": app},
            "ownerReferences": [{"kind": "ReplicaSet", "name": app, "controller": true}],
        },
        "spec": {"nodeName": node, "containers": [create_container("1")]},
        "status": {"phase": "Running"},
    });
    apply_patch(pod, patch)
}

/// A pod with no controller, which keeps its node.
pub fn create_bare_pod(node: &str) -> Value {
    create_pod(&format!("bare-{node}"), node, json!({"metadata": {"ownerReferences": []}}))
}

pub fn select_app(app: &str) -> Value {
    json!({"matchLabels": {"app": app}})
}

pub fn create_budget(app: &str, allowed_count: usize) -> Value {
    json!({
        "kind": "PodDisruptionBudget",
        "metadata": {"name": app, "namespace": "default"},
        "spec": {"selector": select_app(app)},
        "status": {"disruptionsAllowed": allowed_count},
    })
}

pub fn write_export(objects: &[Value]) -> Desk {
    let directory = Desk::new();
    directory.write("cluster.json", format!("{:#}", json!({"kind": "List", "items": objects})));
    directory
}

#[track_caller]
pub fn plan_cluster(objects: &[Value]) -> ImportedPlan {
    ImportedPlan::new(&write_export(objects), "kubernetes cluster.json", "")
}
