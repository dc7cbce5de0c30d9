"""A comparison of two systems as a table that fits 80 columns."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dialectgap.analysis.compare import Comparison, Difference, Entrant
from dialectgap.analysis.numbers import interval, p_value, points
from dialectgap.analysis.seeds import Spread
from dialectgap.errors import counted
from dialectgap.report.terminal import new_table, plain

_NAMES = {"standard": "Standard", "variant": "Variant", "gap": "Gap"}


def comparison_view(comparison: Comparison) -> RenderableType:
    """Return the two sides, the table, the conclusion, the notes and the signatures."""
    items = counted(comparison.items, "pair" if comparison.gap else "item")
    sides = {"A": comparison.a, "B": comparison.b}
    signatures = (f"{name}: {each.signature}" for name, runs in sides.items() for each in runs)
    return Group(
        plain(f"{comparison.benchmark} · {items}, {counted(comparison.sources, 'source')}", "bold"),
        *(plain(f"{name}: {_side(runs)}") for name, runs in sides.items()),
        "",
        _table(comparison),
        "",
        Text("\n".join(_legend(comparison)), "dim"),
        "",
        plain(comparison.conclusion, "bold"),
        *(plain(note) for note in comparison.notes),
        *(plain(line, "dim") for line in dict.fromkeys(signatures)),
    )


def _side(runs: Sequence[Entrant]) -> str:
    systems = ", ".join(dict.fromkeys(entrant.system for entrant in runs))
    return f"{systems} ({runs[0].run if len(runs) == 1 else counted(len(runs), 'run')})"


def _seeded(comparison: Comparison) -> bool:
    return min(len(comparison.a), len(comparison.b)) > 1


def _table(comparison: Comparison) -> Table:
    seeds = [" Seeds p"] if _seeded(comparison) else []
    table = new_table("", "A", "B", " B - A", "95% interval", "p", *seeds)

    def add(name: str, each: Difference, p: float | None, style: str = "") -> None:
        cells = [_mean(each.a), _mean(each.b), points(each.points), interval(each.low, each.high)]
        cells += [p_value(p), *(p_value(each.p_seeds) for _ in seeds)]
        table.add_row(plain(name), *(f" {cell}" for cell in cells), style=style)

    for measure, difference in comparison.measures().items():
        add(_NAMES[measure], difference, difference.p, "bold")
    if len(comparison.dialects) > 1:
        for dialect, difference in comparison.dialects.items():
            add(f"  {dialect}", difference, difference.p_holm)
    return table


def _mean(spread: Spread) -> str:
    return points(spread.mean) + ("" if spread.sd is None else f" ±{spread.sd:.1f}")


def _legend(comparison: Comparison) -> Iterator[str]:
    yield "Accuracy (%) on the same items, each source counted once."
    if len(comparison.dialects) > 1:
        yield "A dialect's row is its gap, and its p is Holm-corrected."
    if len(comparison.a) + len(comparison.b) > 2:
        yield "±: standard deviation over runs. The interval and p are over sources."
    if _seeded(comparison):
        yield "Seeds p: Welch's test over the runs."
    else:
        yield "With one run on a side, a difference may be that of two seeds."
