"""What a result says, apart from how it is drawn: paragraphs, tables and charts in sections.

The terminal and the pages render the same blocks. The terminal leaves out links, charts, files and
folded sections. A `role` names what a block is for, and is its class in the pages' style sheets.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from math import ceil, floor, log10
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ALL
from dialectgap.report.phrases import points
from dialectgap.report.table import Table

if TYPE_CHECKING:
    from rich.console import RenderableType

Colour = Literal["blue", "orange", "green", "pink", "amber", "grey"]
Shape = Literal["circle", "square", "diamond", "range", "bar", "unbounded"]
Role = Literal["body", "title", "headline", "conclusion", "note", "warning", "command", "signature"]

MOST_CHART_ROWS = 21
_MOST_TICK_STEPS = 5
_COLOURS: tuple[Colour, ...] = "orange", "blue", "green", "pink", "amber"
_POINT_SHAPES: tuple[Shape, ...] = "circle", "square", "diamond"


class Span(NamedTuple):
    """A part of a paragraph that is a link, or has a look of its own."""

    text: str
    link: str = ""
    role: Literal["", "strong", "small", "edit"] = ""


@dataclass(frozen=True)
class Paragraph:
    """A text. A `label`, such as "How sure", stands before it."""

    content: str | Sequence[str | Span]
    role: Role = "body"
    label: str = ""

    @property
    def spans(self) -> list[Span]:
        """The content, as spans only."""
        parts = [self.content] if isinstance(self.content, str) else self.content
        return [Span(part) if isinstance(part, str) else part for part in parts]


@dataclass(frozen=True)
class Mark:
    """A point at `start`, a range or a bar from `start` to `end`, or a line without bounds."""

    shape: Shape
    colour: Colour
    start: float = 0
    end: float = 0
    hollow: bool = False


_UNBOUNDED = Mark("unbounded", "grey")
"""It runs off both ends of the axis, since a lone point would look the most certain of all."""


@dataclass(frozen=True)
class PlotRow:
    """A row of a plot. One without a name belongs with the row above."""

    name: str
    marks: Sequence[Mark]
    value: str = ""
    remark: str = ""
    link: str = ""

    @property
    def is_total(self) -> bool:
        """Whether the row is that of all groups together."""
        return self.name == ALL


class Plot:
    """Rows on one axis with round ticks, and a vertical line at `reference`."""

    def __init__(self, measure: str, rows: Sequence[PlotRow], reference: float | None = None):
        self.measure, self.rows, self.reference = measure, rows, reference
        marks = [mark for row in rows for mark in row.marks]
        values = [mark.start for mark in marks] + ([] if reference is None else [reference])
        values += [mark.end for mark in marks if mark.shape in ("range", "bar")]
        self.ticks = _round_ticks(min(values), max(values))

    def position(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Cell(NamedTuple):
    """A cell of a heat map. `strength` is how dark its colour is, from 0 to 1."""

    text: str
    colour: Colour = "blue"
    strength: float = 0


@dataclass(frozen=True)
class HeatMap:
    """Named rows of coloured cells. The first heading is that of the rows' names."""

    measure: str
    headings: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]


@dataclass(frozen=True)
class Chart:
    """Plots, one above the other, and what their marks mean. With a `name`, it is a PDF too."""

    plots: Sequence[Plot | HeatMap]
    legend: Sequence[tuple[Mark, str]] = ()
    name: str = ""
    title: str = ""
    subject: str = ""
    """The language and the task, for the PDF, which may end up far from the page."""


@dataclass(frozen=True)
class Files:
    """Files to download, by their paths in the output folder."""

    title: str
    contents: Mapping[str, bytes]


@dataclass(frozen=True)
class ExampleBrowser:
    """The filters and the list of pairs. examples.py describes `data`."""

    data: Mapping[str, object] = field(repr=False)


class Section:
    """Blocks under a title, if any. Those that are None or have no text are left out.

    `tag` is small print beside the title, `anchor` the section's address in a page, and `menu` its
    entry in the page's menu.
    """

    def __init__(
        self,
        *blocks: "Block | None",
        title: str = "",
        tag: str = "",
        role: str = "",
        layout: Literal["plain", "list", "folded", "unfolded"] = "plain",
        anchor: str = "",
        menu: str = "",
    ) -> None:
        self.blocks = [block for block in blocks if block and not _is_empty(block)]
        self.title, self.tag, self.role, self.layout = title, tag, role, layout
        self.anchor, self.menu = anchor, menu

    def __rich__(self) -> "RenderableType":
        """Let a rich console print the section."""
        from dialectgap.report.render.terminal import renderable

        return renderable(self)


Block: TypeAlias = Paragraph | Table | Chart | Files | ExampleBrowser | Section


def _is_empty(block: Block) -> bool:
    if isinstance(block, Paragraph):
        return not block.content
    return isinstance(block, Section) and not (block.blocks or block.title)


def paragraphs(texts: Iterable[str], role: Role = "body") -> list[Paragraph]:
    """Return a paragraph for each text."""
    return [Paragraph(text, role) for text in texts]


def interval_chart(
    series: Mapping[str, Mapping[str, Row]],
    measure: str,
    name: str = "",
    title: str = "",
    subject: str = "",
) -> Chart:
    """Return each group's `points` with its `low` and `high`, for one or several named series.

    A row may also have a `remark`, a `link`, `hollow` and, if the series has no name, a `colour`.
    """
    groups = list(dict.fromkeys(group for each in series.values() for group in each))
    looks = dict(zip(series, zip(cycle(_POINT_SHAPES), cycle(_COLOURS)), strict=False))
    rows = []
    for group in groups[:MOST_CHART_ROWS]:
        having = [(key, each[group]) for key, each in series.items() if group in each]
        for n, (key, row) in enumerate(having):
            shape, colour = looks[key]
            colour, is_open = colour if key else row.get("colour", colour), row["low"] is None
            point = Mark(shape, colour, row["points"], hollow=is_open or row.get("hollow", False))
            line = _UNBOUNDED if is_open else Mark("range", colour, row["low"], row["high"])
            marks = [line, point]
            remark, link = row.get("remark", "cannot tell" * is_open), row.get("link", "")
            rows.append(PlotRow("" if n else group, marks, points(row["points"]), remark, link))
    legend = [(Mark(*look), key) for key, look in looks.items() if key]
    if any(_UNBOUNDED in row.marks for row in rows):
        legend.append((_UNBOUNDED, "No interval: too little data"))
    return Chart([Plot(measure, rows, reference=0)], legend, name, title, subject)


BOTH_SIDES = (
    (Mark("circle", "blue", hollow=True), "Standard"),
    (Mark("circle", "orange"), "Dialect"),
)
"""The legend for rows of `both_sides`."""


def both_sides(name: str, standard: float, variant: float) -> PlotRow:
    """Return a row with a figure in the standard and in dialect, joined by a line."""
    marks = [
        Mark("range", "grey", min(standard, variant), max(standard, variant)),
        Mark("circle", "blue", standard, hollow=True),
        Mark("circle", "orange", variant),
    ]
    return PlotRow(name, marks, f"{standard:.1f} → {variant:.1f}")


def _round_ticks(least: float, most: float) -> list[float]:
    """Return ticks that cover a range. For percentages they stay within 0 and 100."""
    if most - least < 1:
        least, most = (most - 1, most) if most >= 1 else (least, least + 1)
    unit = 10 ** floor(log10((most - least) / _MOST_TICK_STEPS))
    for step in (unit * each for each in (1, 2, 5, 10, 20)):
        first, last = floor(least / step + 1e-9), ceil(most / step - 1e-9)
        if last - first <= _MOST_TICK_STEPS:
            break
    return [n * step for n in range(first, last + 1)]
