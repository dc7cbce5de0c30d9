"""Hashes that are the same on every machine. Stored formats depend on them."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

_AT_ONCE = 1000


def digest(value: object) -> str:
    """Return the SHA-256 of a JSON value, the same on every machine."""
    total = hashlib.sha256()
    for piece in _json_pieces(value):
        total.update(piece.encode())
    return total.hexdigest()


def _json_pieces(value: object) -> Iterator[str]:
    """Yield what `json.dumps` returns, in pieces, so that a long list is never one huge string."""
    if not isinstance(value, list) or not value:
        yield json.dumps(value, sort_keys=True)
    elif len(value) > _AT_ONCE:
        for start in range(0, len(value), _AT_ONCE):
            yield ", " if start else "["
            yield json.dumps(value[start : start + _AT_ONCE], sort_keys=True)[1:-1]
        yield "]"
    else:
        for position, item in enumerate(value):
            yield ", " if position else "["
            yield from _json_pieces(item)
        yield "]"


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
