"""Tests the kubectl script's template with plans that are written here."""

import os
import shlex
import signal
from pathlib import Path

import manifests
from cluster_case import ClusterTestCase
from control_plane import wait_until
from manifests import MIRROR_ANNOTATION, build_budget, get_pod_id

TEMPLATE_PATH = Path(__file__).parents[2] / "src/report/plan/kubectl.sh"
SHORT_TIMEOUT = 1.5  # Seconds, for runs that are expected to reach it
LONG_TIMEOUT = 60


def build_node(name, cpu=4):
    return manifests.build_node(name, {"cpu": str(cpu), "memory": "8Gi", "pods": "110"}, {})


def build_pod(name, node, cpu=1, owner_kind="ReplicaSet", annotations=None, **spec):
    """The pod's app and controller are `name` up to the hyphen."""
    spec["containers"] = [manifests.build_container("main", {"cpu": str(cpu)})]
    if node:
        spec["nodeName"] = node
    pod = manifests.build_pod(name, "default", name.split("-")[0], owner_kind, spec)
    pod["metadata"]["annotations"] = annotations or {}
    return pod


class ScriptTests(ClusterTestCase):
    def start_cluster(self, *objects, **settings):
        """Creates the nodes a, b and kept with 4 CPUs each, and `objects`."""
        nodes = [build_node(name) for name in ("a", "b", "kept")]
        controllers = self.create_cluster([*nodes, *objects])
        vars(controllers).update(settings)
        self.controllers = self.enterContext(controllers)
        controllers.wait_until_idle(self.client)

    def write_script(self, *waves, nodes=("a", "b")):
        """Each of `waves` maps pod names to their nodes."""
        lines = [f"add_node {shlex.quote(node)}" for node in nodes]
        for number, wave in enumerate(waves, 1):
            lines += [f"add_eviction {number} default {pod} {node}" for pod, node in wave.items()]
        self.script_path = self.directory / "plan.sh"
        self.script_path.write_text("\n".join([TEMPLATE_PATH.read_text(), *lines, "run_plan\n"]))

    def assert_completes(self):
        status, output = self.control_plane.run_script(self.script_path, LONG_TIMEOUT)
        self.assertEqual(status, 0, output)
        self.assertIn("The plan is complete.", output)
        self.assertNotIn("Warning", output)
        self.assertEqual(self.get_cordoned_nodes(), {"a", "b"})
        self.assertEqual({"a", "b"} & set(self.get_workload_nodes().values()), set())

    def assert_aborts(self, *messages, cordoned_nodes=(), timeout=SHORT_TIMEOUT):
        status, output = self.control_plane.run_script(self.script_path, timeout)
        self.assertEqual(status, 1, output)
        for message in messages:
            self.assertIn(message, output)
        self.assertEqual(self.get_cordoned_nodes(), set(cordoned_nodes))

    def assert_evicted(self, *names):
        self.controllers.wait_until_idle(self.client)
        evicted_ids = sorted(map(get_pod_id, self.controllers.evicted_pods.values()))
        self.assertEqual(evicted_ids, [f"default/{name}" for name in names])

    def test_pending_pod_stops_the_plan_and_uncordons_only_its_own_nodes(self):
        cordoned_node = build_node("c") | {"spec": {"unschedulable": True}}
        pods = [build_pod("big-0", "a", 3), build_pod("web-0", "b"), build_pod("db-0", "kept", 2)]
        # The replacement appears only after the script has seen that big-0 is gone.
        self.start_cluster(cordoned_node, *pods, replacement_delay=0.7)
        self.write_script({"big-0": "a"}, {"web-0": "b"}, nodes="abc")
        self.assert_aborts("default/big-0-r1 stays pending", "Insufficient cpu", cordoned_nodes="c")
        self.assert_evicted("big-0")

    def test_refusing_budget_stops_the_plan_and_a_second_run_resumes(self):
        budget = build_budget("db", "default", {"minAvailable": 1})
        stateful_pod = build_pod("web-0", "a", owner_kind="StatefulSet")
        self.start_cluster(budget, stateful_pod, build_pod("db-0", "b"))
        self.write_script({"web-0": "a"}, {"db-0": "b"})
        self.assert_aborts("default/db-0 was not evicted", "disruption budget", "Timeout")
        self.assert_evicted("web-0")

        self.client.create_object(build_pod("db-1", "kept"))
        self.assert_completes()
        self.assert_evicted("db-0", "web-0")
        self.assert_completes()
        self.assert_evicted("db-0", "web-0")

    def test_refused_eviction_is_retried(self):
        wave = {"web-0": "a", "web-1": "a", "web-2": "b"}
        budget = build_budget("web", "default", {"maxUnavailable": 1})
        self.start_cluster(budget, *(build_pod(*item) for item in wave.items()))
        self.write_script(wave)
        self.assert_completes()
        self.assert_evicted(*wave)

    def test_pending_pod_is_named_while_its_budget_refuses(self):
        wave = {"web-0": "a", "web-1": "b"}
        budget = build_budget("web", "default", {"maxUnavailable": 1})
        pods = [build_pod(*item) for item in wave.items()]
        self.start_cluster(budget, *pods, build_pod("db-0", "kept", 4))
        self.write_script(wave)
        self.assert_aborts("stays pending")
        self.assertEqual(len(self.controllers.evicted_pods), 1)

    def test_slow_termination_times_out(self):
        self.start_cluster(build_pod("web-0", "a"), finishes_deletions=False)
        self.write_script({"web-0": "a"})
        self.assert_aborts("default/web-0 is terminating on a", "Timeout")

    def test_unready_replacement_stops_the_next_wave(self):
        self.start_cluster(build_pod("web-0", "a"), build_pod("web-1", "b"))
        conditions = [{"type": "Ready", "status": "False"}]
        self.controllers.started_status = {"phase": "Running", "conditions": conditions}
        self.write_script({"web-0": "a"}, {"web-1": "b"})
        self.assert_aborts("The replacement of default/web-0 is not ready", "Timeout")
        self.assert_evicted("web-0")

    def test_interrupt_uncordons(self):
        self.start_cluster(build_pod("web-0", "a"), finishes_deletions=False)
        self.write_script({"web-0": "a"})
        # A background job ignores SIGINT, and a shell that inherits that cannot trap it.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with self.control_plane.start_script(self.script_path, LONG_TIMEOUT) as process:
            wait_until(lambda: self.controllers.evicted_pods, "an eviction")
            os.killpg(process.pid, signal.SIGINT)
            output, _ = process.communicate()
        self.assertEqual(process.returncode, 1, output)
        self.assertIn("Interrupted", output)
        self.assertEqual(self.get_cordoned_nodes(), set())

    def test_initially_pending_and_absent_pods_are_ignored_without_a_kubelet(self):
        self.start_cluster(build_pod("web-0", "a"), build_pod("huge-0", None, 9), starts_pods=False)
        self.write_script({"web-0": "a", "absent-0": "b"})
        self.assert_completes()
        self.assert_evicted("web-0")

    def test_unlisted_pod_is_drained_and_node_pods_stay(self):
        volumes = [{"name": "logs", "hostPath": {"path": "/var/log"}}]
        agent = build_pod("agent-0", "a", owner_kind="DaemonSet", volumes=volumes)
        daemon_set = manifests.build_daemon_set("agent", "default", agent["spec"])
        static_pod = build_pod("static-0", "a", 1, None, {MIRROR_ANNOTATION: "0"})
        self.start_cluster(daemon_set, agent, static_pod, build_pod("late-0", "a"))
        self.write_script()
        status, output = self.control_plane.run_script(self.script_path, LONG_TIMEOUT)
        self.assertEqual(status, 0, output)
        self.assert_evicted("late-0")
        self.assertEqual(self.get_workload_nodes()["default/late-0-r1"], "kept")

    def test_unlisted_protected_pods_are_not_drained(self):
        options_by_message = {
            "no controller": {"owner_kind": None},
            "local storage": {"volumes": [{"name": "data", "emptyDir": {}}]},
            "hostPath": {"volumes": [{"name": "data", "hostPath": {"path": "/data"}}]},
            "do-not-evict": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}},
        }
        self.write_script()
        for message, options in options_by_message.items():
            with self.subTest(message):
                self.create_cluster(
                    [build_node("a"), build_node("b"), build_pod("late-0", "a", **options)]
                )
                self.assert_aborts("default/late-0", message, timeout=LONG_TIMEOUT)
                self.assertEqual(self.get_workload_nodes(), {"default/late-0": "a"})

    def test_large_cluster_is_queried_by_node_and_namespace(self):
        wave = {f"web-{index}": "ab"[index % 2] for index in range(8)}
        nodes = [build_node(f"kept-{index}") for index in range(50)]
        self.start_cluster(*nodes, *(build_pod(*item) for item in wave.items()))
        self.write_script(wave)
        self.assert_completes()
        self.assert_evicted(*wave)

    def test_invalid_plan_changes_nothing(self):
        self.start_cluster(build_pod("web-0", "a"))
        for node, message in [("c", "Node c is not in the cluster"), ("--all", "not a valid")]:
            self.write_script({"web-0": "a"}, nodes=["a", node])
            self.assert_aborts(message)
        self.write_script({"web-0": "a"})
        self.assert_aborts("WATTPACK_TIMEOUT is 5m", timeout="5m")
        self.assert_evicted()
