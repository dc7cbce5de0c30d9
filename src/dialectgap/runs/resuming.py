"""Start work in a folder that may hold earlier answers, and tell whether that work was cut short.

A folder records a hash of the work that is under way, until it is finished. So a call can resume
only its own work, and never takes over what some other unfinished call has left.
"""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dialectgap.runs.run import MANIFEST, OUTDATED, UNFINISHED
from dialectgap.storage.files import StrPath, replace_file
from dialectgap.storage.folder import OutputFolder

log = logging.getLogger(__name__)


def mark_outdated(folder: StrPath | None) -> None:
    """Keep the gate from a folder's run, if it has one. Call it before anything can fail."""
    if folder is not None and Path(folder, MANIFEST).is_file():
        Path(folder, OUTDATED).touch()


def mark_current(folder: StrPath) -> None:
    """Record that the latest evaluation into a folder has succeeded."""
    Path(folder, OUTDATED).unlink(missing_ok=True)


@dataclass(frozen=True)
class Call:
    """One command's work in a folder. Repeating the command gives the same `key`."""

    folder: Path
    key: str
    record: str = UNFINISHED
    """The file that holds the key while the work is unfinished."""

    def was_interrupted(self) -> bool:
        """Tell whether this work was begun in the folder, and did not end."""
        return self._unfinished() == self.key

    def begin(self) -> None:
        """Record that this work, and no other, may be resumed."""
        self._record(self.key)

    def end(self) -> None:
        """Record that there is nothing to resume."""
        self._record(None)

    @contextmanager
    def working(self, parts: Sequence[str], *, keep: bool) -> Iterator[None]:
        """Do the work in the locked folder, where the names `parts` hold its answers.

        Without `keep`, what they hold is set aside first. It is put back if the work fails before
        it has saved an answer.
        """
        earlier, aside = self._unfinished(), None
        if not (keep := keep and self._has_answers(parts)):
            aside = OutputFolder(self.folder).set_aside(parts)
            self.begin()
        elif earlier != self.key:
            self.end()  # Answers that are kept on request must not pass for a resumed call's own.
        try:
            yield
        except BaseException:
            if not keep and not self._has_answers(parts):
                self._put_back(parts, aside)
                self._record(earlier)
            raise
        self.end()

    def _unfinished(self) -> str | None:
        file = self.folder / self.record
        return file.read_text("utf-8", "replace") if file.is_file() else None

    def _record(self, key: str | None) -> None:
        if key is None:
            (self.folder / self.record).unlink(missing_ok=True)
        else:
            replace_file(self.folder / self.record, key.encode())

    def _has_answers(self, parts: Sequence[str]) -> bool:
        paths = [self.folder / part for part in parts]
        files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
        return any(file.suffix == ".jsonl" and file.stat().st_size for file in files)

    def _put_back(self, parts: Sequence[str], aside: Path | None) -> None:
        for part in parts:
            if (path := self.folder / part).is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            if aside and (aside / part).exists():
                (aside / part).rename(path)
        if aside:
            log.info(f"No new answer came, so the earlier files are back in {self.folder}.")
            with suppress(OSError):  # `set-aside` itself goes only if it is now empty.
                aside.rmdir()
                aside.parent.rmdir()
