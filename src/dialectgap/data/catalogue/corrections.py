"""Read a built-in benchmark's files with the corrections that its entry declares.

Rows keep their order, file and number, so that a row can always be traced to the published file.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from dialectgap.data.layout import Part
from dialectgap.storage.tables import TextTable
from dialectgap.storage.toml import TomlTable

Cells = dict[str, str]
"""A row's cells by their columns' names."""

SPLIT = "{split}"
"""In a path, it stands for the source's own name of a split, such as `valid`."""


class Correction(TomlTable):
    """A fault in one published file, and how it is mended. Rows are named by their ids."""

    file: str
    reason: str
    """It is shown with the results on each split that has this file."""
    leave_out: tuple[str, ...] = ()
    cells: dict[str, dict[str, str]] = Field(default_factory=dict)
    """For each row, the right value of some columns."""
    move: dict[str, int] = Field(default_factory=dict)
    """Where each misplaced row belongs, counting from 1, in a file whose ids number its rows."""

    def concerns(self, file: Path, split: str) -> bool:
        """Tell whether it applies to this file, which belongs to the source's `split`."""
        return file.match(self.file.replace(SPLIT, split))

    def apply(self, table: TextTable, id_column: str) -> TextTable:
        """Return the corrected table."""
        at = table.column([id_column])
        ids = [cells[at] for _, cells in table.rows]
        order = [name for name in ids if name not in self.move]
        for name in sorted(self.move, key=self.move.__getitem__):
            order.insert(self.move[name] - 1, name)
        new_ids = dict(zip(order, ids, strict=True))
        table = replace(table, rows=[row for row in table.rows if row[1][at] not in self.leave_out])
        return _changed(
            table,
            lambda row: {id_column: new_ids[row[id_column]], **self.cells.get(row[id_column], {})},
        )


class CorrectedPart(Part):
    """One side of a built-in benchmark: a file for each of the source's splits, as one table."""

    splits: tuple[str, ...]
    corrections: tuple[Correction, ...]
    id_column: str
    patterns: dict[str, str]
    unused_columns: tuple[str, ...]

    def tables(self, expected: Collection[str], *, plain: bool) -> list[TextTable]:
        return [self._corrected(split, expected, plain) for split in self.splits]

    def _corrected(self, split: str, expected: Collection[str], plain: bool) -> TextTable:
        own = self.with_files(lambda file: split_file(file, split))
        table = original = own.table(expected, plain=plain)
        for correction in self.corrections:
            if correction.concerns(own.file, split):
                table = correction.apply(table, self.id_column)
        if self.patterns:
            table = _changed(table, self._groups)
        if self.splits[1:]:  # Each file may number its rows from the start.
            table = _changed(table, lambda row: {self.id_column: f"{split}/{row[self.id_column]}"})
        # A column without a name is not read.
        header = tuple("" if name in self.unused_columns else name for name in table.header)
        return replace(table, header=header, original=original)

    def _groups(self, row: Cells) -> Cells:
        """Return the named groups of each column's pattern. They replace no other column's cell."""
        cells: Cells = {}
        for column, pattern in self.patterns.items():
            if found := re.match(pattern, row[column]):
                groups = found.groupdict("").items()
                cells |= {
                    name: text for name, text in groups if name == column or not row.get(name)
                }
        return cells


def split_file(file: Path, split: str) -> Path:
    """Return a file's path for one of the source's splits."""
    return file.with_name(file.name.replace(SPLIT, split))


def _changed(table: TextTable, changes: Callable[[Cells], Cells]) -> TextTable:
    """Return a table with the cells that `changes` gives for each row. Columns may be new."""
    named = ((number, dict(zip(table.header, cells, strict=True))) for number, cells in table.rows)
    records = [(number, row | changes(row)) for number, row in named]
    header = tuple(dict.fromkeys(name for _, record in records for name in record))
    rows = [(number, [record.get(name, "") for name in header]) for number, record in records]
    return replace(table, header=header, rows=rows)
