"""What each chart shows. It is made from a table's rows, so it has the table's numbers."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle

from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ALL
from dialectgap.edits.alignment import KINDS
from dialectgap.report.chart import Chart, Colour, Line, Mark, Plot, Scale, Shape, plot_of
from dialectgap.report.phrases import points
from dialectgap.report.table import Table

MOST_ROWS = 21
_MOST_LABELS, _MOST_COLUMNS = 8, 10
_COLOURS: tuple[Colour, ...] = "orange", "blue", "green", "pink", "amber"
_SHAPES: tuple[Shape, ...] = "circle", "square", "diamond"
_EDIT_COLOURS: tuple[Colour, ...] = "blue", "amber", "green", "grey"
_SIDES = (
    (Mark("circle", "blue", hollow=True), "Standard"),
    (Mark("circle", "orange"), "Dialect"),
)


def estimates(series: Mapping[str, Mapping[str, Row]], measure: str) -> Chart:
    """Return each group's `points` with its `low` and `high`, for one or several named series.

    A row may also have a `remark`, a `link`, `hollow` and, for a single series, its `colour`.
    """
    names = list(dict.fromkeys(name for rows in series.values() for name in rows))[:MOST_ROWS]
    looks = dict(zip(series, zip(cycle(_SHAPES), cycle(_COLOURS)), strict=False))
    lines = []
    for name in names:
        having = [(looks[title], rows[name]) for title, rows in series.items() if name in rows]
        for n, ((shape, colour), row) in enumerate(having):
            marks = _estimate(
                row, shape, colour if series.keys() - {""} else row.get("colour", colour)
            )
            remark = row.get("remark", "cannot tell" * (row["low"] is None))
            about = _number(row["points"]), remark, row.get("link", ""), name == ALL
            lines.append(Line("" if n else name, marks, *about))
    legend = [(Mark(*look), title) for title, look in looks.items() if title]
    return Chart([plot_of(measure, lines, reference=0)], legend)


def _estimate(row: Row, shape: Shape, colour: Colour) -> list[Mark]:
    point = Mark(shape, colour, row["points"], hollow=row.get("hollow", row["low"] is None))
    return (
        [point] if row["low"] is None else [Mark("range", colour, row["low"], row["high"]), point]
    )


def _number(value: float) -> str:
    return points(value).replace("-", "−")


def _probability(table: Table) -> Chart:
    rows = {row["dialect"]: row for row in table.rows}
    return estimates({"": rows}, "Gap in probability points, with its 95% interval")


def _both_sides(rows: Sequence[Row], key: str) -> list[Line]:
    lines = []
    for row in rows:
        standard, variant = row[f"standard_{key}"], row[f"variant_{key}"]
        marks = [
            Mark("range", "grey", min(standard, variant), max(standard, variant)),
            Mark("circle", "blue", standard, hollow=True),
            Mark("circle", "orange", variant),
        ]
        value = f"{standard:.1f} → {variant:.1f}"
        lines.append(Line(row["dialect"], marks, value, is_total=row["dialect"] == ALL))
    return lines


def _accuracies(table: Table, rows: Sequence[Row]) -> Plot:
    return plot_of(f"{table.metric.capitalize()} (%)", _both_sides(rows, "accuracy"))


def _sentences(table: Table) -> Chart:
    rows = sorted(table.rows, key=lambda row: row["variant_accuracy"])[:MOST_ROWS]
    overall = rows[0]["overall_accuracy"]
    measure = f"{table.metric.capitalize()} (%). The rule: all standard sentences."
    return Chart([plot_of(measure, _both_sides(rows, "accuracy"), overall)], _SIDES)


def _edit_mix(table: Table) -> Chart:
    lines = []
    for row in table.rows[:MOST_ROWS]:
        marks, done = [], 0
        for kind, colour in zip(KINDS, _EDIT_COLOURS, strict=True):
            marks.append(Mark("bar", colour, done, done := done + row[kind]))
        value = f"gap {_number(row['points'])}"
        lines.append(Line(row["dialect"], marks, value, is_total=row["dialect"] == ALL))
    legend = [(Mark("bar", c), kind) for kind, c in zip(KINDS, _EDIT_COLOURS, strict=True)]
    return Chart([plot_of("Share of edits (%)", lines, covers=[100])], legend)


def _distances(table: Table) -> Chart:
    rows = sorted(table.rows[1:MOST_ROWS], key=lambda row: row["normalised"])
    bars = [
        Line(row["dialect"], [Mark("bar", "grey", 0, row["normalised"])], points(row["normalised"]))
        for row in rows
    ]
    return Chart([plot_of("Distance (% of length)", bars), _accuracies(table, rows)], _SIDES)


def _overlap(table: Table) -> Chart:
    rows = table.rows[:MOST_ROWS]
    shared = plot_of("Word overlap (%)", _both_sides(rows, "overlap"))
    return Chart([shared, _accuracies(table, rows)], _SIDES)


def _confusion(table: Table) -> Chart | None:
    """Return each side's matrix. A column is headed by its label's number, as names need room."""
    cells = {(row["label"], row["prediction"]): row for row in table.rows if row["group"] == ALL}
    golds = sorted({gold for gold, _ in cells})
    if len(golds) > _MOST_LABELS:
        return None
    others = sorted({answer for _, answer in cells} - set(golds))
    columns = [[gold] for gold in golds]
    columns += [[each] for each in others] if len(golds + others) <= _MOST_COLUMNS else [others]
    keys = [f"{n}: {each[0] if len(each) == 1 else 'others'}" for n, each in enumerate(columns, 1)]
    scale = Scale(0, len(columns), {n + 0.5: str(n + 1) for n in range(len(columns))}, False)
    plots = []
    for side in (side for side in ("standard", "variant") if side in table.frame):
        lines = []
        for name, gold in zip(keys, golds, strict=False):
            counts = [sum(cells.get((gold, a), {}).get(side, 0) for a in each) for each in columns]
            marks = [
                Mark("cell", "blue", n, n + 1, text=f"{count:,}", shade=count / sum(counts))
                for n, count in enumerate(counts)
            ]
            lines.append(Line(name, marks))
        measure = f"{side.capitalize()} side: predictions for each label"
        plots.append(Plot("; ".join([measure, *keys[len(golds) :]]), lines, scale))
    return Chart(plots)


_CHARTS: Mapping[str, Callable[[Table], Chart | None]] = {
    "sentences": _sentences,
    "confusion_by_dialect": _confusion,
    "edit_mix": _edit_mix,
    "distances": _distances,
    "overlap": _overlap,
    "probability": _probability,
}


def chart_for(table: Table) -> Chart | None:
    """Return an analysis's chart, if it has one that would be legible."""
    return _CHARTS[table.name](table) if table.name in _CHARTS and table.rows else None
