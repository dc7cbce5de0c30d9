"""Write the word list, and read back what a person has changed in it.

A correction is any difference between the rows in the file and the rows that were learned. So
the rows that a stored model gives must never change, unless its format does.
"""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dialectgap.data.suspects import garbled
from dialectgap.edits.words import as_written, phrase, tokenise
from dialectgap.errors import InputError, quoted
from dialectgap.rewriters.normaliser.model import Counts, LearnedModel
from dialectgap.storage.tables import read_table
from dialectgap.storage.text import clean
from dialectgap.storage.writing import table_bytes

_COLUMNS = ("variant", "standard", "dialects", "count")
_BETWEEN_DIALECTS = "|"
_MANY_ROWS = 3

_Kept = dict[str, dict[str, dict[str, bool]]]


class _Row(NamedTuple):
    number: int
    variant: str
    standard: str
    dialects: tuple[str | None, ...]
    """None stands for any text."""
    has_count: bool


@dataclass(frozen=True)
class Corrections:
    """How a word list differs from what was learned, by phrase and then by dialect."""

    added: dict[str, dict[str | None, str]] = field(default_factory=dict)
    """Replacements as they were typed. The dialect None is any text."""
    kept: _Kept = field(default_factory=dict)
    """For each phrase that has lost a row, whether each of its learned rows is still there."""
    file: bytes | None = None
    """The list as it was read, so that saving it again keeps its order and any notes."""

    def replacement(self, old: str, dialect: str | None, is_standard: bool) -> str | None:
        """Return what a phrase must become, perhaps itself, or None if the list leaves it open.

        `dialect` is None in a sentence that was taken for standard or foreign.
        """
        added, rows = self.added.get(old, {}), self.kept.get(old, {})
        if typed := added.get(dialect) or added.get(None):
            return typed
        # Dialects are easily mistaken for each other, and a short sentence for the standard.
        if added and (not is_standard if dialect is None else dialect not in rows):
            return next(iter(added.values()))
        if rows and dialect is not None and self._remaining(old, dialect) <= {old}:
            return old
        return None

    def allows(self, old: str, new: str, dialect: str) -> bool:
        """Tell whether the rows that were deleted leave this choice."""
        if old not in self.kept:
            return True
        if new == old:
            return self.kept[old].get(dialect, {}).get(old, True)
        return new in self._remaining(old, dialect)

    def _remaining(self, old: str, dialect: str) -> set[str]:
        rows = self.kept[old]
        own = [rows[dialect]] if dialect in rows else rows.values()
        return {new for kept in own for new in kept if kept[new]}


def word_list(path: Path, model: LearnedModel) -> bytes:
    """Return the table of what each word may become, with the most frequent words first."""
    table = []
    for old, by_dialect in _learned(model).items():
        rows: dict[str, Counter[str]] = defaultdict(Counter)
        for name, counts in by_dialect.items():
            for new, count in counts.items():
                rows[new][_label(name)] += count
        changes = sum(rows[new].total() for new in rows if new != old)
        for new, labels in rows.items():
            count = labels.total()
            cells = as_written(old), as_written(model.cased(new)), _BETWEEN_DIALECTS.join(labels)
            table.append(((-changes, old, -count), (*cells, str(count))))
    lines = [cells for _, cells in sorted(table)] or [("", "", "", "")]
    content = table_bytes(path, [dict(zip(_COLUMNS, cells, strict=True)) for cells in lines])
    return codecs.BOM_UTF8 + content  # Without the mark, Excel would not read it as UTF-8.


def read_corrections(path: Path, model: LearnedModel) -> Corrections:
    """Return how a word list differs from what was learned.

    Raises InputError for a bad row, or for a list that was saved in a wrong encoding.
    """
    content = path.read_bytes()
    kept = {
        old: {name: dict.fromkeys(counts, False) for name, counts in by_dialect.items()}
        for old, by_dialect in _learned(model).items()
    }
    added: dict[str, dict[str | None, str]] = {}
    edited: set[_Row] = set()
    for row in _rows(path, content, model):
        old, new = phrase(tokenise(row.variant)), phrase(tokenise(row.standard))
        typed = old if row.standard in ("", row.variant) else row.standard
        for name in row.dialects:
            # A row that is there twice was changed to agree with another.
            if name is not None and kept.get(old, {}).get(name, {}).get(new) is False:
                kept[old][name][new] = True
                continue
            edited.add(row)
            if (other := added.setdefault(old, {}).setdefault(name, typed)) != typed:
                raise InputError(
                    f"{path}, row {row.number}: {quoted(row.variant)} is corrected to "
                    f"{quoted(typed)} here, and to {quoted(other)} in another row. Keep one of the "
                    "two rows."
                )
    _refuse_garbled(path, edited, kept)
    changed = {
        old: rows
        for old, rows in kept.items()
        if old in added or not all(all(own.values()) for own in rows.values())
    }
    # In a fixed order, so that sorting the rows changes nothing.
    order = [None, *model.dialects]
    added = {old: {n: own[n] for n in order if n in own} for old, own in sorted(added.items())}
    return Corrections(added, changed, content)


def _refuse_garbled(path: Path, edited: set[_Row], kept: _Kept) -> None:
    """Raise InputError if the rows that differ are an editor's work, and not a person's."""
    remedy = "Restore the file, and save it as UTF-8"
    rows = {(o, n): k for o, own in kept.items() for one in own.values() for n, k in one.items()}
    spoiled = {_in_ascii(as_written(side)) for row in rows for side in row}
    for row in sorted(edited, key=lambda row: row.number):
        for cell in row.variant, row.standard:
            if garbled(cell) or ("?" in cell and _in_ascii(cell.lower()) in spoiled):
                raise InputError(
                    f"{path}, row {row.number}: {quoted(cell)} looks garbled by a wrong encoding. "
                    f"{remedy}, or correct the row."
                )
    # Some encodings leave no trace, as when "č" becomes "c". But they spoil most such rows at once.
    intact = [is_there for row, is_there in rows.items() if not "".join(row).isascii()]
    lost = min(intact.count(False), sum(row.has_count for row in edited))
    if lost >= _MANY_ROWS and 2 * lost > len(intact):
        raise InputError(
            f"{path}: most rows with letters other than a to z have changed, as they do in a wrong "
            f'encoding. {remedy}. If you changed them yourself, empty their "count" cells.'
        )


def _in_ascii(text: str) -> bytes:
    return text.encode("ascii", "replace")


def _learned(model: LearnedModel) -> dict[str, Counts]:
    """Return the counts of each phrase that may be changed, by phrase and dialect."""
    learned: dict[str, Counts] = defaultdict(dict)
    for name, dialect in model.dialects.items():
        for old, counts in dialect.phrases.items():
            usable = (new for new in counts if new and not model.may_lose_negation(old, new))
            if linked := {new: counts[new] for new in usable}:
                learned[old][name] = linked
    return {old: own for old, own in learned.items() if set().union(*own.values()) != {old}}


def _label(name: str) -> str:
    return " ".join(clean(name).replace(_BETWEEN_DIALECTS, " ").split()) or "unnamed"


def _rows(path: Path, content: bytes, model: LearnedModel) -> Iterator[_Row]:
    # Excel saves tab-separated "Unicode text" as UTF-16.
    encoding = (
        "utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    )
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    if [token.folded for token in tokenise(text[:1000]) if token.is_word] == list(_COLUMNS):
        return  # Every row was deleted.
    table = read_table(path, _COLUMNS, encoding=encoding)
    remedy = f"The header must be: {', '.join(_COLUMNS)}."
    positions = [table.column([name], remedy) for name in _COLUMNS[:3]]
    count = table.find(["count"])
    labels = {name: _label(name) for name in model.dialects}
    for number, cells in table.rows:
        variant, standard, dialects = (cells[position] for position in positions)
        if not any(map(str.isalpha, variant)):
            raise InputError(
                f'{path}, row {number}: {quoted(variant)} under "variant" is not a word. '
                "Correct or delete the row. If a wrong encoding has spoiled its letters, restore "
                "the file, and save it as UTF-8."
            )
        if not standard and re.search("[ ,;]", variant):
            raise InputError(
                f'{path}, row {number}: {quoted(variant)} has nothing under "standard". Separate '
                "the cells as in the header. To leave a phrase alone, write it in both."
            )
        names: list[str | None] = []
        for label in filter(str.strip, dialects.split(_BETWEEN_DIALECTS)):
            names += _named(_label(label), labels, f"{path}, row {number}")
        has_count = count is not None and bool(cells[count])
        yield _Row(number, variant, standard, tuple(dict.fromkeys(names)) or (None,), has_count)


def _named(label: str, labels: dict[str, str], place: str) -> list[str]:
    names = [name for name in labels if labels[name] == label]
    names = names or [name for name in labels if labels[name].casefold() == label.casefold()]
    if not names:
        raise InputError(
            f"{place}: the dialect {quoted(label)} is not one of {', '.join(labels.values())}. "
            f"Separate several with {_BETWEEN_DIALECTS}, or empty the cell to correct any text."
        )
    return names
