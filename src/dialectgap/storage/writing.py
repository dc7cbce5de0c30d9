"""Write rows of text as a table that `read_table` reads back unchanged."""

import csv
import io
import json
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dialectgap.errors import InputError, counted, quoted, require

if TYPE_CHECKING:
    from openpyxl.cell import Cell

log = logging.getLogger(__name__)

Grid = list[list[str]]

XLSX_CELL_CHARACTERS = 32_767
_XLSX_ROWS = 1_048_576
NOT_IN_XLSX = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")
_FORMULA = re.compile(r"[=@]|[+-](?!\d*$)")


def table_bytes(path: Path, rows: Sequence[Mapping[str, str]]) -> bytes:
    """Return the content for a file of this name. A key that a row lacks is an empty cell.

    Raises InputError for an unknown suffix, or a text that the format would change.
    """
    header = list(dict.fromkeys(name for row in rows for name in row))
    grid = [header, *([row.get(name, "") for name in header] for row in rows)]
    match path.suffix.lower():
        case ".tsv":
            return _delimited(path, grid, "\t")
        case ".csv":
            return _delimited(path, grid, ",")
        case ".jsonl":
            objects = (dict(zip(header, row, strict=True)) for row in grid[1:])
            return "".join(json.dumps(o, ensure_ascii=False) + "\n" for o in objects).encode()
        case ".parquet":
            return _parquet(grid)
        case ".xlsx":
            return _workbook(path, grid)
    raise InputError(f"{path}: end the name in .tsv, .csv, .jsonl, .parquet or .xlsx.")


def put_text(cell: "Cell", text: str) -> "Cell":
    """Fill a cell so that `=1+1`, `#N/A` and `007` stay text, also when someone edits it."""
    if text:
        cell.value = text
        cell.data_type = "s"
    cell.number_format = "@"
    return cell


def fits_delimited(text: str, separator: str) -> bool:
    """Tell whether this text is read back unchanged from a TSV or CSV cell."""
    return "\r" not in text and not ("\n" in text and separator in text)


def _refuse(path: Path, unfit: Iterable[str]) -> None:
    if text := next(iter(unfit), None):
        raise InputError(
            f"{path}: {quoted(text)} cannot be stored in this format, because of its length, "
            "line breaks or control characters. Write .jsonl or .parquet instead."
        )


def _delimited(path: Path, grid: Grid, separator: str) -> bytes:
    _refuse(path, (cell for row in grid for cell in row if not fits_delimited(cell, separator)))
    # A space keeps a spreadsheet from computing the cell. Unlike the usual apostrophe it is
    # stripped on reading, so the text comes back as it was.
    if guarded := sum(bool(_FORMULA.match(cell)) for row in grid for cell in row):
        log.info(
            f"{path}: put a space before {counted(guarded, 'cell')} that a spreadsheet would "
            "take for a formula. dialectgap strips it on reading."
        )
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([f" {c}" if _FORMULA.match(c) else c for c in row] for row in grid)
    return text.getvalue().encode()


def _parquet(grid: Grid) -> bytes:
    require("pyarrow", "Writing Parquet")
    import pyarrow
    from pyarrow import parquet

    content = io.BytesIO()
    columns = {name: cells for name, *cells in zip(*grid, strict=True)}
    parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


def _workbook(path: Path, grid: Grid) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(grid) > _XLSX_ROWS:
        raise InputError(f"{path}: a sheet holds at most {_XLSX_ROWS:,} rows. Write .tsv.")
    cells = (cell for row in grid for cell in row)
    _refuse(path, (c for c in cells if len(c) > XLSX_CELL_CHARACTERS or NOT_IN_XLSX.search(c)))
    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in grid:
        sheet.append([put_text(WriteOnlyCell(sheet), cell) for cell in row])
    book.save(content)
    return content.getvalue()
