"""A leaderboard's tables, for the terminal, the page, CSV and Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd
from rich.console import Group, RenderableType

from dialectgap.analysis.gap import Row, gap_values
from dialectgap.analysis.leaderboard.boards import Board, Standing
from dialectgap.report.leaderboard import wording
from dialectgap.report.table import Column, Table
from dialectgap.report.terminal import plain, table_view


def board_table(board: Board) -> Table:
    """Return a row for each system, as people read it."""
    rows = [
        {
            "rank": wording.places(each),
            "system": wording.name_of(each),
            "accuracy": wording.accuracy_of(each),
            "worst": wording.worst_of(each),
            **(gap_values(each.gap) if each.gap else {}),
        }
        for each in board.standings
    ]
    columns = [Column("rank", "Rank", "written"), Column("system", "System", "text")]
    if board.paired:
        columns += [
            Column("standard_accuracy", "Standard"),
            Column("accuracy", "Dialect", "written"),
        ]
        columns += [Column("points", "Gap"), Column("", "95% interval", "interval")]
        columns += [Column("worst", "Worst dialect", "text")]
    else:
        columns += [Column("accuracy", board.metric.capitalize(), "written")]
    return Table(
        name="leaderboard",
        title=f"{board.benchmark} · {wording.size_of(board)}",
        finding=wording.conclusion(board),
        note=" ".join([*wording.legend(board), *wording.coverage(board), *wording.warnings(board)]),
        metric=board.metric,
        frame=pd.DataFrame(rows),
        columns=columns,
        preview=len(rows),
    )


def board_view(board: Board) -> RenderableType:
    """Return the table, how to read it, the conclusion and the notes."""
    table = board_table(board)
    notes = *wording.coverage(board), *wording.warnings(board), *board.notes
    return Group(
        table_view(replace(table, finding="")),
        "",
        *(plain(line, "dim") for line in wording.legend(board)),
        "",
        plain(table.finding, "bold"),
        *map(plain, notes),
    )


def frame_of(boards: Sequence[Board]) -> pd.DataFrame:
    """Return a row for each standing, whose `dialect` is "all", and one for each dialect."""
    return pd.DataFrame([row for b in boards for each in b.standings for row in _rows(each)])


def _rows(standing: Standing) -> Iterator[Row]:
    who = {key: getattr(standing, key) for key in ("benchmark", "system", "rank", "worst_rank")}
    who |= {"seeds": len(standing.runs), "metric": standing.metric}
    doubts = {
        "nothing_measured": standing.nothing_measured,
        "warnings": " ".join(standing.warnings),
    }
    keys = "accuracy", "accuracy_sd", "gap_sd", "worst_dialect", "items_left_out"
    overall = {key: getattr(standing, key) for key in keys}
    gap = gap_values(standing.gap) if standing.gap else {}
    yield {**who, "dialect": "all", **overall, **gap, **doubts}
    for dialect, each in standing.dialects.items():
        accuracy = {"accuracy": each.variant_accuracy}
        yield {**who, "dialect": dialect, **accuracy, **gap_values(each), **doubts}
