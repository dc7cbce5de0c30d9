"""What a reader of a benchmark's results should know about how its rows were read."""

from collections import Counter
from collections.abc import Iterator

from dialectgap.data.paired import PairedRows
from dialectgap.errors import counted, quoted

NO_LABELS = "These sentences have no labels: `adapt` can learn from them, but nothing is scored."
_LANGUAGE_COLUMNS = "language", "lang", "locale", "variety"
_OPTION_COLUMNS = {"a", "b", "c"}, {"choices"}, {"options"}, {"choice1"}, {"option_a"}
_MANY_COPIES = 0.25


def notes_on(rows: PairedRows) -> Iterator[str]:
    """Yield what was left out, and what a reader might not expect."""
    if not rows.layout.labelled:
        yield NO_LABELS
    yield from _unused_columns(rows)
    left_out = {"Dropped for having no gold label": rows.without_gold}
    if rows.layout.skip_bad_rows:
        left_out["Skipped for being in error"] = rows.skipped
    for why, (standard, variants) in left_out.items():
        if standard or variants:
            sides = counted(len(standard), "standard row"), counted(len(variants), "variant row")
            yield f"{why}: {sides[0]} and {sides[1]}."
    copies = sum(row.texts == row.original.texts for row in rows.variants)
    if _MANY_COPIES * len(rows.variants) < copies < len(rows.variants):
        yield (
            f"{copies:,} of {len(rows.variants):,} variants equal their standard items. The gap "
            "includes them, so that of the rewritten sentences is larger."
        )
    if rows.variants or any(row.dialect for row in rows.standard):
        return
    for name in _LANGUAGE_COLUMNS:
        if len(values := {row.columns[name] for row in rows.standard if name in row.columns}) > 1:
            yield (
                f'The column "{name}" has {len(values):,} values, and this accuracy pools them. '
                f"`report --by {name}` splits it. For a gap, write a benchmark file whose standard "
                f'and variants each select their rows with where = {{ {name} = "…" }}.'
            )


def _unused_columns(rows: PairedRows) -> Iterator[str]:
    if rows.task.has_classes:
        names = {name for row in rows.standard for name in row.columns}
        if any(options <= names for options in _OPTION_COLUMNS):
            yield "The table seems to have options. To show them to the model, pass --task choice."
    elif not (rows.layout.columns.texts or rows.layout.standard.columns.texts):
        cells = (cell for row in rows.standard for cell in row.columns.items())
        sentences = Counter(name for name, text in cells if len(text.split()) > 3 or text[40:])
        for name in (name for name, count in sentences.items() if 2 * count > len(rows.standard)):
            yield (
                f"The model is shown {', '.join(rows.task.fields)}, and not the column "
                f"{quoted(name)}. If it needs that too, name each text with --text-column."
            )
