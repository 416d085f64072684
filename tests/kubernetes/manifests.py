"""Builds and reads Kubernetes objects."""

import math
import uuid

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
MIRROR_ANNOTATION = "kubernetes.io/config.mirror"
RUNNING_STATUS = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
API_VERSIONS = {
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "StatefulSet": "apps/v1",
    "Job": "batch/v1",
    "PodDisruptionBudget": "policy/v1",
    "RuntimeClass": "node.k8s.io/v1",
}


def build_object(kind, name, namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": API_VERSIONS.get(kind, "v1"), "kind": kind, "metadata": metadata} | fields


def build_node(name, allocatable, labels):
    status = {
        "allocatable": allocatable,
        "capacity": dict(allocatable),
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    node = build_object("Node", name, spec={}, status=status)
    node["metadata"]["labels"] = {HOSTNAME: name} | labels
    return node


def build_container(name, requests):
    resources = {"requests": requests} if requests else {}
    return {"name": name, "image": f"registry.example/{name}:1.0", "resources": resources}


def build_pod(name, namespace, app, owner_kind, spec):
    """The pod's controller has the name `app`. If `owner_kind` is None, it has none."""
    pod = build_object("Pod", name, namespace, spec=spec)
    pod["metadata"]["labels"] = {"app": app}
    if owner_kind:
        owner = {
            "apiVersion": API_VERSIONS.get(owner_kind, "v1"),
            "kind": owner_kind,
            "name": app,
            "uid": derive_uid(f"{owner_kind}/{namespace}/{app}"),
            "controller": True,
        }
        pod["metadata"]["ownerReferences"] = [owner]
    return pod


def build_selector(app):
    return {"matchLabels": {"app": app}}


def build_daemon_set(app, namespace, spec):
    template = {"metadata": {"labels": {"app": app}}, "spec": spec}
    return build_object(
        "DaemonSet", app, namespace, spec={"selector": build_selector(app), "template": template}
    )


def build_budget(app, namespace, limit):
    """`limit` has the key minAvailable or maxUnavailable."""
    spec = {"selector": build_selector(app)} | limit
    return build_object("PodDisruptionBudget", app, namespace, spec=spec)


def build_node_selector(key, operator, *values):
    expression = {"key": key, "operator": operator} | ({"values": list(values)} if values else {})
    return {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}


def build_bound_volume(name, namespace, source, node_selector):
    """Returns a PersistentVolume and the claim that is bound to it, both with the name `name`."""
    size = {"storage": "20Gi"}
    modes = {"accessModes": ["ReadWriteOnce"]}
    volume_spec = {
        "capacity": size,
        "claimRef": {"namespace": namespace, "name": name},
        "nodeAffinity": {"required": node_selector},
    }
    volume = build_object("PersistentVolume", name, spec=volume_spec | modes | source)
    claim_spec = {"resources": {"requests": size}, "volumeName": name}
    claim = build_object("PersistentVolumeClaim", name, namespace, spec=claim_spec | modes)
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    return [item | {"status": {"phase": "Bound"}} for item in (volume, claim)]


def compute_budget_status(budget, pod_count, healthy_count):
    def resolve_count(value):
        return value if isinstance(value, int) else math.ceil(int(value[:-1]) * pod_count / 100)

    spec = budget["spec"]
    if "minAvailable" in spec:
        desired_count = resolve_count(spec["minAvailable"])
    else:
        desired_count = max(0, pod_count - resolve_count(spec["maxUnavailable"]))
    return {
        "observedGeneration": budget["metadata"].get("generation", 1),
        "expectedPods": pod_count,
        "currentHealthy": healthy_count,
        "desiredHealthy": desired_count,
        "disruptionsAllowed": max(0, healthy_count - desired_count),
    }


def derive_uid(key):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, key))


def get_pod_id(pod):
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def get_owner_kind(pod):
    owners = pod["metadata"].get("ownerReferences")
    return owners[0]["kind"] if owners else None


def is_finished(pod):
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def is_workload(pod):
    """Whether `pod` must leave its node before that is removed."""
    return get_owner_kind(pod) not in ("DaemonSet", "Node") and not is_finished(pod)
