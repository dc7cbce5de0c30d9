"""Safe file names, atomic writes, versioned JSON, journals, and the hashes of stored formats."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from dialectgap.errors import InputError, refuse_newer_format

R = TypeVar("R")
StrPath = str | PathLike[str]


def as_paths(paths: StrPath | Sequence[StrPath]) -> list[Path]:
    """Return one path, or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def slug(name: str) -> str:
    """Return a name as a part of a file name that is safe on any system."""
    return re.sub(r"[^\w.]+", "-", name, flags=re.ASCII).strip("-.")[:80] or "unnamed"


def replace_file(path: Path, content: bytes) -> None:
    """Write a file atomically: even after a crash, it has either its old or its new content."""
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


def digest(value: object) -> str:
    """Return the SHA-256 of a JSON value, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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

            to_json = self._adapter.serializer.to_json

            def append(record: R) -> None:
                file.write(to_json(record, exclude_defaults=True) + b"\n")
                file.flush()

            yield append
