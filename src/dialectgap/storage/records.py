"""Turn JSON, Parquet files, workbooks and data frames into rows of text."""

import json
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from dialectgap.errors import InputError, require, suggestion
from dialectgap.storage.cells import cell_text
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.text import column_key

Records = Iterable[tuple[int, Mapping[str, Any]]]
"""Each record with the number by which messages name it."""

MAX_FILE_BYTES = 1_000_000_000
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')


def record_rows(name: str, records: Records, expected: Collection[str]) -> Iterator[NumberedRow]:
    """Yield a header with every key, then a row for each record.

    An `expected` name with dots, such as `input.text`, is a column if it leads to a value.
    """
    records = list(records)
    spellings = dict.fromkeys(key for _, record in records for key in record)
    keys = {spelling: column_key(spelling) for spelling in spellings}
    header = {key: spelling for spelling, key in keys.items()}
    paths = [
        path
        for path in sorted(expected)
        if "." in path and column_key(path) not in header
        if any(follow(record, path.split(".")) is not None for _, record in records)
    ]
    yield 0, [*header.values(), *paths]
    for number, record in records:
        cells = {keys[spelling]: cell for spelling, cell in record.items()}
        if len(cells) < len(record):
            raise InputError(f"{name}, row {number}: two keys have the same name. Rename one.")
        inner = (follow(record, path.split(".")) for path in paths)
        yield number, [*map(cell_text, [*map(cells.get, header), *inner])]


def follow(value: object, steps: Sequence[str]) -> object:
    """Return the value at a path. A number picks from a list, and a key from each of its items."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, Mapping):
        return follow(value.get(step), rest)
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return follow(value[int(step)], rest) if int(step) < len(value) else None
    return [follow(item, steps) for item in value]


def json_records(name: str, text: str, within: str | None) -> Records:
    """Return the objects of JSON Lines, of a JSON array, or of the array at the path `within`."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    whole_lines = all(line.strip()[0] + line.strip()[-1] == "{}" for _, line in lines[:1])
    if within is None and whole_lines and (lines[1:] or not name.lower().endswith(".json")):
        values = [(number, _parsed(f"{name}, row {number}", line)) for number, line in lines]
    else:
        values = list(enumerate(_array(name, _parsed(name, text), within), 1))
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{name}, row {number}: not a JSON object. Write one for each row.")
    return values


def _parsed(place: str, text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{place}: not valid JSON ({error}). Write an array, or one object on each line."
        ) from error
    return value


def _array(name: str, document: object, within: str | None) -> list[Any]:
    arrays = dict(_arrays(document, ""))
    if within is None and len(arrays) <= 1:
        return next(iter(arrays.values()), document if isinstance(document, list) else [document])
    if within not in arrays:
        raise InputError(
            f"{name} has rows under {', '.join(list(arrays)[:10]) or 'no key'}. Keep one, or "
            f'choose with sheet = "…" in a benchmark file.{suggestion(within or "", arrays)}'
        )
    return arrays[within]


def _arrays(value: object, path: str) -> Iterator[tuple[str, list[Any]]]:
    """Yield each array of objects in a document, with its dotted path."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _arrays(inner, f"{path}.{key}".removeprefix("."))


def frame_records(name: str, frame: Any) -> Records:
    """Return the rows of a pandas DataFrame or a Hugging Face data set, with its labels named."""
    if hasattr(frame, "features") and hasattr(frame, "to_list"):
        kinds = {key: getattr(kind, "feature", kind) for key, kind in frame.features.items()}
        names = {key: getattr(kind, "names", ()) for key, kind in kinds.items()}
        return enumerate((with_label_names(row, names) for row in frame.to_list()), 1)
    if not hasattr(frame, "columns") or not hasattr(frame, "to_json"):
        raise InputError(
            f"{name} is a {type(frame).__name__}. Pass a file's path, a pandas DataFrame, or one "
            "split of a Hugging Face data set."
        )
    if not frame.columns.is_unique:
        raise InputError(f"{name}: several columns have the same name. Rename one.")
    frame = frame.reset_index() if frame.index.name not in (None, *frame.columns) else frame
    try:
        rows = frame.to_json(orient="records", date_format="iso", double_precision=15)
    except (UnicodeError, OverflowError) as error:
        raise InputError(f"{name} has a cell that is not valid Unicode text: {error}.") from error
    return enumerate(json.loads(rows), 1)


def with_label_names(row: dict[str, Any], names: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Return a row with names in place of the numbers that a Hugging Face data set stores."""

    def named(value: Any, labels: Sequence[str]) -> Any:
        if isinstance(value, list):
            return [named(each, labels) for each in value]
        return labels[value] if value in range(len(labels)) else value

    return row | {key: named(row[key], labels) for key, labels in names.items() if labels}


def check_size(path: Path, size: int) -> None:
    """Raise InputError if a file, or its unpacked content, has too many bytes."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} holds {size:,} bytes; the limit is {MAX_FILE_BYTES:,}. Split it.")


def parquet_records(path: Path) -> Records:
    """Return the rows. Raises InputError for a broken or huge file."""
    require("pyarrow", "Reading Parquet")
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        groups = (file.metadata.row_group(n) for n in range(file.num_row_groups))
        check_size(path, sum(group.total_byte_size for group in groups))
        # A Hugging Face data set stores labels as numbers, and their names in its metadata.
        described = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = described.get("info", {}).get("features", {})
        kinds = {column: features.get(column) for column in file.schema_arrow.names}
        kinds = {key: k.get("feature", k) for key, k in kinds.items() if type(k) is dict}
        names = {key: kind.get("names", ()) for key, kind in kinds.items() if type(kind) is dict}
        rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(4096))
        return [(number, with_label_names(row, names)) for number, row in enumerate(rows, 1)]
    except (ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}).") from error


def read_sheets(path: Path) -> dict[str, list[NumberedRow]]:
    """Return each sheet's numbered rows as text. Raises InputError for a broken or huge file."""
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            check_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            sheets = {}
            for page in load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # Some programs store the wrong size.
                rows = enumerate(page.iter_rows(), 1)
                sheets[page.title] = [(n, [*map(_cell, row)]) for n, row in rows if row]
            return sheets
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable xlsx workbook ({error}).") from error


def _cell(cell: Any) -> str:
    """Return a cell's text, with a percentage as the sheet shows it: 25%, and not 0.25."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if type(value) in (int, float) and "%" in _LITERAL_IN_FORMAT.sub("", cell.number_format):
        return f"{100 * value:.14g}%"
    # A spreadsheet shows 15 digits, so its 0.1 + 0.2 is 0.3.
    text = cell_text(float(f"{value:.15g}") if type(value) is float else value)
    # Excel writes a carriage return as _x000D_, which openpyxl leaves.
    return unescape(text).replace("\r\n", "\n") if "_x00" in text else text
