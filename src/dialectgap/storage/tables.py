"""Read a table of text from a file, as people really save them, or from a data frame."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from pathlib import Path

from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.storage.cells import Nested
from dialectgap.storage.conll import TOKENS, comment_records, token_records, wants_tokens
from dialectgap.storage.delimited import NumberedRow, Quotes, TabQuotes, split_rows, tab_quotes
from dialectgap.storage.records import (
    check_size,
    frame_records,
    json_records,
    parquet_records,
    read_sheets,
    record_rows,
)
from dialectgap.storage.text import Encodings, clean, column_key, read_text

MAX_CELL_CHARACTERS = 100_000
_HEADER_WITHIN = 50
_SEPARATORS = "\t,;|"
_UNSUPPORTED = {".xls", ".ods", ".numbers", ".gz", ".zip", ".docx", ".pdf", ".arrow", ".pkl"}

_USUAL_COLUMNS = {"id", "text", "message", "sentence", "label", "intent", "date", "user"}
_HEADING_WITHIN = 5
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx"}


@dataclass(frozen=True)
class TextTable:
    """Cells as stripped NFC text. Every row is as wide as the header, and none is empty."""

    name: str
    header: tuple[str, ...]
    rows: list[NumberedRow]
    nested: dict[int, NumberedRow] = field(default_factory=dict)
    """For each column that holds lists or objects, the first row that does."""
    quotes: TabQuotes | None = None
    """How a TSV's quotes were read, if nobody said and it has any."""
    original: "TextTable | None" = None
    """The table as its file has it, if this is a corrected copy."""
    is_conll: bool = False

    def find(self, names: Iterable[str], *, lists: bool = False) -> int | None:
        """Return the position of the first of these columns that exists, in any spelling.

        Raises InputError if two columns have that name or, without `lists`, if it is not text.
        """
        keys = [column_key(name) for name in self.header]
        for name in names:
            if keys.count(key := column_key(name)) > 1:
                raise InputError(f'{self.name}: several columns are named "{name}". Rename one.')
            if key not in keys:
                continue
            if (position := keys.index(key)) in self.nested and not lists:
                number, cells = self.nested[position]
                raise InputError(
                    f'{self.name}, row {number}: "{name}" holds {quoted(cells[position])}, which '
                    f'is not one text. A dotted name, such as "{name}.text" or "{name}.0", picks '
                    "a value inside it. Pass it to that column's flag, such as --text-column, or "
                    "set it under [columns] in a benchmark file."
                )
            return position
        return None

    def column(
        self, names: Sequence[str], remedy: str = "Rename the column.", *, lists: bool = False
    ) -> int:
        """Like `find`, but raise InputError if none of these columns exists."""
        position = self.find(names, lists=lists)
        if position is None:
            others = f" (or {', '.join(names[1:])})" if names[1:] else ""
            raise InputError(
                f'{self.name}: no column "{names[0]}"{others}. Found: {self.columns_found()}.'
                f"{suggestion(names[0], self.header)} {remedy}"
            )
        return position

    def columns_found(self) -> str:
        """Return the header, short enough for a message."""
        return ", ".join(name[:30] for name in self.header[:25] if name)


def read_table(
    path: Path,
    expected: Collection[str],
    *,
    encoding: Encodings = None,
    sheet: str | None = None,
    quotes: Quotes | None = None,
) -> TextTable:
    """Return a file's table. The header is the row near the top with the most `expected` names.

    `sheet` is a workbook's sheet, or the dotted path of an array in a JSON document.
    Raises InputError for a file that is missing, unreadable, ambiguous or too large.
    """
    name, keys, suffix = str(path), {column_key(n) for n in expected}, path.suffix.lower()
    require_file(path)
    check_size(path, path.stat().st_size)
    if suffix in _UNSUPPORTED or suffix == ".eval":
        inspect = "is an Inspect log, not a table. `dialectgap import` reads it"
        what = inspect if suffix == ".eval" else "has an unsupported format"
        raise InputError(f"{name} {what}. Use TSV, CSV, JSON, JSONL, CoNLL, Parquet or xlsx.")
    if suffix == ".parquet":
        return table_of_rows(name, record_rows(name, parquet_records(path), expected))
    if suffix in {".xlsx", ".xlsm"}:
        return table_of_rows(name, _workbook(path, keys, sheet))
    text = read_text(path, encoding)
    if suffix in {".jsonl", ".ndjson", ".json"}:
        return table_of_rows(name, record_rows(name, json_records(name, text, sheet), expected))
    lines, tagged = text.split("\n"), wants_tokens(expected)
    (known, _), first, separator = _find_header(lines, keys)
    top = list(map(column_key, lines[0].split(separator)))
    has_header = known > 1 or TOKENS in top or keys.issuperset(top)
    # CoNLL files of tagged tokens have all kinds of names, and no header.
    if suffix in {".conll", ".conllu"} or (tagged and suffix != ".csv" and not has_header):
        records = token_records(name, text, expected) if tagged else comment_records(name, text)
        return replace(table_of_rows(name, record_rows(name, records, expected)), is_conll=True)
    seen = tab_quotes(lines[first:]) if quotes is None and separator == "\t" else None
    table = table_of_rows(name, split_rows(name, lines, first, separator, quotes, seen))
    return replace(table, quotes=seen)


def require_file(path: Path) -> None:
    """Raise InputError, with the nearest name, unless this is a file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if not path.is_file():
        siblings = [p.name for p in islice(path.parent.glob("*"), 1000)]
        raise InputError(f"{path}: no such file.{suggestion(path.name, siblings)}")


def frame_table(name: str, frame: object, expected: Collection[str]) -> TextTable:
    """Return a DataFrame or a Hugging Face data set as a table. Raises InputError for others."""
    return table_of_rows(name, record_rows(name, frame_records(name, frame), expected))


def _header_score(cells: Sequence[str], keys: set[str]) -> tuple[int, bool]:
    return len(keys & {column_key(c) for c in cells}), sum(bool(c.strip()) for c in cells) > 1


def _find_header(lines: list[str], keys: set[str]) -> tuple[tuple[int, bool], int, str]:
    """Return the best header's score, its line and its separator."""

    def score(candidate: tuple[int, str]) -> tuple[int, bool]:
        line = lines[candidate[0]][:MAX_CELL_CHARACTERS]
        cells = next(csv.reader([line], delimiter=candidate[1], skipinitialspace=True), [])
        return _header_score(cells, keys)

    early = range(min(len(lines), _HEADER_WITHIN))
    best = max(((n, separator) for n in early for separator in _SEPARATORS), key=score)
    return score(best), *best


def table_of_rows(name: str, raw_rows: Iterable[NumberedRow]) -> TextTable:
    """Return the table whose header is the first filled row. Raises InputError for a bad row."""
    header: list[str] = []
    rows = []
    nested: dict[int, NumberedRow] = {}
    for number, raw in raw_rows:
        cells = list(map(clean, raw))
        if not any(cells):
            continue
        _check_cells(name, number, cells)
        if not header:
            header = cells
        elif any(cells[len(header) :]):
            raise InputError(
                f"{name}, row {number}: {counted(len(cells), 'cell')} under a header of "
                f'{len(header)}. Wrap a text that holds the separator in ", or fix the header.'
            )
        elif not _repeats(header, cells):
            cells[len(header) :] = [""] * (len(header) - len(cells))
            rows.append((number, cells))
            if Nested in map(type, raw):
                nested = {at: rows[-1] for at, c in enumerate(raw) if type(c) is Nested} | nested
    if not rows:
        raise InputError(f"{name} has no rows under a header.")
    return TextTable(name, tuple(header), rows, nested)


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Tell whether a row is the header again, as in files that were joined end to end."""
    if header[0].casefold() != cells[0].casefold():
        return False
    return all(a.casefold() == b.casefold() for a, b in zip_longest(header, cells, fillvalue=""))


def _check_cells(name: str, number: int, cells: list[str]) -> None:
    for cell in cells:
        if len(cell) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"{name}, row {number}: a cell has {len(cell):,} characters; "
                f"the limit is {MAX_CELL_CHARACTERS:,}. Shorten it."
            )
        if "\0" in cell:
            raise InputError(
                f"{name}, row {number} contains NUL bytes. If the file is UTF-16, pass "
                f"--encoding {name}=utf-16-le (or utf-16-be)."
            )


def _workbook(path: Path, keys: set[str], sheet: str | None) -> list[NumberedRow]:
    sheets = read_sheets(path)
    if sheet is not None and sheet not in sheets:
        raise InputError(f'{path} has no sheet "{sheet}". It has: {", ".join(sheets)}.')
    found = {}
    for title, rows in sheets.items():
        if rows and sheet in (None, title):
            scores = [_header_score(cells, keys) for _, cells in rows[:_HEADER_WITHIN]]
            found[title] = max(scores), rows[scores.index(max(scores)) :]
    best = max((score for score, _ in found.values()), default=None)
    titles = [title for title, (score, _) in found.items() if score == best or score[0] > 1]
    if len(titles) > 1:
        raise InputError(
            f"{path} has several sheets that could be the table: {', '.join(titles)}. "
            'Keep one, or choose with sheet = "…" in a benchmark file.'
        )
    return found[titles[0]][1] if titles else []


def plain_sentences(path: Path, encoding: Encodings) -> list[str] | None:
    """Return each line that is not empty, or None if the file seems to be a table."""
    if path.suffix.lower() in _TABLES:
        return None
    lines = read_lines(path, encoding)
    return None if _is_table(lines, _USUAL_COLUMNS) else [line for _, line in lines]


def read_sentences(path: Path, encoding: Encodings = None) -> list[str]:
    """Return each line that is not empty. Raises InputError if there is none, or it is a table."""
    if (sentences := plain_sentences(path, encoding)) is None:
        raise InputError(
            f"{path} seems to be a table. Save the sentences alone in a .txt file, one on each "
            "line, with no ids or labels."
        )
    return sentences


def plain_table(path: Path, expected: Collection[str], encoding: Encodings) -> TextTable | None:
    """Return a .txt file as the one column `text`, or None if it is a table."""
    if path.suffix.lower() != ".txt":
        return None
    lines, keys = read_lines(path, encoding), set(map(column_key, expected))
    if _is_table(lines, keys):
        return None
    if keys >= _names_in(lines[0][1]):  # A heading above the sentences.
        return table_of_rows(str(path), ((number, [text]) for number, text in lines))
    return table_of_rows(str(path), [(0, ["text"]), *((number, [text]) for number, text in lines)])


def read_lines(path: Path, encoding: Encodings) -> list[tuple[int, str]]:
    """Return each line that is not empty, with its number. Raises InputError if there is none."""
    require_file(path)
    check_size(path, path.stat().st_size)
    lines = enumerate(map(clean, read_text(path, encoding).split("\n")), 1)
    if not (filled := [(number, line) for number, line in lines if line]):
        raise InputError(f"{path} is empty. It should have one sentence on each line.")
    return filled


def _is_table(lines: list[tuple[int, str]], keys: set[str]) -> bool:
    """Tell whether a first line names two columns, or most lines have a tab as a saved sheet's."""
    has_header = any(len(keys & _names_in(line)) >= 2 for _, line in lines[:_HEADING_WITHIN])
    return has_header or 2 * sum("\t" in line for _, line in lines) > len(lines)


def _names_in(line: str) -> set[str]:
    return {column_key(cell.strip('" ')) for cell in re.split("[\t,;|]", line)}
