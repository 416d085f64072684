"""What a search, a check and a front return."""

from __future__ import annotations

import html
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from . import _native
from ._convert import FilePath, Json, write_atomically

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .problem import Problem


class Progress(NamedTuple):
    """A run at a moment when its best objective or its bound improved."""

    best: float | None
    bound: float | None
    evaluations: int
    seconds: float


@dataclass(frozen=True)
class Audit:
    """The result of `check`. It is true if the solution is valid."""

    valid: bool
    objective: float | None
    unit: str
    violations: list[str]
    breakdown: dict[str, float] = field(repr=False)
    summary: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return self.summary


class Solution:
    """A checked answer, with what was proved. Its attributes are the keys of a solution file."""

    def __init__(self, problem: Problem, native: _native.Solution) -> None:
        self.problem = problem
        self._native = native

    @cached_property
    def _document(self) -> Json:
        return self.to_dict()

    @property
    def status(self) -> Literal["optimal", "feasible", "infeasible", "unknown"]:
        return self._document["status"]  # type: ignore[no-any-return]

    @property
    def is_feasible(self) -> bool:
        return self.status in ("optimal", "feasible")

    @property
    def objective(self) -> float | None:
        return _convert_float(self._document["objective"])

    @property
    def bound(self) -> float | None:
        """No feasible solution has a lower objective."""
        return _convert_float(self._document["bound"])

    @property
    def unit(self) -> str:
        return self.problem.unit

    @property
    def assignment(self) -> dict[str, str]:
        """The id of each item's bin, by the item's id. Empty if there is no answer."""
        return cast(dict[str, str], self._document.get("assignment", {}))

    @property
    def indices(self) -> NDArray[np.intp]:
        """The assignment as `Problem.evaluate` takes it, with -1 for an item that has no bin."""
        import numpy as np

        return np.array(self._native.list_indices() or [-1] * self.problem.item_count, np.intp)

    @property
    def waves(self) -> list[list[dict[str, str]]]:
        """The migrations of a redistribution, each with `vm`, `from` and `to`."""
        return cast(list[list[dict[str, str]]], self._document.get("waves", []))

    @property
    def schedule(self) -> list[Json]:
        """For timed tasks, the `task`, `vm`, `start` and `end` of each."""
        return cast(list[Json], self._document.get("schedule", []))

    @property
    def breakdown(self) -> dict[str, float]:
        return cast(dict[str, float], self._document["breakdown"])

    @property
    def violations(self) -> list[str]:
        return cast(list[str], self._document["violations"])

    @property
    def reasons(self) -> list[str]:
        """Why no solution is feasible, where that is proved."""
        return cast(list[str], self._document["reasons"])

    @property
    def evaluations(self) -> int:
        return cast(int, self._document["evaluations"])

    @property
    def seconds(self) -> float:
        return float(self._document["seconds"])

    @property
    def stop(self) -> str:
        """Why the run ended."""
        return cast(str, self._document["stop"])

    def to_dict(self) -> Json:
        """The content of its solution file."""
        return cast(Json, json.loads(self._native.serialize()))

    def write(self, path: FilePath) -> None:
        """Writes its solution file."""
        write_atomically(path, self._native.serialize())

    def render_html(self, title: str = "Solution") -> str:
        """Its report, as one web page."""
        return self._native.render_html(title)

    def _repr_html_(self) -> str:
        return _embed_page(self.render_html())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_solution, (self.problem, self._native.serialize())

    def __str__(self) -> str:
        return self._native.render_summary()

    def __repr__(self) -> str:
        return f"<Solution: {self.status}, objective {self.objective}, bound {self.bound}>"


def _restore_solution(problem: Problem, text: str) -> Solution:
    return Solution(problem, problem._session.read_solution("<solution>", text))


@dataclass(frozen=True)
class Front:
    """Solutions that trade the objective against moves or makespan, by rising trade-off."""

    points: list[Solution] = field(repr=False)
    coordinates: list[tuple[float, float]]
    """The moves or the makespan of each point, and its objective."""
    hypervolume: float | None
    hypervolume_bound: float | None
    reference: list[float] | None
    knee: int | None
    """The index of the point at the knee, if there is one."""
    summary: str = field(repr=False)
    html: str = field(repr=False)

    @classmethod
    def _from_native(cls, problem: Problem, native: _native.Front) -> Front:
        document = json.loads(native.serialize())
        return cls(
            points=[Solution(problem, point) for point in native.list_points()],
            coordinates=[(x, y) for x, y in document["coordinates"]],
            summary=native.render_summary(),
            html=native.render_html("Front"),
            **{
                key: document[key]
                for key in ("hypervolume", "hypervolume_bound", "reference", "knee")
            },
        )

    def _repr_html_(self) -> str:
        return _embed_page(self.html)

    def __str__(self) -> str:
        return self.summary


def _convert_float(value: float | None) -> float | None:
    return None if value is None else float(value)


def _embed_page(page: str) -> str:
    """A frame keeps the page's styles apart from the notebook's."""
    style = "width: 100%; height: 40em; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
