"""Read one table of a benchmark into rows with texts, a label and ids, not yet paired."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from dialectgap.data.columns import ROLES, USUAL_NAMES, Vocabulary, role_columns, text_columns
from dialectgap.data.layout import Layout, Part
from dialectgap.errors import InputError
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.tables import TextTable, read_table
from dialectgap.storage.text import column_key
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import label_key

log = logging.getLogger(__name__)

_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}


@dataclass(slots=True)
class FileRow:
    """One row of a file. A value is empty if the file has no column for it."""

    place: str
    """The file and row, as messages give them."""
    number: int
    texts: Texts
    label: str
    id: str
    source: str
    dialect: str
    columns: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    """The selected rows of one table, and which columns it has."""

    part: Part
    rows: list[FileRow]
    text_columns: tuple[str, ...]
    roles: Collection[str]
    rewrites: dict[str, list[str]]
    """The cells of each dialect column of a wide file, in the order of `rows`."""


def read_sheet(
    part: Part, layout: Layout, vocabulary: Vocabulary, dialect_columns: Iterable[str] = ()
) -> Sheet:
    """Return a part's rows. Raises InputError for a missing column or a filter that keeps none."""
    expected = {*USUAL_NAMES, *part.where, *dialect_columns}.union(*vocabulary.columns.values())
    for columns in (layout.columns, part.columns):
        expected.update(columns.texts or (), filter(None, (getattr(columns, r) for r in ROLES)))
    table = read_table(
        part.file, expected, encoding=part.encoding, sheet=part.sheet, quotes=part.quotes
    )
    texts = text_columns(table, part.columns.texts or layout.columns.texts)
    roles = role_columns(table, layout.columns, part.columns, vocabulary)
    dialects = {label_key(old): new for old, new in layout.dialect_names.items()}
    wide = {
        dialects.get(label_key(name), name): table.column([name], "Check the dialect columns.")
        for name in dialect_columns
    }
    known = map(column_key, vocabulary.columns.get("dialect", ()))
    if "dialect" in roles and column_key(table.header[roles["dialect"]]) in known:
        dialects = vocabulary.dialect_names | dialects
    labels = {label_key(old): label_key(new) for old, new in layout.label_names.items()}
    taken = {*texts, *roles.values(), *wide.values()}
    names = {at: "_".join(name.casefold().split()) for at, name in enumerate(table.header)}
    others = {
        name: at for at, name in names.items() if name not in ("", *ROLES) and at not in taken
    }

    selected = _select(table, part)
    rows = []
    for number, cells in selected:
        values = {name: cells[at] for name, at in (others | roles).items()}
        label, dialect = label_key(values.pop("label")), values.pop("dialect", "")
        if change := values.get("change_type", "").casefold():
            values["change_type"] = vocabulary.change_types.get(change, change)
        row = FileRow(
            f"{table.name}, row {number}",
            number,
            tuple(cells[at] for at in texts),
            labels.get(label, label),
            id=values.pop("id", ""),
            source=values.pop("source", ""),
            dialect=part.dialect or dialects.get(dialect.casefold(), dialect),
            columns={name: value for name, value in values.items() if value},
        )
        rows.append(row)
    _check_for_errors(table, selected, [*texts, *wide.values()])
    rewrites = {name: [cells[at] for _, cells in selected] for name, at in wide.items()}
    return Sheet(part, rows, tuple(table.header[at] for at in texts), roles, rewrites)


def _select(table: TextTable, part: Part) -> list[NumberedRow]:
    rows = table.rows
    for name, wanted in part.where.items():
        position = table.column([name], "Check the key under where.")
        values = {label_key(value) for value in ([wanted] if isinstance(wanted, str) else wanted)}
        kept = [row for row in rows if label_key(row[1][position]) in values]
        if not kept:
            found = ", ".join(sorted({cells[position][:30] for _, cells in rows})[:10])
            raise InputError(f"{table.name}: no row has {name} = {wanted!r}. Found: {found}.")
        rows = kept
    return rows


def _check_for_errors(table: TextTable, rows: list[NumberedRow], texts: list[int]) -> None:
    """Refuse a text such as #N/A in a workbook. Elsewhere it may be meant, so only warn."""
    found = ((n, cells[p]) for n, cells in rows for p in texts if cells[p] in _SPREADSHEET_ERRORS)
    if first := next(found, None):
        fault = f"{table.name}, row {first[0]}: the text is the spreadsheet error {first[1]}."
        if table.name.lower().endswith((".xlsx", ".xlsm")):
            raise InputError(f"{fault} Write the text, or empty the cell.")
        log.warning(f"{fault} It is evaluated as a sentence.")
