"""Read Parquet files and xlsx workbooks."""

import json
import re
import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

from dialectgap.errors import InputError, require
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.records import Records, cell_text, with_label_names

MAX_FILE_BYTES = 1_000_000_000
_LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].')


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
