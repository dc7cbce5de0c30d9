"""A chart as data: named rows with marks on a scale. parts.html and figures.py both draw it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Literal

Colour = Literal["blue", "orange", "green", "pink", "amber", "grey"]
Shape = Literal["circle", "square", "diamond", "range", "bar", "cell"]
"""The first three are points. A `cell` is a bar with a text, as in a confusion matrix."""

_MOST_STEPS = 5


@dataclass(frozen=True)
class Mark:
    """A point at `start`, or a span from `start` to `end`."""

    shape: Shape
    colour: Colour
    start: float = 0
    end: float = 0
    hollow: bool = False
    text: str = ""
    shade: float = 0
    """How dark a cell is, from 0 to 1."""


@dataclass(frozen=True)
class Line:
    """A row of a plot. One without a name belongs with the row above."""

    name: str
    marks: Sequence[Mark]
    value: str = ""
    remark: str = ""
    link: str = ""
    is_total: bool = False


@dataclass(frozen=True)
class Scale:
    """The ends of an axis, and the text at each of its ticks."""

    low: float
    high: float
    ticks: Mapping[float, str]
    has_grid: bool = True

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Plot:
    """Rows on one scale, with a vertical rule at `reference`."""

    measure: str
    lines: Sequence[Line]
    scale: Scale
    reference: float | None = None


@dataclass(frozen=True)
class Chart:
    """Plots, one above the other, and what their marks mean."""

    plots: Sequence[Plot]
    legend: Sequence[tuple[Mark, str]] = ()


def plot_of(
    measure: str,
    lines: Sequence[Line],
    reference: float | None = None,
    covers: Iterable[float] = (),
) -> Plot:
    """Return a plot whose scale has room for the marks, the reference and `covers`."""
    marks = [mark for line in lines for mark in line.marks]
    values = [*covers, *(mark.start for mark in marks)]
    values += [mark.end for mark in marks if mark.shape in ("range", "bar")]
    values += [] if reference is None else [reference]
    return Plot(measure, lines, _scale(min(values), max(values)), reference)


def _scale(least: float, most: float) -> Scale:
    """Return a scale with round ticks. For percentages it stays within 0 and 100."""
    if most - least < 1:
        least, most = (most - 1, most) if most >= 1 else (least, least + 1)
    unit = 10 ** floor(log10((most - least) / _MOST_STEPS))
    for step in (unit * each for each in (1, 2, 5, 10, 20)):
        first, last = floor(least / step + 1e-9), ceil(most / step - 1e-9)
        if last - first <= _MOST_STEPS:
            break
    ticks = {n * step: f"{n * step:zg}".replace("-", "−") for n in range(first, last + 1)}
    return Scale(first * step, last * step, ticks)
