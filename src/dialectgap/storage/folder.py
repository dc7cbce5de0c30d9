"""The one class that owns an output folder: it locks it, and replaces only what it wrote."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from dialectgap.errors import InputError
from dialectgap.storage.files import file_digest, read_versioned, replace_file

log = logging.getLogger(__name__)

FORMAT = 1
# Without a suffix, so that it does not count towards the fingerprint of a model's weights.
WRITTEN = ".dialectgap-files"
SET_ASIDE = "set-aside"
_LOCK = ".lock"


@dataclass(frozen=True)
class _Written:
    format: int
    files: dict[str, list[str]]
    """The SHA-256 of what was written under each name. A write in progress has two."""


class OutputFolder:
    """A folder that a command writes to. Raises InputError if the path is a file."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. --out names a folder.")
        self.path = path

    def contents(self) -> list[str]:
        """Return the names in the folder, without hidden files, locks and unfinished writes."""
        names = sorted(entry.name for entry in self.path.glob("*"))
        return [name for name in names if name[0] != "." and not name.endswith((".part", ".lock"))]

    def require_empty_or(self, record: str) -> None:
        """Raise InputError if the folder holds files, but not the one that marks it as ours."""
        if (names := self.contents()) and record not in names:
            raise InputError(
                f"{self.path} already holds other files, such as {names[0]}. Choose a new folder "
                "as --out."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and hold its lock, which a crash also releases.

        A new folder to which nothing was written is removed again. Raises InputError if another
        process has the lock.
        """
        created = [each for each in (self.path, *self.path.parents) if not each.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK, blocking=False).acquire()
        except Timeout as error:
            raise InputError(
                f"Another process is writing to {self.path}. Wait for it, or choose another --out."
            ) from error
        try:
            with held:
                yield
        finally:
            if created and not self.contents():
                with suppress(OSError):
                    (self.path / _LOCK).unlink(missing_ok=True)
                    for each in created:
                        each.rmdir()

    def written(self) -> list[str]:
        """Return the files that `write` made here, and that are as it left them."""
        return list(self._unchanged())

    def may_replace(self, name: str) -> bool:
        """Tell whether a file is absent, or is as `write` left it."""
        return not (self.path / name).exists() or name in self._unchanged([name])

    def check(self, names: Iterable[str]) -> None:
        """Raise InputError if one of these files exists, and is not as `write` left it."""
        present = [name for name in names if (self.path / name).exists()]
        ours = self._unchanged(present)
        for name in (name for name in present if name not in ours):
            edited = name in self._hashes()
            cause = "has changed since dialectgap wrote it" if edited else "is not dialectgap's"
            raise InputError(
                f"{self.path / name} {cause}, so it is not replaced. Move it away, or choose "
                "another --out."
            )

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write files by their relative paths. Raises as `check` does, before it writes any."""
        new = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        old = {name: file_digest(p) for name in new if (p := self.path / name).is_file()}
        changing = [name for name in new if old.get(name) != new[name]]
        self.check(changing)
        # Both hashes are recorded first, so that a file is still known as ours after a crash.
        both = {name: sorted({new[name], old.get(name, new[name])}) for name in new}
        self.path.mkdir(parents=True, exist_ok=True)
        record = {"format": FORMAT, "files": self._hashes() | both}
        replace_file(self.path / WRITTEN, json.dumps(record, indent=1).encode())
        for name in changing:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            replace_file(self.path / name, files[name])

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that are as `write` left them."""
        for name in self._unchanged(names):
            (self.path / name).unlink()

    def set_aside(self, names: Iterable[str], within: Path | None = None) -> Path | None:
        """Move those of these files and folders that exist, and return where to, if any did.

        They go into a new folder under `set-aside`, which is in this folder or in `within`.
        """
        if not (present := [name for name in names if (self.path / name).exists()]):
            return None
        aside = (within or self.path) / SET_ASIDE / datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        for name in present:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.path / name, aside / name)
        log.info(f"The earlier files are set aside in {aside}.")
        return aside

    def _hashes(self) -> dict[str, list[str]]:
        if not (file := self.path / WRITTEN).exists():
            return {}
        remedy = "Delete it, and move away any file that dialectgap then refuses to replace."
        listed = read_versioned(file, _Written, FORMAT, remedy).files
        # The folder may be someone else's, so its list must not point outside it.
        root = self.path.resolve()
        return {n: hashes for n, hashes in listed.items() if root in (root / n).resolve().parents}

    def _unchanged(self, names: Iterable[str] | None = None) -> list[str]:
        hashes = self._hashes()
        files = {n: self.path / n for n in (hashes if names is None else names) if n in hashes}
        return [n for n, file in files.items() if file.is_file() and file_digest(file) in hashes[n]]
