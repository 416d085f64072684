"""Runs pymoo's single-objective algorithms."""

from contextlib import suppress
from typing import Any

from pymoo.core.problem import Problem as PymooProblem
from pymoo.optimize import minimize as minimize_with_pymoo

from ..errors import BudgetExhausted
from ..problem import Problem
from ..results import Solution
from .evaluator import Evaluator


class Adapter(PymooProblem):  # type: ignore[misc]
    """A vectorised pymoo problem with one objective, and the violation as its one constraint."""

    def __init__(self, evaluator: Evaluator) -> None:
        problem = evaluator.problem
        super().__init__(n_var=problem.item_count, n_ieq_constr=1, xl=0, xu=problem.bin_count)
        self.evaluator = evaluator

    def _evaluate(self, x: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"], out["G"] = self.evaluator.evaluate(x)


def search(evaluator: Evaluator, algorithm: Any, seed: int = 1) -> None:
    """Runs `algorithm` until the budget of `evaluator` ends."""
    with suppress(BudgetExhausted):
        minimize_with_pymoo(Adapter(evaluator), algorithm, ("n_gen", 2**31), seed=seed)


def minimize(problem: Problem, algorithm: Any, evaluations: int, seed: int = 1) -> Solution:
    """The best solution that `algorithm` finds in exactly so many `evaluations`."""
    evaluator = Evaluator(problem, evaluations)
    search(evaluator, algorithm, seed)
    return evaluator.decode_best()
