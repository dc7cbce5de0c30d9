"""Run the analyses, and turn each one's output into a `Table` with a title and a finding."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from dialectgap.analysis.chapters.breakdowns import MOST_GROUPS
from dialectgap.analysis.chapters.output import NotApplicable
from dialectgap.analysis.chapters.plan import Analysis, Plan, plan
from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ALL, Scored
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.report import findings
from dialectgap.report.phrases import listed
from dialectgap.report.table import Column, Table
from dialectgap.storage.text import column_key

_WORDING = tomllib.loads((files(__package__) / "wording.toml").read_text(encoding="utf-8"))
CHAPTER_TITLES: Mapping[str, str] = _WORDING["chapters"]
_SMALLEST_TARGET, _MOST_NAMES = 0.01, 12
_CELLS_AS_TEXT: Mapping[str, Callable[[Any], str]] = {
    "band": lambda ends: "{:.1f} to {:.1f}".format(*ends),
    "names": lambda names: ", ".join(names[:_MOST_NAMES] + ["…"] * (len(names) > _MOST_NAMES)),
    "change_types": lambda shares: listed([f"{name} {part:.0%}" for name, part in shares.items()]),
    "dialects": ", ".join,
}


def checked_plan(scored: Sequence[Scored], by: str | Sequence[str], detect: float) -> Plan:
    """Return the analyses for a user's options. Raises InputError if one of those is invalid."""
    columns = [_column(name, scored) for name in ([by] if isinstance(by, str) else by)]
    if not _SMALLEST_TARGET <= detect <= 100:
        raise InputError(
            f"--detect takes a gap of {_SMALLEST_TARGET} to 100 points, not {detect:g}."
        )
    return plan(columns, detect)


def tables_of(scored: Scored, chapters: Plan) -> dict[str, Table]:
    """Return the table of each analysis, by name. One that does not apply has no rows."""
    return {each.name: _table(each, scored) for chapter in chapters.values() for each in chapter}


def _table(analysis: Analysis, scored: Scored) -> Table:
    kind, column = analysis.function.__name__, analysis.options.get("column", "")
    wording = _WORDING["analyses"][kind]
    wording = wording | ({} if scored.benchmark.variants else wording.get("unpaired", {}))
    by = "gold label" if column == "label" else column.replace("_", " ")
    fields = {**analysis.options, "by": by, "By": by.capitalize()}
    fields |= _WORDING["metrics"][scored.metric]
    remark = wording.get("remarks", {}).get(scored.benchmark.task.kind, "")
    table = Table(
        name=analysis.name,
        title=wording["title"].format(**fields),
        note=f"{wording['note'].format(**fields)} {remark}".strip(),
        metric=scored.metric,
    )
    try:
        output = analysis.apply(scored)
    except NotApplicable as why:
        return replace(table, finding=_WORDING["not_applicable"][why.reason].format(**why.details))
    rows = [_worded(row, wording.get("names", {})) for row in output.rows]
    frame, preview = _frame(rows), wording.get("preview", table.preview)
    if preview == "overall":
        preview = min(sum(row["group"] == ALL for row in rows), table.preview)
    filled = {key for key in frame if key not in wording.get("optional", ()) or frame[key].count()}
    entries = (_WORDING["columns"][c] if isinstance(c, str) else c for c in wording["columns"])
    columns = [
        Column(key, heading.format(**fields), style)
        for key, heading, style in entries
        if key in filled or style == "interval"
    ]
    finding = getattr(findings, kind)(rows, output.summary)
    shown: Row = {"frame": frame, "columns": columns, "preview": preview}
    return replace(table, finding=finding, summary=output.summary, **shown)


def _worded(row: Row, names: Mapping[str, Mapping[str, str]]) -> Row:
    """Return a row with its codes replaced by names, and its lists written as text."""
    named = {key: codes.get(row[key], row[key]) for key, codes in names.items()}
    return row | named | {key: text(row[key]) for key, text in _CELLS_AS_TEXT.items() if key in row}


def _frame(rows: Sequence[Row]) -> pd.DataFrame:
    """Return the rows with counts as integers, even where some rows lack them."""
    whole, fractional = (
        {key for row in rows for key, value in row.items() if isinstance(value, kind)}
        for kind in (int, float)
    )
    keys = dict.fromkeys(key for row in rows for key in row)
    columns: Row = {key: [row.get(key, np.nan) for row in rows] for key in keys}
    counts = {key: pd.array(columns[key], dtype="Int64") for key in whole - fractional}
    return pd.DataFrame(columns | counts)


def _column(name: str, scored: Sequence[Scored]) -> str:
    """Return the column that a user means, however its name is cased or spaced."""
    values: dict[str, int] = {}
    for each in scored:
        for column, key in each.grouping_columns.items():
            values[column] = max(values.get(column, 0), each.items[key].nunique())
    matches = [column for column in values if column_key(column) == column_key(name)]
    if not matches:
        raise InputError(
            f"--by {quoted(name)} is not a column.{suggestion(name, values)} "
            f"The columns are {', '.join(values)}."
        )
    column = name if name in matches else matches[0]
    if values[column] > MOST_GROUPS:
        raise InputError(
            f"--by {quoted(name)} has {values[column]:,} values, and a breakdown takes up to "
            f"{MOST_GROUPS}. Add a column that groups them."
        )
    return column
