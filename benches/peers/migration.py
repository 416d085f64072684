"""The moves of a redistribution, priced in watts over its horizon. A placement has none."""

import math

import numpy as np

from linear import Integers, Json

GBIT_PER_GIB = 8.589934592


class Migration:
    def __init__(self, instance: Json) -> None:
        hosts, vms = instance["hosts"], instance["vms"]
        settings = instance.get("migration") or {}
        settings = {key: value for key, value in settings.items() if value is not None}
        horizon = instance.get("horizon") or 86400
        is_running = instance["problem"] == "redistribution"
        indices = {host["id"]: index for index, host in enumerate(hosts) if is_running}
        # -1 stands for a VM without a current host.
        self.origins = np.array([indices.get(vm.get("host"), -1) for vm in vms], np.int64)
        self.max_moves: float = settings.get("max_moves", math.inf)
        self.bandwidths = [host.get("bandwidth", 10) for host in hosts]
        self.source_bandwidths = np.array([*self.bandwidths, 0], float)[self.origins]
        self.overhead_watts: float = settings.get("overhead", 20) * 3600 / horizon
        memory = [vm.get("demand", {}).get("memory", 0) for vm in vms]
        rate = GBIT_PER_GIB * settings.get("power", 40) / horizon
        # The cost of each VM's transfer at 1 Gbit/s.
        self.transfer_watts = [rate * (max(m) if isinstance(m, list) else m) for m in memory]

    def find_moved_vms(self, placed: Integers) -> list[int]:
        vms: list[int] = np.flatnonzero((self.origins >= 0) & (self.origins != placed)).tolist()
        return vms

    def compute_move_watts(self, vm: int, host: int) -> float:
        bandwidth = min(self.source_bandwidths[vm], self.bandwidths[host])
        return float(self.overhead_watts + self.transfer_watts[vm] / bandwidth)

    def compute_total_watts(self, placed: Integers) -> float:
        return sum(self.compute_move_watts(vm, placed[vm]) for vm in self.find_moved_vms(placed))
