"""The fitness function that all adapters share."""

import math
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import BudgetExhausted
from ..problem import Problem
from ..results import Solution


class Evaluator:
    """Scores real or integer positions within a budget, and remembers the best.

    A position has a value from 0 to `bin_count` for each item, whose integer part is its bin. A
    lower violation is better, and then a lower objective.
    """

    def __init__(
        self,
        problem: Problem,
        evaluations: int | None = None,
        time_limit: float | None = None,
        on_improvement: Callable[["Evaluator"], None] | None = None,
    ) -> None:
        self.problem = problem
        self.evaluation_count = 0
        self.best: NDArray[np.intp] | None = None
        self.best_violation = math.inf
        self.best_objective = math.inf
        self._evaluation_limit = evaluations
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        self._on_improvement = on_improvement

    def evaluate(self, positions: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Returns the objectives and violations of the rows of `positions`.

        If the budget ends among them, it scores those that fit and raises `BudgetExhausted`.
        """
        values = np.nan_to_num(np.asarray(positions))
        population = values.clip(0, self.problem.bin_count - 1).astype(np.intp)
        count = len(population)
        if self._evaluation_limit is not None:
            count = min(count, self._evaluation_limit - self.evaluation_count)
        if self.best is not None and time.monotonic() >= self._deadline:
            count = 0
        objectives, violations = self.problem.evaluate(population[:count])
        self.evaluation_count += count
        if count:
            index = np.lexsort((objectives, violations))[0]
            fitness = float(violations[index]), float(objectives[index])
            if fitness < (self.best_violation, self.best_objective):
                self.best = population[index].copy()
                self.best_violation, self.best_objective = fitness
                if self._on_improvement is not None:
                    self._on_improvement(self)
        if count < len(population):
            raise BudgetExhausted(f"the budget ended after {self.evaluation_count} evaluations")
        return objectives, violations

    def decode_best(self) -> Solution:
        """The best position as a checked solution."""
        if self.best is None:
            raise BudgetExhausted("no position was evaluated; give 1 or more `evaluations`")
        return self.problem.decode(self.best)
