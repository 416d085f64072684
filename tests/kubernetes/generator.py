"""Generates seeded clusters that mix the scheduler's features."""

import copy
import itertools
from dataclasses import dataclass
from random import Random

import manifests
import workloads
from manifests import HOSTNAME, MIRROR_ANNOTATION, ZONE, build_object
from workloads import DISK, GENERATION, GPU, MIB, POOL, ZONES, Workload

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
POOL_TAINTS = {
    "control-plane": {"key": CONTROL_PLANE, "effect": "NoSchedule"},
    "gpu": {"key": GPU, "value": "present", "effect": "NoSchedule"},
    "batch": {"key": "dedicated", "value": "batch", "effect": "NoExecute"},
    "spot": {"key": "spot", "value": "true", "effect": "PreferNoSchedule"},
}
STORAGE_SIZES = [("100Gi", 100 * 2**30), ("200G", 200 * 10**9), ("1Ti", 2**40), ("1T", 10**12)] * 8
STORAGE_SIZES += [("1Pi", 2**50), ("1P", 10**15), ("1Ei", 2**60), ("1E", 10**18)]
NODE_STATES = {
    "cordoned": {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"},
    "unready": {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"},
}


@dataclass
class Node:
    name: str
    cpu: int  # Allocatable, in millicores
    memory: int  # Allocatable, in bytes
    storage: int  # Allocatable ephemeral storage, in bytes
    state: str | None  # A key of NODE_STATES, which applies after the pods are placed
    manifest: dict

    @property
    def labels(self):
        return self.manifest["metadata"]["labels"]

    def build_final_manifest(self):
        manifest = copy.deepcopy(self.manifest)
        if self.state:
            manifest["spec"].setdefault("taints", []).append(NODE_STATES[self.state])
        if self.state == "cordoned":
            manifest["spec"]["unschedulable"] = True
        if self.state == "unready":
            manifest["status"]["conditions"] = [{"type": "Ready", "status": "False"}]
        return manifest


class Cluster:
    """`node_count` nodes, and `pod_count` pods that request about `fullness` of the workers' CPU.

    `objects` are in the order of creation, without the nodes. Only DaemonSet, static and finished
    pods have a node.
    """

    def __init__(self, seed, node_count, pod_count, fullness):
        self.random = Random(seed)
        self.max_replica_count = min(100, 3 + node_count // 5)
        self.namespaces = [f"team-{index}" for index in range(2 + node_count // 25)]
        self.objects = [build_object("Namespace", name) for name in self.namespaces]
        overhead = {"podFixed": workloads.OVERHEAD}
        self.objects.append(
            build_object("RuntimeClass", "sandbox", handler="sandbox", overhead=overhead)
        )
        self.workloads = {}
        control_plane_count = 1 if node_count < 24 else 3
        self.nodes = [
            self.generate_node(index, index < control_plane_count, pod_count // node_count)
            for index in range(node_count)
        ]
        self.workers = self.nodes[control_plane_count:]
        self.general_nodes = [node for node in self.nodes if node.labels[POOL] == "general"]
        self.add_node_pods()
        self.add_workloads(pod_count, fullness)

    def list_pods(self):
        return [item for item in self.objects if item["kind"] == "Pod"]

    def get_workload(self, pod):
        return self.workloads[pod["metadata"]["labels"]["app"]]

    def generate_node(self, index, is_control_plane, pods_per_node):
        random = self.random
        pool = random.choices(["general", "spot", "gpu", "batch"], [76, 8, 9, 7])[0]
        core_count = random.choice([4, 8, 8, 16, 16, 32])
        state = random.choices([None, *NODE_STATES], [94, 3, 3])[0]
        labels = {ZONE: ZONES[index % len(ZONES)], GENERATION: str(random.randint(8, 12))}
        if is_control_plane:
            pool = "control-plane"
            core_count = 4
            state = None
            labels[CONTROL_PLANE] = ""
        if random.random() < 0.6:
            labels[DISK] = "ssd"
        memory_size = core_count * random.choice([2, 4, 4, 4, 8]) * 2**30
        cpu = core_count * 1000 - 100
        memory = memory_size - 768 * MIB
        storage_quantity, storage = random.choice(STORAGE_SIZES)
        allocatable = workloads.format_requests(random, cpu, memory) | {
            "pods": str(random.choice([110, 110, 110, pods_per_node * 3 // 2])),
            "ephemeral-storage": storage_quantity,
        }
        if pool == "gpu":
            allocatable[GPU] = random.choice(["2", "4"])
        name = f"{pool}-{index}"
        manifest = manifests.build_node(name, allocatable, labels | {POOL: pool})
        manifest["status"]["capacity"] |= {
            "cpu": str(core_count),
            "memory": f"{memory_size // 1024}Ki",
        }
        if pool in POOL_TAINTS:
            manifest["spec"]["taints"] = [POOL_TAINTS[pool]]
        return Node(name, cpu, memory, storage, state, manifest)

    def create_workload(self, name, namespace, replica_count, cpu, memory):
        workload = Workload(name, namespace, replica_count, cpu, memory)
        workload.spec["containers"] = [workloads.build_share(self.random, workload, "main", 1)]
        self.workloads[name] = workload
        return workload

    def add_pod(self, workload, suffix, **spec):
        pod = manifests.build_pod(
            f"{workload.name}-{suffix}",
            workload.namespace,
            workload.name,
            workload.owner_kind,
            workload.spec | spec,
        )
        if workload.annotations:
            pod["metadata"]["annotations"] = workload.annotations
        self.objects.append(pod)
        return pod

    def add_node_pods(self):
        """Adds the DaemonSet, static and finished pods."""
        agent = self.create_workload("agent", "kube-system", 0, 100, 128 * MIB)
        agent.owner_kind = "DaemonSet"
        agent.spec["tolerations"] = [{"operator": "Exists"}]
        agent.spec["containers"][0]["ports"] = [{"containerPort": 9100, "hostPort": 9100}]
        workloads.add_host_path(self.random, agent, None)
        self.objects.append(manifests.build_daemon_set(agent.name, agent.namespace, agent.spec))
        static = self.create_workload("static", "kube-system", 0, 200, 256 * MIB)
        static.owner_kind = "Node"
        static.annotations = {MIRROR_ANNOTATION: "0123456789abcdef"}
        # A finished pod is large, so that a plan changes if it is counted.
        report = self.create_workload("report", self.namespaces[0], 0, 3000, 4096 * MIB)
        report.owner_kind = "Job"
        report.spec["restartPolicy"] = "Never"
        for node in self.nodes:
            term = {"key": "metadata.name", "operator": "In", "values": [node.name]}
            selector = {"nodeSelectorTerms": [{"matchFields": [term]}]}
            affinity = {"nodeAffinity": {workloads.REQUIRED: selector}}
            self.add_pod(agent, node.name, nodeName=node.name, affinity=affinity)
            if CONTROL_PLANE in node.labels or self.random.random() < 0.1:
                self.add_pod(static, node.name, nodeName=node.name)
            if self.random.random() < 0.15:
                pod = self.add_pod(report, node.name, nodeName=node.name)
                pod["status"] = {"phase": self.random.choice(["Succeeded", "Failed"])}

    def generate_request(self, mean_cpu):
        """Returns millicores and bytes. Both are even, so that two containers can share them."""
        random = self.random
        cpu = 10 * round(mean_cpu * random.choice([0.2, 0.5, 0.5, 1, 1, 1.3, 2.5]) / 10)
        cpu = min(max(cpu, 20), 6000)
        memory = cpu / 1000 * random.choice([1, 2, 4, 4, 6]) * 2**30
        unit = random.choice([unit for unit in (2**30, 10**9, 16 * MIB, 10**7) if unit < memory])
        return cpu, round(memory / unit) * unit

    def add_workloads(self, pod_count, fullness):
        random = self.random
        remaining_count = pod_count - len(self.list_pods())
        remaining_cpu = fullness * sum(node.cpu - 100 for node in self.workers)
        blocker_count = round(len(self.nodes) * random.uniform(0.05, 0.18))
        previous = None
        for index in itertools.count():
            if remaining_count == 0:
                return
            replica_count = int((self.max_replica_count + 1) ** random.uniform(0.2, 1))
            workload = self.create_workload(
                f"app-{index}",
                random.choice(self.namespaces),
                min(replica_count, remaining_count),
                *self.generate_request(remaining_cpu / remaining_count),
            )
            if index < blocker_count:
                workload.replica_count = 1
                workload.features = [random.choice(workloads.BLOCKING_FEATURES)]
            elif previous:
                for group in workloads.FEATURE_GROUPS:
                    weights = [*group.values(), 1 - sum(group.values())]
                    workload.features += filter(None, random.choices([*group, None], weights))
            for add_feature in workload.features:
                add_feature(random, workload, previous)
            self.add_replicas(workload)
            remaining_count -= workload.replica_count
            remaining_cpu -= workload.replica_count * workload.cpu
            previous = workload

    def add_replicas(self, workload):
        if workload.budget_limit:
            self.objects.append(
                manifests.build_budget(workload.name, workload.namespace, workload.budget_limit)
            )
        for index in range(workload.replica_count):
            if workload.volume_topology:
                self.add_pod(workload, index, volumes=[self.add_volume(workload, index)])
            else:
                self.add_pod(workload, index)

    def add_volume(self, workload, index):
        """Adds a bound volume for replica `index`, and returns the pod's reference to it."""
        name = f"data-{workload.name}-{index}"
        if workload.volume_topology == HOSTNAME:
            source = {"local": {"path": "/mnt/data"}}
            domain = self.random.choice(self.general_nodes).name
        else:
            source = {"csi": {"driver": "disk.example.com", "volumeHandle": name}}
            domain = ZONES[index % len(ZONES)]
        workload.volume_domains.append(domain)
        selector = manifests.build_node_selector(workload.volume_topology, "In", domain)
        self.objects += manifests.build_bound_volume(name, workload.namespace, source, selector)
        return {"name": "data", "persistentVolumeClaim": {"claimName": name}}
