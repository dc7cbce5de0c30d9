"""A titled table with a finding in plain words: what every analysis returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from dialectgap.analysis.gap import Gap

Style = Literal["text", "count", "points", "hundredths", "interval", "p", "written"]
"""A `written` cell is a figure that is text already, such as `71.2 ± 0.4`."""
Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    """A column of a frame as people see it. An interval reads `{key}low` and `{key}high`."""

    key: str
    heading: str
    style: Style = "points"


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Unrounded values for programs, and a choice of their columns for people."""

    name: str
    title: str
    finding: str = ""
    """What the table shows or, if it has no rows, why it cannot be filled."""
    note: str = ""
    """How to read it."""
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    columns: Sequence[Column] = ()
    preview: int = 16
    """How many rows to show where there is little room."""

    @cached_property
    def rows(self) -> list[Row]:
        """The frame's rows as JSON values."""
        return [
            {str(key): None if pd.isna(value) else value for key, value in row.items()}
            for row in self.frame.to_dict("records")
        ]


def gap_row(gap: Gap) -> Row:
    """Return a gap as a row, with the keys that `--json` gives it and `pooled` flattened."""
    row = asdict(gap)
    pooled = {f"pooled_{key}": value for key, value in row.pop("pooled").items()}
    return row | pooled
