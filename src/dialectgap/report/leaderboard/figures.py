"""A board's two figures. Names are wrapped and never cut, so a figure grows with them."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.leaderboard.boards import Board
from dialectgap.report.drawing import COLOURS, GREY, INK, MUTED, WIDTH
from dialectgap.report.leaderboard import wording
from dialectgap.report.phrases import one_line
from dialectgap.stats.intervals import Floats

BETTER, WORSE = COLOURS[:2]
STRONGEST = 0.7
"""The opacity of the largest gap's colour, on which text is still easy to read."""

_MOST_DIALECTS = 16
_SMALLEST_SCALE = 5
_SIZE, _LINE, _LETTER = 8, 0.125, 0.06  # The names' points, and their inches a line and a letter.


def shades(board: Board) -> Floats:
    """Return each system's gap in each dialect, scaled to lie between -1 and 1."""
    gaps = np.array([[gap.points for gap in each.dialects.values()] for each in board.standings])
    # Without a smallest scale, tiny gaps would look alarming.
    return np.asarray(gaps / max(_SMALLEST_SCALE, np.abs(gaps).max()))


def heat_map(board: Board) -> Figure:
    """Draw the gap of each system in each dialect, or in those with most pairs."""
    dialects = board.standings[0].dialects
    largest = sorted(dialects, key=lambda name: -dialects[name].pairs)[:_MOST_DIALECTS]
    shown = {n: name for n, name in enumerate(dialects) if name in largest}
    names = [_wrapped(wording.name_of(each), 56) for each in board.standings]
    headings = [_wrapped(name, 22) for name in shown.values()]
    cell = max(0.42, min(0.9, 2.6 / len(shown)))
    upright = _width(headings) > cell
    edges = np.cumsum([0, *(_height(name) + 0.05 for name in names)])
    size = (
        _width(names) + cell * len(shown) + 0.3,
        edges[-1] + 0.55 + (_width(headings) if upright else _LINE),
    )
    figure = Figure((max(size[0], 3.4), size[1]))
    axes, middles = figure.subplots(), (edges[1:] + edges[:-1]) / 2
    colours = LinearSegmentedColormap.from_list("gap", [BETTER, "white", WORSE], 255)
    across, values = np.arange(len(shown) + 1) - 0.5, STRONGEST * shades(board)[:, list(shown)]
    axes.pcolor(across, edges, values, cmap=colours, vmin=-1, vmax=1, edgecolors="white", lw=1)
    for y, each in zip(middles, board.standings, strict=True):
        for x, name in enumerate(shown.values()):
            text = wording.dialect_gap(each, each.dialects[name]).replace("-", "−")
            axes.text(x, y, text, ha="center", va="center", size=_SIZE, in_layout=False)
    axes.set_yticks(middles, names, size=_SIZE, linespacing=1)
    axes.set_xticks(range(len(shown)), headings, size=_SIZE, color=INK, rotation=90 * upright)
    axes.xaxis.tick_top()
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    notes = ["Gap in points.", wording.CLEAR, *wording.marks_in(board.standings)]
    if len(shown) < len(dialects):
        notes.append(f"These are the {len(shown)} largest of {len(dialects)} dialects.")
    note = _wrapped(" ".join(notes), int(figure.get_figwidth() / _LETTER))
    figure.supxlabel(note, size=_SIZE, color=MUTED)
    return figure


def accuracy_plot(board: Board, labels: Sequence[str]) -> Figure:
    """Draw accuracy in dialect against that in the standard, with a line to each label."""
    gaps: list[Gap] = [each.gap for each in board.standings if each.gap]
    standard = np.array([gap.standard_accuracy for gap in gaps])
    dialect = np.array([gap.variant_accuracy for gap in gaps])
    names = [_wrapped(label, 56) for label in labels]
    needed = np.array([_height(name) + 0.035 for name in names])
    height = max(3.1, float(needed.sum()))
    figure = Figure((max(WIDTH, 3.9 + _width(names)), height + 0.6))
    axes = figure.subplots()
    low, high = min(*standard, *dialect), max(*standard, *dialect)
    margin = max(0.5, 0.06 * (high - low))
    low, high = low - margin, high + margin
    axes.plot([low, high], [low, high], color=MUTED, linewidth=0.8, linestyle="--", label="No gap")
    axes.plot(standard, dialect, "o", color=BETTER, markersize=5, zorder=3)
    places = _spread_out((high - dialect) / (high - low), needed / height)
    for name, x, y, place in zip(names, standard, dialect, places, strict=True):
        ends = [x, high + (high - low) * 0.03], [y, high - place * (high - low)]
        axes.plot(*ends, color=GREY, linewidth=0.5, clip_on=False, in_layout=False)
        look: Row = {"va": "center", "size": _SIZE, "linespacing": 1}
        axes.annotate(name, (1.04, 1 - place), xycoords="axes fraction", **look)
    metric = board.metric.capitalize()
    axes.set(xlim=(low, high), xlabel=f"{metric} in the standard (%)")
    axes.set(ylim=(low, high), ylabel=f"{metric} in dialect (%)")
    axes.tick_params(axis="y", labelcolor=MUTED, labelsize=9)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    axes.legend(loc="upper left", handlelength=2)
    return figure


def _spread_out(wanted: Floats, sizes: Floats) -> Floats:
    """Return places from 0 to 1 near the wanted ones, which ascend, so that no labels overlap."""
    places, free = wanted.copy(), 0.0
    for n in range(len(places)):
        places[n] = max(places[n], free + sizes[n] / 2)
        free = places[n] + sizes[n] / 2
    free = 1.0
    for n in reversed(range(len(places))):
        places[n] = min(places[n], free - sizes[n] / 2)
        free = places[n] - sizes[n] / 2
    return places


def _wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(one_line(text), width, break_on_hyphens=False))


def _width(texts: Sequence[str]) -> float:
    return _LETTER * max(len(line) for text in texts for line in text.split("\n"))


def _height(text: str) -> float:
    return _LINE * (1 + text.count("\n"))
