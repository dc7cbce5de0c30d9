"""The leaderboard in LaTeX: a row for each system, and fixed columns for each benchmark.

Two benchmarks fit the article class's page, which is narrower than any conference's. A table needs
booktabs, T1 fonts and, if it takes several pages, longtable.
"""

import re
import unicodedata
from collections.abc import Sequence
from math import ceil

from dialectgap.analysis.leaderboard.boards import Board, Standing
from dialectgap.report.leaderboard import wording
from dialectgap.report.phrases import interval, points
from dialectgap.report.render.formats import (
    MOST_LINES_A_PAGE,
    latex_number,
    latex_row,
    latex_table,
    latex_text,
)

_BOARDS_A_TABLE = 2
# In points: the page, a letter, a benchmark's columns, and what seeds and intervals add to those.
_PAGE, _LETTER, _FIGURES, _SEEDS, _INTERVAL = 345, 4.6, 106, 26, 62
_SECOND_DECIMALS, _GAP_RANK = 8, 42
_GAP_RANK_HEADING = "Gap rank"
_LOOK = r"\footnotesize\setlength{\tabcolsep}{3pt}"
_GAP_COLUMNS = (
    "Std., Dial.: the score in the standard and in dialect, which is ranked. Gap: the paired loss, "
    "with each source counted once; * marks a clear one."
)
_BREAKS = re.compile(r"[^/_\s-]{1,10}[/_\s-]*|[/_\s-]+")


def leaderboard_latex(boards: Sequence[Board]) -> str:
    """Return a table for each two benchmarks. One for a single benchmark has intervals too."""
    starts = range(0, len(boards), _BOARDS_A_TABLE)
    return "\n".join(_table(boards[at : at + _BOARDS_A_TABLE]) for at in starts)


def _table(boards: Sequence[Board]) -> str:
    systems: dict[str, list[str]] = {each.system: [] for b in boards for each in b.standings}
    names, rules, headings = [""], [], ["System"]
    for board in boards:
        columns = [_cells(each, board, is_alone=not boards[1:]) for each in board.standings]
        own = list(columns[0])
        name = rf"\parbox[b]{{{22 * len(own)}pt}}{{\centering {_breakable(board.benchmark)}}}"
        # The box has no width, or longtable would widen the table by it on its first pass.
        names.append(rf"\multicolumn{{{len(own)}}}{{c}}{{\makebox[0pt]{{{name}}}}}")
        rules.append(rf"\cmidrule(l){{{len(headings) + 1}-{len(headings) + len(own)}}}")
        headings += own
        rows = {s.system: [*c.values()] for s, c in zip(board.standings, columns, strict=True)}
        for system, cells in systems.items():
            cells += rows.get(system, ["--"] * len(own))
    seeded = sum(any(each.accuracy_sd is not None for each in b.standings) for b in boards)
    taken = _FIGURES * len(boards) + _SEEDS * seeded + _INTERVAL * (len(boards) == 1)
    taken += _SECOND_DECIMALS * sum(wording.decimals_on(board) == 2 for board in boards)
    taken += _GAP_RANK * (_GAP_RANK_HEADING in headings)
    lines = sum(ceil(_LETTER * len(system) / (_PAGE - taken)) for system in systems)
    wraps = lines > len(systems)
    start = r"\raggedright\hangindent=1em " if wraps else ""
    body = [latex_row([start + _breakable(system), *cells]) for system, cells in systems.items()]
    first = rf"p{{\dimexpr\linewidth-{taken}pt\relax}}" if wraps else "l"
    shape = f"@{{}}{first}{'r' * (len(headings) - 1)}@{{}}"
    head = [latex_row(names), "".join(rules), latex_row(list(map(latex_text, headings)))]
    caption = latex_text(_caption(boards, len(systems)))
    return latex_table(shape, head, body, caption, is_long=lines > MOST_LINES_A_PAGE, look=_LOOK)


def _cells(standing: Standing, board: Board, *, is_alone: bool) -> dict[str, str]:
    """Return a system's cells by their headings. A board that is alone has room for more."""
    words, (standard, score) = wording.words_on(board), wording.scores_of(standing, board)
    score = latex_number(score) + _hanging(wording.mark(standing))
    if standing.rank == 1 and len(board.standings) > 1:
        score = rf"\textbf{{{score}}}"
    cells = {"Rank": wording.places(standing.rank, standing.worst_rank)}
    if not (gap := standing.gap):
        return cells | {"Score": score}
    cells |= {"Std.": standard, "Dial.": score} if words.standard else {words.variant: score}
    size = latex_number(points(gap.points))
    if wording.ranks_gaps(board) and standing.gap_rank == 1 and not board.higher_in_standard:
        size = rf"\textbf{{{size}}}"
    cells[words.heading] = size + _hanging(wording.star(standing, gap))
    if is_alone:
        cells[words.interval] = latex_number(interval(gap.low, gap.high))
    if is_alone and wording.ranks_gaps(board):
        cells[_GAP_RANK_HEADING] = wording.places(standing.gap_rank, standing.gap_worst_rank)
    return cells


def _hanging(sign: str) -> str:
    """Return a sign that takes no room, so that the digits of a column stay in line."""
    return rf"\rlap{{{sign}}}" if sign else ""


def _caption(boards: Sequence[Board], systems: int) -> str:
    standings = [each for board in boards for each in board.standings]
    parts = ["The systems, ranked."]
    parts += ["Rank: the places that paired tests, with Holm's correction, leave open."]
    parts.append("Bold: no system is clearly ahead.")
    for words in {w.gap: w for b in boards if b.paired for w in [wording.words_on(b)]}.values():
        parts.append(_GAP_COLUMNS if words.has_verdicts else f"{words.legend} {words.limit}")
    parts += [wording.NO_GAP_RANK] * (len(boards) == 1 and wording.lacks_gap_ranks(boards[0]))
    parts += [wording.SEEDS] * any(each.accuracy_sd is not None for each in standings)
    parts += wording.marks_in(standings)
    parts += ["–: not run."] * (len(standings) < systems * len(boards))
    for board in boards:
        common = " in common" if board.lacking else ""
        measure = wording.words_on(board).measure
        parts.append(f"{board.benchmark}: {measure} on {wording.size_of(board)}{common}.")
        if board.higher_in_standard:
            parts.append("Its smallest gap comes mostly from a lower standard score.")
    return " ".join(parts)


def _breakable(text: str) -> str:
    """Escape a text, and let a line end after `/` or `_` or, if it must, within a long word."""
    parts = _BREAKS.findall(unicodedata.normalize("NFC", text))
    breaks = {" ": "", "-": "", "/": r"\allowbreak{}", "_": r"\allowbreak{}"}
    ends = (latex_text(part) + breaks.get(part[-1], r"\penalty500{}") for part in parts[:-1])
    return "".join([*ends, *map(latex_text, parts[-1:])])
