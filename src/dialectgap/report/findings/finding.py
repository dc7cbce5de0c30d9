"""Run the analyses, and let each one's function put its output into a `Finding`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from dialectgap.analysis.chapters.breakdowns import MOST_GROUPS
from dialectgap.analysis.chapters.output import NotApplicable
from dialectgap.analysis.chapters.plan import Analysis, Plan, plan
from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ALL, ScoredRun
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.report.document import Chart
from dialectgap.report.table import Column, Table, table_of
from dialectgap.report.words import Words, words_of
from dialectgap.storage.text import column_key

CHAPTER_TITLES = {
    "dialects": "Dialects",
    "breakdowns": "Speakers, labels and other groups",
    "edits": "What changes in the text",
    "distance": "How far the text moves",
    "certainty": "How certain the result is",
}
DIALECT, PAIRS = Column("dialect", "Dialect", "text"), Column("pairs", "Pairs", "count")
SOURCES, HOLM_P = Column("sources", "Sources", "count"), Column("p_holm", "Holm p", "p")
PREVIEW_ROWS = 16

_SMALLEST_TARGET = 0.01


@dataclass(frozen=True, eq=False)
class Finding:
    """All that is said of one analysis of one result."""

    text: str
    """What the rows show or, if there are none, why the analysis does not apply."""
    note: str = ""
    """How to read the table."""
    rows: Sequence[Row] = ()
    """What `--json` and the CSV file hold."""
    columns: Sequence[Column] = ()
    """What people see. One that no row fills is left out. The key `group` needs no heading."""
    preview: int = PREVIEW_ROWS
    chart: Chart | None = None
    reason: str = ""
    """The finding without its statistics, if it helps to say why answers break."""
    examples: Sequence[Mapping[str, str]] = ()
    """For each row, the filters of the examples to which its name links."""

    # `findings_of` fills these in.
    title: str = ""
    group_heading: str = ""
    summary: Any = None
    """What the analysis concluded, as its docstring describes."""

    @cached_property
    def table(self) -> Table:
        """The rows and columns, with the words that the table's files carry."""
        filled = {key for row in self.rows for key, value in row.items() if value is not None}
        columns = [
            replace(column, heading=column.heading or self.group_heading)
            for column in self.columns
            if column.key + "points" * (column.style == "interval") in filled
        ]
        totals = [n for n, row in enumerate(self.rows) if row.get(columns[0].key) == ALL]
        words = {"title": self.title, "finding": self.text, "note": self.note.strip()}
        bold = totals if len(totals) == 1 else ()
        return table_of(self.rows, columns, preview=self.preview, bold=bold, **words)


Describe = Callable[[list[Row], Any, ScoredRun, Words], Finding]
D = TypeVar("D", bound=Describe)
_DESCRIBED: dict[str, tuple[str, Describe]] = {}


def finding(title: str) -> Callable[[D], D]:
    """Register a function for the analysis of its name. In a title, `{by}` is a column's name.

    The function takes the rows and the summary of the analysis's output, what was analysed, and
    the words for its kind of result.
    """

    def register(describe: D) -> D:
        _DESCRIBED[describe.__name__] = title, describe
        return describe

    return register


def gap_columns(rows: Sequence[Row], words: Words, *, tested: bool = False) -> list[Column]:
    """Return the columns of the two scores, the gap, its range and, if it is `tested`, its p."""
    return [*words.sides(rows), *words.gap_columns(), *[HOLM_P] * (tested and words.has_verdicts)]


def renamed(rows: Sequence[Row], key: str, names: Mapping[str, str]) -> list[Row]:
    """Return rows in which an analysis's codes under a key are replaced by names for people."""
    return [row | {key: names.get(row[key], row[key])} for row in rows]


def checked_plan(scored: Sequence[ScoredRun], by: str | Sequence[str], detect: float) -> Plan:
    """Return the analyses for a user's options. Raises InputError if one of those is invalid."""
    columns = [_column(name, scored) for name in ([by] if isinstance(by, str) else by)]
    if not _SMALLEST_TARGET <= detect <= 100:
        raise InputError(
            f"--detect takes a gap of {_SMALLEST_TARGET} to 100 points, not {detect:g}."
        )
    return plan(columns, detect)


def findings_of(scored: ScoredRun, chapters: Plan) -> dict[str, Finding]:
    """Return the finding of each analysis, by name. One that does not apply has no rows."""
    return {each.name: _finding(each, scored) for chapter in chapters.values() for each in chapter}


def _finding(analysis: Analysis, scored: ScoredRun) -> Finding:
    title, describe = _DESCRIBED[analysis.function.__name__]
    column = analysis.options.get("column", "")
    by = column.replace("_", " ")
    title = title.format(by=by)
    try:
        output = analysis.apply(scored)
    except NotApplicable as why:
        return Finding(str(why), title=title)
    found = describe(list(output.rows), output.summary, scored, words_of(scored))
    return replace(found, title=title, group_heading=by.capitalize(), summary=output.summary)


def _column(name: str, scored: Sequence[ScoredRun]) -> str:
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
