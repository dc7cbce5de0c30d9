"""Read plain text with one sentence on each line, and no header."""

import re
from collections.abc import Collection
from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.storage.formats import check_size
from dialectgap.storage.tables import TextTable, require_file, table_of_rows
from dialectgap.storage.text import Encodings, clean, column_key, read_text

_HEADING_WITHIN = 5
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx"}


def read_sentences(path: Path, encoding: Encodings = None) -> list[str]:
    """Return each line that is not empty. Raises InputError if there is none, or it is a table."""
    if path.suffix.lower() in _TABLES or _has_columns(lines := _read_lines(path, encoding)):
        raise InputError(
            f"{path} seems to be a table. Save the sentences alone in a .txt file, one on each "
            "line, with no ids or labels."
        )
    return [line for _, line in lines]


def plain_table(path: Path, expected: Collection[str], encoding: Encodings) -> TextTable | None:
    """Return a .txt file as the one column `text`, or None if it is a table."""
    if path.suffix.lower() != ".txt":
        return None
    lines, keys = _read_lines(path, encoding), set(map(column_key, expected))
    if _has_columns(lines):
        return None
    for position, (_, line) in enumerate(lines[:_HEADING_WITHIN]):
        names = [column_key(cell.strip('" ')) for cell in re.split("[\t,;|]", line)]
        if len(keys.intersection(names)) >= 2:
            return None
        if position == 0 and keys.issuperset(names):  # A heading above the sentences.
            return table_of_rows(str(path), ((number, [text]) for number, text in lines))
    return table_of_rows(str(path), [(0, ["text"]), *((number, [text]) for number, text in lines)])


def _read_lines(path: Path, encoding: Encodings) -> list[tuple[int, str]]:
    require_file(path)
    check_size(path, path.stat().st_size)
    lines = enumerate(map(clean, read_text(path, encoding).split("\n")), 1)
    if not (filled := [(number, line) for number, line in lines if line]):
        raise InputError(f"{path} is empty. It should have one sentence on each line.")
    return filled


def _has_columns(lines: list[tuple[int, str]]) -> bool:
    """Tell whether most lines have a tab, as when a spreadsheet is saved as text."""
    return 2 * sum("\t" in line for _, line in lines) > len(lines)
