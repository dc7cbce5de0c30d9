"""Turn one file of a benchmark into rows with texts, a label and ids, not yet paired."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from dialectgap.data.columns import ROLES, USUAL_NAMES, Positions, locate
from dialectgap.data.layout import Layout, Part
from dialectgap.errors import InputError
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.tables import TextTable, column_key, read_table
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import label_key

log = logging.getLogger(__name__)

_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}

# XNLIvar's own values, so that files in its layout get the English names too.
_RELEASE_DIALECT_COLUMNS = ("probintzia", "herrialdea")
_RELEASE_DIALECTS = {
    "bizkaia": "Western",
    "gipuzkoa": "Central",
    "nafarroa": "Navarrese",
    "espainia_and": "Andalusia",
    "espainia_ten": "Tenerife",
}
_RELEASE_CHANGES = {
    "berridazketa": "rewrite",
    "toka": "allocutive masculine",
    "noka": "allocutive feminine",
}


@dataclass(slots=True)
class FileRow:
    """One row of a file. Empty strings stand for what the file does not have."""

    file: str
    number: int
    texts: Texts
    label: str
    id: str = ""
    source: str = ""
    dialect: str = ""
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def place(self) -> str:
        """The file and row, as messages give them."""
        return f"{self.file}, row {self.number}"


@dataclass(frozen=True)
class Sheet:
    """The selected rows of one file, and which roles its columns fill."""

    part: Part
    rows: list[FileRow]
    positions: Positions
    header: tuple[str, ...]
    rewrites: dict[str, list[str]]
    """The cells of each dialect column of a wide file, in the order of `rows`."""

    def has(self, role: str) -> bool:
        """Tell whether a column fills this role."""
        return role in self.positions.roles


def read_sheet(part: Part, layout: Layout, dialect_columns: Iterable[str] = ()) -> Sheet:
    """Return a part's rows. Raises InputError for a missing column or a filter that keeps none."""
    expected = {*USUAL_NAMES, *part.where, *dialect_columns}
    for columns in (layout.columns, part.columns):
        expected.update(columns.texts or (), filter(None, (getattr(columns, r) for r in ROLES)))
    table = read_table(
        part.file, expected, encoding=part.encoding, sheet=part.sheet, quotes=part.quotes
    )
    at = locate(table, layout.columns, part.columns)
    dialects = {label_key(old): new for old, new in layout.dialect_names.items()}
    wide = {
        dialects.get(label_key(name), name): table.column([name], "Check the dialect columns.")
        for name in dialect_columns
    }
    if "dialect" in at.roles:
        released = column_key(table.header[at.roles["dialect"]]) in _RELEASE_DIALECT_COLUMNS
        dialects = {**_RELEASE_DIALECTS, **dialects} if released else dialects
    labels = {label_key(old): label_key(new) for old, new in layout.label_names.items()}
    others = {name: p for name, p in at.others.items() if p not in wide.values()}

    selected = _select(table, part)
    rows = []
    for number, cells in selected:
        roles = {role: cells[position] for role, position in at.roles.items()}
        label, dialect = label_key(roles.pop("label")), roles.pop("dialect", "")
        row = FileRow(
            table.name,
            number,
            tuple(cells[position] for position in at.texts),
            labels.get(label, label),
            id=roles.pop("id", ""),
            source=roles.pop("source", ""),
            dialect=part.dialect or dialects.get(dialect.casefold(), dialect),
        )
        if change := roles.get("change_type", "").casefold():
            roles["change_type"] = _RELEASE_CHANGES.get(change, change)
        extra = {**{name: cells[position] for name, position in others.items()}, **roles}
        row.columns = {name: value for name, value in extra.items() if value}
        rows.append(row)
    _check_for_errors(table, selected, [*at.texts, *wide.values()])
    rewrites = {name: [cells[p] for _, cells in selected] for name, p in wide.items()}
    return Sheet(part, rows, at, table.header, rewrites)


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
    """Refuse a workbook's error cell. In any other file it may be text, and gets a warning."""
    found = ((n, cells[p]) for n, cells in rows for p in texts if cells[p] in _SPREADSHEET_ERRORS)
    if first := next(found, None):
        fault = f"{table.name}, row {first[0]}: the text is the spreadsheet error {first[1]}."
        if table.name.lower().endswith((".xlsx", ".xlsm")):
            raise InputError(f"{fault} Write the text, or empty the cell.")
        log.warning(f"{fault} It is evaluated as a sentence.")
