"""Safe file names, atomic writes and versioned JSON."""

import json
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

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
