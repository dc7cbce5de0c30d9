"""The one join by which prediction files, tables of scores and logs find their items.

Each row has a key: its texts, its id or its position. Rows with one key must agree, and then count
once. Every item that is wanted must have a row.
"""

import os
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from dialectgap.errors import InputError, counted
from dialectgap.storage.files import StrPath


class _Located(Protocol):
    """A row. Two rows agree if they are equal, so `where` must not count in a comparison."""

    @property
    def where(self) -> str:
        """Its file and row number, for messages."""


Key = TypeVar("Key", bound=Hashable)
Row = TypeVar("Row", bound=_Located)


class KeyedRows(dict[Key, Row], Generic[Key, Row]):
    """The first row of each key. Raises InputError if another row of that key disagrees.

    `describe` names a key's item for messages, and `remedy` says how to tell rows apart.
    """

    def __init__(
        self, rows: Iterable[tuple[Key, Row]], describe: Callable[[Key], str], remedy: str
    ) -> None:
        self._describe = describe
        for key, row in rows:
            if (first := self.setdefault(key, row)) is not row and first != row:
                raise InputError(
                    f"{first.where}, and {row.where}, are both for {describe(key)}, but they "
                    f"differ. {remedy}"
                )

    def missing(self, wanted: Iterable[Key], noun: str, files: str, owner: str) -> str | None:
        """Return the message if `files` lack a row, such as a prediction, for items of `owner`."""
        if not (absent := [key for key in wanted if key not in self]):
            return None
        return (
            f"{files}: no {noun} for {counted(len(absent), 'item')} of {owner}. The first is "
            f"{self._describe(absent[0])}."
        )


def dialect_and_file(value: StrPath, folder: Path | None = None) -> tuple[str | None, Path]:
    """Split `DIALECT=FILE`, unless the sign is part of a path such as `lr=0.1/scores.csv`.

    A relative path is looked for in `folder`, or else in the working folder.
    """
    dialect, sign, rest = os.fspath(value).partition("=")
    whole, file, folder = Path(value), Path(rest).expanduser(), folder or Path()
    if not sign or (folder / whole).exists() or ("/" in dialect and not (folder / file).exists()):
        return None, whole
    return dialect, file
