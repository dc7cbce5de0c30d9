"""Read plain text with one sentence on each line, and no header."""

import re
from collections.abc import Collection
from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.storage.formats import check_size
from dialectgap.storage.tables import TextTable, require_file, table_of_rows
from dialectgap.storage.text import Encodings, clean, column_key, read_text

_HEADER_WITHIN = 5


def read_lines(path: Path, encoding: Encodings = None) -> list[tuple[int, str]]:
    """Return each line that is not empty, with its number. Raises InputError if there is none."""
    require_file(path)
    check_size(path, path.stat().st_size)
    lines = enumerate(map(clean, read_text(path, encoding).split("\n")), 1)
    if not (filled := [(number, line) for number, line in lines if line]):
        raise InputError(f"{path} is empty. It should have one sentence on each line.")
    return filled


def plain_table(path: Path, expected: Collection[str], encoding: Encodings) -> TextTable | None:
    """Return a .txt file as the one column `text`, or None if it is a table with a header."""
    if path.suffix.lower() != ".txt":
        return None
    lines, keys = read_lines(path, encoding), set(map(column_key, expected))
    for position, (_, line) in enumerate(lines[:_HEADER_WITHIN]):
        names = [column_key(cell.strip('" ')) for cell in re.split("[\t,;|]", line)]
        if len(keys.intersection(names)) >= 2:
            return None
        if position == 0 and keys.issuperset(names):  # A heading above the sentences.
            return table_of_rows(str(path), ((number, [text]) for number, text in lines))
    return table_of_rows(str(path), [(0, ["text"]), *((number, [text]) for number, text in lines)])
