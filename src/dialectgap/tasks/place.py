"""Where a benchmark's rows stand in its own files, for predictions that have no texts."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RowSet:
    """The rows that one side or one dialect takes from a file."""

    file: str
    size: int
    file_size: int
    """The number of rows in the file as it is published, whether the benchmark has them or not."""
    selection: str = ""
    """Which rows these are, if the file has others too."""
    column: str = ""
    """The dialect column that holds the texts, in a wide file."""


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """One row of a benchmark's file. The benchmark may have left it out."""

    rows: RowSet
    position: int
    """Among `rows`, from 0."""
    file_position: int
    published_id: str
    """Its id as the file has it, before any correction."""
    id: str
    texts: tuple[str, ...]
    label: str
    dialect: str | None
    """None on the standard side."""
    informant: str
