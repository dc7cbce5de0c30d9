"""Add a column from another file to a table, as translations have their references apart."""

import json
from dataclasses import replace
from pathlib import Path

from dialectgap.errors import InputError, counted, quoted
from dialectgap.storage.cells import Nested
from dialectgap.storage.tables import TextTable, read_lines, read_table
from dialectgap.storage.text import Encodings


def joined(
    table: TextTable, name: str, file: Path, column: str | None, encoding: Encodings
) -> TextTable:
    """Return a table whose column `name` lists one more text for each row.

    That is `column` of the file's row with the same id, or else the file's line at the same place.
    Raises InputError unless every row gets one.
    """
    texts = _by_id(table, file, column, encoding) if column else _by_line(table, file, encoding)
    at = table.find([name])
    rows = []
    for (number, cells), text in zip(table.rows, texts, strict=True):
        if at is None:
            rows.append((number, [*cells, text]))
        else:
            earlier = json.loads(cells[at]) if isinstance(cells[at], Nested) else [cells[at]]
            listed = Nested(json.dumps([*earlier, text], ensure_ascii=False))
            rows.append((number, [*cells[:at], listed, *cells[at + 1 :]]))
    return replace(table, header=(*table.header, *[name] * (at is None)), rows=rows)


def _by_line(table: TextTable, file: Path, encoding: Encodings) -> list[str]:
    lines = read_lines(file, encoding)
    if len(lines) != len(table.rows):
        raise InputError(
            f"{file} has {counted(len(lines), 'line')} and {table.name} has "
            f"{counted(len(table.rows), 'row')}. Each row needs one line that is not empty."
        )
    # Empty lines in one file alone are only spacing. In both, they must be at the same places.
    ours, theirs = ([n - rows[0][0] for n, _ in rows] for rows in (table.rows, lines))
    if ours != theirs and all(offsets[-1] >= len(lines) for offsets in (ours, theirs)):
        raise InputError(
            f"{file} and {table.name} have empty lines at different places, so later lines may "
            "be paired wrongly. Delete each empty line, and any that it should have matched."
        )
    return [line for _, line in lines]


def _by_id(table: TextTable, file: Path, column: str, encoding: Encodings) -> list[str]:
    other = read_table(file, ("id", column), encoding=encoding)
    own_id, their_id, at = table.column(["id"]), other.column(["id"]), other.column([column])
    texts: dict[str, str] = {}
    for number, cells in other.rows:
        if texts.setdefault(cells[their_id], cells[at]) != cells[at]:
            raise InputError(f"{file}, row {number}: the id {quoted(cells[their_id])} is repeated.")
    for number, cells in table.rows:
        if cells[own_id] not in texts:
            raise InputError(f"{table.name}, row {number}: {file} has no row with this id.")
    return [texts[cells[own_id]] for _, cells in table.rows]
