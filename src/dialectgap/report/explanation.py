"""An explanation as tables that fit 80 columns."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dialectgap.analysis.conclusion import listed
from dialectgap.analysis.explanations import Cause, Explanation, Tally
from dialectgap.analysis.numbers import points
from dialectgap.report.terminal import new_table, plain

_EDITS_SHOWN, _PATTERNS_SHOWN = 15, 5
_LONGEST_PHRASE = 40


def explanation_view(explanation: Explanation) -> RenderableType:
    """Return the edits that restore most answers, the conclusion, the notes and the signature."""
    return Group(
        plain(f"{explanation.benchmark} · {explanation.system}", "bold"),
        "",
        *(_tables(explanation) if explanation.kinds else ()),
        plain(explanation.conclusion, "bold"),
        *(plain(note) for note in explanation.notes),
        plain(explanation.signature, "dim"),
    )


def _tables(explanation: Explanation) -> Iterator[RenderableType]:
    edits, patterns = explanation.edits, list(explanation.patterns.items())
    if edits:
        rows = [(_name(cause), cause) for cause in edits[:_EDITS_SHOWN]]
        yield _table("Standard → variant", rows, dialects=True)
        if len(edits) > len(rows):
            yield Text(f"and {len(edits) - len(rows):,} more in --json", "dim")
        yield ""
    if patterns:
        yield from (_table("Respellings with", patterns[:_PATTERNS_SHOWN], dialects=True), "")
    yield from (_table("Kind", list(explanation.kinds.items()), dialects=False), "")
    yield Text(
        "Restores: how often putting the edit back gave the right answer, of the broken\n"
        "pairs that have it. Gain: mean rise in the gold label's probability, in points.\n",
        "dim",
    )


def _table(heading: str, rows: Sequence[tuple[str, Tally]], *, dialects: bool) -> Table:
    table = new_table(heading, " Restores", " Sources", " Gain")
    if dialects:
        table.add_column("In", overflow="fold")
    for name, tally in rows:
        gain = "" if tally.gain is None else points(tally.gain)
        where = [plain(listed(tally.dialects))] if dialects else []
        share = f"{tally.restored:,}/{tally.tried:,}"
        table.add_row(plain(name), share, f"{tally.sources:,}", gain, *where)
    return table


def _name(cause: Cause) -> str:
    return " → ".join(
        f"{text[:_LONGEST_PHRASE]}…" if len(text) > _LONGEST_PHRASE else text or "Ø"
        for text in (cause.standard, cause.variant)
    )
