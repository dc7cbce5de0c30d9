"""Get the files of a source repository: from a local copy, the cache, or the pinned commit."""

import logging
import os
import shutil
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field

from dialectgap.errors import InputError
from dialectgap.progress import progress
from dialectgap.storage.files import file_digest
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.toml import TomlTable

log = logging.getLogger(__name__)

DATA_VARIABLE = "DIALECTGAP_DATA"
"""It names a folder with a copy of each source as `owner+repo`, used in place of downloads."""
_TIMEOUT_SECONDS = 8


class Source(TomlTable):
    """A GitHub repository at one commit, as a file in `sources/` describes it."""

    title: str
    repository: str
    commit: str
    licence: str
    credit: str
    """The authors and the terms of use, in a sentence that is shown before each download."""
    citation: tuple[str, ...]
    cache: str
    """The name of its folder in the cache."""
    variable: str | None = None
    """The environment variable that names a local copy of this source alone."""
    sha256: dict[str, str]
    named_files: dict[str, str] = Field(default_factory=dict)
    """Files that belong to no benchmark, such as a paper's prompts."""
    benchmarks: dict[str, Any] = Field(default_factory=dict)
    """The keys that all its benchmarks share. Its notes are added to their own."""

    @property
    def copy_name(self) -> str:
        """The name of its folder among copies of several sources: `owner+repo`."""
        return "+".join(self.repository.split("/")[-2:])

    @property
    def local_copy(self) -> Path | None:
        """The folder that an environment variable provides, if any does."""
        if own := _folder_in(self.variable or ""):
            return own
        copies = _folder_in(DATA_VARIABLE)
        return copies / self.copy_name if copies and (copies / self.copy_name).is_dir() else None

    def copy_in(self, folder: Path) -> Path:
        """Return its copy in a folder that holds several sources, or else that folder itself."""
        return folder / self.copy_name if (folder / self.copy_name).is_dir() else folder

    @property
    def cache_folder(self) -> Path:
        """The folder that holds the downloaded files."""
        root = os.environ.get("DIALECTGAP_CACHE") or platformdirs.user_cache_path("dialectgap")
        return Path(root) / self.cache / self.commit[:12]

    @property
    def folder(self) -> Path:
        """The folder from which the files are read."""
        return self.local_copy or self.cache_folder

    def missing(self, files: Iterable[str], folder: Path) -> list[str]:
        """Return the files that a folder lacks, or has with the wrong checksum."""
        return [
            file
            for file in dict.fromkeys(files)
            if not (folder / file).is_file() or file_digest(folder / file) != self.sha256[file]
        ]

    def fetch(self, files: Sequence[str], copy_from: Path | None = None) -> Path:
        """Return a folder with these files. Missing ones are downloaded, or copied to the cache.

        Raises InputError if a file is unavailable or has the wrong checksum.
        """
        copy_from = copy_from and self.copy_in(copy_from)
        if (copy := copy_from or self.local_copy) and (wrong := self.missing(files, copy)):
            fault = "has the wrong checksum" if (copy / wrong[0]).exists() else "is missing"
            raise InputError(
                f"{copy / wrong[0]} {fault}. The folder must be an unchanged copy of "
                f"{self.repository} at commit {self.commit[:12]}, with LF line ends. To use edited "
                "files, pass them as --standard and --variant."
            )
        if copy and not copy_from:
            return copy
        if missing := self.missing(files, self.cache_folder):
            if not copy_from and (copies := _folder_in(DATA_VARIABLE)):
                raise InputError(
                    f"{copies / self.copy_name} is missing, and nothing is downloaded while "
                    f"{DATA_VARIABLE} is set. Unset it, or put a copy of {self.repository} at "
                    f"commit {self.commit[:12]} there."
                )
            log.info(self.credit)
            OutputFolder(self.cache_folder).set_aside(missing)  # Someone may have edited them.
            with progress(f"Fetching {self.title}", len(missing), "files") as advance:
                for file in missing:
                    self._cache(file, copy_from)
                    advance(1)
        return self.cache_folder

    def fetch_named(self, name: str) -> Path:
        """Return the path of one of `named_files`. Raises InputError as `fetch` does."""
        return self.fetch([self.named_files[name]]) / self.named_files[name]

    def _cache(self, file: str, copy_from: Path | None) -> None:
        """Put a file in the cache, whole or not at all, even if other processes do so too."""
        target = self.cache_folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{uuid.uuid4().hex}.part")
        try:
            if copy_from:
                shutil.copyfile(copy_from / file, draft)
            else:
                self._download(file, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _download(self, file: str, draft: Path) -> None:
        import requests

        raw = self.repository.replace("github.com", "raw.githubusercontent.com", 1)
        url = f"{raw}/{self.commit}/{file}"
        try:
            with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                with draft.open("wb") as content:
                    content.writelines(response.iter_content(1 << 16))
            if file_digest(draft) == self.sha256[file]:
                return
            cause = "wrong checksum"
        except requests.RequestException as error:
            answer = error.response
            cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code}"
        copies = f"{DATA_VARIABLE} to a folder that holds it as {self.copy_name}"
        raise InputError(
            f"Could not download {url} ({cause}). Try again, or clone {self.repository} "
            f"elsewhere, check out {self.commit[:12]}, and run `dialectgap data fetch --from DIR` "
            f"or set {f'{self.variable}=DIR' if self.variable else copies}."
        )


def _folder_in(variable: str) -> Path | None:
    folder = os.environ.get(variable)
    return Path(folder).expanduser() if folder else None
