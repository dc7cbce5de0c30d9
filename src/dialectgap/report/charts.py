"""The charts. Each is drawn from a table's rows, so it shows the numbers that the table has."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ALL
from dialectgap.edits.alignment import KINDS
from dialectgap.report.drawing import (
    COLOURS,
    GREY,
    INK,
    MARKERS,
    MUTED,
    WASH,
    WIDTH,
    figure_of,
    label,
    row_chart,
)
from dialectgap.report.phrases import points
from dialectgap.report.table import Table

MOST_ROWS = 21
_MOST_LABELS = 8
_BLUE, _ORANGE = COLOURS[:2]
_GAP = "Gap in points, with its 95% interval\n← better in dialect · worse in dialect →"


def gap_chart(series: Mapping[str, Mapping[str, Row]], measure: str = _GAP) -> Figure:
    """Draw each group's `points` with its `low` and `high`, for one or several named series."""
    names = list(dict.fromkeys(name for rows in series.values() for name in rows))[:MOST_ROWS]
    several = len(series) > 1
    titles = [label(title, 56) for title in series] if several else []
    extra = 0.75 + sum(0.2 + 0.15 * title.count("\n") for title in titles)
    axes = row_chart(names, measure, row=max(0.34, 0.1 + 0.17 * len(series)), extra=extra)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.update_datalim([(-0.5, 0), (1, 0)])
    offsets = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.8 / len(series)
    keys, unknown = [], []
    for rows, offset, colour, marker in zip(
        series.values(), offsets, cycle(COLOURS), cycle(MARKERS)
    ):
        for at, name in enumerate(names):
            if name in rows:
                _estimate(axes, rows[name], at + offset, colour, marker)
                unknown += [(rows[name]["points"], at + offset)] * (rows[name]["low"] is None)
        keys.append(Line2D([], [], color=colour, marker=marker))
    for x, y in unknown:
        _cannot_tell(axes, x, y)
    if names[0] == ALL:
        axes.axhspan(-0.5, 0.5, color=WASH, zorder=0)
    if several:
        figure_of(axes).legend(keys, titles, loc="outside upper left")
    return figure_of(axes)


def _estimate(axes: Axes, row: Row, y: float, colour: str, marker: str) -> None:
    known = row["low"] is not None
    if known:
        axes.plot([row["low"], row["high"]], [y, y], color=colour, linewidth=2, alpha=0.6)
    axes.plot(row["points"], y, marker, color=colour, markerfacecolor=colour if known else "white")
    _beside(axes, y, _number(row["points"]))


def _cannot_tell(axes: Axes, x: float, y: float) -> None:
    """Say so beside a point that has no interval, on the side with more room."""
    offset, side = (7, "left") if x <= np.mean(axes.get_xlim()) else (-7, "right")
    look: Row = {"size": 8.5, "color": MUTED, "bbox": {"fc": "white", "ec": "none", "pad": 1}}
    place: Row = {"textcoords": "offset points", "ha": side, "va": "center"}
    axes.annotate("cannot tell", (x, y), (offset, 0), **look, **place)


def _beside(axes: Axes, y: float, text: str, offset: float = 34, colour: str = INK) -> None:
    """Write a row's value in a column to the right of the axes."""
    place: Row = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    axes.annotate(text, (1, y), (offset, 0), ha="right", va="center", color=colour, **place)


def _probability(table: Table) -> Figure:
    rows = {row["dialect"]: row for row in table.rows}
    return gap_chart({"": rows}, "Gap in probability points, with its 95% interval")


def _sentences(table: Table) -> Figure:
    """Draw the way from the overall standard accuracy to each dialect's own, in two steps."""
    rows = sorted(table.rows, key=lambda row: row["variant_accuracy"])[:MOST_ROWS]
    overall = rows[0]["overall_accuracy"]
    measure = f"● {table.metric.capitalize()} in dialect (%)\n"
    measure += f"The line: all standard sentences, {overall:.1f}"
    axes = row_chart([row["dialect"] for row in rows], measure, row=0.36, extra=1.0)
    axes.axvline(overall, color=INK, linewidth=0.8)
    for y, row in enumerate(rows):
        standard, variant = row["standard_accuracy"], row["variant_accuracy"]
        axes.barh(y - 0.17, standard - overall, 0.34, overall, color=GREY)
        axes.barh(y + 0.17, variant - standard, 0.34, standard, color=_ORANGE)
        axes.plot(variant, y + 0.17, "o", color=INK, markersize=4.5)
        _beside(axes, y, _number(row["from_sentences"]), 38, MUTED)
        _beside(axes, y, _number(row["points"]), 72, "#b34d00")
    axes.use_sticky_edges = False
    keys = {"Points lost to its sentences": Patch(color=GREY), "to dialect": Patch(color=_ORANGE)}
    figure_of(axes).legend(keys.values(), keys, loc="outside upper right", ncols=2)
    return figure_of(axes)


def _number(value: float) -> str:
    return points(value).replace("-", "−")


def _edit_mix(table: Table) -> Figure:
    rows = table.rows[:MOST_ROWS]
    axes = row_chart([row["dialect"] for row in rows], "Share of edits (%)", row=0.3, extra=0.9)
    left = np.zeros(len(rows))
    for kind, colour in zip(KINDS, (_BLUE, COLOURS[4], COLOURS[2], GREY), strict=True):
        shares = np.array([row[kind] for row in rows])
        axes.barh(range(len(rows)), shares, 0.7, left, color=colour, edgecolor="white", label=kind)
        left += shares
    for y, row in enumerate(rows):
        _beside(axes, y, _number(row["points"]))
    _beside(axes, -0.5, "Gap\n", colour=MUTED)
    axes.set_xlim(0, 100)
    figure_of(axes).legend(loc="outside upper left", ncols=4)
    return figure_of(axes)


def _distances(table: Table) -> Figure:
    """Draw distance and accuracy side by side, for the dialects from the nearest."""
    rows = sorted(table.rows[1:MOST_ROWS], key=lambda row: row["normalised"])
    figure, (near, right) = _two_panels([row["dialect"] for row in rows])
    near.bar_label(
        near.barh(range(len(rows)), [row["normalised"] for row in rows], 0.55, color=GREY),
        fmt=points,
        padding=3,
        fontsize=8.5,
    )
    near.margins(x=0.35)
    near.set_xlabel("Distance (% of length)")
    _both_sides(right, rows, "accuracy", f"{table.metric.capitalize()} (%)")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _overlap(table: Table) -> Figure:
    rows = table.rows[:MOST_ROWS]
    figure, (shared, right) = _two_panels([row["dialect"] for row in rows])
    _both_sides(right, rows, "accuracy", f"{table.metric.capitalize()} (%)")
    figure.legend(loc="outside upper right", ncols=2)
    _both_sides(shared, rows, "overlap", "Word overlap (%)")
    return figure


def _two_panels(names: Sequence[str]) -> tuple[Figure, Sequence[Axes]]:
    figure = Figure((WIDTH, 0.9 + 0.3 * len(names)))
    panels = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.08})
    panels[0].set_yticks(range(len(names)), [label(name, 12) for name in names])
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    for axes in panels:
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        axes.grid(axis="x")
    return figure, list(panels)


def _both_sides(axes: Axes, rows: Sequence[Row], key: str, measure: str) -> None:
    standard, variant = ([row[f"{side}_{key}"] for row in rows] for side in ("standard", "variant"))
    at = range(len(rows))
    axes.hlines(at, standard, variant, color=GREY, linewidth=2)
    axes.plot(standard, at, "o", color=_BLUE, mfc="white", ms=7.5, mew=1.4, label="Standard")
    axes.plot(variant, at, "o", color=_ORANGE, ms=4.5, label="Variant")
    axes.margins(x=0.1)
    axes.set_xlabel(measure)


def _confusion(table: Table) -> Figure:
    rows = [row for row in table.rows if row["group"] == ALL]
    golds = sorted({row["label"] for row in rows})
    answers = golds + sorted({row["prediction"] for row in rows} - set(golds))
    sides = [side for side in ("standard", "variant") if side in rows[0]]
    # A larger matrix takes the whole width, and then has room for its names on their side.
    stacked = len(answers) > 4 or max(map(len, answers)) > 14
    shape = (len(sides), 1) if stacked else (1, len(sides))
    figure = Figure((WIDTH, 1.1 + 0.6 * stacked + shape[0] * (0.35 + 0.36 * len(golds))))
    for axes, side in zip(figure.subplots(*shape, squeeze=False).flat, sides, strict=True):
        counts = np.zeros((len(golds), len(answers)), dtype=int)
        for row in rows:
            counts[golds.index(row["label"]), answers.index(row["prediction"])] = row[side]
        _matrix(axes, counts)
        slant: Row = {"rotation": 90} if stacked else {"rotation": 30, "ha": "right"}
        axes.set_xticks(range(len(answers)), [label(answer) for answer in answers], **slant)
        axes.set_yticks(range(len(golds)), [label(gold) for gold in golds], fontsize=9)
        axes.set_title(side.capitalize(), fontsize=10)
        axes.set(xlabel="Prediction", ylabel="Gold label")
        axes.label_outer()
    return figure


def _matrix(axes: Axes, counts: NDArray[np.int_]) -> None:
    """Draw counts, each shaded by its share of its row."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    down, across = (np.arange(size + 1) - 0.5 for size in counts.shape)
    axes.pcolor(across, down, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=1.5)
    for (y, x), count in np.ndenumerate(counts):
        colour = "white" if shares[y, x] > 0.6 else INK
        axes.text(x, y, f"{count:,}", ha="center", va="center", color=colour, size=9)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()


_CHARTS: Mapping[str, Callable[[Table], Figure]] = {
    "sentences": _sentences,
    "confusion_by_dialect": _confusion,
    "edit_mix": _edit_mix,
    "distances": _distances,
    "overlap": _overlap,
    "probability": _probability,
}


def chart_for(table: Table) -> Callable[[], Figure] | None:
    """Return a function that draws an analysis, if it has a chart that would be legible."""
    if table.name not in _CHARTS or table.frame.empty:
        return None
    if _CHARTS[table.name] is _confusion and table.frame["label"].nunique() > _MOST_LABELS:
        return None
    return lambda: _CHARTS[table.name](table)
