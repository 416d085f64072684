"""The greedy starts of placement and redistribution."""

from dataclasses import dataclass

import numpy as np

from fleet import Fleet, Rule, classes, numbered
from linear import Flags, Integers


@dataclass(frozen=True)
class Packing:
    placed: Integers
    on: Flags
    watts: float


def create_packing(fleet: Fleet, placed: Integers) -> Packing | None:
    """Returns `placed` with the cheapest spares that `min_hosts` needs, or None if infeasible."""
    if not fleet.is_feasible(placed):
        return None
    on = fleet.always_on.copy()
    on[placed] = True
    off = np.flatnonzero(~on & ~fleet.drained)
    missing = max(0, fleet.min_hosts - int(on.sum()))
    on[off[np.argsort(fleet.idle[off], kind="stable")[:missing]]] = True
    return Packing(placed, on, fleet.watts(placed, np.flatnonzero(on)))


def best_packing(fleet: Fleet) -> Packing | None:
    """The best over three measures of a host's size: scarcest resource, all resources, and CPU.

    A running fleet that is feasible is consolidated instead.
    """
    total = fleet.demand.sum(axis=0)
    share = fleet.room / np.maximum(total, 1)
    wanted = share[:, total > 0] if total.any() else share
    peak = np.array([curve[-1] for curve in fleet.curves])
    sizes = (wanted.min(axis=1), wanted.sum(axis=1), share[:, fleet.cpu_columns[0]])
    orders = [np.argsort(peak / np.maximum(size, 1e-12), kind="stable") for size in sizes]
    origins = fleet.migration.origins
    if (origins >= 0).all() and fleet.is_feasible(origins):
        return _FirstFit(fleet, orders[0]).consolidate() or create_packing(fleet, origins)
    units = _units(fleet)
    packings = [_FirstFit(fleet, order).pack(units) for order in np.unique(orders, axis=0)]
    return min(filter(None, packings), key=lambda packing: packing.watts, default=None)


def _units(fleet: Fleet) -> list[list[int]]:
    """The sets of VMs that `together` rules tie, the most confined and then the largest first."""
    unit = np.arange(len(fleet.vms))
    for rule in fleet.together:
        unit[np.isin(unit, unit[rule.vms])] = unit[rule.vms[0]]
    size = (fleet.demand / np.maximum(fleet.room.sum(axis=0), 1)).sum(axis=1).tolist()
    confined = (fleet.allowed.mean(axis=1) < 0.5).tolist()
    units = [sorted(vms, key=lambda vm: -size[vm]) for vms in classes(numbered(unit))]
    return sorted(
        units,
        key=lambda vms: (any(confined[vm] for vm in vms), sum(size[vm] for vm in vms)),
        reverse=True,
    )


def rules_by_vm(rules: list[Rule], vms: int) -> list[list[int]]:
    memberships: list[list[int]] = [[] for _ in range(vms)]
    for index, rule in enumerate(rules):
        for vm in rule.vms + rule.others:
            memberships[vm].append(index)
    return memberships


class _FirstFit:
    def __init__(self, fleet: Fleet, order: Integers) -> None:
        self.fleet = fleet
        self.rank = np.argsort(order)
        self.free = fleet.room.T.copy()
        self.held = fleet.always_on.astype(np.int64)
        self.placed = np.zeros(len(fleet.vms), np.int64)
        self.crowds = np.zeros((len(fleet.apart), len(fleet.hosts)), np.int64)
        self.apart = rules_by_vm(fleet.apart, len(fleet.vms))
        self.together = rules_by_vm(fleet.together, len(fleet.vms))
        self.avoid = rules_by_vm(fleet.avoid, len(fleet.vms))
        self.spread = rules_by_vm(fleet.spread, len(fleet.vms))
        # By rule and domain. An `avoid` rule has the counts of its `vms`, then of its `others`.
        self.avoid_counts = np.zeros((len(fleet.avoid), 2, len(fleet.hosts)), np.int64)
        self.spread_counts = np.zeros((len(fleet.spread), len(fleet.hosts)), np.int64)

    def pack(self, units: list[list[int]]) -> Packing | None:
        if not all(self._place_unit(unit) for unit in units):
            return None
        return create_packing(self.fleet, self.placed)

    def consolidate(self) -> Packing | None:
        """Empties hosts where that saves energy, those with the most idle watts a VM first."""
        fleet = self.fleet
        for vm, origin in enumerate(fleet.migration.origins):
            self._add(vm, origin, 1)
        sources = np.argsort(self.held / np.maximum(fleet.idle, 1e-12), kind="stable")
        move_count = 0
        receivers: set[int] = set()
        for source in sources[~fleet.always_on[sources]].tolist():
            vms = np.flatnonzero(self.placed == source).tolist()
            if (
                source not in receivers
                and 0 < len(vms) <= fleet.migration.max_moves - move_count
                and np.count_nonzero(self.held) > fleet.min_hosts
                and not any(self.together[vm] or self.spread[vm] for vm in vms)
                and self._try_evacuate(source, vms)
            ):
                move_count += len(vms)
                receivers.update(self.placed[vms].tolist())
        return create_packing(fleet, self.placed)

    def _try_evacuate(self, source: int, vms: list[int]) -> bool:
        fleet = self.fleet
        targets = self.held > 0
        targets[source] = False
        saving = self._compute_watts(source)
        moved = []
        for vm in sorted(vms, key=lambda vm: -fleet.demand[vm, fleet.cpu_columns[0]]):
            if (host := self._first_host(vm, [targets])) is None:
                break
            saving += self._compute_watts(host) - fleet.migration.compute_move_watts(vm, host)
            self._add(vm, source, -1)
            self._add(vm, host, 1)
            saving -= self._compute_watts(host)
            moved.append(vm)
        if len(moved) == len(vms) and saving > 0:
            return True
        for vm in moved:
            self._add(vm, self.placed[vm], -1)
            self._add(vm, source, 1)
        return False

    def _compute_watts(self, host: int) -> float:
        used = self.fleet.room[host] - self.free[:, host]
        return self.fleet.compute_host_watts(host, used[self.fleet.cpu_columns])

    def _place_unit(self, unit: list[int]) -> bool:
        """A rule's first VM chooses its domain. One that proves too small is struck off."""
        rules = self.fleet.together
        left = {rule: np.ones(len(self.rank), bool) for vm in unit for rule in self.together[vm]}
        while True:
            chosen: dict[int, Flags] = {}
            for done, vm in enumerate(unit):
                host = self._first_host(vm, [chosen.get(r, left[r]) for r in self.together[vm]])
                if host is None:
                    pinned = [rule for rule in self.together[vm] if rule in chosen]
                    if not pinned:
                        return False
                    narrowest = min(pinned, key=lambda rule: int(chosen[rule].sum()))
                    left[narrowest] &= ~chosen[narrowest]
                    for earlier in unit[:done]:
                        self._add(earlier, self.placed[earlier], -1)
                    break
                self._add(vm, host, 1)
                for rule in self.together[vm]:
                    chosen[rule] = rules[rule].domains == rules[rule].domains[host]
            else:
                return True

    def _first_host(self, vm: int, masks: list[Flags]) -> int | None:
        fits = (self.free >= self.fleet.demand[vm, :, None]).all(axis=0) & self.fleet.allowed[vm]
        for mask in masks:
            fits &= mask
        for index in self.apart[vm]:
            rule = self.fleet.apart[index]
            fits &= self.crowds[index, rule.domains] < rule.most
        for index in self.avoid[vm]:
            rule = self.fleet.avoid[index]
            vm_counts, other_counts = self.avoid_counts[index][:, rule.domains]
            if vm in rule.others:
                fits &= (vm_counts == 0) | (other_counts < rule.most)
            else:
                fits &= other_counts <= rule.most
        for index in self.spread[vm]:
            rule = self.fleet.spread[index]
            counts = self.spread_counts[index, rule.domains]
            fits &= counts < counts[~self.fleet.drained].min() + max(rule.most, 1)
        hosts = np.flatnonzero(fits)
        if not hosts.size:
            return None
        return int(hosts[(self.rank[hosts] + len(self.rank) * (self.held[hosts] == 0)).argmin()])

    def _add(self, vm: int, host: int, sign: int) -> None:
        self.placed[vm] = host
        self.free[:, host] -= sign * self.fleet.demand[vm]
        self.held[host] += sign
        for index in self.apart[vm]:
            self.crowds[index, self.fleet.apart[index].domains[host]] += sign
        for index in self.avoid[vm]:
            rule = self.fleet.avoid[index]
            self.avoid_counts[index, int(vm in rule.others), rule.domains[host]] += sign
        for index in self.spread[vm]:
            self.spread_counts[index, self.fleet.spread[index].domains[host]] += sign
