"""Append-only files of records, which lose at most their last line in a crash."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from dialectgap.errors import InputError

R = TypeVar("R")


class Journal(Generic[R]):
    """A file of one JSON record a line, whose last line may be incomplete after a crash."""

    def __init__(self, path: Path, record: type[R]) -> None:
        self.path = path
        self._adapter = TypeAdapter(record)

    def read(self) -> Iterator[R]:
        """Yield the records, skipping an incomplete last line. Raises InputError for damage."""
        if not self.path.exists():
            return
        with self.path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.endswith(b"\n"):
                    return
                try:
                    yield self._adapter.validate_json(line)
                except ValidationError as error:
                    raise InputError(
                        f"{self.path}, line {number}: the record is damaged. Delete that line, "
                        "and repeat the command that made the file to compute it again."
                    ) from error

    @contextmanager
    def appending(self) -> Iterator[Callable[[R], None]]:
        """Remove an incomplete last line, and yield a function that saves a record at once."""
        with self.path.open("a+b") as file:
            file.seek(0)
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))

            def append(record: R) -> None:
                file.write(self._adapter.dump_json(record, exclude_defaults=True) + b"\n")
                file.flush()

            yield append
