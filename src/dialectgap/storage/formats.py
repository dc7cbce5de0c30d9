"""Read the cells of JSONL, Parquet and xlsx files as text."""

import json
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from dialectgap.errors import InputError, require
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.text import column_key

MAX_FILE_BYTES = 1_000_000_000


def check_size(path: Path, size: int) -> None:
    """Raise InputError if a file, or its unpacked content, has too many bytes."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} holds {size:,} bytes; the limit is {MAX_FILE_BYTES:,}. Split it.")


def _text(value: object) -> str:
    if value is None or value != value:  # Parquet writers store an empty cell as NaN.
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def json_rows(name: str, lines: list[str]) -> Iterator[NumberedRow]:
    """Yield a header with every key, then a row for each line's object."""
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


def parquet_rows(path: Path) -> Iterator[NumberedRow]:
    """Yield the header, then the rows. Raises InputError for a broken or huge file."""
    require("pyarrow", "Reading Parquet")
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        groups = (file.metadata.row_group(n) for n in range(file.num_row_groups))
        check_size(path, sum(group.total_byte_size for group in groups))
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
            check_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            sheets = {}
            for page in load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # Some programs store the wrong size.
                rows = enumerate(page.iter_rows(values_only=True), 1)
                sheets[page.title] = [(n, [_text(v) for v in row]) for n, row in rows if row]
            return sheets
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable xlsx workbook ({error}).") from error
