"""The benchmark file: which files hold a benchmark, and what their columns mean."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from dialectgap.storage.delimited import Quotes
from dialectgap.storage.tables import TextTable, frame_table, read_table
from dialectgap.storage.toml import Section, read_record

PairBy = Literal["id", "text", "position"]


class Columns(Section):
    """The names of columns that do not have one of the usual names."""

    texts: tuple[str, ...] | None = Field(default=None, min_length=1, max_length=2)
    label: str | None = None
    id: str | None = None
    source: str | None = None
    dialect: str | None = None
    informant: str | None = None
    change_type: str | None = None


class Part(Section):
    """One file of a benchmark, or the rows of it that `where` selects."""

    file: Path
    dialect: str | None = None
    where: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    columns: Columns = Columns()
    encoding: str | None = None
    sheet: str | None = None
    quotes: Quotes | None = None

    def table(self, expected: Collection[str]) -> TextTable:
        """Return the whole table. `expected` are column names, which help to find its header."""
        options = self.model_dump(include={"encoding", "sheet", "quotes"})
        return read_table(self.file, expected, **options)


class FramePart(Part):
    """A data frame in place of a file, whose `file` is only its name."""

    frame: Any = Field(exclude=True)

    def table(self, expected: Collection[str]) -> TextTable:
        return frame_table(str(self.file), self.frame, expected)


class Tables(Section):
    """A table of standard examples, and tables of their variants."""

    standard: Part
    variants: tuple[Part, ...] = ()


class Layout(Tables):
    """The contents of a benchmark file."""

    format: Literal[1] = 1
    name: str = Field(min_length=1)
    language: str | None = None
    notes: tuple[str, ...] = ()
    dialect_columns: tuple[str, ...] = ()
    """Columns of the standard file that each hold one dialect's rewrite of the first text."""
    pair_by: PairBy | None = None
    columns: Columns = Columns()
    labels: tuple[str, ...] | None = Field(default=None, min_length=2)
    label_names: dict[str, str] = Field(default_factory=dict)
    dialect_names: dict[str, str] = Field(default_factory=dict)
    skip_bad_rows: bool = False
    accept: tuple[str, ...] = ()
    """The checks whose doubts the user has looked into."""

    def in_folder(self, folder: Path) -> Self:
        """Return this layout with its relative paths starting from `folder`."""
        first, *rest = (
            part.model_copy(update={"file": folder / part.file.expanduser()})
            for part in (self.standard, *self.variants)
        )
        return self.model_copy(update={"standard": first, "variants": tuple(rest)})


def read_layout(path: Path) -> Layout:
    """Return a benchmark file's layout. Its relative paths start from the file's own folder."""
    return read_record(Layout, path, name=path.stem).in_folder(path.parent)
