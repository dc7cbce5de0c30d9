"""Files that survive a crash: whole replacements, append-only journals and a writer's lock."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from dialectgap.errors import InputError, refuse_newer_format

R = TypeVar("R")


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old content or the new, never a part."""
    draft = path.with_name(path.name + ".part")
    draft.write_bytes(content)
    draft.replace(path)


def read_versioned(path: Path, record: type[R], newest_format: int, remedy: str) -> R:
    """Return the record in a JSON file. Raises InputError if it is damaged or of a newer format."""
    try:
        values = json.loads(path.read_bytes())
        refuse_newer_format(path, values["format"], newest_format)
        return TypeAdapter(record).validate_python(values)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged. {remedy}") from error


@contextmanager
def sole_writer(lock: Path) -> Iterator[None]:
    """Hold a lock that dies with the process. Raises InputError if another process holds it."""
    held = FileLock(lock, blocking=False)
    try:
        held.acquire()
    except Timeout as error:
        raise InputError(
            f"Another process is writing to {lock.parent}. Wait for it, or choose another --out."
        ) from error
    try:
        yield
    finally:
        held.release()


class Journal(Generic[R]):
    """A file of one JSON record a line, whose last line may have been torn by a crash."""

    def __init__(self, path: Path, record: type[R]) -> None:
        self.path = path
        self._adapter = TypeAdapter(record)

    def read(self) -> Iterator[R]:
        """Yield the whole records. Raises InputError for a damaged one before the last."""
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
        """Yield a function that saves a record at once, after dropping a torn one."""
        with self.path.open("a+b") as file:
            file.seek(0)
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))

            def append(record: R) -> None:
                file.write(self._adapter.dump_json(record, exclude_defaults=True) + b"\n")
                file.flush()

            yield append
