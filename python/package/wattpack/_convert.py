"""Turns arrays and data frames into what the extension module takes.

NumPy is imported at first use, so that the `wattpack` command starts without it.
"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import uuid4

from .errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

FilePath: TypeAlias = str | PathLike[str]
Json: TypeAlias = dict[str, Any]


def convert_indices(
    values: ArrayLike, name: str, ndim: int, width: int
) -> NDArray[np.integer[Any]]:
    """`values` as an integer array with `ndim` axes, of which the last has `width` entries."""
    import numpy as np

    array = np.asarray(values)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"`{name}` has the type {array.dtype}; give integer bin indices")
    if array.ndim != ndim or array.shape[-1] != width:
        expected = f"(members, {width})" if ndim == 2 else f"({width},)"
        raise InputError(f"`{name}` has the shape {array.shape}; give {expected}")
    if not (array.size and array.dtype.isnative and array.flags.aligned):
        array = array.astype(np.intp)
    return array


def convert_matrix(values: ArrayLike, name: str) -> NDArray[np.float64]:
    import numpy as np

    matrix = np.asarray(values, dtype=np.float64)
    if matrix.ndim != 2:
        raise InputError(f"`{name}` has the shape {matrix.shape}; give a matrix")
    return matrix


def list_labels(table: object, axis: str, count: int) -> list[str]:
    """The labels of a data frame on `axis`, or else the numbers up to `count`."""
    labels = getattr(table, axis) if hasattr(table, "columns") else range(count)
    return [str(label) for label in labels]


def serialize_json(description: Mapping[str, Any]) -> str:
    try:
        return json.dumps(description, default=_convert_value, allow_nan=False)
    except ValueError as error:
        raise InputError(f"{error}; give finite numbers, and None for a forbidden time") from None


def _convert_value(value: Any) -> Any:
    if hasattr(value, "columns"):
        has_id_index = value.index.name == "id" and "id" not in value.columns
        rows = (value.reset_index() if has_id_index else value).to_dict("records")
        return [_nest_keys(row) for row in rows]
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(
        f"a description cannot hold a {type(value).__name__}; give JSON or NumPy values"
    )


def _nest_keys(row: Mapping[Any, Any]) -> Json:
    """Makes `{"demand": {"cpu": 1}}` of the column `demand.cpu`, and drops empty cells."""
    entry: Json = {}
    for column, value in row.items():
        if value is None or isinstance(value, float) and math.isnan(value):
            continue
        key, _, inner_key = str(column).partition(".")
        if inner_key:
            entry.setdefault(key, {})[inner_key] = value
        else:
            entry[key] = str(value) if key == "id" else value
    return entry


def write_atomically(path: FilePath, text: str) -> None:
    target = Path(path).resolve()
    temporary = target.with_name(f".wattpack-{uuid4().hex}")
    try:
        temporary.write_text(text, encoding="utf-8")
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
