"""Write the word list, and read back what a person has changed in it.

A correction is any difference between the rows in the file and the rows that were learned.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.rewriters.normaliser.model import Model
from dialectgap.rewriters.normaliser.tokens import as_written, phrase, tokenise
from dialectgap.storage.tables import read_table
from dialectgap.storage.text import clean
from dialectgap.storage.writing import table_bytes

Corrections = dict[str, dict[str, list[str]]]
"""For a phrase and a dialect's name, the only standard phrases that it may become, as written."""

_COLUMNS = ("variant", "standard", "dialects", "count")
_BETWEEN_DIALECTS = "|"


def word_list(path: Path, model: Model, corrections: Corrections) -> bytes:
    """Return the table of what each word may become, with the most frequent words first."""
    rows: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    learned = _learned(model)
    for old in learned.keys() | corrections.keys():
        for name in model.dialects:
            counts = learned.get(old, {}).get(name, {})
            for new in corrections.get(old, {}).get(name, counts):
                written = model.cased(new) if new in counts else new
                rows[old][written][_label(name)] += counts.get(new, 0)
    totals = {old: sum(counts.total() for counts in rows[old].values()) for old in rows}
    cells = [
        (as_written(old), as_written(new), _BETWEEN_DIALECTS.join(counts), str(counts.total()))
        for old in sorted(rows, key=lambda old: (-totals[old], old))
        for new, counts in sorted(rows[old].items(), key=lambda row: (-row[1].total(), row[0]))
    ]
    # Without the byte order mark, Excel would not read the file as UTF-8.
    table = [dict(zip(_COLUMNS, row, strict=True)) for row in cells or [("",) * len(_COLUMNS)]]
    return "\ufeff".encode() + table_bytes(path, table)


def read_corrections(path: Path, model: Model) -> Corrections:
    """Return how a word list differs from what was learned. Raises InputError for a bad row."""
    learned = _learned(model)
    kept: dict[tuple[str, str], set[str]] = defaultdict(set)
    added: dict[tuple[str, str], tuple[int, str]] = {}
    for number, old, written, name in _rows(path, model):
        new = phrase(tokenise(written))
        if new in learned.get(old, {}).get(name, {}):
            kept[old, name].add(new)
        elif (first := added.setdefault((old, name), (number, written)))[1] != written:
            raise InputError(
                f"{path}, rows {first[0]} and {number}: {quoted(as_written(old))} is corrected to "
                f"both {quoted(first[1])} and {quoted(written)}. Keep one of the rows."
            )
    corrections: Corrections = defaultdict(dict)
    for old, by_dialect in learned.items():
        for name, counts in by_dialect.items():
            if kept[old, name] != counts.keys():
                corrections[old][name] = sorted(kept[old, name]) or [old]
    for (old, name), (_, written) in added.items():
        corrections[old][name] = [written]
    return dict(corrections)


def _learned(model: Model) -> dict[str, dict[str, dict[str, int]]]:
    """Return the counts of each phrase that some dialect changes, by phrase and dialect."""
    learned: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
    for name, dialect in model.dialects.items():
        for old, counts in dialect.phrases.items():
            if counts.keys() - {old, ""}:
                learned[old][name] = {new: count for new, count in counts.items() if new}
    return learned


def _label(name: str) -> str:
    return " ".join(clean(name).replace(_BETWEEN_DIALECTS, " ").split()) or "unnamed"


def _rows(path: Path, model: Model) -> Iterator[tuple[int, str, str, str]]:
    """Yield each row's number, phrase and standard text, once for each dialect that it names."""
    table = read_table(path, _COLUMNS)
    positions = [table.column([name]) for name in _COLUMNS[:3]]
    labels = {name: _label(name).casefold() for name in model.dialects}
    for number, cells in table.rows:
        variant, standard, dialects = (cells[position] for position in positions)
        old = phrase(tokenise(variant))
        named = {clean(label).casefold() for label in dialects.split(_BETWEEN_DIALECTS)} - {""}
        for label in named.difference(labels.values()):
            raise InputError(f"{path}, row {number}: no dialect.{suggestion(label, labels)}")
        for name, label in labels.items():
            if label in named or not named:
                yield number, old, standard or old, name
