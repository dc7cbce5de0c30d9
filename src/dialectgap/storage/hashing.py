"""Hashes that are the same on every machine. Stored formats depend on them."""

import hashlib
import json
from pathlib import Path


def digest(value: object) -> str:
    """Return the SHA-256 of a JSON value, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
