"""Runs etcd, kube-apiserver and kube-scheduler on loopback, with no kubelet."""

import atexit
import contextlib
import functools
import http.client
import json
import os
import secrets
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

LOOPBACK = "127.0.0.1"
TIMEOUT = 120  # Seconds. Only a failing test reaches it.

# The API group's path and the resource of each kind
RESOURCES = {
    "Pod": ("/api/v1", "pods"),
    "PersistentVolumeClaim": ("/api/v1", "persistentvolumeclaims"),
    "PodDisruptionBudget": ("/apis/policy/v1", "poddisruptionbudgets"),
    "DaemonSet": ("/apis/apps/v1", "daemonsets"),
    "PersistentVolume": ("/api/v1", "persistentvolumes"),
    "Node": ("/api/v1", "nodes"),
    "RuntimeClass": ("/apis/node.k8s.io/v1", "runtimeclasses"),
    "Namespace": ("/api/v1", "namespaces"),
}


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@contextlib.contextmanager
def ignore_statuses(*statuses):
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


def wait_until(condition, description):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Timeout after {TIMEOUT} s, expected {description}")
        time.sleep(0.05)


def get_collection_path(kind, namespace=None):
    group, resource = RESOURCES[kind]
    return f"{group}/namespaces/{namespace}/{resource}" if namespace else f"{group}/{resource}"


def get_object_path(kind, metadata):
    return f"{get_collection_path(kind, metadata.get('namespace'))}/{metadata['name']}"


class Client:
    """One connection to the API server, for one thread."""

    def __init__(self, port, token, certificate):
        context = ssl.create_default_context(cafile=certificate)
        self.connection = http.client.HTTPSConnection(LOOPBACK, port, context=context)
        self.token = token

    def open_response(self, method, path, body=None):
        content_type = "merge-patch+json" if method == "PATCH" else "json"
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": f"application/{content_type}",
        }
        self.connection.request(method, path, body and json.dumps(body).encode(), headers)
        response = self.connection.getresponse()
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {response.read().decode()}")
        return response

    def send_request(self, method, path, body=None):
        return json.load(self.open_response(method, path, body))

    def list_objects(self, kind):
        return self.send_request("GET", get_collection_path(kind))["items"]

    def create_object(self, manifest):
        """Creates `manifest` with its status, which a POST drops for all kinds but Node."""
        kind = manifest["kind"]
        metadata = manifest["metadata"]
        self.send_request("POST", get_collection_path(kind, metadata.get("namespace")), manifest)
        if "status" in manifest and kind != "Node":
            self.patch_status(kind, metadata, manifest["status"])

    def patch_status(self, kind, metadata, status):
        self.send_request("PATCH", f"{get_object_path(kind, metadata)}/status", {"status": status})

    def delete_pod(self, metadata, precondition="uid"):
        """Deletes the pod at once, if its field `precondition` is still as in `metadata`."""
        options = {"gracePeriodSeconds": 0, "preconditions": {precondition: metadata[precondition]}}
        self.send_request("DELETE", get_object_path("Pod", metadata), options)

    def delete_all_objects(self):
        """Namespaces stay, since only the controller manager can finish their deletion."""
        for kind in [kind for kind in RESOURCES if kind != "Namespace"]:
            objects = self.list_objects(kind)
            for namespace in {item["metadata"].get("namespace") for item in objects}:
                path = get_collection_path(kind, namespace)
                self.send_request("DELETE", path, {"gracePeriodSeconds": 0})


def find_free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class ControlPlane:
    def __init__(self, exit_stack):
        self.exit_stack = exit_stack
        self.directory = Path(exit_stack.enter_context(tempfile.TemporaryDirectory()))
        self.processes = {}
        self.token = secrets.token_hex()
        self.certificate = self.directory / "apiserver.crt"
        self.kubeconfig = self.directory / "kubeconfig"
        self.environment = os.environ | {
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.directory / "cache"),
        }
        self.port, etcd_port, peer_port = find_free_ports(3)
        etcd_url = f"http://{LOOPBACK}:{etcd_port}"
        self.start_etcd(etcd_url, f"http://{LOOPBACK}:{peer_port}")
        self.start_api_server(etcd_url)
        self.write_kubeconfig()
        wait_until(self.is_ready, "the API server to be ready")
        self.start_scheduler()

    def start_process(self, program, *arguments):
        with open(self.directory / f"{program}.log", "w") as log:
            process = subprocess.Popen(
                [program, *arguments], cwd=self.directory, stdout=log, stderr=log
            )
        self.processes[program] = process
        self.exit_stack.callback(process.wait)
        self.exit_stack.callback(process.kill)

    def check_processes(self):
        for program, process in self.processes.items():
            if process.poll() is not None:
                log = (self.directory / f"{program}.log").read_text()
                raise RuntimeError(f"{program} exited with {process.returncode}:\n{log[-4000:]}")

    def start_etcd(self, client_url, peer_url):
        self.start_process(
            "etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={client_url}",
            f"--advertise-client-urls={client_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )

    def start_api_server(self, etcd_url):
        (self.directory / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        subprocess.run(
            ["openssl", "genrsa", "-out", self.directory / "account.key", "2048"],
            check=True,
            capture_output=True,
        )
        self.start_process(
            "kube-apiserver",
            f"--etcd-servers={etcd_url}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--anonymous-auth=false",
            "--service-account-key-file=account.key",
            "--service-account-signing-key-file=account.key",
            f"--service-account-issuer=https://{LOOPBACK}",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--endpoint-reconciler-type=none",
            "--disable-admission-plugins="
            "TaintNodesByCondition,ServiceAccount,StorageObjectInUseProtection",
        )

    def write_kubeconfig(self):
        cluster = {
            "server": f"https://{LOOPBACK}:{self.port}",
            "certificate-authority": str(self.certificate),
        }
        configuration = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(configuration))

    def start_scheduler(self):
        """The plugins and their weights are the defaults. Only the rate limit is raised."""
        configuration = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": False},
        }
        (self.directory / "scheduler.json").write_text(json.dumps(configuration))
        self.start_process("kube-scheduler", "--config=scheduler.json", "--secure-port=0")

    def is_ready(self):
        self.check_processes()
        try:
            with self.connect_client() as client:
                return client.open_response("GET", "/readyz").read() == b"ok"
        except (OSError, ApiError):
            return False

    @contextlib.contextmanager
    def connect_client(self):
        client = Client(self.port, self.token, self.certificate)
        with contextlib.closing(client.connection):
            yield client

    def export_cluster(self, path):
        command = ["kubectl", "get", "nodes,pods,pdb,pv,pvc", "-A", "-o", "json"]
        path.write_bytes(subprocess.check_output(command, env=self.environment))

    def start_script(self, path, timeout):
        """Starts the script at `path` in its own process group, as a terminal does."""
        settings = {"WATTPACK_TIMEOUT": str(timeout), "WATTPACK_POLL_INTERVAL": "0.1"}
        return subprocess.Popen(
            ["sh", path],
            env=self.environment | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )

    def run_script(self, path, timeout):
        """Returns the exit status and the output."""
        with self.start_script(path, timeout) as process:
            output, _ = process.communicate()
        return process.returncode, output


@functools.cache
def get_control_plane():
    """Returns the control plane that all tests share. It stops when Python exits."""
    exit_stack = contextlib.ExitStack()
    atexit.register(exit_stack.close)
    return ControlPlane(exit_stack)
