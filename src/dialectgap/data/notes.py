"""What a reader of a benchmark's results should know about how its rows were read."""

from collections.abc import Iterator

from dialectgap.data.paired import PairedRows
from dialectgap.errors import counted

NO_LABELS = "These sentences have no labels: `adapt` can learn from them, but nothing is scored."


def notes_on(rows: PairedRows) -> Iterator[str]:
    """Yield what was left out."""
    if not rows.layout.labelled:
        yield NO_LABELS
    left_out = {"Dropped for having no gold label": rows.without_gold}
    if rows.layout.skip_bad_rows:
        left_out["Skipped for being in error"] = rows.skipped
    for why, (standard, variants) in left_out.items():
        if standard or variants:
            sides = counted(len(standard), "standard row"), counted(len(variants), "variant row")
            yield f"{why}: {sides[0]} and {sides[1]}."
