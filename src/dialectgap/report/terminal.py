"""The headline result, and any `Table`, for a terminal of 80 columns."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from dialectgap.analysis.gap import Gap
from dialectgap.analysis.headline import Verdict, verdict_of
from dialectgap.analysis.scored import Signed
from dialectgap.errors import counted
from dialectgap.report.headline import Result
from dialectgap.report.phrases import count, keep_arrows, one_line, points
from dialectgap.report.table import Table
from dialectgap.report.verdicts import LABELS

_TOKENS = "Tokens: {prompt:,} in prompts, {reply:,} in replies."
_TOTALS = {"accuracy": "Right", "F1": "Sum of F1", "mean score": "Sum of scores"}


def plain(text: str, style: str = "") -> Text:
    """Return a user's text with nothing in it that a terminal would act on."""
    return Text(keep_arrows(one_line(text)), style)


def new_table(first: str, *numeric: str) -> Grid:
    """Return an empty table with one column of names and several of numbers."""
    table = _grid()
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _grid() -> Grid:
    return Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0))


def table_view(table: Table) -> RenderableType:
    """Return the title, the finding and the first rows; or the title and why there are none."""
    if table.frame.empty:
        return Group(plain(table.title, "bold"), plain(table.finding, "dim"))
    grid, is_text = _grid(), [column.style == "text" for column in table.columns]
    for column in table.columns:
        if column.style == "text":
            grid.add_column(plain(f"{column.heading} "), overflow="fold")
        else:
            lines = column.heading.rsplit(" ", 0 if column.style == "interval" else 1)
            grid.add_column("\n".join(lines), justify="right", no_wrap=True)
    for row in table.cells(table.preview):
        spaced = (f"{c} " if text else f" {c}" for text, c in zip(is_text, row, strict=True))
        grid.add_row(*map(plain, spaced))
    parts: list[RenderableType] = [plain(table.title, "bold"), plain(table.finding), grid]
    if (more := len(table.frame) - table.preview) > 0:
        parts.append(plain(f"… and {counted(more, 'more row')} in the report.", "dim"))
    return Group(*parts)


def result_view(result: Result) -> RenderableType:
    """Return the table, the conclusion, the notes and the signature of a result."""
    tables = _gaps(result, result.gap) if result.gap else [_accuracies(result)]
    tokens = [Text(_TOKENS.format(**result.tokens), "dim")] if result.tokens else []
    doubts = [f"Doubt: {d.message}" for d in result.doubts if d.message not in result.conclusion]
    notes, body = [*doubts, *result.notes], [*tables, *tokens, ""]
    return framed(result, result.conclusion, notes, body, _over_all_rows(result))


def framed(
    of: Signed,
    conclusion: str,
    notes: Iterable[str],
    body: list[RenderableType],
    small_print: Iterable[str] = (),
) -> Group:
    """Return a body between a title and the conclusion, the notes and the signature."""
    title = plain(f"{of.benchmark} · {of.system}", "bold")
    ending = plain(conclusion, "bold"), *map(plain, notes)
    dim = (plain(line, "dim") for line in (*small_print, of.signature))
    return Group(title, "", *body, *ending, *dim)


def _over_all_rows(result: Result) -> Iterator[str]:
    """Yield the figures that papers publish, if the table's are others."""
    gap, standard, variant = result.gap, result.standard, result.variant
    if gap is None or variant is None:
        return
    figures = (standard.accuracy, gap.standard_accuracy), (variant.accuracy, gap.variant_accuracy)
    if any(points(by_row) != points(by_source) for by_row, by_source in figures):
        yield (
            f"{_TOTALS[result.metric]}, over all rows: standard "
            f"{_share(standard.correct, standard.n)}, variant {_share(variant.correct, variant.n)}."
        )
        yield (
            "Most papers count rows like this. The table differs because it takes only sentences "
            "that were rewritten, and gives each the same weight, however many rows it has."
        )


def _gaps(result: Result, overall: Gap) -> Iterator[RenderableType]:
    table = new_table("Dialect", " Pairs", " Standard", " In dialect", " Gap", " Likely range")
    table.add_column(" Verdict", no_wrap=True)
    void = result.verdict is Verdict.NOTHING_MEASURED
    for n, (name, gap) in enumerate([("All", overall), *result.dialects.items()]):
        verdict = LABELS[result.verdict if void else verdict_of(gap)]
        table.add_row(plain(name), *_cells(gap), f" {verdict}", style="" if n else "bold")
    yield table
    yield ""
    sources = counted(overall.sources, "source sentence")
    yield Text(
        f"Standard, In dialect: {result.metric} (%) over {sources}.\n"
        "Gap: points lost in dialect. Likely range: its 95% confidence interval.",
        "dim",
    )
    sides = {"standard": result.standard, "variant": result.variant or result.standard}
    if any(score.unanswered for score in sides.values()):
        rates = (f"{side} {_share(s.unanswered, s.n)}" for side, s in sides.items())
        yield Text(f"Unanswered, so wrong: {', '.join(rates)}.")


def _cells(gap: Gap) -> tuple[str, ...]:
    reach = (
        "" if gap.low is None or gap.high is None else f"{points(gap.low)} to {points(gap.high)}"
    )
    accuracies = points(gap.standard_accuracy), points(gap.variant_accuracy)
    return f"{gap.pairs:,}", *accuracies, f" {points(gap.points)}", f" {reach}"


def _accuracies(result: Result) -> Grid:
    first = "Dialect" if result.unpaired_dialects else ""
    scores = f" {_TOTALS[result.metric]}", f" {result.metric.capitalize()}"
    table = new_table(first, "Items", *scores, " Unanswered")
    for name, s in [("All", result.standard), *result.unpaired_dialects.items()]:
        cells = count(s.n), count(s.correct), points(s.accuracy), count(s.unanswered)
        table.add_row(plain(name), *cells)
    return table


def _share(part: float, whole: int) -> str:
    return f"{count(part)}/{whole:,} ({part / whole:.1%})"
