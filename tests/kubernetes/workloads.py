"""Workloads, and the scheduling features that a generated one can have."""

from dataclasses import dataclass, field

from manifests import HOSTNAME, ZONE, build_container, build_node_selector, build_selector

ZONES = ["zone-a", "zone-b", "zone-c"]
POOL = "example.com/pool"
DISK = "example.com/disk"
GENERATION = "example.com/generation"
GPU = "nvidia.com/gpu"
MIB = 2**20
OVERHEAD = {"cpu": "100m", "memory": "64Mi"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


@dataclass
class Workload:
    name: str
    namespace: str
    replica_count: int
    cpu: int  # The effective request of a pod, in millicores
    memory: int  # The same, in bytes
    storage: int = 0  # The ephemeral storage of a pod, in bytes
    owner_kind: str | None = "ReplicaSet"
    spec: dict = field(default_factory=dict)
    annotations: dict = field(default_factory=dict)
    budget_limit: dict | None = None
    volume_topology: str | None = None  # The node label to which each pod's volume is bound
    features: list = field(default_factory=list)
    # What `spec` requires, for a placement without the scheduler
    pools: tuple = ("general", "spot")
    accepts_labels: object = lambda labels: True
    affinity_target: tuple | None = None  # A workload's name and a topology key
    excluded_app: str | None = None
    host_port: tuple | None = None
    volume_domains: list = field(default_factory=list)  # By replica


def format_requests(random, cpu, memory):
    """Writes `cpu` millicores and `memory` bytes exactly, each in a random notation."""
    cpu_notations = [f"{cpu}m", f"{cpu / 1000}", f"{cpu}000u", f"{cpu}000000n", f"{cpu}e-3"]
    units = {"": 1, "Ki": 2**10, "Mi": MIB, "Gi": 2**30, "k": 10**3, "M": 10**6, "G": 10**9}
    units["e6"] = 10**6
    memory_notations = [
        f"{memory // size}{suffix}" for suffix, size in units.items() if memory % size == 0
    ]
    return {"cpu": random.choice(cpu_notations), "memory": random.choice(memory_notations)}


def build_share(random, workload, name, share):
    """Returns a container that requests `share` of the workload's effective request."""
    requests = format_requests(random, int(workload.cpu * share), int(workload.memory * share))
    return build_container(name, requests)


# Features of the requests. Each keeps `cpu` and `memory` equal to the effective request.


def add_second_container(random, workload, _):
    workload.spec["containers"] = [build_share(random, workload, name, 0.5) for name in "ab"]


def add_init_containers(random, workload, _):
    workload.spec["containers"] = [build_share(random, workload, "main", 0.5)]
    workload.spec["initContainers"] = [
        build_share(random, workload, "migrate", 1),
        build_share(random, workload, "configure", 0.5),
    ]


def add_sidecar(random, workload, _):
    workload.spec["containers"] = [build_share(random, workload, "main", 0.5)]
    workload.spec["initContainers"] = [
        build_share(random, workload, "before-proxy", 1),
        build_share(random, workload, "proxy", 0.5) | {"restartPolicy": "Always"},
    ]


def add_init_container_after_sidecar(random, workload, _):
    workload.spec["containers"] = [build_container("main", {})]
    workload.spec["initContainers"] = [
        build_share(random, workload, "proxy", 0.5) | {"restartPolicy": "Always"},
        build_share(random, workload, "after-proxy", 0.5),
    ]


def add_overhead(_random, workload, _):
    workload.spec |= {"runtimeClassName": "sandbox", "overhead": OVERHEAD}
    workload.cpu += 100
    workload.memory += 64 * MIB


def add_pod_level_requests(random, workload, _):
    requests = format_requests(random, workload.cpu, workload.memory)
    workload.spec["resources"] = {"requests": requests}
    workload.spec["containers"] = [build_share(random, workload, "main", 0.5)]


def add_ephemeral_storage(random, workload, _):
    requests = workload.spec["containers"][0]["resources"]["requests"]
    sizes = {"10Gi": 10 * 2**30, "25G": 25 * 10**9, "0.015625Ti": 2**34}
    requests["ephemeral-storage"], workload.storage = random.choice(list(sizes.items()))


def remove_requests(_random, workload, _):
    workload.spec["containers"] = [build_container("main", {})]
    workload.cpu = 0
    workload.memory = 0


# Features of the nodes that a pod accepts


def add_affinity(workload, kind, strength, value):
    workload.spec.setdefault("affinity", {}).setdefault(kind, {})[strength] = value


def add_gpu(_random, workload, _):
    resources = workload.spec["containers"][0]["resources"]
    resources.setdefault("requests", {})[GPU] = "1"
    resources["limits"] = {GPU: "1"}
    workload.spec["tolerations"] = [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}]
    workload.pools = ("gpu",)
    workload.replica_count = min(workload.replica_count, 2)


def add_toleration(random, workload, _):
    workload.spec["tolerations"] = [{"key": "dedicated", "operator": "Equal", "value": "batch"}]
    workload.pools += ("batch",)
    if random.random() < 0.3:
        workload.spec["nodeSelector"] = {POOL: "batch"}
        workload.pools = ("batch",)


def add_node_selector(_random, workload, _):
    workload.spec["nodeSelector"] = {DISK: "ssd"}
    workload.accepts_labels = lambda labels: labels.get(DISK) == "ssd"


def add_node_affinity(random, workload, _):
    zone = random.choice(ZONES)
    alternatives = [
        ((ZONE, "In", zone), lambda labels: labels[ZONE] == zone),
        ((ZONE, "NotIn", zone), lambda labels: labels[ZONE] != zone),
        ((DISK, "Exists"), lambda labels: DISK in labels),
        ((DISK, "DoesNotExist"), lambda labels: DISK not in labels),
        ((GENERATION, "Gt", "9"), lambda labels: int(labels[GENERATION]) > 9),
        ((GENERATION, "Lt", "11"), lambda labels: int(labels[GENERATION]) < 11),
    ]
    chosen = random.sample(alternatives, random.choice([1, 1, 2]))
    terms = [build_node_selector(*words)["nodeSelectorTerms"][0] for words, _ in chosen]
    add_affinity(workload, "nodeAffinity", REQUIRED, {"nodeSelectorTerms": terms})
    workload.accepts_labels = lambda labels: any(accepts(labels) for _, accepts in chosen)


def add_preferred_node_affinity(random, workload, _):
    term = build_node_selector(ZONE, "In", random.choice(ZONES))["nodeSelectorTerms"][0]
    add_affinity(workload, "nodeAffinity", PREFERRED, [{"weight": 80, "preference": term}])


def add_zonal_volumes(_random, workload, _):
    workload.owner_kind = "StatefulSet"
    workload.volume_topology = ZONE


# Features that relate pods to each other


def build_term(target, topology_key):
    term = {"labelSelector": build_selector(target.name), "topologyKey": topology_key}
    return term | {"namespaces": [target.namespace]}


def add_host_anti_affinity(_random, workload, _):
    term = {"labelSelector": build_selector(workload.name), "topologyKey": HOSTNAME}
    add_affinity(workload, "podAntiAffinity", REQUIRED, [term])


def add_zone_anti_affinity(_random, workload, _):
    expression = {"key": "app", "operator": "In", "values": [workload.name]}
    term = {"labelSelector": {"matchExpressions": [expression]}, "topologyKey": ZONE}
    add_affinity(workload, "podAntiAffinity", REQUIRED, [term])
    workload.replica_count = min(workload.replica_count, len(ZONES))


def add_anti_affinity_to_other(_random, workload, other):
    add_affinity(workload, "podAntiAffinity", REQUIRED, [build_term(other, HOSTNAME)])
    workload.replica_count = min(workload.replica_count, 2)
    workload.excluded_app = other.name


def add_host_affinity(_random, workload, other):
    add_affinity(workload, "podAffinity", REQUIRED, [build_term(other, HOSTNAME)])
    workload.replica_count = min(workload.replica_count, other.replica_count, 2)
    workload.affinity_target = (other.name, HOSTNAME)


def add_zone_affinity(random, workload, other):
    target = random.choice([other, other, workload])
    add_affinity(workload, "podAffinity", REQUIRED, [build_term(target, ZONE)])
    workload.affinity_target = (target.name, ZONE)


def add_preferred_affinity(random, workload, other):
    term = build_term(other, random.choice([HOSTNAME, ZONE]))
    add_affinity(workload, "podAffinity", PREFERRED, [{"weight": 50, "podAffinityTerm": term}])


def add_preferred_anti_affinity(random, workload, _):
    term = build_term(workload, random.choice([HOSTNAME, ZONE]))
    add_affinity(workload, "podAntiAffinity", PREFERRED, [{"weight": 100, "podAffinityTerm": term}])


def add_spread(random, workload, topology_key, action):
    constraint = {
        "maxSkew": random.choice([1, 1, 2]),
        "topologyKey": topology_key,
        "whenUnsatisfiable": action,
        "labelSelector": build_selector(workload.name),
    }
    if random.random() < 0.25:
        constraint["nodeTaintsPolicy"] = "Honor"
    workload.spec["topologySpreadConstraints"] = [constraint]


def add_zone_spread(random, workload, _):
    add_spread(random, workload, ZONE, "DoNotSchedule")


def add_host_spread(random, workload, _):
    add_spread(random, workload, HOSTNAME, "DoNotSchedule")


def add_preferred_spread(random, workload, _):
    add_spread(random, workload, random.choice([HOSTNAME, ZONE]), "ScheduleAnyway")


def add_host_port(random, workload, _):
    port = {"containerPort": 8080, "hostPort": random.choice([8080, 8443, 9000])}
    port["protocol"] = random.choice(["TCP", "TCP", "UDP"])
    workload.spec["containers"][0]["ports"] = [port]
    workload.replica_count = min(workload.replica_count, 3)
    workload.host_port = (port["hostPort"], port["protocol"])


def add_budget(random, workload, _):
    limits = [{"maxUnavailable": 1}, {"maxUnavailable": "34%"}]
    if workload.replica_count > 1:
        limits += [{"minAvailable": workload.replica_count - 1}, {"minAvailable": "50%"}]
    workload.budget_limit = random.choice(limits)


# Features that keep a pod's node


def remove_controller(_random, workload, _):
    workload.owner_kind = None


def add_empty_dir(_random, workload, _):
    workload.spec["volumes"] = [{"name": "data", "emptyDir": {}}]


def add_host_path(_random, workload, _):
    workload.spec["volumes"] = [{"name": "data", "hostPath": {"path": "/var/lib/data"}}]


def add_local_volume(_random, workload, _):
    workload.owner_kind = "StatefulSet"
    workload.volume_topology = HOSTNAME


def add_do_not_evict(random, workload, _):
    annotations = [
        {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
        {"karpenter.sh/do-not-disrupt": "true"},
    ]
    workload.annotations = random.choice(annotations)


def add_exhausted_budget(random, workload, _):
    workload.budget_limit = random.choice([{"maxUnavailable": 0}, {"minAvailable": "100%"}])


# A workload gets at most one feature of each group, with the probability given.
FEATURE_GROUPS = [
    {
        add_second_container: 0.1,
        add_init_containers: 0.1,
        add_sidecar: 0.1,
        add_init_container_after_sidecar: 0.05,
        add_overhead: 0.06,
        add_pod_level_requests: 0.03,
        add_ephemeral_storage: 0.08,
        remove_requests: 0.04,
    },
    {
        add_gpu: 0.04,
        add_toleration: 0.1,
        add_node_selector: 0.06,
        add_node_affinity: 0.1,
        add_preferred_node_affinity: 0.06,
        add_zonal_volumes: 0.07,
    },
    {
        add_host_anti_affinity: 0.1,
        add_zone_anti_affinity: 0.04,
        add_anti_affinity_to_other: 0.03,
        add_host_affinity: 0.03,
        add_zone_affinity: 0.04,
        add_preferred_affinity: 0.05,
        add_preferred_anti_affinity: 0.08,
        add_zone_spread: 0.08,
        add_host_spread: 0.03,
        add_preferred_spread: 0.05,
        add_host_port: 0.05,
    },
    {add_budget: 0.25},
]
BLOCKING_FEATURES = [
    remove_controller,
    add_empty_dir,
    add_host_path,
    add_local_volume,
    add_do_not_evict,
    add_exhausted_budget,
]
