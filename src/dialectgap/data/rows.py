"""Read one table of a benchmark into rows with texts, a label and ids, not yet paired."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import regex

from dialectgap.data.columns import (
    ANSWERS,
    QUESTIONS,
    REFERENCES,
    ROLES,
    TAG_LISTS,
    TOKEN_LISTS,
    USUAL_NAMES,
    Vocabulary,
    option_columns,
    options_in,
    question_columns,
    role_columns,
    text_columns,
    token_column,
)
from dialectgap.data.layout import Columns, Layout, Part
from dialectgap.errors import InputError, quoted
from dialectgap.storage.cells import names_in, words_in
from dialectgap.storage.delimited import NumberedRow, TabQuotes, common_quotes
from dialectgap.storage.tables import TextTable, plain_table
from dialectgap.storage.text import column_key
from dialectgap.tasks.choice import LETTERS
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import label_key
from dialectgap.tasks.place import RowSet

Positions = tuple[int, ...]
_FORMULA_ERROR = r"#[¡¿]?[\p{Lu}/0]{3,}[!?]|#N/[AD]|#NV|#Н/Д|#{4,}|Err:\d{3}"
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_CONVERTED_DATE = (
    rf"\d\d?-(?:{_MONTH})(?:-\d\d)?|(?:{_MONTH})-\d\d|0\d[-.] ?\p{{L}}{{3,4}}\.?"
    r"|\d\d?/\d\d?/(?:20)?\d\d|\d\d\.\d\d\.(?:20)?\d\d"
    r"|(?:\d{4}-\d\d-\d\d[ T]|\d+ days?, )?\d\d?:\d\d:00(?:\.000)?"
)
SPREADSHEET_DAMAGE = regex.compile(f"{_FORMULA_ERROR}|{_CONVERTED_DATE}")
"""A whole cell that is a failed formula, or the date or time that was made of `1/2` or `3:20`."""
_BETWEEN_CELLS = regex.compile(r"[,;]\S|\|")  # In a sentence, a space follows a comma.
_NEARLY_ALL = 0.9


@dataclass(slots=True, eq=False)
class FileRow:
    """One row of a file. A value is empty if the file has no column for it."""

    file: str
    number: int
    texts: Texts
    label: str
    id: str
    source: str
    dialect: str
    columns: dict[str, str]
    alternatives: tuple[str, ...] = ()
    column: str = ""
    """The dialect column that holds this variant, in a wide file."""
    has_gold: bool = True
    has_own_gold: bool = False
    """Whether its gold answer fits only its own wording, as the tags of its tokens do."""
    partner: "FileRow | None" = None
    """The standard row that a variant rewrites."""
    problem: str = ""
    """Why the row cannot be used. Rows that have one cause have the same message."""
    misfit: str = ""
    """Why a variant seems to belong to another standard row."""
    misaligned: bool = False
    """Whether that is beyond chance: the row is shifted, or its dialect has many misfits."""
    published: tuple[RowSet, int, int, str] | None = None
    """The first fields of its `Place`."""

    @property
    def place(self) -> str:
        """The file and row, as messages give them."""
        return f"{self.file}, row {self.number}" + (f" ({self.column})" if self.column else "")

    @property
    def original(self) -> "FileRow":
        """The standard row: a variant's partner, or else this row."""
        return self.partner or self

    def text(self, fields: Sequence[int]) -> str:
        """Return some of its texts as one."""
        return " ".join([self.texts[field] for field in fields]).strip()

    def fail(self, cause: str) -> None:
        """Mark the row as unusable, unless it already is for another cause."""
        self.problem = self.problem or f"{self.place}: {cause}"

    def conflicts_with(self, other: "FileRow") -> bool:
        """Tell whether two rows have gold answers, and none in common."""
        if self.has_own_gold or not self.label or not other.label or self.label == other.label:
            return False
        return {self.label, *self.alternatives}.isdisjoint({other.label, *other.alternatives})


@dataclass(frozen=True)
class Sheet:
    """The selected rows of one table, and which columns it has."""

    part: Part
    rows: list[FileRow]
    text_columns: tuple[str, ...]
    """Without those of any options."""
    roles: Collection[str]
    rewrites: dict[str, list[str]]
    """The cells of each dialect column of a wide file, in the order of `rows`."""
    quotes: TabQuotes | None


def are_plain_pairs(layout: Layout) -> bool:
    """Tell whether the files are beyond doubt sentences, one on a line, and so have no labels."""
    is_described = layout.standard.join or layout.columns != Columns() or layout.kind.has_tokens
    if is_described or not layout.variants:
        return False
    for part in (layout.standard, *layout.variants):
        if not (plain := plain_table(part.file, USUAL_NAMES, part.encoding)):
            return False
        lines = [cells[0] for _, cells in plain.rows]
        first = set(map(column_key, regex.split("[,;|]", lines[0])))
        delimited = sum(bool(_BETWEEN_CELLS.search(line)) for line in lines)
        if first & USUAL_NAMES or delimited >= _NEARLY_ALL * len(lines):
            return False
    return True


def read_sheets(layout: Layout, vocabulary: Vocabulary) -> list[Sheet]:
    """Return the standard sheet and the variants' sheets, with their quotes read alike.

    Raises InputError for a missing column or a filter that keeps no row.
    """

    def read(part: Part, number: int) -> Sheet:
        return _read_sheet(part, layout, vocabulary, () if number else layout.dialect_columns)

    sheets = [read(part, n) for n, part in enumerate((layout.standard, *layout.variants))]
    # Otherwise one side alone could lose its quotes, which would pass for an edit.
    common = common_quotes({sheet.quotes for sheet in sheets})
    for number, sheet in enumerate(sheets):
        if common and sheet.quotes == f"probably {'plain' if common == 'csv' else 'csv'}":
            sheets[number] = read(sheet.part.model_copy(update={"quotes": common}), number)
    return sheets


def _read_sheet(
    part: Part, layout: Layout, vocabulary: Vocabulary, dialect_columns: Sequence[str]
) -> Sheet:
    expected = {*USUAL_NAMES, *part.where, *dialect_columns}.union(*vocabulary.columns.values())
    for columns in (layout.columns, part.columns):
        named = *(columns.texts or ()), *(columns.choices or ())
        expected.update(named, filter(None, (getattr(columns, role) for role in ROLES)))
    if not layout.kind.has_classes:
        expected.update(QUESTIONS, ANSWERS, REFERENCES * layout.kind.writes_text)
    if layout.kind.has_tokens:
        expected.update(TOKEN_LISTS, TAG_LISTS)
    plain = layout.kind.writes_text or not (layout.labelled or layout.kind.has_tokens)
    tables = part.tables(expected, plain=plain)
    sheets = [_read_table(table, part, layout, vocabulary, dialect_columns) for table in tables]
    rewrites = {name: [c for s in sheets for c in s.rewrites[name]] for name in sheets[0].rewrites}
    return replace(sheets[0], rows=[row for s in sheets for row in s.rows], rewrites=rewrites)


def _read_table(
    table: TextTable,
    part: Part,
    layout: Layout,
    vocabulary: Vocabulary,
    dialect_columns: Sequence[str],
) -> Sheet:
    texts, options = _text_columns(table, layout, part)
    roles = role_columns(table, layout, part, vocabulary)
    dialects = {label_key(old): new for old, new in layout.dialect_names.items()}
    wide = {
        dialects.get(label_key(name), name): table.column([name], "Check the dialect columns.")
        for name in dialect_columns
    }
    known = map(column_key, vocabulary.columns.get("dialect", ()))
    if "dialect" in roles and column_key(table.header[roles["dialect"]]) in known:
        dialects = vocabulary.dialect_names | dialects
    labels = {label_key(old): new for old, new in layout.label_names.items()}
    taken = {*texts, *options, *roles.values(), *wide.values()}
    names = {at: "_".join(name.casefold().split()) for at, name in enumerate(table.header)}
    others = {
        name: at for at, name in names.items() if name not in ("", *ROLES) and at not in taken
    }

    selected = _select(table, part)
    original = table.original or table
    published = {number: (at, cells) for at, (number, cells) in enumerate(original.rows)}
    id_at = roles.get("id")
    where = ", ".join(f"{key} = {value}" for key, value in part.where.items())
    row_set = RowSet(table.name, len(selected), len(original.rows), where)
    kind, named = layout.kind, others | roles
    rows: list[FileRow] = []
    for number, cells in selected:
        position, as_published = published[number]
        own_id = "" if id_at is None else as_published[id_at]
        values = {name: cells[at] for name, at in named.items()}
        label, dialect = values.pop("label", ""), values.pop("dialect", "")
        if change := values.get("change_type", "").casefold():
            values["change_type"] = vocabulary.change_types.get(change, change)
        try:
            choices = options_in(cells, options)
        except InputError as error:
            raise InputError(f"{table.name}, row {number}: {error}") from error
        if len(options) == 1 and layout.gold in (None, "letter"):
            label = dict(zip(names_in(cells[options[0]]), LETTERS, strict=False)).get(label, label)
        row = FileRow(
            table.name,
            number,
            (*map(cells.__getitem__, texts), *choices),
            labels.get(label_key(label), label) if labels else label,
            id=values.pop("id", ""),
            source=values.pop("source", ""),
            dialect=part.dialect or dialects.get(dialect.casefold(), dialect),
            columns={name: value for name, value in values.items() if value},
            published=(row_set, len(rows), position, own_id),
            has_own_gold=not kind.variants_keep_gold,
        )
        rows.append(_with_tokens_joined(row) if kind.has_tokens else row)
    rewrites = {name: [cells[at] for _, cells in selected] for name, at in wide.items()}
    return Sheet(part, rows, tuple(table.header[at] for at in texts), roles, rewrites, table.quotes)


def _with_tokens_joined(row: FileRow) -> FileRow:
    tokens = words_in(row.texts[0])
    for token in (token for token in tokens if len(token.split()) != 1):
        row.fail(f"the token {quoted(token)} is empty or has a space. Remove it, or split it.")
    row.texts = (" ".join(tokens),)
    return row


def _text_columns(table: TextTable, layout: Layout, part: Part) -> tuple[Positions, Positions]:
    """Return the positions of the texts, and those of any options."""
    names = part.columns.texts or layout.columns.texts
    if layout.kind.has_tokens:
        return (token_column(table, names),), ()
    if layout.kind.has_classes:
        if names and names[2:]:
            raise InputError(f"{layout.name}: columns.texts lists at most 2 in a label task.")
        return text_columns(table, names), ()
    choices = part.columns.choices or layout.columns.choices
    options = option_columns(table, choices) if layout.kind.has_options else ()
    return question_columns(table, names), options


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
