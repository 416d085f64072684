"""Solving, checking and Pareto fronts."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._convert import FilePath, Json, serialize_json
from .errors import InputError, Interrupted
from .problem import Problem
from .results import Audit, Front, Progress, Solution

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Result = TypeVar("Result")
Callback = Callable[[Progress], bool | None]


def solve(
    problem: Problem,
    solver: str = "auto",
    *,
    parameters: Mapping[str, object] | None = None,
    time_limit: float | None = None,
    evaluations: int | None = None,
    target: float | None = None,
    seed: int = 1,
    threads: int | None = None,
    start: Solution | ArrayLike | None = None,
    callback: Callback | None = None,
) -> Solution:
    """Runs `solver`, without holding the GIL.

    With neither `time_limit` (seconds) nor `evaluations`, it ends after 10 s or when it stalls.
    `start` is a warm start. `callback` hears of each improvement in the calling thread, and ends
    the run by returning True. Ctrl-C raises `Interrupted`, which has the best solution so far.
    """
    options = _create_options(
        problem,
        solver,
        parameters,
        start,
        callback,
        time_limit=time_limit,
        evaluations=evaluations,
        target=target,
        seed=seed,
        threads=threads,
    )
    native, exception = problem._session.solve(options)
    return _raise_if_cancelled(Solution(problem, native), exception)


def front(
    problem: Problem,
    solver: str = "auto",
    *,
    points: int = 10,
    reference: tuple[float, float] | None = None,
    parameters: Mapping[str, object] | None = None,
    time_limit: float | None = None,
    evaluations: int | None = None,
    seed: int = 1,
    threads: int | None = None,
    start: Solution | ArrayLike | None = None,
    callback: Callback | None = None,
) -> Front:
    """Computes at most `points` solutions that trade energy against moves or makespan.

    The budget covers them all. `reference` replaces the hypervolume's reference point, and the
    other arguments are those of `solve`.
    """
    options = _create_options(
        problem,
        solver,
        parameters,
        start,
        callback,
        time_limit=time_limit,
        evaluations=evaluations,
        seed=seed,
        threads=threads,
    )
    native, exception = problem._session.compute_front(options, max(points, 0), reference)
    return _raise_if_cancelled(Front._from_native(problem, native), exception)


def check(problem: Problem, solution: Solution | Mapping[str, Any] | FilePath) -> Audit:
    """Judges a solution, its file or the content of that, from the instance alone."""
    _require_problem(problem)
    name = "<solution>"
    if isinstance(solution, Solution):
        text = solution._native.serialize()
    elif isinstance(solution, Mapping):
        text = serialize_json(solution)
    elif isinstance(solution, str | PathLike):
        name, text = str(solution), _native.read_text(solution)
    else:
        kind = type(solution).__name__
        raise TypeError(f"`solution` is a {kind}; `Problem.decode` takes bin indices")
    document = json.loads(problem._session.check(name, text))
    keys = ("valid", "objective", "unit", "violations", "breakdown")
    return Audit(summary=document["summary"], **{key: document["audit"][key] for key in keys})


def list_solvers(problem: Problem | str) -> list[Json]:
    """The `name`, `summary` and `parameters` of each solver of a problem, or of a kind of one."""
    kind = problem.kind if isinstance(problem, Problem) else problem
    entries = json.loads(_native.describe_solvers())["problems"]
    solvers: dict[str, list[Json]] = {entry["name"]: entry["solvers"] for entry in entries}
    if kind not in solvers:
        raise InputError(f"`problem` is {kind!r}; choose from {', '.join(solvers)}")
    return solvers[kind]


def _require_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise TypeError(f"`problem` is a {type(problem).__name__}; make one with `wattpack.read`")


def _create_options(
    problem: Problem,
    solver: str,
    parameters: Mapping[str, object] | None,
    start: Solution | ArrayLike | None,
    callback: Callback | None,
    **settings: Any,
) -> _native.RunOptions:
    _require_problem(problem)
    indices = start.indices if isinstance(start, Solution) else start
    pairs = [
        (key, str(value).lower() if isinstance(value, bool) else str(value))
        for key, value in (parameters or {}).items()
    ]
    return _native.RunOptions(
        solver=solver,
        parameters=pairs,
        start=None if indices is None else problem._convert_assignment(indices, "start"),
        callback=None if callback is None else lambda *values: callback(Progress(*values)) is True,
        **settings,
    )


def _raise_if_cancelled(result: Result, exception: BaseException | None) -> Result:
    if isinstance(exception, KeyboardInterrupt):
        interrupted = Interrupted()
        interrupted.solution = result
        raise interrupted from None
    if exception is not None:
        raise exception
    return result
