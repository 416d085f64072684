"""The exceptions of the package. Their messages are those of the command."""

from typing import Any


class Error(Exception):
    """The base of the package's errors."""


class InputError(Error, ValueError):
    """A file, a description or an argument is invalid."""


class SolverError(Error, ValueError):
    """There is no such solver or parameter, or the solver cannot take the problem."""


class BudgetExhausted(Error):
    """`Problem.evaluate` would exceed `Problem.evaluation_limit`. Nothing was evaluated."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search."""

    solution: Any = None
    """The best `Solution` so far or, from `front`, the `Front` so far."""
