"""Pair the items of dialect logs with those of a standard log, with the checks that tables get."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dialectgap.data.layout import Part
from dialectgap.data.misalignment import mark_misaligned
from dialectgap.data.origins import assign_sources, rewritten_fields, unify_spellings
from dialectgap.data.pairing import check_labels_agree, pair
from dialectgap.data.rows import FileRow, Sheet
from dialectgap.errors import InputError, counted, quoted
from dialectgap.importing.log import Log, LoggedItem, repeated
from dialectgap.storage.text import number_key
from dialectgap.tasks.label import label_key

_STANDARD = ""
_ROWS_AT_ONCE = 2000
"""The search for misaligned rows needs some 30 bytes for each character that it is given."""


@dataclass(frozen=True)
class Pairs:
    """The logs' items as rows. A row that cannot be paired has a `problem`."""

    standard: list[FileRow]
    variants: list[FileRow]
    items: dict[FileRow, LoggedItem]
    has_text: bool
    source_field: int
    """The position of the text that defines a source."""
    notes: list[str]


def pair_logs(
    logs: Sequence[Log],
    dialects: Sequence[str | None],
    *,
    trust_ids: bool,
    skip_bad_rows: bool,
    accept: Collection[str],
) -> Pairs:
    """Return the rows of the first log, and those of the others with their partners.

    A dialect of None leaves the naming to the items. Raises InputError for a repeated standard
    id, and for logs of different lengths whose ids only number their rows.
    """
    has_text = all(any(any(item.texts) for item in log.items) for log in logs)
    fields = {len(log.items[0].texts) for log in logs}
    items: dict[FileRow, LoggedItem] = {}
    sheets = []
    for log, dialect in zip(logs, (_STANDARD, *dialects), strict=True):
        rows = [_row(log, item, dialect, has_text, len(fields) > 1) for item in log.items]
        items.update(zip(rows, log.items, strict=True))
        sheets.append(Sheet(Part(file=log.path), rows, (), ("id",), {}, None))
    standard, *others = sheets
    _check_distinct(logs[0])
    notes = []
    for log, sheet in zip(logs[1:], others, strict=True):
        if not trust_ids and _numbers_its_rows(log):
            notes += _check_positions(logs[0], log, has_text, skip_bad_rows)
        pair(standard, sheet, "id")
        _explain_unpaired(standard, sheet)
    variants = [row for sheet in others for row in sheet.rows]
    paired = [row for row in variants if row.partner]
    unify_spellings([*standard.rows, *variants])
    notes += _forget_rewritten_golds(standard.rows, paired, everywhere="gold" in accept)
    rewritten = rewritten_fields(paired, len(standard.rows[0].texts))
    for sheet in others:
        rows = [row for row in sheet.rows if row.partner]
        if has_text:
            _mark_misaligned(standard.rows, rows, rewritten)
        check_labels_agree(rows)
    if not any(item.source for item in logs[0].items) and any(row.source for row in paired):
        for row in standard.rows:
            row.source = ""  # The variants name the sources.
    assign_sources(standard.rows, paired, rewritten[:1])
    return Pairs(standard.rows, variants, items, has_text, rewritten[0], [*dict.fromkeys(notes)])


def _row(log: Log, item: LoggedItem, dialect: str | None, has_text: bool, join: bool) -> FileRow:
    texts = ("\n".join(item.texts),) if join else item.texts
    has_own_text = has_text and any(texts)
    row = FileRow(
        file=str(log.path),
        number=item.number,
        # To the checks, an item without a text is its id.
        texts=texts if has_text else (item.id,),
        label=label_key(item.gold),
        id=item.id,
        source=item.source or (item.id if dialect == _STANDARD and not has_own_text else ""),
        dialect=item.dialect if dialect is None else dialect,
        columns={"informant": item.informant} if item.informant else {},
    )
    if dialect is None and not row.dialect:
        row.fail("the dialect is empty. Fill it in on every row.")
    return row


def _check_distinct(standard: Log) -> None:
    first: dict[str, LoggedItem] = {}
    for item in standard.items:
        if first.setdefault(item.id, item) is not item:
            raise repeated(standard.path, first[item.id].number, item.number, item.id)


def _numbers_its_rows(log: Log) -> bool:
    ids = {number_key(item.id) for item in log.items}
    return any(ids == set(map(str, range(n, n + len(log.items)))) for n in (0, 1))


def _check_positions(standard: Log, log: Log, has_text: bool, skip_bad_rows: bool) -> list[str]:
    """Check a log whose ids are only positions, as far as its length can, and return any note."""
    if len(log.items) != len(standard.items) and not skip_bad_rows:
        raise InputError(
            f"{log.path} has {counted(len(log.items), 'item')} and {standard.path} has "
            f"{len(standard.items):,}, and their ids only number the rows. If the sets differ, "
            "name a field that identifies an item with --id-field. If one log only stops early, "
            "as with --limit, pass --skip-bad-rows to pair the rows that both have."
        )
    if has_text or all(any(item.gold for item in each.items) for each in (standard, log)):
        return []
    return ["The ids only number the rows, and there is no text or gold answer to check them by."]


def _explain_unpaired(standard: Sheet, sheet: Sheet) -> None:
    """Say what an unknown id means for logs, whose cells nobody corrects by hand."""
    if lost := [row for row in sheet.rows if not row.partner]:
        message = (
            f"The logs have different items: {standard.part.file} lacks {len(lost):,} of the "
            f"{len(sheet.rows):,} ids in {sheet.part.file}, such as {quoted(lost[0].id)}."
        )
        for row in lost:
            row.problem = message


def _forget_rewritten_golds(
    standard: Sequence[FileRow], variants: Sequence[FileRow], *, everywhere: bool
) -> list[str]:
    """Keep the gold answers that are themselves in dialect from passing for wrong pairs.

    Those are words that no standard item has as its answer.
    """
    known = {row.label for row in standard}
    differing = [row for row in variants if row.conflicts_with(row.original)]
    if not everywhere:
        differing = [r for r in differing if r.label not in known and _is_word(r.label)]
    for row in differing:
        row.label = ""
    note = (
        f"In {counted(len(differing), 'pair')} the gold answers differ. The standard one is shown."
    )
    return [note] if differing else []


def _is_word(label: str) -> bool:
    return any(map(str.isalpha, label)) and not (len(label) == 1 and label.isascii())


def _mark_misaligned(standard: list[FileRow], rows: list[FileRow], fields: list[int]) -> None:
    batches = -(-len(rows) // _ROWS_AT_ONCE)
    for n in range(batches):
        batch = rows[n * len(rows) // batches : (n + 1) * len(rows) // batches]
        partners = list(dict.fromkeys(row.original for row in batch))
        mark_misaligned(standard if len(standard) <= _ROWS_AT_ONCE else partners, batch, fields)
