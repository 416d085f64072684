"""Runs mealpy's optimisers."""

import logging
from contextlib import suppress
from typing import Any

import numpy as np
from mealpy import FloatVar
from numpy.typing import NDArray

from ..errors import BudgetExhausted
from ..problem import Problem
from ..results import Solution
from .evaluator import Evaluator

# mealpy has no constraints, so an infeasible position's fitness is this times 1 + its violation.
INFEASIBLE_FITNESS = 1e18


def create_problem(evaluator: Evaluator) -> dict[str, Any]:
    """The argument of a mealpy optimiser's `solve`."""

    def compute_fitness(position: NDArray[np.float64]) -> float:
        objectives, violations = evaluator.evaluate(position[np.newaxis])
        return float(INFEASIBLE_FITNESS * (1 + violations[0]) if violations[0] else objectives[0])

    item_count, bin_count = evaluator.problem.item_count, evaluator.problem.bin_count
    bounds = FloatVar(lb=[0] * item_count, ub=[bin_count] * item_count)
    return {"obj_func": compute_fitness, "bounds": bounds, "minmax": "min", "log_to": None}


def search(evaluator: Evaluator, optimizer: Any, seed: int = 1) -> None:
    """Runs `optimizer` until its last epoch, or until the budget of `evaluator` ends."""
    # mealpy draws a progress bar unless it logs to the console, so it logs there, silenced.
    logger = logging.getLogger(f"{type(optimizer).__module__}.{type(optimizer).__name__}")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with suppress(BudgetExhausted):
            optimizer.solve({**create_problem(evaluator), "log_to": "console"}, seed=seed)
    finally:
        logger.disabled = was_disabled


def minimize(problem: Problem, optimizer: Any, evaluations: int, seed: int = 1) -> Solution:
    """The best solution that `optimizer` finds in at most so many `evaluations`."""
    evaluator = Evaluator(problem, evaluations)
    search(evaluator, optimizer, seed)
    return evaluator.decode_best()
