"""Charts as PDF figures, for papers and slides."""

import logging
import textwrap
from collections.abc import Mapping
from math import cos, pi, sin

from dialectgap.report.chart import Chart, Line, Mark, Plot
from dialectgap.report.pdf import Canvas, Rgb, text_width
from dialectgap.report.phrases import listed, one_line

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ as well.
_HEX = {"blue": "0072b2", "orange": "d55e00", "green": "009e73", "pink": "cc79a7"}
_HEX |= {"amber": "e69f00", "grey": "8a919e", "ink": "1c1f24", "muted": "5a6270"}
_HEX |= {"rule": "e3e5e9", "wash": "f1f3f6", "white": "ffffff"}
_RGB = {name: tuple(part / 255 for part in bytes.fromhex(code)) for name, code in _HEX.items()}
_CORNERS = {"circle": (24, 0, 3.0), "square": (4, 0.5, 3.9), "diamond": (4, 0, 3.9)}
"""Each point's number of corners, how far it is turned, and its radius."""

# In points.
_TRACK, _ROW, _PAD, _TEXT, _SMALL = 190, 17, 10, 8.5, 7.5
_LONGEST_NAME = 32


def as_pdfs(charts: Mapping[str, Chart]) -> dict[str, bytes]:
    """Return a PDF file for each chart, under the same name."""
    drawn = {name: _Figure(chart).canvas for name, chart in charts.items()}
    if lacking := [name for name, canvas in drawn.items() if canvas.lacks_letters]:
        log.warning(f"The font of {listed(lacking)} lacks some letters. The page shows them.")
    return {name: canvas.file() for name, canvas in drawn.items()}


class _Figure:
    """Draws a chart from the top down, in columns for names, marks, values and remarks."""

    def __init__(self, chart: Chart) -> None:
        lines = [line for plot in chart.plots for line in plot.lines]
        names, values, remarks = (
            max(text_width(text, _TEXT) for text in column)
            for column in zip(*((_short(x.name), x.value, x.remark) for x in lines), strict=True)
        )
        self._left = names + 2 * _PAD
        self._values = self._left + _TRACK + _PAD + values
        self.canvas = Canvas(self._values + remarks + _PAD * (1.5 if remarks else 0.5))
        self._legend(chart)
        for plot in chart.plots:
            self._plot(plot)

    def _down(self, height: float) -> float:
        """Make room for a row, and return the height of its middle."""
        self.canvas.height += height
        return self.canvas.height - height / 2

    def _legend(self, chart: Chart) -> None:
        x, y = self.canvas.width, 0.0
        for mark, name in chart.legend:
            text = _short(name, int(self.canvas.width / 5))
            width = text_width(text, _SMALL) + 2.5 * _PAD
            if x + width > self.canvas.width:
                x, y = _PAD, self._down(_ROW - 3)
            self._mark(mark, x - 4 * (mark.shape == "bar"), x + 4, y)
            self.canvas.text(text, (x + 8, y), _SMALL, _RGB["ink"])
            x += width

    def _plot(self, plot: Plot) -> None:
        self._down(4)
        for line in plot.lines:
            self._line(plot, line, self._down(_ROW))
        y = self._down(_ROW - 3)
        for value, text in plot.scale.ticks.items():
            self.canvas.text(text, (self._x(plot, value), y), _SMALL, _RGB["muted"], 0.5)
        for text in textwrap.wrap(one_line(plot.measure), 48):
            middle = self._left + _TRACK / 2, self._down(10)
            self.canvas.text(text, middle, _SMALL, _RGB["muted"], 0.5)
        self._down(6)

    def _x(self, plot: Plot, value: float) -> float:
        return self._left + _TRACK * plot.scale.share(value)

    def _line(self, plot: Plot, line: Line, y: float) -> None:
        if line.is_total:
            self._box(0, self.canvas.width, y, _ROW, _RGB["wash"])
        rules = dict.fromkeys(plot.scale.ticks if plot.scale.has_grid else (), "rule")
        for value, colour in (rules | {plot.reference: "ink"}).items():
            if value is not None:
                x = self._x(plot, value)
                self._box(x - 0.3, x + 0.3, y, _ROW, _RGB[colour])
        for mark in line.marks:
            self._mark(mark, self._x(plot, mark.start), self._x(plot, mark.end), y)
        self.canvas.text(_short(line.name), (self._left - _PAD, y), _TEXT, _RGB["ink"], 1)
        self.canvas.text(line.value, (self._values, y), _TEXT, _RGB["ink"], 1)
        self.canvas.text(line.remark, (self._values + _PAD, y), _TEXT, _RGB["muted"])

    def _mark(self, mark: Mark, start: float, end: float, y: float) -> None:
        colour = _RGB[mark.colour]
        if mark.shape == "range":
            self._box(start, end, y, 2.5, _tint(colour, 0.55))
        elif mark.shape == "bar":
            self._box(start, end, y, 9, colour)
        elif mark.shape == "cell":
            self._box(start + 0.5, end - 0.5, y, _ROW - 1, _tint(colour, 0.05 + 0.5 * mark.shade))
            self.canvas.text(mark.text, ((start + end) / 2, y), _SMALL, _RGB["ink"], 0.5)
        else:
            corners, turn, radius = _CORNERS[mark.shape]
            angles = (2 * pi * (n + turn) / corners for n in range(corners))
            outline = [(start + radius * cos(a), y + radius * sin(a)) for a in angles]
            self.canvas.polygon(outline, _RGB["white"] if mark.hollow else colour, colour)

    def _box(self, left: float, right: float, y: float, height: float, colour: Rgb) -> None:
        top, bottom = y - height / 2, y + height / 2
        self.canvas.polygon([(left, top), (right, top), (right, bottom), (left, bottom)], colour)


def _tint(colour: Rgb, strength: float) -> Rgb:
    return tuple(1 - strength * (1 - part) for part in colour)


def _short(name: str, longest: int = _LONGEST_NAME) -> str:
    """Return a name on one line. Names that are alike mostly differ at the end, so that stays."""
    line, half = one_line(name), longest // 2
    return line if len(line) <= longest else f"{line[: half - 1]}…{line[-half:]}"
