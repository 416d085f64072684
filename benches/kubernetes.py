#!/usr/bin/env python3
"""Writes a generated export of `kubectl get nodes,pods,pdb,pv,pvc -A -o json`, with no cluster.

The features are those of tests/kubernetes. A simple scheduler here places the pods, and drops a
pod that fits on no node. Quantities keep their notation, which an API server would normalise.
"""

import argparse
import itertools
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/kubernetes"))

from generator import Cluster
from manifests import (
    HOSTNAME,
    RUNNING_STATUS,
    ZONE,
    compute_budget_status,
    derive_uid,
    is_finished,
)
from workloads import GPU, POOL, ZONES

EXPORTED_KINDS = ["Pod", "PodDisruptionBudget", "PersistentVolume", "PersistentVolumeClaim"]
TIMESTAMP = "2025-01-01T00:00:00Z"
SAMPLE_SIZE = 8  # Feasible nodes among which the least allocated one is chosen


class Scheduler:
    """Puts replicas on different nodes and in alternating zones, which meets their spread rules."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.nodes = {node.name: node for node in cluster.nodes}
        self.usage = defaultdict(Counter)  # By node name: resources, apps and host ports
        self.app_nodes = defaultdict(list)
        self.accepted_zones = {}
        self.zone_nodes = defaultdict(list)
        for node in cluster.workers:
            self.zone_nodes[node.labels[ZONE]].append(node)

    def bind_pod(self, pod, node):
        workload = self.cluster.get_workload(pod)
        pod["spec"]["nodeName"] = node.name
        if is_finished(pod):
            return
        usage = self.usage[node.name]
        usage.update(cpu=workload.cpu, memory=workload.memory, pods=1, storage=workload.storage)
        usage.update(filter(None, [workload.name, workload.host_port, workload.pools]))
        self.app_nodes[workload.name].append(node)

    def is_feasible(self, workload, node):
        usage = self.usage[node.name]
        allocatable = node.manifest["status"]["allocatable"]
        return (
            usage["cpu"] + workload.cpu <= node.cpu
            and usage["memory"] + workload.memory <= node.memory
            and usage["storage"] + workload.storage <= node.storage
            and usage["pods"] < int(allocatable["pods"])
            and node.labels[POOL] in workload.pools
            and (workload.pools != ("gpu",) or usage[workload.pools] < int(allocatable[GPU]))
            and not usage[workload.name]
            and not usage[workload.excluded_app]
            and not usage[workload.host_port]
            and workload.accepts_labels(node.labels)
        )

    def list_candidates(self, workload, index):
        """Returns the nodes that the volume, affinity and spread rules allow replica `index`."""
        if workload.volume_topology == HOSTNAME:
            return [self.nodes[workload.volume_domains[index]]]
        zones = [zone for zone in ZONES if self.accepts_zone(workload, zone)]
        zone = workload.volume_domains[index] if workload.volume_domains else None
        if workload.affinity_target:
            app, topology_key = workload.affinity_target
            targets = self.app_nodes[app]
            if topology_key == HOSTNAME:
                return [node for node in targets if zone in (None, node.labels[ZONE])]
            if targets or app != workload.name:
                zones = sorted({node.labels[ZONE] for node in targets})
        if zone:
            return self.zone_nodes[zone] if zone in zones else []
        replica_counts = Counter(node.labels[ZONE] for node in self.app_nodes[workload.name])
        self.cluster.random.shuffle(zones)
        return self.zone_nodes[min(zones, key=replica_counts.__getitem__, default=None)]

    def accepts_zone(self, workload, zone):
        if (workload.name, zone) not in self.accepted_zones:
            labels = (node.labels for node in self.zone_nodes[zone])
            self.accepted_zones[workload.name, zone] = any(map(workload.accepts_labels, labels))
        return self.accepted_zones[workload.name, zone]

    def select_node(self, pod):
        workload = self.cluster.get_workload(pod)
        candidates = self.list_candidates(workload, int(pod["metadata"]["name"].split("-")[-1]))
        start = self.cluster.random.randrange(len(candidates) or 1)
        nodes = (candidates[index - start] for index in range(len(candidates)))
        feasible_nodes = (node for node in nodes if self.is_feasible(workload, node))
        return min(
            itertools.islice(feasible_nodes, SAMPLE_SIZE),
            key=lambda node: (self.usage[node.name]["cpu"] + workload.cpu) / node.cpu,
            default=None,
        )

    def schedule_pods(self):
        for pod in self.cluster.list_pods():
            node = self.nodes.get(pod["spec"].get("nodeName")) or self.select_node(pod)
            if node:
                self.bind_pod(pod, node)
                pod.setdefault("status", RUNNING_STATUS)


def add_unread_fields(pod):
    """Returns `pod` with the fields that make up most of a real export, but not its scheduling."""
    uid = pod["metadata"]["uid"]
    token_mount = {
        "name": "kube-api-access",
        "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
        "readOnly": True,
    }
    container_fields = {
        "env": [{"name": f"SETTING_{index}", "value": uid[: 8 + index]} for index in range(4)],
        "imagePullPolicy": "IfNotPresent",
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 10},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "volumeMounts": [token_mount],
    }
    token_sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    token_volume = {"name": token_mount["name"], "projected": {"sources": token_sources}}
    default_tolerations = [
        {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
        for key in ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    ]
    spec = {
        "dnsPolicy": "ClusterFirst",
        "preemptionPolicy": "PreemptLowerPriority",
        "priority": 0,
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "serviceAccountName": "default",
        "terminationGracePeriodSeconds": 30,
    } | pod["spec"]
    spec["containers"] = [container | container_fields for container in spec["containers"]]
    spec["tolerations"] = spec.get("tolerations", []) + default_tolerations
    spec["volumes"] = [*spec.get("volumes", []), token_volume]
    is_running = not is_finished(pod)
    status = pod["status"] | {"startTime": TIMESTAMP, "qosClass": "Burstable"}
    status["conditions"] = [
        {"type": name, "status": str(is_running), "lastTransitionTime": TIMESTAMP}
        for name in ("Initialized", "Ready", "ContainersReady", "PodScheduled")
    ]
    status["containerStatuses"] = [
        {
            "name": container["name"],
            "containerID": f"containerd://{uid.replace('-', '') * 2}",
            "image": container["image"],
            "imageID": f"{container['image']}@sha256:{'0123456789abcdef' * 4}",
            "ready": is_running,
            "restartCount": 0,
            "state": {"running": {"startedAt": TIMESTAMP}} if is_running else {},
        }
        for container in spec["containers"]
    ]
    return pod | {"spec": spec, "status": status}


def generate_items(cluster, is_minimal):
    scheduler = Scheduler(cluster)
    scheduler.schedule_pods()
    items = [node.build_final_manifest() for node in cluster.nodes]
    items += [item for kind in EXPORTED_KINDS for item in cluster.objects if item["kind"] == kind]
    for version, item in enumerate(items, 1):
        metadata = item["metadata"]
        if item["kind"] == "PodDisruptionBudget":
            pod_count = len(scheduler.app_nodes[metadata["name"]])
            item["status"] = compute_budget_status(item, pod_count, pod_count)
        if item["kind"] == "Pod" and "nodeName" not in item["spec"]:
            continue
        if is_minimal:
            yield item
            continue
        metadata["uid"] = derive_uid(f"{item['kind']}/{metadata['name']}")
        metadata |= {"creationTimestamp": TIMESTAMP, "resourceVersion": str(version)}
        yield add_unread_fields(item) if item["kind"] == "Pod" else item


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=150_000)
    parser.add_argument("--fullness", type=float, default=0.5, help="the share of CPU requested")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--indent", type=int, help="4 as kubectl does; default: an object a line")
    parser.add_argument("--minimal", action="store_true", help="only what scheduling depends on")
    arguments = parser.parse_args()
    if arguments.nodes < 8 or arguments.pods < 3 * arguments.nodes:
        parser.error("expected at least 8 --nodes, and 3 --pods for each")
    cluster = Cluster(arguments.seed, arguments.nodes, arguments.pods, arguments.fullness)
    counts = Counter()
    # kubectl indents an item by two levels.
    newline = "\n" + " " * 2 * (arguments.indent or 0)
    with arguments.output.open("w") as output:
        output.write('{"apiVersion": "v1", "items": [')
        for item in generate_items(cluster, arguments.minimal):
            text = json.dumps(item, indent=arguments.indent, sort_keys=True)
            output.write(("," if counts else "") + f"\n{text}".replace("\n", newline))
            counts[item["kind"]] += 1
        output.write('\n], "kind": "List"}\n')
    print(", ".join(f"{kind}: {count}" for kind, count in counts.items()))


if __name__ == "__main__":
    main()
