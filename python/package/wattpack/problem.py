"""Problems: reading and building them, and scoring assignments."""

from __future__ import annotations

import json
import math
import threading
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._convert import (
    FilePath,
    Json,
    convert_indices,
    convert_matrix,
    list_labels,
    serialize_json,
    write_atomically,
)
from .errors import BudgetExhausted, InputError, SolverError
from .results import Solution

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

_TASK_OBJECTIVES = ("makespan", "energy")
_FLEET_OBJECTIVES = ("power", "hosts", "cost", "balance", "migrations")
# The most work that `build_start` and `repair` give to an infeasible assignment.
_REPAIR_EVALUATIONS = 20_000
_COUNT_LOCK = threading.Lock()


class Problem:
    """A validated instance, whose items (VMs or tasks) go in bins (hosts or VMs).

    Make one with `wattpack.read`, `from_dict`, `from_demands` or `from_times`.
    """

    evaluation_count: int
    """The members that `evaluate` has scored. It may be reset."""
    evaluation_limit: int | None
    """If set, `evaluate` raises `BudgetExhausted` rather than let the count exceed it."""

    def __init__(self, session: _native.Session) -> None:
        self._session = session
        self.evaluation_count = 0
        self.evaluation_limit = None

    @classmethod
    def from_dict(cls, description: Mapping[str, Any]) -> Problem:
        """Builds the problem that an instance file with these keys states.

        Any value may be a NumPy array. A list of entries may be a data frame, with columns such as
        `id` and `demand.cpu`.
        """
        return cls(_native.Session.parse(serialize_json({"format": 1, **description}), "{}"))

    @classmethod
    def from_demands(
        cls, demands: ArrayLike, capacities: ArrayLike, power: ArrayLike | None = None, **keys: Any
    ) -> Problem:
        """Builds a placement from a row for each VM and for each host, with a column a resource.

        The first resource is the CPU, unless data frames name them. `power` has a curve for each
        host; without it, hosts are counted. `keys` are further keys of an instance file.
        """
        vm_rows = convert_matrix(demands, "demands")
        host_rows = convert_matrix(capacities, "capacities")
        width = vm_rows.shape[1]
        if host_rows.shape[1] != width:
            raise InputError(f"`capacities` has {host_rows.shape[1]} columns; give {width}")
        frames = [table for table in (demands, capacities) if hasattr(table, "columns")]
        numbered = ["cpu", *(f"resource-{index}" for index in range(1, width))][:width]
        resources = list_labels(frames[0], "columns", width) if frames else numbered

        def create_entries(table: ArrayLike, rows: NDArray[np.float64], key: str) -> list[Json]:
            names = list_labels(table, "columns", width) if hasattr(table, "columns") else resources
            pairs = zip(list_labels(table, "index", len(rows)), rows.tolist(), strict=True)
            return [{"id": id_, key: dict(zip(names, row, strict=True))} for id_, row in pairs]

        hosts = _add_power(create_entries(capacities, host_rows, "capacity"), power)
        vms = create_entries(demands, vm_rows, "demand")
        return cls.from_dict({"problem": "placement", "hosts": hosts, "vms": vms, **keys})

    @classmethod
    def from_times(cls, times: ArrayLike, power: ArrayLike | None = None, **keys: Any) -> Problem:
        """Builds a mapping from the seconds of each task (row) on each VM (column).

        Infinity forbids a pair. With `power`, the idle and busy watts of each VM, the default
        objective is energy. `keys` are further keys of an instance file, such as `deadline`.
        """
        rows = convert_matrix(times, "times")
        vms = [{"id": id_} for id_ in list_labels(times, "columns", rows.shape[1])]
        tasks = [
            {"id": id_, "times": [None if time == math.inf else time for time in row]}
            for id_, row in zip(list_labels(times, "index", len(rows)), rows.tolist(), strict=True)
        ]
        objective = "makespan" if power is None else "energy"
        entries = {"vms": _add_power(vms, power), "tasks": tasks}
        return cls.from_dict({"problem": "mapping", "objective": objective, **entries, **keys})

    @property
    def kind(self) -> str:
        """`placement`, `redistribution`, `mapping`, `workflow` or `timed-mapping`."""
        return self._session.kind

    @property
    def unit(self) -> str:
        """The unit of the objective."""
        return self._session.unit

    @property
    def item_count(self) -> int:
        return self._session.shape[0]

    @property
    def bin_count(self) -> int:
        return self._session.shape[1]

    @cached_property
    def item_ids(self) -> tuple[str, ...]:
        return tuple(self._session.list_item_ids())

    @cached_property
    def bin_ids(self) -> tuple[str, ...]:
        return tuple(self._session.list_bin_ids())

    def evaluate(self, population: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Scores an integer array of shape `(members, item_count)` that holds bin indices.

        Returns each member's objective, and its violation: 0 if it is feasible, and about 1 for
        each broken rule or surplus item.
        """
        array = convert_indices(population, "population", 2, self.item_count)
        self._add_evaluations(len(array))
        try:
            return self._session.evaluate(array.view("uintp") if array.itemsize == 8 else array)
        except InputError:
            self._add_evaluations(-len(array))
            raise

    def _add_evaluations(self, count: int) -> None:
        with _COUNT_LOCK:
            total = self.evaluation_count + count
            if count > 0 and self.evaluation_limit is not None and total > self.evaluation_limit:
                raise BudgetExhausted(
                    f"{count} more evaluations after {self.evaluation_count} would exceed "
                    f"`evaluation_limit`, which is {self.evaluation_limit}"
                )
            self.evaluation_count = total

    def build_start(self, seed: int = 1) -> NDArray[np.intp]:
        """The greedy assignment from which the built-in population methods start."""
        return self._build_start(None, seed)

    def repair(self, assignment: ArrayLike, seed: int = 1) -> NDArray[np.intp]:
        """Reassigns the items that violate a constraint. The result may still be infeasible."""
        return self._build_start(self._convert_assignment(assignment, "assignment"), seed)

    def _build_start(self, start: list[int] | None, seed: int) -> NDArray[np.intp]:
        import numpy as np

        options = _native.RunOptions(
            evaluations=_REPAIR_EVALUATIONS, seed=seed, threads=1, start=start
        )
        indices, exception = self._session.build_start(options)
        if exception is not None:
            raise exception
        if indices is None or any(index >= self.bin_count for index in indices):
            raise SolverError("no assignment holds every item; `wattpack.solve` gives the reasons")
        return np.array(indices, dtype=np.intp)

    def _convert_assignment(self, assignment: ArrayLike, name: str) -> list[int]:
        array = convert_indices(assignment, name, 1, self.item_count)
        indices: list[int] = array.astype("intp").tolist()
        return indices

    def decode(self, assignment: ArrayLike) -> Solution:
        """Completes bin indices to a checked solution, with its spares, waves or schedule."""
        indices = self._convert_assignment(assignment, "assignment")
        return Solution(self, self._session.decode(indices))

    def read_solution(self, path: FilePath) -> Solution:
        """Reads a solution file. Its objective is computed again, and its bound is trusted."""
        return Solution(self, self._session.read_solution(str(path), _native.read_text(path)))

    def to_dict(self) -> Json:
        """The content of its instance file."""
        description: Json = json.loads(self._session.serialize()[0])
        return description

    def write(self, path: FilePath) -> None:
        """Writes its instance file."""
        write_atomically(path, self._session.serialize()[0])

    def __getstate__(self) -> tuple[tuple[str, str], int, int | None]:
        return self._session.serialize(), self.evaluation_count, self.evaluation_limit

    def __setstate__(self, state: tuple[tuple[str, str], int, int | None]) -> None:
        texts, self.evaluation_count, self.evaluation_limit = state
        self._session = _native.Session.parse(*texts)

    def __repr__(self) -> str:
        return f"<Problem: {self.kind}, {self.item_count} items, {self.bin_count} bins>"


def _add_power(entries: list[Json], power: ArrayLike | None) -> list[Json]:
    if power is None:
        return entries
    curves = convert_matrix(power, "power").tolist()
    if len(curves) != len(entries):
        raise InputError(f"`power` has {len(curves)} rows; give {len(entries)}")
    return [{**entry, "power": curve} for entry, curve in zip(entries, curves, strict=True)]


def read(
    path: FilePath,
    format: str | None = None,
    *,
    objective: str | None = None,
    deadline: float | str | None = None,
    platform: FilePath | None = None,
    drain: str | Sequence[str] = (),
    max_moves: int | None = None,
    horizon: float | None = None,
    failover: bool = True,
) -> Problem:
    """Reads an instance file. Without a `format`, its extension decides.

    The keywords adjust it as the command's options of those names do. `horizon` is in seconds, and
    `deadline` in seconds or a text such as `"1.5x"`.
    """
    objectives = _FLEET_OBJECTIVES + _TASK_OBJECTIVES
    if objective is not None and objective not in objectives:
        raise InputError(f"`objective` is {objective!r}; choose from {', '.join(objectives)}")
    what_if = {
        "objective" if objective in _TASK_OBJECTIVES else "fleet_objective": objective,
        "drain": [drain] if isinstance(drain, str) else sorted(set(drain)),
        "max_moves": max_moves,
        "horizon": horizon,
        "no_failover": not failover,
    }
    deadline_text = None if deadline is None else str(deadline)
    session = _native.Session.open(path, format, serialize_json(what_if), deadline_text, platform)
    for note in session.notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    return Problem(session)
