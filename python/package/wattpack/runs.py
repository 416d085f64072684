"""The log of `wattpack bench` as a data frame."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._convert import FilePath
from .errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def read_runs(path: FilePath) -> pd.DataFrame:
    """Reads `runs.jsonl`, or the directory that holds it, with a row for each run.

    Nested keys become columns such as `breakdown.makespan`. It needs pandas.
    """
    import pandas as pd

    file = Path(path) / "runs.jsonl" if Path(path).is_dir() else Path(path)
    lines = _native.read_text(file).split("\n")
    runs = []
    for number, line in enumerate(lines, 1):
        try:
            runs += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            # A campaign that is running, or was killed, may leave half of a last line.
            if number < len(lines):
                cause = f"{file}:{number}:{error.colno}: {error.msg}"
                raise InputError(f"{cause}; give a log of `wattpack bench`") from None
    return pd.json_normalize(runs)
