"""Draw a chart as a PDF figure, for papers and slides.

Marks and texts go straight onto a matplotlib figure, since axes and a layout engine are slow.
"""

import io
import logging
import textwrap
import warnings
from collections.abc import Iterable
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from dialectgap.report.document import Chart, HeatMap, Mark, Plot
from dialectgap.report.phrases import one_line, with_minus

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ as well.
_COLOURS = {"blue": "#0072b2", "orange": "#d55e00", "green": "#009e73", "pink": "#cc79a7"}
_COLOURS |= {"amber": "#e69f00", "grey": "#8a919e"}
_INK, _MUTED, _GRID, _SHADED = "#1c1f24", "#5a6270", "#e3e5e9", "#f1f3f6"
_MARKERS = {"circle": ("o", 6), "square": ("s", 5.5), "diamond": ("D", 5), "bar": ("s", 7)}

# Both come with matplotlib. STIX matches a paper's Times, and embeds in under half the time.
_FONT = FontProperties(family=["STIXGeneral", "DejaVu Sans"], size=9.5)
# Several publishers refuse Type 3 fonts, which are matplotlib's default.
_SETTINGS: dict[Any, Any] = {"pdf.fonttype": 42, "text.parse_math": False}

# In points.
_AXIS, _CELL, _LINE, _ROW, _PAD = 190, 32, 13, 17, 10
_LETTERS_A_LINE, _LETTERS_A_HEADING = 48, 80


def as_pdf(chart: Chart) -> bytes:
    """Return a PDF file. It has no date, so equal charts give equal bytes."""
    file = io.BytesIO()
    with style.context(["default", _SETTINGS]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        _Drawing(chart).figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    if any("missing from font" in str(warning.message) for warning in caught):
        log.warning(
            f"The figure {chart.name} has letters that its font lacks. The page shows them."
        )
    return file.getvalue()


class _Drawing:
    """Draws a chart from the top down, and grows with it. Lengths are in points."""

    def __init__(self, chart: Chart) -> None:
        self.figure, scale = Figure(), Affine2D()
        self._points = scale + self.figure.transFigure
        names = (
            name
            for plot in chart.plots
            for name in ([r.name for r in plot.rows] if isinstance(plot, Plot) else dict(plot.rows))
        )
        self._left = _widest(map(_wrapped, names)) + 2 * _PAD
        self._width, self._height = self._left + _AXIS, 4.0
        self._heading(chart)
        self._legend(chart)
        for plot in chart.plots:
            right = self._plot(plot) if isinstance(plot, Plot) else self._heat_map(plot)
            self._width = max(self._width, right + _PAD)
            measure = _wrapped(plot.measure)
            middle = max((self._left + right) / 2, _widest([measure]) / 2 + _PAD)
            self._width = max(self._width, middle + _widest([measure]) / 2 + _PAD)
            self._text(measure, middle, self._next_row(measure), "center", _MUTED)
            self._height += 4
        self.figure.set_size_inches(self._width / 72, self._height / 72)
        scale.scale(1 / self._width, -1 / self._height).translate(0, 1)

    def _next_row(self, text: str = "") -> float:
        """Make room for a row with a text, and return the height of its middle."""
        self._height += _row_height(text)
        return self._height - _row_height(text) / 2

    def _heading(self, chart: Chart) -> None:
        lines = filter(None, [chart.title, *chart.subject.split("\n")])
        for n, text in enumerate(_wrapped(line, _LETTERS_A_HEADING) for line in lines):
            self._text(text, _PAD, self._next_row(text), "left", _MUTED if n else _INK)
            self._width = max(self._width, _widest([text]) + 2 * _PAD)

    def _legend(self, chart: Chart) -> None:
        x, y = self._width, 0.0
        for mark, name in chart.legend:
            text = _wrapped(name)
            width = _widest([text]) + 2.5 * _PAD
            if x + width > self._width:
                x, y = _PAD, self._next_row(text)
            if mark.shape == "unbounded":
                self._mark(mark, x - 2, (x := x + 20), y)
            else:
                self._point(mark, x, y)
            self._text(text, x + 7, y, "left")
            x += width
            self._width = max(self._width, x)

    def _plot(self, plot: Plot) -> float:
        """Draw columns of names, marks, values and remarks. Return where the axis ends."""

        def place(value: float) -> float:
            return self._left + _AXIS * plot.position(value)

        values = self._left + _AXIS + _PAD + _widest(with_minus(row.value) for row in plot.rows)
        right, top = values + _PAD + _widest(row.remark for row in plot.rows), self._height
        self._width = max(self._width, right + _PAD / 2)
        for row in plot.rows:
            y = self._next_row(name := _wrapped(row.name))
            if row.is_total:
                self._box(0, right + _PAD / 2, y, _ROW, _SHADED, zorder=0)
            for mark in row.marks:
                is_open = mark.shape == "unbounded"
                ends = (plot.ticks[0], plot.ticks[-1]) if is_open else (mark.start, mark.end)
                self._mark(mark, place(ends[0]), place(ends[1]), y)
            self._text(name, self._left - _PAD, y, "right")
            self._text(with_minus(row.value), values, y, "right")
            self._text(row.remark, values + _PAD, y, "left", _MUTED)
        middle, height, y = (top + self._height) / 2, self._height - top, self._next_row()
        for tick in plot.ticks:
            self._box(place(tick) - 0.3, place(tick) + 0.3, middle, height, _GRID, zorder=0.5)
            self._text(with_minus(f"{tick:zg}"), place(tick), y, "center", _MUTED)
        if plot.reference is not None:
            x = place(plot.reference)
            self._box(x - 0.3, x + 0.3, middle, height, _INK, zorder=0.5)
        return self._left + _AXIS

    def _heat_map(self, heat_map: HeatMap) -> float:
        """Draw the cells under their headings, which turn if they are long. Return their end."""
        headings = [_wrapped(heading, 22) for heading in heat_map.headings[1:]]
        width, longest = max(_CELL, _AXIS / len(headings)), _widest(headings)
        turned = longest > width - 4
        tallest = max(headings, key=_row_height)
        if turned:
            width, self._height = max(width, _row_height(tallest)), self._height + longest - _LINE
        y = self._next_row("" if turned else tallest)
        for n, heading in enumerate(headings):
            x = self._left + (n + 0.5) * width
            if turned:
                self._text(heading, x, y + _LINE / 2, "left", rotation=90, rotation_mode="anchor")
            else:
                self._text(heading, x, y, "center")
        for name, cells in heat_map.rows:
            y = self._next_row(name := _wrapped(name))
            self._text(name, self._left - _PAD, y, "right")
            for n, cell in enumerate(cells):
                x, colour = self._left + n * width, (_COLOURS[cell.colour], 0.65 * cell.strength)
                self._box(x + 0.5, x + width - 0.5, y, _row_height(name) - 1, colour)
                self._text(with_minus(cell.text), x + width / 2, y, "center")
        return self._left + len(headings) * width

    def _mark(self, mark: Mark, start: float, end: float, y: float) -> None:
        if mark.shape == "range":
            self._box(start, end, y, 2.5, (_COLOURS[mark.colour], 0.55))
        elif mark.shape == "bar":
            self._box(start, end, y, 9, _COLOURS[mark.colour])
        elif mark.shape == "unbounded":
            look: dict[str, Any] = {"color": _COLOURS[mark.colour], "transform": self._points}
            self.figure.add_artist(Line2D([start, end], [y, y], linestyle="--", **look))
            for x, arrow in ((start, "<"), (end, ">")):
                self.figure.add_artist(Line2D([x], [y], marker=arrow, markersize=4, **look))
        else:
            self._point(mark, start, y)

    def _point(self, mark: Mark, x: float, y: float) -> None:
        (marker, size), colour = _MARKERS[mark.shape], _COLOURS[mark.colour]
        point = Line2D([x], [y], marker=marker, markersize=size, transform=self._points)
        point.set(color=colour, markerfacecolor="white" if mark.hollow else colour)
        self.figure.add_artist(point)

    def _box(
        self, left: float, right: float, y: float, height: float, colour: Any, zorder: float = 1
    ) -> None:
        look: dict[str, Any] = {"facecolor": colour, "zorder": zorder, "transform": self._points}
        self.figure.add_artist(Rectangle((left, y - height / 2), right - left, height, **look))

    def _text(
        self, text: str, x: float, y: float, align: str, colour: str = _INK, **look: Any
    ) -> None:
        look |= {"ha": align, "va": "center", "color": colour, "fontproperties": _FONT}
        if text:
            self.figure.text(x, y, text, transform=self._points, **look)


def _wrapped(text: str, letters: int = _LETTERS_A_LINE) -> str:
    return "\n".join(textwrap.wrap(one_line(text), letters, break_on_hyphens=False))


def _row_height(text: str) -> float:
    return _ROW + _LINE * text.count("\n")


def _widest(texts: Iterable[str]) -> float:
    lines = {line for text in texts for line in text.splitlines()}
    widths = (text_to_path.get_text_width_height_descent(x, _FONT, False)[0] for x in lines)
    return max(widths, default=0)
