"""The one table type, which the terminal, the page and the file formats all take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from dialectgap.analysis.gap import Row
from dialectgap.report.phrases import count, interval, one_line, p_value, points

Style = Literal["text", "count", "points", "hundredths", "interval", "p", "written"]
"""A `written` cell is a figure that is text already, such as `71.2 ± 0.4`."""
_STYLES: Mapping[str, Callable[..., str]] = {
    "text": lambda value: one_line(str(value)),
    "count": count,
    "points": points,
    "hundredths": "{:.2f}".format,
    "written": str,
    "p": p_value,
}


@dataclass(frozen=True)
class Column:
    """A column of a frame as people see it. An interval reads `{key}low` and `{key}high`."""

    key: str
    heading: str
    style: Style = "points"

    def cell(self, row: Row) -> str:
        """Return this column's value in a row, rounded, or nothing if the row has none."""
        if self.style != "interval":
            return "" if row[self.key] is None else _STYLES[self.style](row[self.key])
        has_estimate = row.get(f"{self.key}points", 0) is not None
        return interval(row[f"{self.key}low"], row[f"{self.key}high"]) if has_estimate else ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Unrounded values for programs, and a choice of their columns for people."""

    name: str
    title: str
    finding: str = ""
    """What the table shows or, if it has no rows, why the analysis does not apply."""
    note: str = ""
    """How to read it."""
    metric: str = "accuracy"
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    columns: Sequence[Column] = ()
    summary: Any = None
    """What the analysis concluded, as its docstring describes."""
    preview: int = 16
    """How many rows to show where there is little room."""

    @cached_property
    def rows(self) -> list[Row]:
        """The frame's rows as JSON values."""
        keys, values = list(map(str, self.frame)), self.frame.to_numpy(object)
        rows = np.where(pd.isna(values), np.array(None), values).tolist()
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def cells(self, limit: int | None = None) -> list[list[str]]:
        """Return the rows as people read them: the chosen columns, rounded."""
        return [[column.cell(row) for column in self.columns] for row in self.rows[:limit]]
