"""Runs wattpack's plans for generated clusters against the real scheduler."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

from cluster_case import ClusterTestCase
from control_plane import get_object_path, ignore_statuses
from generator import CONTROL_PLANE, NODE_STATES, Cluster
from manifests import get_pod_id, is_finished
from workloads import BLOCKING_FEATURES, FEATURE_GROUPS

DEFAULT_SEEDS = range(1, 21)
EVALUATION_COUNT = 500_000
SCRIPT_TIMEOUT = 20  # Seconds. The scheduler's longest backoff is 10.


def generate_cluster(seed):
    """Any 20 consecutive seeds cover 8 to 30 nodes, and a fullness of 25 to 65%."""
    node_count = 8 + seed * 7 % 20 * 22 // 19
    fullness = 0.25 + 0.4 * (seed * 9 % 20) / 19
    return Cluster(seed, node_count, node_count * (6 + seed % 3), fullness)


def run_wattpack(*arguments):
    command = [os.environ["WATTPACK"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def compute_fullness(cluster, pods, nodes):
    """Returns the larger of the shares of allocatable CPU and memory requested on `nodes`."""
    names = {node.name for node in nodes}
    requests = [
        cluster.get_workload(pod)
        for pod in pods
        if pod["spec"].get("nodeName") in names and not is_finished(pod)
    ]
    return max(
        sum(request.cpu for request in requests) / sum(node.cpu for node in nodes),
        sum(request.memory for request in requests) / sum(node.memory for node in nodes),
    )


class PlanTests(ClusterTestCase):
    def test_scheduler_places_every_evicted_pod(self):
        seeds = [int(seed) for seed in os.environ.get("SEEDS", "").split()] or DEFAULT_SEEDS
        self.features = set()
        self.totals = Counter()
        print("\nseed  nodes  pods  evicted  removed  greedy  fullness")
        for seed in seeds:
            with self.subTest(seed=seed):
                self.check_cluster(seed)
        print(", ".join(f"{name}: {count}" for name, count in self.totals.items()))
        if seeds is DEFAULT_SEEDS:
            expected_features = set().union(*FEATURE_GROUPS, BLOCKING_FEATURES, NODE_STATES)
            self.assertEqual(expected_features - self.features, set())
            # The scheduler breaks ties at random, so single clusters differ between runs.
            self.assertGreaterEqual(self.totals["removed"], self.totals["greedy"])
            self.assertGreaterEqual(self.totals["greedy"], 2 * len(seeds))

    def check_cluster(self, seed):
        cluster = generate_cluster(seed)
        directory = Path(os.environ.get("EXPORT_DIRECTORY", self.directory)) / f"seed-{seed}"
        directory.mkdir(parents=True, exist_ok=True)
        manifests = [node.manifest for node in cluster.nodes] + cluster.objects
        with self.create_cluster(manifests) as controllers:
            initial_pods = self.complete_placement(cluster, controllers)
            self.control_plane.export_cluster(directory / "export.json")
            removed_nodes = self.solve_export(cluster, directory)
            initial_nodes = self.get_workload_nodes()
            expected_cordoned = self.get_cordoned_nodes() | removed_nodes
            status, output = self.control_plane.run_script(directory / "plan.sh", SCRIPT_TIMEOUT)
            self.assertEqual(status, 0, output)
            final_nodes = self.get_workload_nodes()
            controllers.wait_until_idle(self.client)

        evicted_ids = sorted(map(get_pod_id, controllers.evicted_pods.values()))
        expected_ids = sorted(pod for pod, node in initial_nodes.items() if node in removed_nodes)
        self.assertEqual(evicted_ids, expected_ids)
        for pod_id in evicted_ids:
            self.assertIsNotNone(final_nodes[controllers.replacement_ids[pod_id]], pod_id)
        self.assertEqual(removed_nodes & set(final_nodes.values()), set())
        self.assertEqual(self.get_cordoned_nodes(), expected_cordoned)
        self.check_protected_nodes(cluster, initial_pods, removed_nodes)

        greedy_count = self.count_greedy_removals(cluster, initial_pods, directory / "fleet.json")
        kept_workers = [node for node in cluster.workers if node.name not in removed_nodes]
        print(
            f"{seed:4}  {len(cluster.nodes):5}  {len(initial_pods):4}  {len(evicted_ids):7}  "
            f"{len(removed_nodes):7}  {greedy_count:6}  "
            f"{compute_fullness(cluster, initial_pods, cluster.workers):.0%} to "
            f"{compute_fullness(cluster, self.client.list_objects('Pod'), kept_workers):.0%}",
            flush=True,
        )
        self.totals.update(removed=len(removed_nodes), greedy=greedy_count)
        self.totals["clusters with more than greedy"] += len(removed_nodes) > greedy_count
        self.totals["clusters with fewer"] += len(removed_nodes) < greedy_count

    def complete_placement(self, cluster, controllers):
        """Deletes the pods that the scheduler rejects, sets the nodes' states, returns the pods."""
        while True:
            controllers.wait_until_idle(self.client)
            pods = [pod for pod in self.client.list_objects("Pod") if "nodeName" not in pod["spec"]]
            if not pods:
                break
            for pod in pods:
                # A conflict means that the scheduler has retried the pod.
                with ignore_statuses(409):
                    self.client.delete_pod(pod["metadata"], precondition="resourceVersion")
        for node in cluster.nodes:
            if node.state:
                manifest = node.build_final_manifest()
                path = get_object_path("Node", manifest["metadata"])
                self.client.send_request("PATCH", path, {"spec": manifest["spec"]})
                self.client.patch_status("Node", manifest["metadata"], manifest["status"])
                self.features.add(node.state)
        controllers.wait_until_idle(self.client)
        pods = self.client.list_objects("Pod")
        self.features.update(*(cluster.get_workload(pod).features for pod in pods))
        return pods

    def solve_export(self, cluster, directory):
        """Imports and solves the export in `directory`, and returns the nodes that go."""
        fleet_path = directory / "fleet.json"
        plan_path = directory / "plan.json"
        result = run_wattpack("import", "kubernetes", directory / "export.json", "-o", fleet_path)
        self.assertEqual(result.returncode, 0, result.stderr)
        outputs = ["--json", "-o", plan_path, "--commands", directory / "plan.sh"]
        result = run_wattpack("solve", fleet_path, "--evaluations", EVALUATION_COUNT, *outputs)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        fleet = json.loads(fleet_path.read_text())
        self.check_demands(cluster, fleet)
        plan = json.loads(plan_path.read_text())
        kept_nodes = {*plan["assignment"].values(), *plan.get("spare", [])}
        kept_nodes.update(host["id"] for host in fleet["hosts"] if host.get("always_on"))
        return {node.name for node in cluster.nodes} - kept_nodes

    def check_demands(self, cluster, fleet):
        """The import must give each pod's effective request, in cores and GiB."""
        workloads = {get_pod_id(pod): cluster.get_workload(pod) for pod in cluster.list_pods()}
        for vm in fleet["vms"]:
            workload = workloads[vm["id"]]
            expected_demands = {
                "cpu": workload.cpu / 1000,
                "memory": workload.memory / 2**30,
                "ephemeral-storage": workload.storage / 2**30,
            }
            for resource, expected in expected_demands.items():
                demand = vm["demand"].get(resource, 0)
                self.assertAlmostEqual(demand, expected, delta=0.001, msg=f"{resource} of {vm}")

    def check_protected_nodes(self, cluster, pods, removed_nodes):
        protected_nodes = {node.name for node in cluster.nodes if CONTROL_PLANE in node.labels}
        for pod in pods:
            if set(cluster.get_workload(pod).features) & set(BLOCKING_FEATURES):
                protected_nodes.add(pod["spec"]["nodeName"])
        self.assertEqual(protected_nodes & removed_nodes, set())

    def count_greedy_removals(self, cluster, pods, fleet_path):
        """Tries the emptiest node first, and keeps each removal that passes the safety test."""
        drain_options = []
        for node in sorted(cluster.workers, key=lambda n: compute_fullness(cluster, pods, [n])):
            options = [*drain_options, f"--drain={node.name}"]
            result = run_wattpack(
                "solve", fleet_path, "--objective=migrations", "--evaluations=1", *options
            )
            self.assertIn(result.returncode, (0, 1), result.stderr)
            if result.returncode == 0:
                drain_options = options
        return len(drain_options)
