"""Read a built-in benchmark's files with the corrections that its entry declares.

Rows keep their order, file and number, so that a row can always be traced to the published file.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from dialectgap.data.layout import Part
from dialectgap.storage.tables import TextTable
from dialectgap.storage.toml import Section

SPLIT = "{split}"
"""In a path, it stands for the source's own name of a split, such as `valid`."""


class Correction(Section):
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
        return _with_cells(
            table, at, lambda name: {id_column: new_ids[name], **self.cells.get(name, {})}
        )


class CorrectedPart(Part):
    """One side of a built-in benchmark: a file for each of the source's splits, as one table."""

    splits: tuple[str, ...]
    corrections: tuple[Correction, ...]
    id_column: str
    id_pattern: str | None
    unused_columns: tuple[str, ...]

    def tables(self, expected: Collection[str]) -> list[TextTable]:
        return [self._corrected(split, expected) for split in self.splits]

    def _corrected(self, split: str, expected: Collection[str]) -> TextTable:
        file = split_file(self, split)
        table = original = self.model_copy(update={"file": file}).table(expected)
        for correction in self.corrections:
            if correction.concerns(file, split):
                table = correction.apply(table, self.id_column)
        if pattern := self.id_pattern:
            at = table.column([self.id_column])
            table = _with_cells(table, at, lambda name: _groups(pattern, name))
        if self.splits[1:]:  # Each file may number its rows from the start.
            at = table.column([self.id_column])
            table = _with_cells(table, at, lambda name: {self.id_column: f"{split}/{name}"})
        # A column without a name is not read.
        header = tuple("" if name in self.unused_columns else name for name in table.header)
        return replace(table, header=header, original=original)


def split_file(part: Part, split: str) -> Path:
    """Return a part's file for one of the source's splits."""
    return part.file.with_name(part.file.name.replace(SPLIT, split))


def _groups(pattern: str, text: str) -> dict[str, str]:
    found = re.fullmatch(pattern, text)
    return found.groupdict("") if found else {}


def _with_cells(
    table: TextTable, id_position: int, changes: Callable[[str], Mapping[str, str]]
) -> TextTable:
    """Return a table with the values that `changes` gives for each id. Columns may be new."""
    records = [
        (number, {**dict(zip(table.header, cells, strict=True)), **changes(cells[id_position])})
        for number, cells in table.rows
    ]
    header = tuple(dict.fromkeys(name for _, record in records for name in record))
    rows = [(number, [record.get(name, "") for name in header]) for number, record in records]
    return replace(table, header=header, rows=rows)
