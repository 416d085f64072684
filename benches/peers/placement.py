"""Placement and redistribution as a model: how many VMs of each shape go on each host."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from first_fit import best_packing, create_packing, rules_by_vm
from fleet import Fleet, Rule, classes, numbered
from linear import NOISE, Decode, Integers, Json, Model, Terms
from power import add_curve


class Placement:
    def __init__(self, instance: Json) -> None:
        self.fleet = Fleet(instance)
        self.greedy = best_packing(self.fleet)
        self.model = Model(has_start=self.greedy is not None)
        self.shape_of = _shapes(self.fleet)
        self.shapes = classes(self.shape_of)
        self.samples = [vms[0] for vms in self.shapes]
        self.on: dict[int, int] = {}  # host: variable
        self.counts: list[dict[int, int]] = [{} for _ in self.shapes]  # by shape, host: variable

    def greedy_answer(self) -> Json | None:
        if self.greedy is None:
            return None
        return self._answer(self.greedy.placed, np.flatnonzero(self.greedy.on).tolist())

    def evaluate_assignment(self, placed: Integers) -> tuple[float, Json]:
        """Returns the cost of `placed`, infinite if it is infeasible, and its answer."""
        if (packing := create_packing(self.fleet, placed)) is None:
            return math.inf, {}
        return packing.watts, self._answer(placed, np.flatnonzero(packing.on).tolist())

    def formulate(self) -> tuple[Model, Decode]:
        fleet, model, greedy = self.fleet, self.model, self.greedy
        started = Counter(zip(self.shape_of, greedy.placed, strict=True) if greedy else ())
        for twins in classes(_host_types(fleet, self.samples)):
            hosts = self._affordable(twins)
            for host in hosts:
                self._add_host(host, [started[shape, host] for shape in range(len(self.shapes))])
            for first, second in pairwise(hosts):
                model.at_most([(self.on[second], 1), (self.on[first], -1)], 0)
        for vms, counts in zip(self.shapes, self.counts, strict=True):
            model.equal([(count, 1) for count in counts.values()], len(vms))
        model.at_most([(on, -1) for on in self.on.values()], -fleet.min_hosts)
        # Implied, but it lets a solver reason on the set of hosts alone.
        for room, total in zip(fleet.room.T, fleet.demand.sum(axis=0), strict=True):
            model.at_most([(on, -int(room[host])) for host, on in self.on.items()], -total)
        for rule in fleet.apart:
            for terms in self._by_domain(rule, rule.vms).values():
                model.at_most(terms, rule.most)
        for rule in fleet.together:
            self._add_together(rule)
        for rule in fleet.avoid:
            self._add_avoid(rule)
        for rule in fleet.spread:
            self._add_spread(rule)
        self._add_moves()
        return model, self._decode

    def _affordable(self, twins: list[int]) -> list[int]:
        """As many of these identical hosts as a better answer could use, the greedy ones first."""
        fleet, greedy = self.fleet, self.greedy
        if fleet.always_on[twins[0]]:
            return twins
        most = max(len(fleet.vms), fleet.min_hosts)
        if greedy is None:
            return twins[:most]
        if (least := min(fleet.curves[twins[0]])) > 0:
            most = min(most, int(greedy.watts / least + NOISE))
        return sorted(twins, key=lambda host: not greedy.on[host])[:most]

    def _add_host(self, host: int, started: list[int]) -> None:
        fleet, model = self.fleet, self.model
        is_on = self.greedy is not None and self.greedy.on[host]
        can_run = fleet.always_on[host] or not fleet.drained[host]
        on = self.on[host] = model.variable(can_run, is_on, fleet.idle[host])
        if fleet.always_on[host]:
            model.equal([(on, 1)], 1)
        demand, room = fleet.demand[self.samples], fleet.room[host]
        copies = np.where(demand > 0, room // np.maximum(demand, 1), len(fleet.vms)).min(axis=1)
        shapes = np.flatnonzero(fleet.allowed[self.samples, host] & (copies > 0))
        event_watts = fleet.activity[self.samples] @ fleet.joules[host]
        counts = []
        for shape in shapes:
            most = min(int(copies[shape]), len(self.shapes[shape]))
            count = model.variable(most, started[shape], event_watts[shape])
            self.counts[shape][host] = count
            counts.append(count)
            if not demand[shape].any():
                model.at_most([(count, 1), (on, -most)], 0)

        curve = [watts / len(fleet.cpu_columns) for watts in fleet.curves[host]]
        for column, sizes in enumerate(demand[shapes].T.tolist()):
            load = [(count, size) for count, size in zip(counts, sizes, strict=True) if size]
            if load and column in fleet.cpu_columns and min(curve) < max(curve):
                add_curve(model, on, load, int(fleet.full[host]), int(room[column]), curve)
            elif load:
                model.at_most([*load, (on, -int(room[column]))], 0)

    def _by_domain(self, rule: Rule, vms: list[int]) -> dict[int, Terms]:
        """How many of `vms` each domain of `rule` holds."""
        terms = defaultdict(list)
        for shape in np.unique(self.shape_of[vms]):
            for host, count in self.counts[shape].items():
                terms[int(rule.domains[host])].append((count, 1))
        return terms

    def _add_together(self, rule: Rule) -> None:
        choices = []
        for terms in self._by_domain(rule, rule.vms).values():
            chosen = self.model.variable(1, self.model.at_start(terms) > 0)
            self.model.equal([*terms, (chosen, -len(rule.vms))], 0)
            choices.append((chosen, 1))
        self.model.equal(choices, 1)

    def _add_avoid(self, rule: Rule) -> None:
        model = self.model
        others_by_domain = self._by_domain(rule, rule.others)
        other_count = len(rule.others)
        for domain, terms in self._by_domain(rule, rule.vms).items():
            is_present = model.variable(1, model.at_start(terms) > 0)
            model.at_most([*terms, (is_present, -len(rule.vms))], 0)
            others = others_by_domain[domain]
            model.at_most([*others, (is_present, other_count - rule.most)], other_count)

    def _add_spread(self, rule: Rule) -> None:
        model = self.model
        terms_by_domain = self._by_domain(rule, rule.vms)
        counts = [terms_by_domain[domain] for domain in self.fleet.list_open_domains(rule)]
        min_count = model.variable(len(rule.vms), min(map(model.at_start, counts), default=0))
        for terms in counts:
            model.at_most([*terms, (min_count, -1)], rule.most)
            model.at_most([*((variable, -1) for variable, _ in terms), (min_count, 1)], 0)

    def _add_moves(self) -> None:
        """Charges each VM of a shape that a host has beyond those that it began with."""
        model, migration = self.model, self.fleet.migration
        moves: Terms = []
        for vms, counts in zip(self.shapes, self.counts, strict=True):
            if migration.origins[vms[0]] < 0:
                continue
            initial_counts = Counter(migration.origins[vms].tolist())
            for host, count in counts.items():
                watts = migration.compute_move_watts(vms[0], host)
                if (initial_count := initial_counts[host]) == 0:
                    model.costs[count] += watts
                    moves.append((count, 1))
                elif (max_arrivals := model.uppers[count] - initial_count) > 0:
                    start = max(0, model.start[count] - initial_count)
                    arrivals = model.variable(max_arrivals, start, watts)
                    model.at_most([(count, 1), (arrivals, -1)], initial_count)
                    moves.append((arrivals, 1))
        if migration.max_moves < len(self.fleet.vms):
            model.at_most(moves, migration.max_moves)

    def _decode(self, values: Sequence[float]) -> Json | None:
        placed = np.zeros(len(self.fleet.vms), np.int64)
        for vms, counts in zip(self.shapes, self.counts, strict=True):
            vacancies = Counter({host: round(values[count]) for host, count in counts.items()})
            moving = []
            for vm, origin in zip(vms, self.fleet.migration.origins[vms].tolist(), strict=True):
                if vacancies[origin] > 0:
                    vacancies[origin] -= 1
                    placed[vm] = origin
                else:
                    moving.append(vm)
            placed[moving] = list(vacancies.elements())
        if not self.fleet.is_feasible(placed):
            return None
        return self._answer(placed, [host for host, on in self.on.items() if values[on] > 0.5])

    def _answer(self, placed: Integers, on: list[int]) -> Json:
        fleet = self.fleet
        names = [host["id"] for host in fleet.hosts]
        needed = {*placed.tolist(), *np.flatnonzero(fleet.always_on).tolist()}
        spare = [names[host] for host in on if host not in needed]
        return {
            "assignment": {vm["id"]: names[h] for vm, h in zip(fleet.vms, placed, strict=True)},
            "spare": spare[: max(0, fleet.min_hosts - len(needed))],
        }


def _shapes(fleet: Fleet) -> Integers:
    """The same number for VMs that can trade places."""
    others = [Rule(rule.others, rule.domains) for rule in fleet.avoid]
    rules = rules_by_vm(fleet.list_rules() + others, len(fleet.vms))
    tables = (fleet.demand, fleet.activity, fleet.allowed, fleet.migration.source_bandwidths)
    return numbered(
        (*(table[vm].tobytes() for table in tables), *rules[vm]) for vm in range(len(fleet.vms))
    )


def _host_types(fleet: Fleet, samples: list[int]) -> Integers:
    """The same number for hosts that can trade places."""
    hosts = len(fleet.hosts)
    if (fleet.migration.origins >= 0).any():
        return np.arange(hosts)
    levels = [r.domains for r in fleet.list_rules() if r.domains.max() + 1 < hosts]
    domains = np.array(levels).reshape(len(levels), hosts).T
    tables = (
        fleet.room,
        fleet.full,
        fleet.joules,
        fleet.always_on,
        fleet.allowed[samples].T,
        domains,
    )
    return numbered(
        (*(table[host].tobytes() for table in tables), *fleet.curves[host]) for host in range(hosts)
    )
