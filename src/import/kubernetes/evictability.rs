//! Which pods count, and which of them may not be evicted.

use super::cluster::{Cluster, Pod};
use super::export::{EXPORT_COMMAND, Export};
use super::objects::{Object, Volume};
use super::pod_rules::{Owners, add_owner};
use super::selectors::Taint;
use crate::import::Policy;
use crate::import::notes::Notes;
use crate::problems::placement::DisruptionBudget;

/// The kinds of controller that are known to replace an evicted pod.
const REPLACING_KINDS: [&str; 5] =
    ["ReplicaSet", "ReplicationController", "Deployment", "StatefulSet", "Job"];
/// Without a budget, a wave evicts a controller's pod count divided by this, as a rolling update does.
const DEFAULT_BUDGET_DIVISOR: usize = 4;

/// The pods that hold a node of the export. The others are listed in `left_out`.
pub(super) fn list_pods<'a>(
    export: &'a Export,
    policy: &Policy,
    left_out: &mut Notes,
) -> Vec<Pod<'a>> {
    let mut pods = Vec::new();
    let mut omissions = Vec::new();
    for (id, object) in &export.pods {
        let node_name = object.spec.node_name.as_str();
        let is_finished = matches!(object.status.phase.as_str(), "Succeeded" | "Failed");
        match export.nodes.get_full(node_name) {
            _ if is_finished => omissions.push(("they have finished", id.as_str())),
            None if node_name.is_empty() => {
                omissions.push(("they are pending, and have no node", id))
            }
            None => omissions.push(("their nodes are not in the export", id)),
            Some((node, _, node_object)) => {
                let metadata = &object.metadata;
                let kind = object.get_controller().map_or("", |owner| &owner.kind);
                let is_fixed = matches!(kind, "DaemonSet" | "Node")
                    || metadata.annotations.mirror.is_some()
                    // The replacement of a StatefulSet's pod is not in the export yet.
                    || (metadata.deletion_timestamp.is_some() && kind != "StatefulSet");
                let pin_reason = find_pin_reason(object, node_object, policy).filter(|_| !is_fixed);
                pods.push(Pod { id, object, node, is_fixed, pin_reason });
            }
        }
    }
    left_out.add_lists_by_reason("Pods", omissions);
    pods
}

fn find_pin_reason(pod: &Object, node: &Object, policy: &Policy) -> Option<String> {
    let annotations = &pod.metadata.annotations;
    let refusals = [
        (annotations.safe_to_evict == "false", "safe-to-evict: false"),
        (!matches!(annotations.do_not_disrupt.as_str(), "" | "false"), "do-not-disrupt"),
        (annotations.do_not_evict == "true", "do-not-evict"),
        (annotations.prefer_no_eviction.is_some(), "prefer-no-eviction"),
    ];
    if let Some((_, name)) = refusals.iter().find(|(is_set, _)| *is_set) {
        return Some(format!("it has the annotation `{name}`"));
    }
    let spec = &pod.spec;
    let is_released = annotations.safe_to_evict == "true";
    let has_volume = |is_local: fn(&Volume) -> bool| {
        let is_listed =
            |name: &str| annotations.safe_local_volumes.split(',').any(|it| it.trim() == name);
        !is_released
            && spec
                .volumes
                .iter()
                .any(|it| is_local(it) && (it.name.is_empty() || !is_listed(&it.name)))
    };
    let kind = pod.get_controller().map(|owner| owner.kind.as_str());
    let reasons = [
        (kind.is_none(), "it has no controller"),
        (
            !is_released && kind.is_some_and(|kind| !REPLACING_KINDS.contains(&kind)),
            "its custom controller may not replace it, and it lacks `safe-to-evict: true`",
        ),
        (
            pod.metadata.deletion_timestamp.is_some(),
            "it is terminating, and has no replacement yet",
        ),
        (has_volume(|it| it.host_path.is_some()), "it has local data in a hostPath"),
        (
            !policy.delete_emptydir_data
                && has_volume(|it| it.empty_dir.as_ref().is_some_and(|it| it.medium != "Memory")),
            "it has local data in an emptyDir, which `--delete-emptydir-data` would discard",
        ),
        (
            !matches!(spec.scheduler_name.as_str(), "" | "default-scheduler"),
            "it has another scheduler",
        ),
        (!Taint::CORDON.repels_pod(&spec.tolerations), "it tolerates a cordon, and could return"),
        (!spec.resource_claims.is_empty(), "it has a resource claim"),
        (!node.is_ready(), "its node is not ready, and cannot confirm an eviction"),
    ];
    reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason.to_owned())
}

/// Pins the pods that the Eviction API would refuse, and returns the budgets of the others.
pub(super) fn apply_budgets(
    cluster: &mut Cluster,
    unchecked: &mut Vec<String>,
) -> Vec<DisruptionBudget> {
    if cluster.export.budgets.is_empty() {
        unchecked.push(format!("disruption budgets, if {EXPORT_COMMAND} was not the export"));
    }
    let mut is_covered = vec![false; cluster.pods.len()];
    let mut budgets = Vec::new();
    for (id, budget) in &cluster.export.budgets {
        let name = format!("the disruption budget {id}");
        let pods =
            cluster.select_local_pods(budget.spec.selector.as_ref(), &budget.metadata.namespace);
        let mut shared = pods.clone();
        shared.retain(|&pod| std::mem::replace(&mut is_covered[pod], true));
        match budget.status.disruptions_allowed {
            0 => cluster.pin_pods(&pods, &format!("{name} allows no disruption")),
            max => budgets.push(DisruptionBudget { name, vms: cluster.list_ids(&pods), max }),
        }
        cluster.pin_pods(&shared, "more than one disruption budget covers it");
    }
    budgets.extend(list_default_budgets(cluster, &is_covered));
    budgets.retain(|budget| budget.vms.len() > budget.max);
    budgets
}

/// Budgets for the pods that none covers, so that no wave takes all replicas of a workload.
fn list_default_budgets(cluster: &Cluster, is_covered: &[bool]) -> Vec<DisruptionBudget> {
    let mut pods_by_controller = Owners::default();
    for (index, pod) in cluster.pods.iter().enumerate() {
        if let Some(owner) =
            pod.object.get_controller().filter(|_| !pod.is_fixed && !is_covered[index])
        {
            let key = (&pod.object.metadata.namespace, &owner.name, owner.kind.as_str());
            add_owner(&mut pods_by_controller, key, index);
        }
    }
    let create_budget =
        |((namespace, name, kind), pods): ((_, _, &str), Vec<usize>)| DisruptionBudget {
            name: format!("the {kind} {namespace}/{name}"),
            vms: cluster.list_ids(&pods),
            max: if kind == "StatefulSet" {
                1
            } else {
                (pods.len() / DEFAULT_BUDGET_DIVISOR).max(1)
            },
        };
    pods_by_controller.into_iter().map(create_budget).collect()
}
