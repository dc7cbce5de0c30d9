"""Find the files that a study names, and notice when their contents change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dialectgap.backends.checkpoint import ADAPTER_CONFIG, CONFIG, base_name, read_config
from dialectgap.data.catalogue import NAMES
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.data.layout import read_layout
from dialectgap.errors import InputError, suggestion
from dialectgap.report.leaderboard.runs import find_runs
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.runs.run import run_folders
from dialectgap.storage.files import file_digest
from dialectgap.systems.join import dialect_and_file
from dialectgap.tasks.task import Task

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
    kind: type[Task]


class Inputs:
    """Looks for a path beside the study file, then in the working folder."""

    def __init__(self, study_file: Path) -> None:
        self._file, self._bases = study_file, (study_file.parent, Path())
        self.find = cache(self._find)
        self.test_set = cache(self._test_set)

    def _find(self, value: str) -> Input:
        for base in self._bases:
            path = (base / Path(value).expanduser()).resolve()
            if path.is_file() and path.suffix:
                return Input(str(path), file_digest(path))
            if (path / CONFIG).is_file() or (path / ADAPTER_CONFIG).is_file():
                return Input(str(path), _model_fingerprint(path))
        if Path(value).suffix.lower() in _TABLES or value.startswith((".", "/", "~")):
            raise InputError(f"{self._file}: {value} is not beside it or in the working folder.")
        return Input(value, value)

    def file(self, value: str) -> Input:
        """Return a file of any kind."""
        path = self._existing(value, Path.is_file)
        return Input(str(path), file_digest(path))

    def prediction_file(self, value: str) -> Input:
        """Return a file of predictions, which may have `DIALECT=` before it."""
        readings = [dialect_and_file(value, base) for base in self._bases]
        # The sign is part of the path if, in either folder, a file has that whole name.
        side, path = min(readings, key=lambda reading: reading[0] is not None)
        found = self.file(str(path))
        contents = Path(found.value).name, found.fingerprint
        if side is None:
            return Input(found.value, contents)
        return Input(f"{side}={found.value}", (*contents, side))

    def normaliser(self, value: str) -> Input:
        """Return the folder of a normaliser. Raises InputError if it is none."""
        path = self._existing(value, Path.is_dir)
        return Input(str(path), Normaliser.load(path).identity)

    def function(self, value: str) -> Input:
        """Return a function, whose contents are its module's file. Nothing is imported."""
        module, _, name = value.rpartition(":")
        own = module if module.endswith(".py") else module.replace(".", "/") + ".py"
        if module != own and not any((base / own).is_file() for base in self._bases):
            return Input(value, value)
        file = self.file(own)
        # A module inside a package must be imported under its full name.
        in_package = module != own and "." in module
        return Input(value if in_package else f"{file.value}:{name}", [file.fingerprint, name])

    def runs(self, values: Sequence[str], study: Path) -> list[Input]:
        """Return the runs in some folders, but not the study's own if a folder holds them all."""
        folders, own = [self._existing(value, Path.is_dir) for value in values], study / "runs"
        inner = [folder for folder in folders if not own.is_relative_to(folder)]
        found = (run.resolve() for run in find_runs(folders)) if folders else ()
        return [
            Input(str(run), [_sizes_and_dates(each) for each in run_folders(run)])
            for run in found
            if not run.is_relative_to(own) or any(map(run.is_relative_to, inner))
        ]

    def _existing(self, value: str, is_there: Callable[[Path], bool]) -> Path:
        paths = ((base / Path(value).expanduser()).resolve() for base in self._bases)
        if path := next(filter(is_there, paths), None):
            return path
        raise InputError(f"{self._file}: {value} is not beside it or in the working folder.")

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
