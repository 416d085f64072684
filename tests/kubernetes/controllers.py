"""Simulates the kubelet and the workload and disruption controllers."""

import contextlib
import copy
import itertools
import json
import queue
import socket
import threading
from http.client import IncompleteRead

from control_plane import get_object_path, ignore_statuses, wait_until
from manifests import RUNNING_STATUS, compute_budget_status, get_owner_kind, get_pod_id


def is_terminating(pod):
    return "deletionTimestamp" in pod["metadata"]


def is_healthy(pod):
    return pod["status"]["phase"] == "Running" and not is_terminating(pod)


def is_unschedulable(pod):
    conditions = pod["status"].get("conditions", [])
    return any(condition.get("reason") == "Unschedulable" for condition in conditions)


class Controllers:
    """Reacts to a watch of the pods in a background thread, while it is entered.

    `manifests` are the cluster's objects, of which pods are the templates for replacements.
    """

    def __init__(self, control_plane, manifests):
        self.control_plane = control_plane
        self.templates = {get_pod_id(item): item for item in manifests if item["kind"] == "Pod"}
        self.budgets = {
            item["spec"]["selector"]["matchLabels"]["app"]: item
            for item in manifests
            if item["kind"] == "PodDisruptionBudget"
        }
        self.replacement_delay = 0.05  # Seconds, so that the script meets the race
        self.starts_pods = True
        self.started_status = RUNNING_STATUS
        self.finishes_deletions = True
        self.pods = {}  # By ID
        self.evicted_pods = {}  # By UID
        self.replacement_ids = {}  # By the evicted pod's ID
        self.name_suffixes = itertools.count(1)
        self.tasks = queue.SimpleQueue()
        self.error = None

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.client = stack.enter_context(self.control_plane.connect_client())
            watcher = stack.enter_context(self.control_plane.connect_client())
            pod_list = watcher.send_request("GET", "/api/v1/pods")
            for pod in pod_list["items"]:
                self.tasks.put((self.handle_event, {"type": "ADDED", "object": pod}))
            version = pod_list["metadata"]["resourceVersion"]
            events = watcher.open_response("GET", f"/api/v1/pods?watch=1&resourceVersion={version}")
            self.start_thread(stack, self.run_tasks)
            stack.callback(self.tasks.put, None)
            self.start_thread(stack, self.read_events, events)
            stack.callback(socket.socket.shutdown, watcher.connection.sock, socket.SHUT_RD)
            self.exit_stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.exit_stack.close()
        if self.error:
            raise self.error

    @staticmethod
    def start_thread(exit_stack, function, *arguments):
        thread = threading.Thread(target=function, args=arguments)
        thread.start()
        exit_stack.callback(thread.join)

    def read_events(self, events):
        # __exit__ ends the watch in the middle of the response.
        with contextlib.suppress(OSError, ValueError, IncompleteRead):
            for line in events:
                self.tasks.put((self.handle_event, json.loads(line)))

    def run_tasks(self):
        try:
            for function, argument in iter(self.tasks.get, None):
                function(argument)
        except Exception as error:
            self.error = error

    def handle_event(self, event):
        if event["type"] == "ERROR":
            raise RuntimeError(f"The watch failed: {event['object']}")
        pod = event["object"]
        metadata = pod["metadata"]
        if event["type"] == "DELETED":
            del self.pods[get_pod_id(pod)]
        else:
            self.pods[get_pod_id(pod)] = pod
        self.update_budget(metadata["labels"]["app"])
        if "nodeName" not in pod["spec"]:
            return
        if is_terminating(pod) or event["type"] == "DELETED":
            if metadata["uid"] not in self.evicted_pods:
                self.handle_eviction(pod)
        elif pod["status"]["phase"] == "Pending" and self.starts_pods:
            with ignore_statuses(404):
                self.client.patch_status("Pod", metadata, self.started_status)

    def handle_eviction(self, pod):
        self.evicted_pods[pod["metadata"]["uid"]] = pod
        if self.finishes_deletions:
            with ignore_statuses(404):
                self.client.delete_pod(pod["metadata"])
        if get_owner_kind(pod) in ("ReplicaSet", "StatefulSet", "Job"):
            task = (self.replace_pod, pod)
            # A StatefulSet waits for the pod to terminate, so its replacement comes last.
            factor = 4 if get_owner_kind(pod) == "StatefulSet" else 1
            threading.Timer(factor * self.replacement_delay, self.tasks.put, [task]).start()

    def replace_pod(self, pod):
        replacement = copy.deepcopy(self.templates[get_pod_id(pod)])
        replacement["spec"].pop("nodeName", None)
        if get_owner_kind(pod) != "StatefulSet":
            replacement["metadata"]["name"] += f"-r{next(self.name_suffixes)}"
        self.templates[get_pod_id(replacement)] = replacement
        self.replacement_ids[get_pod_id(pod)] = get_pod_id(replacement)
        self.client.create_object(replacement)

    def update_budget(self, app):
        """Sets the status of the budget of `app`, as the disruption controller does."""
        if app not in self.budgets:
            return
        path = get_object_path("PodDisruptionBudget", self.budgets[app]["metadata"])
        pods = [pod for pod in self.pods.values() if pod["metadata"]["labels"]["app"] == app]
        healthy_names = {pod["metadata"]["name"] for pod in pods if is_healthy(pod)}
        pod_count = sum(not is_terminating(pod) for pod in pods)
        while True:
            budget = self.client.send_request("GET", path)
            # The API server lists an evicted pod here before the watch reports its deletion.
            disrupted_pods = {
                name: eviction_time
                for name, eviction_time in budget["status"].get("disruptedPods", {}).items()
                if name in healthy_names
            }
            # A controller's scale does not fall when one of its pods is evicted.
            if self.evicted_pods or pod_count < len(pods):
                pod_count = max(pod_count, budget["status"]["expectedPods"])
            status = compute_budget_status(
                budget, pod_count, len(healthy_names) - len(disrupted_pods)
            )
            if disrupted_pods:
                status["disruptedPods"] = disrupted_pods
            if status == budget["status"]:
                return
            with ignore_statuses(409):
                self.client.send_request("PUT", f"{path}/status", budget | {"status": status})
                return

    def wait_until_idle(self, client):
        """Waits until each pod is unschedulable or started, and each event is handled."""

        def is_pending(pod):
            if "nodeName" not in pod["spec"]:
                return not is_unschedulable(pod)
            return self.starts_pods and pod["status"]["phase"] == "Pending"

        def get_versions(pods):
            return {pod["metadata"]["resourceVersion"] for pod in pods}

        def is_idle():
            self.control_plane.check_processes()
            if self.error:
                raise self.error
            pods = list(self.pods.values())
            if any(map(is_pending, pods)):
                return False
            return get_versions(pods) == get_versions(client.list_objects("Pod"))

        wait_until(is_idle, "each pod to be started or unschedulable")
        is_handled = threading.Event()
        self.tasks.put((threading.Event.set, is_handled))
        wait_until(is_handled.is_set, "the controllers to handle each event")
