"""Read a table of text from TSV, CSV, JSONL, Parquet or xlsx, as people really save them."""

import csv
import json
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from dialectgap.errors import InputError, counted, require, suggestion
from dialectgap.storage.delimited import NumberedRow, Quotes, split_records
from dialectgap.storage.text import clean, read_text

MAX_FILE_BYTES = 1_000_000_000
MAX_CELL_CHARACTERS = 100_000
_HEADER_WITHIN = 50
_SEPARATORS = "\t,;|"
# One --encoding serves all tables, and a wrong one on one side alone would pass for a gap.
_UTF8_READ_BYTEWISE = re.compile("[ÂÃ][\x80-\xbf]|â€|ï»¿")


@dataclass(frozen=True)
class TextTable:
    """Cells as stripped NFC text. Every row is as wide as the header, and none is empty."""

    name: str
    header: tuple[str, ...]
    rows: list[NumberedRow]
    """Each row's number as an editor shows it, and its cells."""

    def find(self, names: Iterable[str]) -> int | None:
        """Return the position of the first of these columns that exists, in any spelling.

        Raises InputError if two columns have that name.
        """
        keys = [column_key(name) for name in self.header]
        for name in names:
            if keys.count(key := column_key(name)) > 1:
                raise InputError(f'{self.name}: several columns are named "{name}". Rename one.')
            if key in keys:
                return keys.index(key)
        return None

    def column(self, names: Sequence[str], remedy: str = "Rename the column.") -> int:
        """Return what `find` does, or raise InputError with what was expected and found."""
        position = self.find(names)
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


def column_key(name: str) -> str:
    """Return the form in which `Gold Label`, `gold-label` and `gold_label` are equal."""
    return re.sub(r"[\s_-]+", "", clean(name)).casefold()


def read_table(
    path: Path,
    expected: Collection[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    quotes: Quotes | None = None,
) -> TextTable:
    """Return the table in a file. Its header is the early row with most of the `expected` names.

    Raises InputError for a file that is missing, unreadable, ambiguous or past a limit.
    """
    name, keys, suffix = str(path), {column_key(n) for n in expected}, path.suffix.lower()
    if not path.is_file():
        siblings = [p.name for p in islice(path.parent.glob("*"), 1000)]
        raise InputError(f"{name}: no such file.{suggestion(path.name, siblings)}")
    _check_size(name, path.stat().st_size)
    if suffix in {".xls", ".ods", ".numbers", ".gz", ".zip"}:
        raise InputError(f"{name}: save it as TSV, CSV, JSONL, Parquet or xlsx.")
    if suffix == ".parquet":
        return _table(name, _parquet(path))
    if suffix in {".xlsx", ".xlsm"}:
        return _table(name, _workbook(path, keys, sheet))
    lines = read_text(path, encoding).split("\n")
    if encoding and any(map(_UTF8_READ_BYTEWISE.search, lines)):
        raise InputError(
            f"{name} is garbled when read with --encoding {encoding}: it seems to be UTF-8. Save "
            "all the tables as UTF-8, or give each its own encoding in a benchmark file."
        )
    if suffix in {".jsonl", ".ndjson", ".json"}:
        return _table(name, _json_lines(name, lines))
    first, separator = _find_header(lines, keys)
    return _table(name, split_records(name, lines, first, separator, quotes))


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} holds {size:,} bytes; the limit is {MAX_FILE_BYTES:,}. Split it.")


def _header_score(cells: Sequence[str], keys: set[str]) -> tuple[int, bool]:
    return len(keys & {column_key(c) for c in cells}), sum(bool(c.strip()) for c in cells) > 1


def _find_header(lines: list[str], keys: set[str]) -> tuple[int, str]:
    def score(candidate: tuple[int, str]) -> tuple[int, bool]:
        line = lines[candidate[0]][:MAX_CELL_CHARACTERS]
        cells = next(csv.reader([line], delimiter=candidate[1], skipinitialspace=True), [])
        return _header_score(cells, keys)

    early = range(min(len(lines), _HEADER_WITHIN))
    return max(((n, separator) for n in early for separator in _SEPARATORS), key=score)


def _table(name: str, records: Iterable[NumberedRow]) -> TextTable:
    header: list[str] = []
    rows = []
    for number, raw in records:
        cells = [clean(cell) for cell in raw]
        if not any(cells):
            continue
        _check_cells(name, number, cells)
        if not header:
            header = cells
        elif any(cells[len(header) :]):
            raise InputError(
                f"{name}, row {number}: {counted(len(cells), 'cell')} under a header of "
                f'{len(header)}. Wrap a text that holds the separator in ", or mend the header.'
            )
        elif not _repeats(header, cells):
            rows.append((number, cells[: len(header)] + [""] * (len(header) - len(cells))))
    if not rows:
        raise InputError(f"{name} has no rows under a header.")
    return TextTable(name, tuple(header), rows)


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Tell whether a row is the header again, as in files that were joined end to end."""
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
                f"{name}, row {number}: NUL bytes. If the file is UTF-16, pass --encoding "
                "utf-16-le or utf-16-be."
            )


def _text(value: object) -> str:
    if value is None or value != value:  # Parquet writers store an empty cell as NaN.
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def _json_lines(name: str, lines: list[str]) -> Iterator[NumberedRow]:
    objects = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
            json.dumps(value, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, row {number}: not one JSON object ({error}).") from error
        if not isinstance(value, dict):
            raise InputError(f"{name}, row {number}: write one JSON object on each line.")
        objects.append((number, value))
    spellings = dict.fromkeys(key for _, value in objects for key in value)
    keys = {spelling: column_key(spelling) for spelling in spellings}
    header = {key: spelling for spelling, key in keys.items()}
    yield 0, list(header.values())
    for number, value in objects:
        cells = {keys[spelling]: cell for spelling, cell in value.items()}
        if len(cells) < len(value):
            raise InputError(f"{name}, row {number}: two keys have the same name. Rename one.")
        yield number, [_text(cells.get(key)) for key in header]


def _parquet(path: Path) -> Iterator[NumberedRow]:
    require("pyarrow", "Reading Parquet")
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        groups = (file.metadata.row_group(n) for n in range(file.num_row_groups))
        _check_size(str(path), sum(group.total_byte_size for group in groups))
        yield 0, list(file.schema_arrow.names)
        rows = chain.from_iterable(
            zip(*(column.to_pylist() for column in batch.columns), strict=True)
            for batch in file.iter_batches(4096)
        )
        # A Hugging Face data set stores labels as numbers, and their names in its metadata.
        described = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = described.get("info", {}).get("features", {})
        kinds = (features.get(column) for column in file.schema_arrow.names)
        names = [kind.get("names", ()) if isinstance(kind, dict) else () for kind in kinds]
        labels = [{str(n): label for n, label in enumerate(each)} for each in names]
        for number, row in enumerate(rows, 1):
            cells = zip(map(_text, row), labels, strict=True)
            yield number, [named.get(cell, cell) for cell, named in cells]
    except (ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}).") from error


def read_sheets(path: Path) -> dict[str, list[NumberedRow]]:
    """Return each sheet's numbered rows as text. Raises InputError for a broken or huge file."""
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            _check_size(str(path), sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            sheets = {}
            for page in load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # Writers misstate them.
                rows = enumerate(page.iter_rows(values_only=True), 1)
                sheets[page.title] = [(n, [_text(v) for v in row]) for n, row in rows if row]
            return sheets
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable xlsx workbook ({error}).") from error


def _workbook(path: Path, keys: set[str], sheet: str | None) -> list[NumberedRow]:
    sheets = read_sheets(path)
    if sheet is not None and sheet not in sheets:
        raise InputError(f'{path} has no sheet "{sheet}". It has: {", ".join(sheets)}.')
    found = {}
    for title, rows in sheets.items():
        if rows and sheet in (None, title):
            scores = [_header_score(cells, keys) for _, cells in rows[:_HEADER_WITHIN]]
            found[title] = max(scores), rows[scores.index(max(scores)) :]
    if not found:
        return []
    best = max(score for score, _ in found.values())
    titles = [title for title, (score, _) in found.items() if score == best or score[0] > 1]
    if len(titles) > 1:
        raise InputError(
            f"{path} has several sheets that could be the table: {', '.join(titles)}. "
            'Keep one, or choose with sheet = "…" in a benchmark file.'
        )
    return found[titles[0]][1]
