//! Nodes as hosts, and pods as VMs.

use std::collections::BTreeSet;

use super::cluster::Cluster;
use super::objects::Object;
use super::quantity::Scale;
use super::requests::{Amounts, compute_requests};
use crate::problems::Named;
use crate::problems::placement::{Host, Vm};

const CONTROL_PLANE_LABELS: [&str; 2] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
const MODEL_LABEL: &str = "node.kubernetes.io/instance-type";

fn find_stay_reason(node: &Object) -> Option<&'static str> {
    let annotations = &node.metadata.annotations;
    let is_control_plane =
        CONTROL_PLANE_LABELS.iter().any(|&it| node.metadata.labels.contains_key(it));
    let reasons = [
        (is_control_plane, "it is a control-plane node"),
        (annotations.scale_down_disabled == "true", "it has the annotation `scale-down-disabled`"),
        (annotations.do_not_disrupt == "true", "it has the annotation `do-not-disrupt`"),
    ];
    reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
}

fn convert_amounts<T: From<f64>>(amounts: &Amounts) -> Named<T> {
    let amounts = amounts.iter();
    amounts
        .map(|(name, &units)| (name, Scale::of_resource(name).convert_to_amount(units)))
        .collect()
}

pub(super) fn build_entries(cluster: &Cluster) -> (Vec<Host>, Vec<Vm>) {
    // For each node, the requests of its VMs and of the pods that go with it.
    let mut sums = vec![[Amounts::new(), Amounts::new()]; cluster.nodes.len()];
    let mut resources = BTreeSet::from(["cpu", "memory", "pods"]);
    let mut vms = Vec::new();
    for pod in &cluster.pods {
        let requests = compute_requests(pod.object);
        for (&name, units) in &requests {
            *sums[pod.node][usize::from(pod.is_fixed)].entry(name).or_default() += units;
        }
        if !pod.is_fixed {
            resources.extend(requests.keys());
            vms.push(Vm {
                id: pod.id.to_owned(),
                demand: convert_amounts(&requests),
                host: Some(cluster.nodes[pod.node].metadata.name.to_string()),
                movable: pod.pin_reason.is_some().then_some(false),
                reason: pod.pin_reason.clone(),
                ..Vm::default()
            });
        }
    }
    let build_host = |(index, (node, [used, fixed])): (usize, (&&Object, &[Amounts; 2]))| {
        let compute_capacity = |&name: &&'_ str| {
            let get_units = |amounts: &Amounts| amounts.get(name).copied().unwrap_or(0);
            let status = &node.status;
            let stated =
                if status.allocatable.is_empty() { &status.capacity } else { &status.allocatable };
            let allocatable = stated.get(name).map_or(0.0, |quantity| quantity.0);
            let free = Scale::of_resource(name).convert_to_units(allocatable) - get_units(fixed);
            // Pods leave only the nodes that go, so a node without room for a pod receives none.
            let is_closed = name == "pods" && node.find_closing_reason().is_some();
            get_units(used).max(if is_closed { 0 } else { free })
        };
        let capacity = resources.iter().map(|name| (*name, compute_capacity(name))).collect();
        let levels =
            cluster.levels.iter().map(|(name, values)| (name.as_str(), values[index].as_str()));
        let model =
            node.metadata.labels.get(MODEL_LABEL).filter(|_| !cluster.levels.contains_key("model"));
        let reason = find_stay_reason(node).or(cluster.stay_reasons[index]);
        Host {
            id: node.metadata.name.to_string(),
            capacity: convert_amounts(&capacity),
            labels: levels.chain(model.map(|model| ("model", model.as_str()))).collect(),
            on: Some(true),
            always_on: reason.is_some(),
            reason: reason.map(str::to_owned),
            ..Host::default()
        }
    };
    (cluster.nodes.iter().zip(&sums).enumerate().map(build_host).collect(), vms)
}
