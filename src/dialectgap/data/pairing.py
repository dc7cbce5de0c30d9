"""Find the standard row that each variant rewrites, and each row's source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise
from math import inf
from statistics import fmean

from dialectgap.data.columns import PASSAGES
from dialectgap.data.layout import PairBy
from dialectgap.data.rows import FileRow, Sheet
from dialectgap.errors import InputError, counted, quoted
from dialectgap.storage.files import digest
from dialectgap.storage.text import number_key
from dialectgap.tasks.example import field_name

Key = tuple[str, ...]
_FEW_ROWS, _MANY_OF_A_FILE = 20, 0.2

_STRAY_CHANGES = 0.2
_PASSAGE_BYTES = 60
"""The mean length from which an item's longest text is a passage. Bytes suit any script."""


def pair(standard: Sheet, variant: Sheet, by: PairBy | None) -> None:
    """Give each variant row its partner, or a problem if it has none or several that differ.

    Raises InputError if the two files have nothing to be paired by.
    """
    # Lines of plain text have nothing else to go by, and parallel corpora are aligned like that.
    plain = all(
        s.part.file.suffix.lower() == ".txt" and (s.part.join or not s.roles)
        for s in (standard, variant)
    )
    if by == "position" or (by is None and plain):
        _pair_by_position(standard, variant, plain)
        return

    unchanged = _unchanged_text(standard, variant)

    @cache
    def kept(row: FileRow) -> str:
        return " / ".join(filter(None, map(row.texts.__getitem__, unchanged)))

    what, key = _pairing_key(standard, variant, by, kept if unchanged else None)
    # Duplicate rows count as one candidate, since either gives the same result.
    index: dict[Key, dict[Key, FileRow]] = defaultdict(dict)
    for row in standard.rows:
        index[key(row)].setdefault((*row.texts, row.label, row.source), row)
    # A first text that stays, such as a passage, may belong to many items.
    known = set() if by or unchanged in ([], [0]) else {kept(row) for row in standard.rows}
    causes: dict[FileRow, str] = {}
    for row in variant.rows:
        candidates = index.get(own, {}) if all(own := key(row)) else {}
        if len(candidates) == 1:
            [partner] = candidates.values()
            if kept(row) == kept(partner) or kept(row) not in known:
                row.partner = partner
                continue
            causes[row] = (
                f"its {what} points to {partner.place}, but its unchanged text matches a "
                "different row. If the ids are only row numbers, use --pair-by text."
            )
            continue
        shown = f"{what} {' and '.join(map(quoted, own))}"
        if candidates:
            numbers = (str(r.number) for _, r in zip(range(5), candidates.values(), strict=False))
            causes[row] = (
                f"ambiguous, since rows {', '.join(numbers)} of {standard.part.file} all have "
                f"the {shown}. Give both files an id column with one id for each item."
            )
        else:
            causes[row] = (
                f"no row of {standard.part.file} has the {shown}. "
                "Correct the cell, or remove the row."
            )
    _fail(causes, len(variant.rows), "cannot be paired")


def check_labels_agree(variants: Sequence[FileRow]) -> None:
    """Give a problem to each paired row of one file whose label is not its partner's."""
    causes = {
        row: f'the label is "{row.label}", but its standard partner ({row.original.place}) has '
        f'"{row.original.label}". A rewrite keeps its label: correct one, or check how the rows '
        "are paired."
        for row in variants
        if not row.problem and row.conflicts_with(row.original)
    }
    _fail(causes, len(variants), "conflict with their partners, so the pairing may be wrong")


def _fail(causes: dict[FileRow, str], rows: int, in_common: str) -> None:
    """Give rows their problems. So many that they must have one cause get one message."""
    if len(causes) > max(_FEW_ROWS, _MANY_OF_A_FILE * rows):
        first, cause = next(iter(causes.items()))
        message = f"{first.place}: {cause} In all, {len(causes):,} of {rows:,} rows {in_common}."
        for row in causes:
            row.problem = row.problem or message
    for row, cause in causes.items():
        row.fail(cause)


def _pairing_key(
    standard: Sheet, variant: Sheet, by: PairBy | None, unchanged: Callable[[FileRow], str] | None
) -> tuple[str, Callable[[FileRow], Key]]:
    """Return what identifies an item in both files: its name, and a function that gets it."""
    ids, sources = (role in standard.roles and role in variant.roles for role in ("id", "source"))
    if ids and by != "text":
        # A spreadsheet writes 1 as 1.0. But where 1 and 1.0 both occur, they are two ids.
        names = {row.id for row in standard.rows}
        as_numbers = len(set(map(number_key, names))) == len(names)

        def item_id(row: FileRow) -> str:
            return number_key(row.id) if as_numbers else row.id

        if unchanged is not None and len(names) < len(standard.rows):
            return "id and text", lambda row: (item_id(row), unchanged(row))
        return "id", lambda row: (item_id(row),)
    if unchanged is not None and by != "id":
        if sources:
            return "source id and text", lambda row: (number_key(row.source), unchanged(row))
        return "text", lambda row: (unchanged(row),)
    if sources and by != "text":
        return "source id", lambda row: (number_key(row.source),)
    lacking = {"id": "id column", "text": "unchanged text", None: "id column or unchanged text"}
    raise InputError(
        f"{variant.part.file} and {standard.part.file} share no {lacking[by]} to pair rows by. "
        "Give both an id column or, if their rows are in the same order, use --pair-by position."
    )


def _unchanged_text(standard: Sheet, variant: Sheet) -> list[int]:
    """Return the texts after the first that most variant rows leave as they are, else the first."""
    fields = len(standard.rows[0].texts)

    def stays(field: int) -> bool:
        known = {row.texts[field] for row in standard.rows}
        texts = [row.texts[field] for row in variant.rows if row.texts[field]]
        return 2 * sum(text in known for text in texts) >= len(texts)

    return [*filter(stays, range(1, fields))] or [0] * (fields > 1 and stays(0))


def _pair_by_position(standard: Sheet, variant: Sheet, plain: bool) -> None:
    if plain:
        _check_empty_lines(standard, variant)
    if len(standard.rows) != len(variant.rows):
        raise InputError(
            f"{variant.part.file} has {counted(len(variant.rows), 'row')} and "
            f"{standard.part.file} has {len(standard.rows):,}: they cannot pair by position."
        )
    for row, partner in zip(variant.rows, standard.rows, strict=True):
        row.partner = partner


def _check_empty_lines(standard: Sheet, variant: Sheet) -> None:
    """Raise InputError if an empty line may stand for a missing sentence, and shift the rest."""
    ours, theirs = (
        {at for at, (a, b) in enumerate(pairwise(sheet.rows)) if b.number - a.number > 1}
        for sheet in (standard, variant)
    )
    # Empty lines in one file alone are only spacing, if the numbers of sentences agree.
    if ours != theirs and ((ours and theirs) or len(standard.rows) != len(variant.rows)):
        first = min(ours ^ theirs)
        own, other = (standard, variant) if first in ours else (variant, standard)
        raise InputError(
            f"{own.part.file}, line {own.rows[first].number + 1} is empty, but that of "
            f"{other.part.file} is not, so later lines may be paired wrongly. Delete each empty "
            "line, and any sentence that it should have matched."
        )


def rewritten_fields(variants: Sequence[FileRow], fields: int) -> list[int]:
    """Return the positions of the texts that paired rows rewrite, or else of the first.

    A text that differs in only a few rows, by a slip, is not one of them.
    """
    changes = [sum(v.texts[n] != v.original.texts[n] for v in variants) for n in range(fields)]
    return [n for n in range(fields) if changes[n] > _STRAY_CHANGES * max(changes)] or [0]


def source_fields(
    standard: Sequence[FileRow],
    rewritten: Sequence[int],
    fields: Sequence[str],
    columns: Sequence[str],
) -> list[int]:
    """Return the positions of the texts that define a source.

    That is the first rewritten text, or else a passage that more of the items share. `fields` has
    the task's name for every text, and `columns` the table's for those that are not options.
    """
    first, questions = min(rewritten[0], len(columns) - 1), range(len(columns))
    # Unrelated items may all ask "Which is true?", so a question counts together with its options.
    sentence = [first, *range(len(columns), len(fields))] if first == questions[-1] else [first]
    passages = [n for n in questions if {field_name(columns[n]), fields[n]} & {*PASSAGES}]
    lengths = [fmean(len(row.texts[n].encode()) for row in standard) for n in questions]
    if len(columns) > 1 and max(lengths) >= _PASSAGE_BYTES:
        passages.append(lengths.index(max(lengths)))

    def sources(fields: list[int]) -> float:
        distinct = len({row.text(fields) for row in standard})
        return distinct if distinct > 1 else inf  # A text that every item has is an instruction.

    return min([sentence, *([n] for n in passages)], key=sources)


def assign_sources(
    standard: Sequence[FileRow], variants: Sequence[FileRow], fields: Sequence[int]
) -> None:
    """Give each row a source id: its standard row's, a variant's, or a hash of its `fields`."""
    for variant in variants:
        row = variant.original
        row.source = row.source or variant.source
        if variant.source and number_key(variant.source) != number_key(row.source):
            variant.fail(
                f'the source id is "{variant.source}", but its standard partner ({row.place}) '
                f'belongs to "{row.source}". Correct one of them.'
            )
    if unnamed := [row for row in standard if not row.source]:
        known = dict(sorted((row.text(fields), row.source) for row in standard if row.source))
        for row in unnamed:
            row.source = known.get(text := row.text(fields)) or digest(text)[:12]
    for variant in variants:
        variant.source = variant.original.source


def unify_spellings(rows: Sequence[FileRow]) -> None:
    """Make `western` and `Western` one dialect, and `G1` and `g1` one informant."""
    dialects = _commonest_spellings(row.dialect for row in rows)
    informants = _commonest_spellings(row.columns.get("informant", "") for row in rows)
    for row in rows:
        row.dialect = dialects[row.dialect.casefold()]
        if "informant" in row.columns:
            row.columns["informant"] = informants[row.columns["informant"].casefold()]


def _commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    counts = Counter(names)
    return {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}
