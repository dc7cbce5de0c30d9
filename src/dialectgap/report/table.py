"""The one table type, which the terminal, the pages and the file formats all take."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dialectgap.analysis.gap import Row
from dialectgap.report.phrases import count, interval, one_line, p_value, points

if TYPE_CHECKING:
    import pandas as pd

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
    """A column as people see it. An interval reads the keys `{key}low` and `{key}high`."""

    key: str
    heading: str
    style: Style = "points"

    def cell(self, row: Row) -> str:
        """Return this column's value in a row, rounded, or nothing if the row has none."""
        if self.style != "interval":
            return "" if row[self.key] is None else _STYLES[self.style](row[self.key])
        has_estimate = row.get(f"{self.key}points", 0) is not None
        return interval(row[f"{self.key}low"], row[f"{self.key}high"]) if has_estimate else ""


INTERVAL = Column("", "95% interval", "interval")


@dataclass(frozen=True, eq=False)
class Table:
    """Unrounded values for programs, and a choice of their columns for people.

    With a `name`, a page also saves the table as files. Only those have its title, finding and
    note: a document says these in paragraphs of its own.
    """

    records: Sequence[Row] = ()
    columns: Sequence[Column] = ()
    name: str = ""
    title: str = ""
    finding: str = ""
    note: str = ""
    preview: int | None = None
    """How many rows to show at first, if not all."""
    bold: Collection[int] = ()
    """The positions of the rows that stand out, such as a total."""
    links: Sequence[str] = ()
    """For each row, the address to which its name leads."""
    counts: Collection[str] = ()
    """The keys whose values stay integers, even where some rows lack them."""

    @cached_property
    def keys(self) -> list[str]:
        """The keys that any record has."""
        return list(dict.fromkeys(key for row in self.records for key in row))

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """The records, with one type for each key."""
        import pandas as pd

        values: Row = {key: [row.get(key, np.nan) for row in self.records] for key in self.keys}
        return pd.DataFrame(values | {key: pd.array(values[key], "Int64") for key in self.counts})

    @cached_property
    def rows(self) -> list[Row]:
        """The frame's rows as JSON values."""
        keys, frame = self.keys, self.frame
        rows = np.where(frame.isna(), np.array(None), frame.to_numpy(object)).tolist()
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def cells(self, limit: int | None = None) -> list[list[str]]:
        """Return the rows as people read them: the chosen columns, rounded."""
        empty = dict.fromkeys(self.keys)  # Also in place of NaN, which does not equal itself.
        rows = (empty | {k: v for k, v in row.items() if v == v} for row in self.records[:limit])
        return [[column.cell(row) for column in self.columns] for row in rows]


def table_of(rows: Sequence[Row], columns: Sequence[Column], **others: Any) -> Table:
    """Return a table whose counts are integers, even where some rows lack them."""
    whole, fractional = (
        {key for row in rows for key, value in row.items() if isinstance(value, kind)}
        for kind in (int, float)
    )
    return Table(rows, columns, counts=whole - fractional, **others)
