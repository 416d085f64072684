"""Decides where cloud workloads run for the least energy, with a proved bound on every answer."""

from ._native import __version__
from .errors import BudgetExhausted, Error, InputError, Interrupted, SolverError
from .problem import Problem, read
from .results import Audit, Front, Progress, Solution
from .runs import read_runs
from .search import check, front, list_solvers, solve

__all__ = [
    "Audit",
    "BudgetExhausted",
    "Error",
    "Front",
    "InputError",
    "Interrupted",
    "Problem",
    "Progress",
    "Solution",
    "SolverError",
    "__version__",
    "check",
    "front",
    "list_solvers",
    "read",
    "read_runs",
    "solve",
]
