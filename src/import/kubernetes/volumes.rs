//! What persistent volumes require of pods and nodes.

use super::cluster::Cluster;
use super::node_rules::FilterCache;
use super::pod_rules::{Owners, add_owner};

pub(super) fn add_volume_rules<'a>(cluster: &mut Cluster<'a>, cache: &mut FilterCache<'a>) {
    let export = cluster.export;
    let mut pods_by_claim = Owners::default();
    for (index, pod) in cluster.pods.iter().enumerate().filter(|(_, pod)| !pod.is_fixed) {
        let volumes = pod.object.spec.volumes.iter();
        for claim in volumes.filter_map(|it| it.persistent_volume_claim.as_ref()) {
            let claim_id = format!("{}/{}", pod.object.metadata.namespace, claim.claim_name);
            add_owner(&mut pods_by_claim, claim_id, index);
        }
    }
    for (claim_id, pods) in pods_by_claim {
        let claim = export.claims.get(&claim_id);
        let Some(volume) = claim.and_then(|it| export.volumes.get(it.spec.volume_name.as_str()))
        else {
            cluster.pin_pods(&pods, "the export has no volume for one of its claims");
            continue;
        };
        let modes = &volume.spec.access_modes;
        if volume.is_local_volume() {
            cluster.pin_pods(&pods, "it has local data in a persistent volume");
        } else if pods.len() > 1
            && !modes.is_empty()
            && !modes.iter().any(|it| it.ends_with("Many"))
        {
            cluster.pin_pods(&pods, "it shares a ReadWriteOnce volume with another pod");
        } else {
            for node_set in cache.find_volume_sets(cluster, volume) {
                cluster.restrict_pods(&pods, node_set, None, "the node affinity of a volume of");
            }
        }
    }
    keep_data_nodes(cluster, cache);
}

/// A local volume holds data even while no pod that could keep its node mounts it.
fn keep_data_nodes<'a>(cluster: &mut Cluster<'a>, cache: &mut FilterCache<'a>) {
    let mut is_pinned = vec![false; cluster.nodes.len()];
    for pod in cluster.pods.iter().filter(|pod| !pod.is_fixed && pod.pin_reason.is_some()) {
        is_pinned[pod.node] = true;
    }
    for volume in cluster.export.volumes.values() {
        let has_data = matches!(volume.status.phase.as_str(), "Bound" | "Released");
        if has_data && volume.is_local_volume() && volume.spec.node_affinity.required.is_some() {
            let node_set = cache.find_volume_sets(cluster, volume)[0];
            for (node, &is_pinned) in is_pinned.iter().enumerate() {
                if cluster.node_sets[node_set][node] && !is_pinned {
                    cluster.stay_reasons[node] = Some("it holds a local persistent volume");
                }
            }
        }
    }
}
