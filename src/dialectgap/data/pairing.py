"""Find the standard row that each variant row rewrites."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from dialectgap.data.layout import PairBy
from dialectgap.data.rows import FileRow, Sheet
from dialectgap.errors import InputError, counted, quoted

Key = tuple[str, ...]


def pair(
    standard: Sheet, variant: Sheet, by: PairBy | None, problems: list[str]
) -> Iterator[tuple[FileRow, int]]:
    """Yield each variant row with the position of its standard row.

    A row with no partner, or with several that differ, is added to `problems`. Raises InputError
    if the two files have nothing to be paired by.
    """
    if by == "position":
        if len(standard.rows) != len(variant.rows):
            raise InputError(
                f"{variant.part.file} has {counted(len(variant.rows), 'row')} and "
                f"{standard.part.file} has {len(standard.rows):,}: they cannot pair by position."
            )
        yield from ((row, position) for position, row in enumerate(variant.rows))
        return

    unchanged = _unchanged_text(standard, variant)
    what, key = _pairing_key(standard, variant, by, unchanged)
    # Duplicate rows count as one candidate, since either gives the same result.
    index: dict[Key, dict[Key, int]] = defaultdict(dict)
    for position, row in enumerate(standard.rows):
        index[key(row)].setdefault((*row.texts, row.label, row.source), position)
    known = set() if by or unchanged != 1 else {row.texts[1] for row in standard.rows}
    for row in variant.rows:
        candidates = index.get(key(row), {}) if all(key(row)) else {}
        if len(candidates) == 1:
            [position] = candidates.values()
            partner = standard.rows[position]
            if row.texts[-1] != partner.texts[-1] and row.texts[-1] in known:
                problems.append(
                    f"{row.place}: its {what} points to {partner.place}, but its unchanged text "
                    "matches a different row. If the ids are only row numbers, use --pair-by text."
                )
            else:
                yield row, position
            continue
        shown = f"{what} {' and '.join(map(quoted, key(row)))}"
        if candidates:
            first_few = zip(range(5), candidates.values(), strict=False)
            numbers = ", ".join(str(standard.rows[position].number) for _, position in first_few)
            problems.append(
                f"{row.place}: ambiguous, since rows {numbers} of {standard.part.file} all have "
                f"the {shown}. Give both files an id column with one id for each item."
            )
        else:
            problems.append(
                f"{row.place}: no row of {standard.part.file} has the {shown}. "
                "Correct the cell, or remove the row."
            )


def _pairing_key(
    standard: Sheet, variant: Sheet, by: PairBy | None, unchanged: int | None
) -> tuple[str, Callable[[FileRow], Key]]:
    """Return what identifies an item in both files: its name, and a function that gets it."""
    ids, sources = (role in standard.roles and role in variant.roles for role in ("id", "source"))
    if ids and by != "text":
        if unchanged is not None and len({r.id for r in standard.rows}) < len(standard.rows):
            return "id and text", lambda row: (row.id, row.texts[unchanged])
        return "id", lambda row: (row.id,)
    if unchanged is not None and by != "id":
        if sources:
            return "source id and text", lambda row: (row.source, row.texts[unchanged])
        return "text", lambda row: (row.texts[unchanged],)
    if sources and by != "text":
        return "source id", lambda row: (row.source,)
    lacking = {"id": "id column", "text": "unchanged text", None: "id column or unchanged text"}
    raise InputError(
        f"{variant.part.file} and {standard.part.file} share no {lacking[by]} to pair rows by. "
        "Give both an id column or, if their rows are in the same order, use --pair-by position."
    )


def _unchanged_text(standard: Sheet, variant: Sheet) -> int | None:
    """Return which of two texts is the same as a standard one in most variant rows, if any."""
    if len(standard.text_columns) < 2:
        return None

    def matches(field: int) -> int:
        known = {row.texts[field] for row in standard.rows}
        return sum(row.texts[field] in known for row in variant.rows)

    return next((field for field in (1, 0) if 2 * matches(field) >= len(variant.rows)), None)
