"""Pair the items of dialect logs with those of standard logs, with the checks that tables get."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, product
from os.path import commonprefix

from dialectgap.data.misalignment import mark_misaligned
from dialectgap.data.pairing import (
    assign_sources,
    check_labels_agree,
    rewritten_fields,
    source_fields,
    unify_spellings,
)
from dialectgap.data.rows import FileRow
from dialectgap.errors import InputError, counted, quoted
from dialectgap.importing.log import LONGEST_TEXT, Log, LoggedItem, by_id, shortened, words_in
from dialectgap.storage.text import number_key
from dialectgap.tasks.label import label_key

Files = Sequence[Sequence[FileRow]]
_ROWS_AT_ONCE = 2000
"""The search for misaligned rows needs some 30 bytes for each character that it is given."""


@dataclass(frozen=True)
class Pairs:
    """The logs' items as rows. A row that cannot be paired has a `problem`."""

    standard: list[FileRow]
    variants: list[FileRow]
    items: dict[FileRow, LoggedItem]
    partners: list[tuple[Log, Log]]
    """Each dialect log, after the standard log of its items."""
    has_text: bool
    source_fields: list[int]
    """The positions of the texts that define a source."""
    notes: list[str]


def pair_logs(
    standard: Sequence[Log],
    variants: Sequence[tuple[str | None, Log]],
    *,
    trust_ids: bool,
    skip_bad_rows: bool,
    accept: Collection[str],
) -> Pairs:
    """Return the standard logs' rows, and those of each dialect's logs with their partners.

    A dialect of None leaves the naming to the items. Raises InputError for a repeated standard
    id, for logs of different lengths whose ids only number their rows, and for an unknown subtask.
    """
    partners = _partners(standard, variants)
    notes = []
    for partner, log in partners if not trust_ids else ():
        notes += _check_positions(partner, log, skip_bad_rows)
    logs = [*standard, *(log for _, log in variants)]
    has_text = all(map(_has_text, logs))
    # Logs with different numbers of text fields can be compared only as one text.
    join = len({len(log.items[0].texts) for log in logs}) > 1
    subtasks = [*standard, *(partner for partner, _ in partners)]
    prefixes = [f"{log.name}/" for log in subtasks] if _in_subtasks(standard) else [""] * len(logs)
    dialects = [*[""] * len(standard), *(dialect for dialect, _ in variants)]
    files = [
        [_row(item, prefix, dialect, has_text=has_text, join=join) for item in log.items]
        for log, prefix, dialect in zip(logs, prefixes, dialects, strict=True)
    ]
    items = dict(zip(chain(*files), chain(*(log.items for log in logs)), strict=True))
    variant_files = files[len(standard) :]
    originals = _join(list(chain(*files[: len(standard)])), variant_files, items)
    variant_rows = list(chain(*variant_files))
    paired = [row for row in variant_rows if row.partner]
    unify_spellings(list(items))
    notes += _forget_rewritten_golds(originals, paired, everywhere="gold" in accept)
    rewritten = rewritten_fields(paired, len(originals[0].texts))
    with _comparable_texts(files):
        for rows in ([row for row in file if row.partner] for file in variant_files):
            _mark_misaligned(originals, rows if has_text else [], rewritten)
            check_labels_agree(rows)
    if not any(items[row].source for row in originals) and any(row.source for row in paired):
        for row in originals:
            row.source = ""  # The variants name the sources.
    width, names = len(originals[0].texts), standard[0].text_fields
    names = names if len(names) == width else ("text",) * width
    source = source_fields(originals, rewritten, names, names)
    assign_sources(originals, paired, source)
    notes = list(dict.fromkeys(notes))
    return Pairs(originals, variant_rows, items, partners, has_text, source, notes)


def _join(
    rows: Sequence[FileRow], variants: Files, items: Mapping[FileRow, LoggedItem]
) -> list[FileRow]:
    """Give each variant its partner among standard rows, or a problem. Return one for each id."""
    # A spreadsheet writes 1 as 1.0. But where 1 and 1.0 both occur, they are two ids.
    ids = {row.id for row in rows}
    key = number_key if len(set(map(number_key, ids))) == len(ids) else str
    index = by_id(((key(row.id),), items[row]) for row in rows)
    first = {key(row.id): row for row in rows if index[key(row.id),] is items[row]}
    name = rows[0].file if rows[0].file == rows[-1].file else "The standard logs"
    for file in variants:
        missing = index.missing(((key(row.id),) for row in file), "row", name, file[0].file)
        for row in file:
            row.partner = first.get(key(row.id))
            row.problem = row.problem if row.partner else missing or ""
    return list(first.values())


def _in_subtasks(standard: Sequence[Log]) -> bool:
    """Tell whether several logs share ids, so that an id counts only within its own log."""
    ids = [{item.id for item in log.items} for log in standard]
    return len(set().union(*ids)) < sum(map(len, ids))


def _partners(
    standard: Sequence[Log], variants: Sequence[tuple[str | None, Log]]
) -> list[tuple[Log, Log]]:
    """Return each dialect log after the standard log that has its ids, or else its subtask.

    A subtask is known by the words of its name that not every standard log has. So `quiz_law_scots`
    belongs to `quiz_law`.
    """
    if not _in_subtasks(standard):
        owners = {item.id: log for log in standard for item in log.items}
        return [(owners.get(log.items[0].id, standard[0]), log) for _, log in variants]
    names = [set(words_in(log.name)) for log in standard]
    own_words = [name - set.intersection(*names) for name in names]
    found: dict[object, tuple[Log, Log]] = {}
    for dialect, log in variants:
        fitting = [n for n, own in enumerate(own_words) if own <= set(words_in(log.name))]
        best = [n for n in fitting if all(own_words[other] <= own_words[n] for other in fitting)]
        if len(best) != 1 or (key := (dialect or log.path, best[0])) in found:
            raise InputError(
                f"The standard logs repeat their ids, so each is a subtask, but the name "
                f"{quoted(log.name)} does not single out one of them, such as "
                f"{quoted(standard[(best or fitting or [0])[0]].name)}. Give each side one log for "
                "each subtask, or name a field that identifies an item in all with --id-field."
            )
        found[key] = standard[best[0]], log
    return list(found.values())


def _row(
    item: LoggedItem, prefix: str, dialect: str | None, *, has_text: bool, join: bool
) -> FileRow:
    """Return an item as a row. The dialect is empty on the standard side."""
    name = shortened(prefix + (number_key(item.id) if prefix else item.id))
    texts = (("\n".join(item.texts),) if join else item.texts) if has_text else ()
    row = FileRow(
        file=str(item.file),
        number=item.number,
        texts=texts or (name,),  # To the checks, an item without a text is its id.
        label=label_key(item.gold),
        id=name,
        source=item.source or (name if dialect == "" and not any(texts) else ""),
        dialect=item.dialect if dialect is None else dialect,
        columns={"informant": item.informant} if item.informant else {},
    )
    if dialect is None and not row.dialect:
        row.fail("the dialect is empty. Fill it in on every row.")
    return row


def _has_text(log: Log) -> bool:
    return any(any(item.texts) for item in log.items)


def _check_positions(standard: Log, log: Log, skip_bad_rows: bool) -> list[str]:
    """If a log's ids only number its rows, check it as far as its length can. Return any note."""
    ids = {number_key(item.id) for item in log.items}
    if not any(ids == set(map(str, range(n, n + len(log.items)))) for n in (0, 1)):
        return []
    if len(log.items) != len(standard.items) and not skip_bad_rows:
        raise InputError(
            f"{log.path} has {counted(len(log.items), 'item')} and {standard.path} has "
            f"{len(standard.items):,}, and their ids only number the rows. If the sets differ, "
            "name a field that identifies an item with --id-field. If one log only stops early, "
            "as with --limit, pass --skip-bad-rows to pair the rows that both have."
        )
    both = standard, log
    if all(map(_has_text, both)) or all(any(item.gold for item in each.items) for each in both):
        return []
    return ["The ids only number the rows, and there is no text or gold answer to check them by."]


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


@contextmanager
def _comparable_texts(files: Files) -> Iterator[None]:
    """Cut long texts to their own words while they are compared, and afterwards for storing.

    A question may stand between long instructions that all the texts of a log share.
    """
    stored = {row: tuple(map(shortened, row.texts)) for file in files for row in file}
    long = {n for row in stored for n, text in enumerate(row.texts) if len(text) > LONGEST_TEXT}
    for file, n in product(files, long):
        texts = [row.texts[n] for row in file]
        start, end = (len(commonprefix([text[::step] for text in texts])) for step in (1, -1))  # noqa: RUF071
        for row, text in zip(file, texts, strict=True):
            own = text[start : len(text) - end] or text
            row.texts = (*row.texts[:n], own[:LONGEST_TEXT], *row.texts[n + 1 :])
    yield
    for row, short in stored.items():
        row.texts = short


def _mark_misaligned(standard: list[FileRow], rows: list[FileRow], fields: list[int]) -> None:
    batches = -(-len(rows) // _ROWS_AT_ONCE)
    for n in range(batches):
        batch = rows[n * len(rows) // batches : (n + 1) * len(rows) // batches]
        partners = list(dict.fromkeys(row.original for row in batch))
        mark_misaligned(standard if len(standard) <= _ROWS_AT_ONCE else partners, batch, fields)
