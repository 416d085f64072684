"""Mapping as a model: how many tasks of each kind go on each VM."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fleet import classes, numbered
from linear import NOISE, Decode, Flags, Floats, Integers, Json, Model, Terms
from schedules import loads, longest_first, min_min, reduced_costs

WHOLE_MATRIX = 2000  # pairs; a larger matrix is cut down to its promising ones
PAIRS_A_TASK = 3


class Mapping:
    """Times are whole ticks, rounded up, a million or more to the makespan."""

    def __init__(self, instance: Json) -> None:
        self.vms: list[Json] = instance["vms"]
        self.tasks: list[Json] = instance["tasks"]
        seconds = _seconds(self.tasks, self.vms)
        quickest = seconds.min(axis=1)
        self.is_possible = bool(np.isfinite(quickest).all())
        floor = max(quickest.sum() / len(self.vms), quickest.max())
        scale = 10.0 ** (6 - math.floor(math.log10(floor))) if 0 < floor < math.inf else 1.0
        self.times = np.ceil(seconds * scale - NOISE)
        deadline = instance.get("deadline")
        self.deadline = math.inf if deadline is None else math.floor(deadline * scale + NOISE)

        # A tick costs `idle_rates` on a VM that is on and `busy_rates` more while it works.
        # The makespan is the energy of a fleet that is always on and draws the same busy or not.
        if instance.get("objective") == "energy":
            power = np.array([vm["power"] for vm in self.vms], float)
            self.always_on = np.array([vm.get("always_on", False) for vm in self.vms])
        else:
            power = np.full((len(self.vms), 2), 1 / len(self.vms))
            self.always_on = np.ones(len(self.vms), bool)
        self.idle_rates, self.busy_rates = power[:, 0], power[:, 1] - power[:, 0]

        self.starts = [min_min(self.times), longest_first(self.times)] if self.is_possible else []
        self.greedy = min(filter(self._is_on_time, self.starts), key=self._cost, default=None)

    def greedy_answer(self) -> Json | None:
        return None if self.greedy is None else self._answer(self.greedy)

    def evaluate_assignment(self, placed: Integers) -> tuple[float, Json]:
        """Returns the cost of `placed`, infinite if it is infeasible, and its answer."""
        makespan = loads(self.times, placed).max()
        if math.isinf(makespan) or makespan > self.deadline:
            return math.inf, {}
        return self._cost(placed), self._answer(placed)

    def formulate(self) -> tuple[Model, Decode]:
        greedy = self.greedy
        model = Model(has_start=greedy is not None)
        horizon = self._horizon()
        makespan = model.variable(
            horizon,
            0 if greedy is None else loads(self.times, greedy).max(),
            self.idle_rates[self.always_on].sum(),
            integral=False,
        )
        kind_of = numbered(row.tobytes() for row in self.times)
        kinds = classes(kind_of)
        started = Counter(() if greedy is None else zip(kind_of, greedy, strict=True))
        pairs = self._pairs(len(kinds)) & (self.times <= horizon)
        counts: list[dict[int, int]] = [{} for _ in kinds]  # by kind, VM: variable
        work: list[Terms] = [[] for _ in self.vms]
        for kind, tasks in enumerate(kinds):
            for vm in np.flatnonzero(pairs[tasks].any(axis=0)).tolist():
                ticks = int(self.times[tasks[0], vm])
                count = model.variable(len(tasks), started[kind, vm], ticks * self.busy_rates[vm])
                counts[kind][vm] = count
                work[vm].append((count, ticks))
            model.equal([(count, 1) for count in counts[kind].values()], len(tasks))
        for vm, terms in enumerate(work):
            model.at_most([*terms, (makespan, -1)], 0)
            if not self.always_on[vm]:
                _add_idling(model, terms, makespan, self.idle_rates[vm])

        def decode(values: Sequence[float]) -> Json | None:
            placed = np.zeros(len(self.tasks), np.int64)
            for tasks, by_vm in zip(kinds, counts, strict=True):
                placed[tasks] = np.repeat(list(by_vm), [round(values[v]) for v in by_vm.values()])
            return self._answer(placed) if self._is_on_time(placed) else None

        return model, decode

    def _horizon(self) -> int:
        """The longest makespan that an answer as good as the greedy one can have."""
        longest = np.where(np.isfinite(self.times), self.times, 0).sum(axis=0).max()
        rate = max(self.idle_rates[self.always_on].sum(), self.idle_rates.min())
        if self.greedy is not None and rate > 0 and self.busy_rates.min() >= 0:
            longest = min(longest, math.ceil(self._cost(self.greedy) / rate))
        return int(min(longest, self.deadline))

    def _pairs(self, kinds: int) -> Flags:
        """All pairs, or those of least reduced cost and those that the greedy schedules use."""
        if self.greedy is None or kinds * len(self.vms) <= WHOLE_MATRIX:
            return np.ones(self.times.shape, bool)
        costs = reduced_costs(self.times, self.busy_rates, self.idle_rates.sum())
        kept = max(WHOLE_MATRIX / kinds, PAIRS_A_TASK) / len(self.vms)
        pairs: Flags = costs <= np.quantile(costs, min(kept, 1), method="lower")
        for start in self.starts:
            pairs[np.arange(len(start)), start] = True
        return pairs

    def _is_on_time(self, placed: Integers) -> bool:
        return bool(loads(self.times, placed).max() <= self.deadline)

    def _cost(self, placed: Integers) -> float:
        load = loads(self.times, placed)
        on = self.always_on | (np.bincount(placed, minlength=len(self.vms)) > 0)
        return float(self.idle_rates[on].sum() * load.max() + self.busy_rates @ load)

    def _answer(self, placed: Integers) -> Json:
        pairs = zip(self.tasks, placed, strict=True)
        return {"assignment": {task["id"]: self.vms[vm]["id"] for task, vm in pairs}}


def _add_idling(model: Model, work: Terms, makespan: int, rate: float) -> None:
    """A VM that has any task is on until the makespan."""
    horizon = model.uppers[makespan]
    is_used = any(model.start[count] for count, _ in work)
    used = model.variable(1, is_used)
    awake = model.variable(horizon, is_used * model.start[makespan], rate, integral=False)
    for count, _ in work:
        model.at_most([(count, 1), (used, -model.uppers[count])], 0)
    model.at_most([(makespan, 1), (awake, -1), (used, horizon)], horizon)
    model.at_most([*work, (awake, -1)], 0)


def _seconds(tasks: list[Json], vms: list[Json]) -> Floats:
    speeds = np.array([vm.get("speed", 1) for vm in vms], float)
    rows = [task["times"] if "times" in task else task["length"] / speeds for task in tasks]
    seconds = np.array(rows, float)  # null becomes NaN, which passes no comparison
    survival = np.exp(-seconds * [vm.get("failure_rate", 0) for vm in vms])
    needed = np.array([task.get("reliability", 0) for task in tasks])
    return np.where(survival >= needed[:, None], seconds, np.inf)
