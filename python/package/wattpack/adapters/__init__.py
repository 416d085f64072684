"""Runs the algorithms of other libraries on any problem, under an enforced evaluation budget.

Import `wattpack.adapters.pymoo` or `wattpack.adapters.mealpy`, which need those libraries.
"""

from .bench import run_entrant
from .evaluator import Evaluator

__all__ = ["Evaluator", "run_entrant"]
