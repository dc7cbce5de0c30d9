"""The one LaTeX table: a row for each system, and as much of each benchmark as fits a page.

It needs what the other tables need: booktabs, T1 fonts and, if it takes several pages, longtable.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from dialectgap.analysis.leaderboard.boards import Board, Standing
from dialectgap.report.formats import latex_text
from dialectgap.report.leaderboard import wording
from dialectgap.report.phrases import interval, points
from dialectgap.stats.intervals import is_clear

# In points. The article class has a smaller page than any conference's.
_PAGE_WIDTH, _PAGE_HEIGHT, _CAPTION = 345, 550, 35
_BETWEEN, _NARROWEST_NAME, _NARROWEST_GROUP = 5, 90, 30
_LEADING = 1.1
_SLACK, _MOST_BOARDS = 4, 5
_SIGNS = re.compile(rf"\{{\*\}}|[{wording.NO_GAP}{wording.WARNED}]")
_BREAKS = re.compile(r"[^/_\s-]{1,12}[/_\s-]*|[/_\s-]+")


@dataclass(frozen=True)
class _Column:
    heading: str
    cell: Callable[[Standing], str]
    is_text: bool = False


def _gap(standing: Standing) -> str:
    if not (gap := standing.gap):
        return ""
    return points(gap.points) + "*" * (is_clear(gap.p) and not standing.nothing_measured)


_RANK = _Column("Rank", wording.places)
_STANDARD = _Column("Std.", lambda s: points(s.gap.standard_accuracy) if s.gap else "")
_DIALECT = _Column("Dial.", lambda s: wording.accuracy_of(s) + wording.mark(s))
_MEAN = _Column("Dial.", lambda s: points(s.accuracy) + wording.mark(s))
_ALONE = _Column("Score", _DIALECT.cell)
_GAP = _Column("Gap", _gap)
_INTERVAL = _Column("95% interval", lambda s: interval(s.gap.low, s.gap.high) if s.gap else "")
_WORST = _Column("Worst dialect", wording.worst_of, is_text=True)
_CHOICES = (
    (_RANK, _STANDARD, _DIALECT, _GAP, _INTERVAL, _WORST),
    (_RANK, _STANDARD, _DIALECT, _GAP, _INTERVAL),
    (_RANK, _STANDARD, _DIALECT, _GAP),
    (_RANK, _DIALECT, _GAP),
    (_MEAN, _GAP),
    (_MEAN,),
)
_RANKED = _DIALECT, _MEAN, _ALONE
_MEANINGS = {
    _STANDARD: "Std.: accuracy (%) on the standard originals.",
    **dict.fromkeys((_DIALECT, _MEAN), "Dial.: accuracy (%) in dialect, each source counted once."),
    _ALONE: "Score: accuracy (%) on a benchmark without variants.",
    _GAP: "Gap: the paired loss in dialect, in points; * marks a clear one.",
    _WORST: "Worst dialect: the one with the largest gap.",
    _RANK: "Rank: the places that the tests leave open.",
}
_BOLD = "Bold: no system is clearly better, by paired tests with Holm's correction."


def leaderboard_latex(boards: Sequence[Board]) -> str:
    """Return the table with the most columns that fit. Past five benchmarks, there are several."""
    parts = (boards[at : at + _MOST_BOARDS] for at in range(0, len(boards), _MOST_BOARDS))
    return "\n".join(_best_layout(part).source() for part in parts)


def _best_layout(boards: Sequence[Board]) -> "_Layout":
    readable = [*product(_CHOICES[:-1], (9, 8, 7))]
    last_resorts = [(_CHOICES[-2], 6), *((_CHOICES[-1], size) for size in (8, 7, 6))]
    layouts = [_Layout(boards, columns, size) for columns, size in readable + last_resorts]
    narrow = [
        each for each in layouts if each.name_width >= min(_NARROWEST_NAME, each.longest_name)
    ]
    return next((each for each in narrow if each.fits_a_page()), (narrow or layouts[-1:])[0])


@dataclass(frozen=True)
class _Layout:
    boards: Sequence[Board]
    wanted: Sequence[_Column]
    size: int
    """The font's, in points."""

    def columns(self, board: Board) -> Sequence[_Column]:
        if not board.paired:
            return [*(column for column in self.wanted if column is _RANK), _ALONE]
        several = len(board.standings[0].dialects) > 1
        return [column for column in self.wanted if several or column is not _WORST]

    @cached_property
    def systems(self) -> Mapping[str, Mapping[str, Standing]]:
        """Each system's standings by benchmark, in the order of the first benchmark that has it."""
        systems: dict[str, dict[str, Standing]] = {}
        for each in (each for board in self.boards for each in board.standings):
            systems.setdefault(each.system, {})[each.benchmark] = each
        return systems

    def width(self, text: str) -> float:
        """Estimate a text's width in Computer Modern, which is wider than Times."""
        return sum(map(_digits_wide, text)) * (1.75 + 0.32 * self.size)

    def group_width(self, board: Board) -> float:
        def widest(column: _Column) -> float:
            bold = 1.16 if column in _RANKED else 1
            texts = (column.cell(each) for each in board.standings)
            cells = (bold * self.width(t if column.is_text else t.rstrip("*†‡")) for t in texts)
            return max(self.width(column.heading), *cells)

        return max(_NARROWEST_GROUP, sum(widest(c) + _BETWEEN for c in self.columns(board)))

    @cached_property
    def name_width(self) -> float:
        return (
            _PAGE_WIDTH - _SLACK - sum(self.group_width(board) + _BETWEEN for board in self.boards)
        )

    @cached_property
    def longest_name(self) -> float:
        return max(map(self.width, ["System", *self.systems]))

    def lines(self, text: str, room: float) -> int:
        lines, used, room = 1, 0.0, 0.95 * room - self.width("m")  # Further lines are indented.
        for width in map(self.width, _BREAKS.findall(text)):
            lines, used = (lines + 1, width) if used + width > room else (lines, used + width)
        return lines

    def fits_a_page(self) -> bool:
        wrapped = [name for name in self.systems if self.width(name) > self.name_width]
        lines = len(self.systems) + sum(self.lines(name, self.name_width) - 1 for name in wrapped)
        lines += max(self.lines(b.benchmark, self.group_width(b) - _BETWEEN) for b in self.boards)
        lines += 1 + self.lines(self.note(), _PAGE_WIDTH)
        return lines * self.size * _LEADING + 25 + _CAPTION <= _PAGE_HEIGHT

    def note(self) -> str:
        shown = {column for board in self.boards for column in self.columns(board)}
        standings = [each for board in self.boards for each in board.standings]
        parts = [*(meaning for column, meaning in _MEANINGS.items() if column in shown), _BOLD]
        if any(each.accuracy_sd is not None for each in standings):
            parts.append("Seeds are averaged.")
            parts += [wording.SEEDS] * bool(shown & {_DIALECT, _ALONE})
        parts += wording.marks_in(standings)
        parts += ["–: not run."] * (len(standings) < len(self.systems) * len(self.boards))
        for board in self.boards:
            common = " in common" if board.lacking else ""
            metric = "" if board.metric == "accuracy" else f"; {board.metric}, not accuracy"
            parts.append(f"{board.benchmark}: {wording.size_of(board)}{common}{metric}.")
        return " ".join(parts)

    def source(self) -> str:
        font = rf"\fontsize{{{self.size}}}{{{self.size * _LEADING:.1f}}}\selectfont"
        spare = max(0, self.name_width - self.longest_name)
        between = _BETWEEN + min(7, spare / sum(len(self.columns(b)) for b in self.boards))
        look = font + rf"\setlength{{\tabcolsep}}{{{between / 2:.1f}pt}}"
        caption = r"\caption{Systems ranked by accuracy in dialect.}"
        note = rf"\par\smallskip\noindent{{\raggedright {_breakable(self.note())}\par}}"
        head, rows = list(self._head()), [*map(self._row, self.systems), r"\bottomrule"]
        if self.fits_a_page():
            lines = [r"\begin{table*}[tp]", rf"\centering{{{look}"]
            lines += [rf"\begin{{tabular}}{{{self._shape()}}}", *head, *rows, r"\end{tabular}"]
            lines += [note + "}", caption, r"\end{table*}"]
        else:
            lines = [f"{{{look}", rf"\begin{{longtable}}{{{self._shape()}}}", caption + r" \\"]
            lines += [*head, r"\endfirsthead", *head, r"\endhead", *rows, r"\end{longtable}"]
            lines += [note + "}"]
        return "\n".join([*lines, ""])

    def _shape(self) -> str:
        taken = round(_PAGE_WIDTH - self.name_width)
        wraps = self.longest_name > self.name_width
        name = rf"p{{\dimexpr\linewidth-{taken}pt\relax}}" if wraps else "l"
        groups = ("".join("rl"[c.is_text] for c in self.columns(b)) for b in self.boards)
        return "@{}" + rf"@{{\hspace{{{2 * _BETWEEN}pt}}}}".join([name, *groups]) + "@{}"

    def _head(self) -> Iterator[str]:
        names, rules, first = [""], [], 2
        for board in self.boards:
            span, room = len(self.columns(board)), round(self.group_width(board) - _BETWEEN)
            box = rf"\parbox[b]{{{room}pt}}{{\centering {_breakable(board.benchmark)}}}"
            # On its first pass, longtable would widen the table by the heading's width.
            box = box if self.fits_a_page() else rf"\makebox[0pt]{{{box}}}"
            after = "" if board is self.boards[-1] else rf"\hspace{{{2 * _BETWEEN}pt}}"
            names.append(rf"\multicolumn{{{span}}}{{@{{}}c@{{{after}}}}}{{{box}}}")
            trim = rf"(r{{{2 * _BETWEEN}pt}})" if after else ""
            rules.append(rf"\cmidrule{trim}{{{first}-{first + span - 1}}}")
            first += span
        headings = (latex_text(column.heading) for b in self.boards for column in self.columns(b))
        yield r"\toprule"
        yield " & ".join(names) + r" \\"
        yield "".join(rules)
        yield " & ".join(["System", *headings]) + r" \\"
        yield r"\midrule"

    def _row(self, system: str) -> str:
        cells = [rf"\raggedright\hangindent=1em {_breakable(system)}"]
        if self.longest_name <= self.name_width:
            cells = [latex_text(system)]
        for board in self.boards:
            standing = self.systems[system].get(board.benchmark)
            cells += [_cell(c, standing, board) if standing else "--" for c in self.columns(board)]
        return " & ".join(cells) + r" \\"


def _cell(column: _Column, standing: Standing, board: Board) -> str:
    text = latex_text(column.cell(standing))
    if not column.is_text:
        # The signs hang in the margin, so that the digits stay in line.
        text = _SIGNS.sub(r"\\rlap{\g<0>}", text.replace("-", "$-$"))
    is_first = column in _RANKED and standing.rank == 1 and len(board.standings) > 1
    return rf"\textbf{{{text}}}" if is_first else text


def _breakable(text: str) -> str:
    """Escape a text, and let a line end after `/`, `_` or a dozen letters."""
    parts = [latex_text(part) for part in _BREAKS.findall(unicodedata.normalize("NFC", text))]
    ends = (part + ("" if part[-1] in " -" else r"\allowbreak{}") for part in parts[:-1])
    return "".join([*ends, *parts[-1:]])


def _digits_wide(character: str) -> float:
    if unicodedata.east_asian_width(character) == "W":
        return 2
    if character.isupper() or character in "mw+±%&@#_=<>-":
        return 0.7 if character in "I-" else 1.6
    return 0.6 if character in " .,:;[]()'ijlf" else 1 if character.isdigit() else 1.03
