"""A placement instance as arrays of whole numbers, with its rules in general forms."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np

from linear import NOISE, Flags, Floats, Integers, Json
from migration import Migration


@dataclass(frozen=True)
class Rule:
    """Some VMs and the domain of each host. `most` is the rule's `max`, or its `max_skew`."""

    vms: list[int]
    domains: Integers
    most: int = 0
    others: list[int] = field(default_factory=list)

    def count_by_domain(self, hosts: Integers) -> Integers:
        return np.bincount(self.domains[hosts], minlength=self.domains.max() + 1)


def numbered(keys: Iterable[Hashable]) -> Integers:
    """A number for each key, the same for equal keys."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.int64)


def classes(numbers: Integers) -> list[list[int]]:
    """For each number from 0 up, the positions that hold it."""
    members: list[list[int]] = [[] for _ in range(numbers.max(initial=-1) + 1)]
    for position, number in enumerate(numbers):
        members[number].append(position)
    return members


class Fleet:
    """A column of `demand` and `room` is one resource in one slot."""

    def __init__(self, instance: Json) -> None:
        self.hosts: list[Json] = instance["hosts"]
        self.vms: list[Json] = instance["vms"]
        self.min_hosts: int = instance.get("min_hosts") or 0
        self.drained = _read_flags(self.hosts, "drain")
        self.always_on = _read_flags(self.hosts, "always_on") & ~self.drained
        self.always_on |= _read_flags(self.hosts, "stays_on")
        self.objective: str = instance.get("objective") or "power"
        if self.objective == "balance":
            self.always_on |= ~self.drained
        self.migration = Migration(instance)
        self.curves: list[list[float]] = [host.get("power", [1, 1]) for host in self.hosts]
        self.idle = np.array([curve[0] for curve in self.curves], float)
        self.allowed = np.ones((len(self.vms), len(self.hosts)), bool)
        self.allowed &= ~self.drained
        for vm, origin in enumerate(self.migration.origins):
            if origin >= 0 and not self.vms[vm].get("movable", True):
                self.allowed[vm] &= np.arange(len(self.hosts)) == origin
        self.avoid: list[Rule] = []
        self.spread: list[Rule] = []
        self.apart: list[Rule] = []
        self.together: list[Rule] = []
        self._read_resources()
        self._read_rules(instance.get("rules") or [])
        self._read_packages()
        events = sorted({event for vm in self.vms for event in vm.get("activity", {})})
        self.activity = _table(self.vms, "activity", events)
        self.joules = _table(self.hosts, "joules_per", events)

    def watts(self, placed: Integers, on: Integers) -> float:
        """The objective, from each VM's host and the hosts that are on, with the moves' cost."""
        if self.objective == "balance":
            return self.compute_peak_share(placed)
        used = np.zeros((len(self.hosts), len(self.cpu_columns)))
        np.add.at(used, placed, self.demand[:, self.cpu_columns])
        total = float((self.activity * self.joules[placed]).sum())
        total += self.migration.compute_total_watts(placed)
        return total + sum(self.compute_host_watts(host, used[host]) for host in on)

    def compute_peak_share(self, placed: Integers) -> float:
        used = np.zeros_like(self.room)
        np.add.at(used, placed, self.demand)
        return float((used / np.maximum(self.room, 1)).max(initial=0))

    def compute_host_watts(self, host: int, cpu_by_slot: Floats | Integers) -> float:
        points = np.linspace(0, max(self.full[host], 1), len(self.curves[host]))
        return float(np.interp(cpu_by_slot, points, self.curves[host]).mean())

    def list_rules(self) -> list[Rule]:
        return self.apart + self.together + self.avoid + self.spread

    def list_open_domains(self, rule: Rule) -> Integers:
        """Returns the domains that have an undrained host."""
        return np.unique(rule.domains[~self.drained])

    def is_feasible(self, placed: Integers) -> bool:
        used = np.zeros_like(self.room)
        np.add.at(used, placed, self.demand)

        def count_vms(rule: Rule) -> Integers:
            return rule.count_by_domain(placed[rule.vms])

        return bool(
            (used <= self.room).all()
            and self.allowed[np.arange(len(placed)), placed].all()
            and len(self.migration.find_moved_vms(placed)) <= self.migration.max_moves
            and all(count_vms(rule).max() <= rule.most for rule in self.apart)
            and all(np.count_nonzero(count_vms(rule)) == 1 for rule in self.together)
            and all(
                (rule.count_by_domain(placed[rule.others])[count_vms(rule) > 0] <= rule.most).all()
                for rule in self.avoid
            )
            and all(
                np.ptp(count_vms(rule)[self.list_open_domains(rule)]) <= rule.most
                for rule in self.spread
            )
        )

    def _read_resources(self) -> None:
        names = sorted({"cpu", *(name for vm in self.vms for name in vm.get("demand", {}))})
        wanted = {name: [vm.get("demand", {}).get(name, 0) for vm in self.vms] for name in names}
        has_loads = any("load" in vm for vm in self.vms)
        if has_loads:
            wanted["load"] = [vm["load"] for vm in self.vms]
        demands: list[Floats] = []
        rooms: list[Floats] = []
        for name, values in wanted.items():
            slots = max((len(value) for value in values if isinstance(value, list)), default=1)
            rows = [value if isinstance(value, list) else [value] * slots for value in values]
            demand = np.array(rows, float).reshape(-1, slots)
            capacity = _table(self.hosts, "capacity", ["cpu" if name == "load" else name])[:, 0]
            limit = np.array([host.get("limit", {}).get(name, 1) for host in self.hosts])
            scale = _decimal_scale(np.append(demand, capacity))
            self.allowed &= demand.max(axis=1)[:, None] <= capacity
            if name == ("load" if has_loads else "cpu"):
                self.cpu_columns = list(range(len(demands), len(demands) + slots))
                self.full = np.rint(capacity * scale * (1 if has_loads else np.maximum(limit, 1)))
            demands.extend(np.ceil(demand.T * scale - NOISE))
            rooms.extend([np.floor(capacity * limit * scale + NOISE)] * slots)
        self.demand = np.array(demands, np.int64).T
        self.room = np.array(rooms, np.int64).T

    def _read_rules(self, rules: list[Json]) -> None:
        vm_names, host_names = _names(self.vms), _names(self.hosts)
        domains_by_level = {
            level: numbered(host["labels"][level] if level else host["id"] for host in self.hosts)
            for level in {rule.get("level") for rule in rules}
        }
        for rule in rules:
            vms = sorted({vm for name in rule["vms"] for vm in vm_names[name]})
            if rule["kind"] in ("only", "never"):
                named = np.zeros(len(self.hosts), bool)
                named[[host for name in rule["hosts"] for host in host_names[name]]] = True
                self.allowed[vms] &= named if rule["kind"] == "only" else ~named
                continue
            domains = domains_by_level[rule.get("level")]
            if rule["kind"] == "apart":
                self.apart.append(Rule(vms, domains, rule.get("max") or 1))
            elif rule["kind"] == "avoid":
                others = sorted({vm for name in rule["others"] for vm in vm_names[name]})
                self.avoid.append(Rule(vms, domains, rule.get("max") or 0, others))
            elif rule["kind"] == "spread":
                max_skew = rule.get("max_skew")
                self.spread.append(Rule(vms, domains, 1 if max_skew is None else max_skew))
            elif len(vms) > 1:
                self.together.append(Rule(vms, domains))

    def _read_packages(self) -> None:
        members: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, vm in enumerate(self.vms):
            path = _path(vm, "package")
            for depth in range(len(path)):
                members[path[: depth + 1]].append(index)
        clusters = [_path(host, "cluster") for host in self.hosts]
        for package, vms in members.items():
            domains = numbered(cluster[: len(package)] for cluster in clusters)
            if len(vms) > 1 and domains.any():
                self.together.append(Rule(vms, domains))


def _read_flags(entries: list[Json], key: str) -> Flags:
    return np.array([entry.get(key, False) for entry in entries], bool)


def _table(entries: list[Json], key: str, names: list[str]) -> Floats:
    rows = [[entry.get(key, {}).get(name, 0) for name in names] for entry in entries]
    return np.array(rows, float).reshape(len(entries), len(names))


def _path(entry: Json, key: str) -> tuple[str, ...]:
    return tuple(part for part in entry.get(key, "").split("/") if part)


def _names(entries: list[Json]) -> dict[str, list[int]]:
    names = defaultdict(list)
    for index, entry in enumerate(entries):
        for name in {entry["id"], entry["group"]}:
            names[name].append(index)
    return names


def _decimal_scale(values: Floats) -> float:
    """The least power of ten that makes all values whole, up to nine decimals."""
    for digits in range(9):
        scaled = values * 10.0**digits
        if np.allclose(scaled, np.rint(scaled), rtol=1e-14, atol=0):
            return 10.0**digits
    return 1e9
