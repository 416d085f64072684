"""The base class of tests that need a cluster."""

import tempfile
import unittest
from pathlib import Path

from control_plane import get_control_plane, ignore_statuses
from controllers import Controllers
from manifests import get_pod_id, is_workload


class ClusterTestCase(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.control_plane = get_control_plane()
        self.client = self.enterContext(self.control_plane.connect_client())
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def create_cluster(self, manifests):
        """Replaces the cluster's objects with `manifests`, and returns their controllers."""
        self.client.delete_all_objects()
        for manifest in manifests:
            with ignore_statuses(409 if manifest["kind"] == "Namespace" else None):
                self.client.create_object(manifest)
        return Controllers(self.control_plane, manifests)

    def get_cordoned_nodes(self):
        nodes = self.client.list_objects("Node")
        return {node["metadata"]["name"] for node in nodes if node["spec"].get("unschedulable")}

    def get_workload_nodes(self):
        """Returns the node of each workload pod by its ID, or None if it is unscheduled."""
        pods = filter(is_workload, self.client.list_objects("Pod"))
        return {get_pod_id(pod): pod["spec"].get("nodeName") for pod in pods}
