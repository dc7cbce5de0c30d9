"""The headline result as a table that fits 80 columns."""

import unicodedata
from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dialectgap.analysis.gap import Gap
from dialectgap.analysis.numbers import interval, p_value, points
from dialectgap.analysis.result import Result, Score

WIDTH = 80


def plain(text: str, style: str = "") -> Text:
    """Return a user's text with nothing in it that a terminal would act on."""
    return Text("".join(" " if unicodedata.category(c) == "Cc" else c for c in text), style)


def new_table(first: str, *numeric: str) -> Table:
    """Return an empty table with one column of names and several of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0))
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def result_view(result: Result) -> RenderableType:
    """Return the table, the conclusion, the notes and the signature of a result."""
    return Group(
        plain(f"{result.benchmark} · {result.system}", "bold"),
        "",
        *(_gaps(result, result.gap) if result.gap else _accuracies(result)),
        "",
        plain(result.conclusion, "bold"),
        *(plain(note) for note in result.notes),
        plain(result.signature, "dim"),
    )


def _gaps(result: Result, overall: Gap) -> Iterator[RenderableType]:
    headings = "Pairs", "Inf.", "Standard", "Variant", "Gap", "95% interval", "p", "Changed"
    table = new_table("Dialect", *headings)
    table.add_row("All", *_cells(overall, overall.p), style="bold")
    for dialect, gap in result.dialects.items():
        table.add_row(plain(dialect), *_cells(gap, gap.p_holm))
    yield table
    yield ""
    yield Text(
        "Standard, Variant: accuracy (%) on the same items, each source counted once.\n"
        "Inf.: informants. Changed: another prediction. A dialect's p is Holm-corrected.",
        "dim",
    )
    sides = {"standard": result.standard, "variant": result.variant or result.standard}
    raw = (f"{side} {_share(s.correct, s.n)}" for side, s in sides.items())
    yield Text(f"Right, over all rows: {', '.join(raw)}.", "dim")
    if any(score.unanswered for score in sides.values()):
        rates = (f"{side} {_share(s.unanswered, s.n)}" for side, s in sides.items())
        yield Text(f"Unanswered, so wrong: {', '.join(rates)}.")
    yield from _tokens(result)


def _cells(gap: Gap, p: float | None) -> tuple[str, ...]:
    return (
        f"{gap.pairs:,}",
        str(gap.informants or "?"),
        points(gap.standard_accuracy),
        points(gap.variant_accuracy),
        f" {points(gap.points)}",
        f" {interval(gap.low, gap.high)}",
        f" {p_value(p)}",
        f"{gap.changed / gap.pairs:.1%}",
    )


def _accuracies(result: Result) -> Iterator[RenderableType]:
    table = new_table(
        "Dialect" if result.unpaired_dialects else "", "Items", " Right", " Accuracy", " Unanswered"
    )
    rows: list[tuple[str, Score]] = [("All", result.standard), *result.unpaired_dialects.items()]
    for name, score in rows:
        counts = (
            f"{score.n:,}",
            f"{score.correct:,}",
            points(score.accuracy),
            f"{score.unanswered:,}",
        )
        table.add_row(plain(name), *counts)
    yield table
    yield from _tokens(result)


def _tokens(result: Result) -> Iterator[RenderableType]:
    if tokens := result.tokens:
        yield Text(
            f"Tokens: {tokens['prompt']:,} in prompts, {tokens['reply']:,} in replies.", "dim"
        )


def _share(part: int, whole: int) -> str:
    return f"{part:,}/{whole:,} ({part / whole:.1%})"
