"""A leaderboard as a document, with its charts and its files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from dialectgap.analysis.gap import Gap, Row, gap_values
from dialectgap.analysis.leaderboard.boards import Board, Standing
from dialectgap.analysis.scored import scored_in
from dialectgap.report.appendix import subject_of
from dialectgap.report.document import (
    BOTH_SIDES,
    Cell,
    Chart,
    Files,
    HeatMap,
    Paragraph,
    Plot,
    Section,
    both_sides,
    paragraphs,
)
from dialectgap.report.leaderboard import wording
from dialectgap.report.leaderboard.latex import leaderboard_latex
from dialectgap.report.phrases import capitalised, points
from dialectgap.report.render.formats import as_csv, as_markdown
from dialectgap.report.render.page import LEADERBOARD, Page
from dialectgap.report.table import Table
from dialectgap.runs.run import load_runs
from dialectgap.storage.files import slug

_DARKEST_GAP = 5
"""The smallest gap, in points, that can get the darkest colour, so that tiny ones look mild."""


class LeaderboardPage:
    """The page in a folder. Raises InputError if one is there that is not as it was written."""

    def __init__(self, folder: Path) -> None:
        self._page = Page(folder, LEADERBOARD)

    def write(self, boards: Sequence[Board], values: Mapping[str, Any]) -> Markup:
        """Write the page and its files, and return its content for use in another page.

        `values` are those of `--json`.
        """
        left_out = [f"{each['run']}: {each['reason']}" for each in values["left_out"]]
        reasons = Section(
            *paragraphs(left_out, "note"),
            title=f"Left out: {len(left_out)}" if left_out else "",
            role="warning",
            layout="unfolded" if len(left_out) < 4 else "folded",
        )
        nothing = Paragraph("No run is finished, so there is no leaderboard yet.", "note")
        document = Section(
            _files(boards, values) if boards else nothing,
            reasons,
            *(board_section(board, n, _subject(board)) for n, board in enumerate(boards, 1)),
            title=f"Leaderboard: {', '.join(board.benchmark for board in boards)}",
        )
        content = self._page.html(document)
        self._page.write(LEADERBOARD, document=document, content=content)
        return content


def board_section(board: Board, number: int = 1, subject: str = "") -> Section:
    """Return the conclusion, the table, how to read it, the charts and the notes of a board."""
    signatures = (
        Paragraph(run.signature, "signature", f"{each.system} · {run.run}")
        for each in board.standings
        for run in each.runs
    )
    notes = paragraphs(wording.system_notes(board), "note")
    return Section(
        Paragraph(subject, "note"),
        Paragraph(wording.conclusion(board), "conclusion"),
        *paragraphs(wording.differences(board)),
        *paragraphs(wording.coverage(board), "warning"),
        wording.board_table(board),
        *paragraphs(wording.warnings(board), "warning"),
        *paragraphs(wording.worst_dialects(board)),
        Paragraph(" ".join(wording.legend(board)), "note"),
        _charts(board, subject) if board.paired else None,
        *paragraphs(board.notes, "note"),
        Section(*notes, *signatures, title="Runs and their signatures", layout="folded"),
        title=board.benchmark,
        tag=wording.size_of(board),
        role="board",
        anchor=f"board-{number}",
        menu=board.benchmark,
    )


def standings_table(boards: Sequence[Board]) -> Table:
    """Return a row for each standing, whose `dialect` is "all", and one for each dialect."""
    return Table([row for b in boards for each in b.standings for row in _rows(each)])


def _rows(standing: Standing) -> Iterator[Row]:
    who = {key: getattr(standing, key) for key in ("benchmark", "system", "rank", "worst_rank")}
    who |= {"seeds": len(standing.runs), "metric": standing.metric}
    doubts = {
        "nothing_measured": standing.nothing_measured,
        "warnings": " ".join(standing.warnings),
    }
    keys: tuple[str, ...] = "accuracy", "accuracy_sd", "gap_sd", "worst_dialect", "items_left_out"
    keys += "gap_rank", "gap_worst_rank", "at_chance"
    overall = {key: getattr(standing, key) for key in keys}
    gap = gap_values(standing.gap) if standing.gap else {}
    yield {**who, "dialect": "all", **overall, **gap, **doubts}
    for dialect, each in standing.dialects.items():
        accuracy = {"accuracy": each.variant_accuracy}
        yield {**who, "dialect": dialect, **accuracy, **gap_values(each), **doubts}


def _files(boards: Sequence[Board], values: Mapping[str, Any]) -> Files:
    texts = {
        "tex": leaderboard_latex(boards),
        "csv": as_csv(standings_table(boards)),
        "md": "\n".join(as_markdown(wording.board_table(each)) for each in boards),
        "json": json.dumps(values, indent=2),
    }
    contents = {f"tables/leaderboard.{end}": text.encode() for end, text in texts.items()}
    return Files("The whole leaderboard", contents)


def _subject(board: Board) -> str:
    """Return the board's language and task, from the first of its runs."""
    run = board.standings[0].runs[0]
    held = scored_in(load_runs(Path(run.run), partly=True)).values()
    own = (each for each in held if each.signed.signature == run.signature)
    return next(map(subject_of, own), "")


def _gap_cell(standing: Standing, gap: Gap, darkest: float) -> Cell:
    text = points(gap.points) + wording.star(standing, gap)
    if gap.low is None:
        return Cell(f"({text})")
    return Cell(text, "orange" if gap.points > 0 else "blue", abs(gap.points) / darkest)


def _charts(board: Board, subject: str) -> Section:
    standings, metric, words = board.standings, capitalised(board.metric), wording.words_on(board)
    name, marks = f"leaderboard-{slug(board.benchmark).lower()[:55]}", wording.marks_in(standings)
    every_gap = [gap for each in standings for gap in each.dialects.values()]
    darkest = max([_DARKEST_GAP, *(abs(gap.points) for gap in every_gap if gap.low is not None)])
    unsure = ["In brackets: too little data for an interval."] * any(
        g.low is None for g in every_gap
    )
    gaps, scores, both = [], [], []
    for each in standings:
        system, dialects = f"{each.system} {wording.mark(each)}".strip(), each.dialects.values()
        gaps.append((system, [_gap_cell(each, gap, darkest) for gap in dialects]))
        scores.append((system, [Cell(points(gap.variant_accuracy)) for gap in dialects]))
        if each.gap:
            both.append(both_sides(system, each.gap.standard_accuracy, each.gap.variant_accuracy))
    headings = ["System", *standings[0].dialects]
    pairs = "Pairs", [Cell(f"{gap.pairs:,}") for gap in standings[0].dialects.values()]
    key = f"In points. Orange is worse in dialect, and blue better. {wording.CLEAR}"
    note = " ".join([key if words.has_verdicts else "In percent of the answers.", *unsure, *marks])
    title = f"The {words.gap} in each dialect"
    gap_map = Chart(
        [HeatMap(note, headings, [*gaps, pairs])], (), f"{name}-dialects", title, subject
    )
    if not words.has_verdicts:  # Without labels, the other charts would say the same again.
        return Section(gap_map, role="columns")
    note = "Compare systems within a column. Two dialects may have different sentences."
    score_map = HeatMap(note, headings, [*scores, pairs])
    plot = Plot(" ".join([capitalised(words.measure), *marks]), both)
    return Section(
        gap_map,
        Chart([score_map], title=f"{metric} in each dialect"),
        Chart([plot], BOTH_SIDES, f"{name}-accuracy", "Standard against dialect", subject),
        role="columns",
    )
