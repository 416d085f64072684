"""An assignment problem in the terms of Meta's Rebalancer: objects in containers."""

import importlib
from collections.abc import Iterable

import numpy as np

from fleet import classes
from linear import Flags, Floats, Integers, Json

CONTAINER = "container"
OBJECT_COUNT = "object_count"
# The binding takes Thrift enums by value, although its type hints give names.
ABSOLUTE_LIMIT = 1
MAX_BOUND = 1
MIN_BOUND = 2
BALANCE_FORMULAS = (2, 3)  # squares, then the maximum


def name_indices(indices: Iterable[int]) -> list[str]:
    """Objects, containers and scope items are all named by their index."""
    return [str(index) for index in indices]


def name_values(values: Floats | Integers) -> dict[str, float]:
    return {str(index): float(value) for index, value in enumerate(values.tolist())}


def create_limit(default: float, **overrides: dict[str, float]) -> Json:
    return {"type": ABSOLUTE_LIMIT, "globalLimit": float(default), **overrides}


class RebalancerModel:
    """A `ProblemSolver` that takes arrays, and makes up the names that its specs refer to."""

    def __init__(self, start: Integers, allowed: Flags) -> None:
        # Imported by name, since Python 3.11 cannot install it and mypy must pass there too.
        package = importlib.import_module("rebalancer")
        self.solver = package.ProblemSolver(service_name="wattpack", service_scope="peer")
        self.object_count, container_count = allowed.shape
        self._name_count = 0
        self._scopes = {np.arange(container_count).tobytes(): CONTAINER}
        self.solver.set_log_level("ERR")
        self.solver.disable_solution_summary()
        self.solver.set_object_name("object")
        self.solver.set_container_name(CONTAINER)
        assignment: dict[str, list[str]] = {str(index): [] for index in range(container_count)}
        assignment.update(zip(assignment, map(name_indices, classes(start)), strict=False))
        self.solver.set_assignment(assignment)
        forbidden = [
            {"object": str(index), "scopeItems": name_indices(np.flatnonzero(~allowed[index]))}
            for index in np.flatnonzero(~allowed.all(axis=1))
        ]
        if forbidden:
            self.add_constraint("avoidAssignmentsSpec", scope=CONTAINER, assignments=forbidden)

    def add_dimension(self, values: Floats | Integers) -> str:
        """`values` has one value for each object, or a row of one for each container."""
        name = self._create_name()
        if values.ndim == 1:
            self.solver.add_object_dimension(name, name_values(values))
        else:
            columns = {str(index): name_values(column) for index, column in enumerate(values.T)}
            self.solver.add_dynamic_object_dimension(name, CONTAINER, columns)
        return name

    def add_indicator(self, objects: list[int]) -> str:
        """Adds a dimension that is 1 for `objects` and 0 for the others."""
        name = self._create_name()
        self.solver.add_object_dimension(name, dict.fromkeys(name_indices(objects), 1.0), 0.0)
        return name

    def add_partition(self, groups: Iterable[Iterable[int]]) -> str:
        name = self._create_name()
        self.solver.add_partition(name, {str(i): name_indices(g) for i, g in enumerate(groups)})
        return name

    def get_scope(self, domains: Integers) -> str:
        """Returns the scope that puts each container in its domain, and adds it at first use."""
        if (key := domains.tobytes()) not in self._scopes:
            name = self._scopes[key] = self._create_name()
            self.solver.add_scope(name, {str(i): str(domain) for i, domain in enumerate(domains)})
        return self._scopes[key]

    def add_constraint(self, kind: str, **fields: object) -> None:
        self.solver.add_constraint({kind: {"name": self._create_name(), **fields}})

    def add_goal(self, kind: str, weight: float = 1.0, **fields: object) -> None:
        self.solver.add_goal({kind: {"name": self._create_name(), **fields}}, float(weight))

    def add_linear_cost(self, dimension: str, rates: Floats) -> None:
        """Charges each container its rate for each unit of `dimension` that it holds."""
        affinities = {name: -rate for name, rate in name_values(rates).items() if rate}
        if affinities:
            self.add_goal(
                "scopeAffinitiesSpec", scope=CONTAINER, dimension=dimension, affinities=affinities
            )

    def add_fixed_cost(self, costs: Floats, dimension: str = OBJECT_COUNT) -> None:
        """Charges each container its cost if it holds any of `dimension`."""
        self.add_goal(
            "colocateGroupsSpec",
            scope=CONTAINER,
            dimension=dimension,
            partitionName=self.add_partition([range(self.object_count)]),
            scopeItemWeights=name_values(costs),
            limits=create_limit(0),
        )

    def solve(self, move_types: list[Json], seed: int, seconds: int) -> Integers:
        search = {"moveTypeList": move_types, "randomSeed": seed, "solveTime": seconds}
        self.solver.add_solver({"localSearchSolverSpec": search})
        assignment = self.solver.solve()["assignment"]
        return np.array([int(assignment[str(index)]) for index in range(self.object_count)])

    def _create_name(self) -> str:
        self._name_count += 1
        return f"name{self._name_count}"
