"""Find the files that a study names, and notice when their contents change."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dialectgap.backends.checkpoint import ADAPTER_CONFIG, CONFIG, base_name, read_config
from dialectgap.data.catalogue import NAMES
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.data.layout import Kind, read_layout
from dialectgap.errors import InputError, suggestion
from dialectgap.storage.hashing import file_digest

_TABLES = {".toml", ".tsv", ".csv", ".txt", ".jsonl", ".parquet", ".xlsx"}


@dataclass(frozen=True)
class Input:
    """A name or an absolute path, and a value that changes when its contents do."""

    value: str
    fingerprint: object


@dataclass(frozen=True)
class TestSet(Input):
    """A benchmark, known without reading its rows."""

    name: str
    language: str | None
    kind: Kind


class Inputs:
    """Looks for a path beside the study file, then in the working folder."""

    def __init__(self, study_file: Path) -> None:
        self._file = study_file
        self.find = cache(self._find)
        self.test_set = cache(self._test_set)

    def _find(self, value: str) -> Input:
        for base in (self._file.parent, Path()):
            path = (base / Path(value).expanduser()).resolve()
            if path.is_file() and path.suffix:
                return Input(str(path), file_digest(path))
            if (path / CONFIG).is_file() or (path / ADAPTER_CONFIG).is_file():
                return Input(str(path), _model_fingerprint(path))
        if Path(value).suffix.lower() in _TABLES or value.startswith((".", "/", "~")):
            raise InputError(f"{self._file}: {value} is not beside it or in the working folder.")
        return Input(value, value)

    def data(self, value: str) -> Input:
        """Return a training set: a name on the Hub, a table, or a benchmark file."""
        return self.test_set(value) if value.lower().endswith(".toml") else self.find(value)

    def _test_set(self, value: str) -> TestSet:
        if value in NAMES:
            return TestSet(value, value, value, ENTRIES[value].language, ENTRIES[value].kind)
        if not value.lower().endswith(".toml"):
            raise InputError(
                f'{self._file}: unknown benchmark "{value}".{suggestion(value, NAMES)}'
            )
        found = self.find(value)
        layout = read_layout(Path(found.value))
        tables = [self.find(str(part.file)) for part in (layout.standard, *layout.variants)]
        fingerprints = [each.fingerprint for each in (found, *tables)]
        return TestSet(found.value, fingerprints, layout.name, layout.language, layout.kind)


def _model_fingerprint(folder: Path) -> object:
    if not (folder / ADAPTER_CONFIG).is_file():
        return _sizes_and_dates(folder)
    base = Path(base_name(str(folder), read_config(folder / ADAPTER_CONFIG)))
    return [
        _sizes_and_dates(each) for each in (folder, base) if each.is_absolute() and each.is_dir()
    ]


def _sizes_and_dates(folder: Path) -> object:
    # Reading a large model's weights would make every plan take minutes.
    files = {file.name: file.stat() for file in folder.iterdir() if file.is_file()}
    return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in files.items()}
