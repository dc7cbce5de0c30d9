"""Write to a run folder: one system, one writer, and nothing ever lost."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.data.benchmark import Benchmark, Task, digest
from dialectgap.errors import InputError
from dialectgap.runs.files import Journal, replace_file, sole_writer
from dialectgap.runs.records import Manifest, Prediction, Sitting, SystemCard
from dialectgap.runs.run import MANIFEST, PREDICTIONS, read_manifest, read_predictions

log = logging.getLogger(__name__)

LOCK = "run.lock"
TRANSLATIONS = "translations.jsonl"
EXPLANATIONS = "explanations.jsonl"
_JOURNALS = (PREDICTIONS, TRANSLATIONS, EXPLANATIONS)
_BENCHMARKS = "benchmarks"


def slug(name: str) -> str:
    """Return a name as a part of a file name that is safe on any system."""
    return re.sub(r"[^\w.]+", "-", name, flags=re.ASCII).strip("-.")[:80] or "unnamed"


def default_folder(card: SystemCard, task: Task) -> Path:
    """Return the folder under runs/ that is this system's and no other's."""
    name = slug(re.sub(r"^[\w.-]+/", "", card.name))
    return Path("runs") / f"{name}-{digest([card.identity, task.fields, task.labels])[:8]}"


class RunWriter:
    """A run that this process has locked. `open_run` makes one."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.predictions = read_predictions(folder)
        self._save(manifest)

    def add_benchmark(self, benchmark: Benchmark) -> None:
        """Store a benchmark, in place of any earlier one of its name."""
        file = f"{_BENCHMARKS}/{slug(benchmark.name)}-{digest(benchmark.name)[:8]}.json"
        content = TypeAdapter(Benchmark).dump_json(benchmark, exclude_defaults=True)
        path = self.folder / file
        if path.exists():
            if path.read_bytes() == content and benchmark.name in self.manifest.benchmarks:
                return
            log.info(f"The run's {benchmark.name} is now these rows. Earlier predictions are kept.")
        path.parent.mkdir(exist_ok=True)
        replace_file(path, content)
        benchmarks = {**self.manifest.benchmarks, benchmark.name: file}
        self._save(replace(self.manifest, benchmarks=benchmarks))

    @contextmanager
    def sitting(self, settings: Mapping[str, str]) -> Iterator[Callable[[Prediction], None]]:
        """Record the settings, and yield a function that saves a prediction made with them."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        sittings = (*self.manifest.sittings, Sitting(now, version("dialectgap"), settings))
        self._save(replace(self.manifest, sittings=sittings))
        with Journal(self.folder / PREDICTIONS, Prediction).appending() as append:

            def save(prediction: Prediction) -> None:
                stamped = replace(prediction, sitting=len(sittings) - 1)
                append(stamped)
                self.predictions[stamped.texts, stamped.occurrence] = stamped

            yield save

    def _save(self, manifest: Manifest) -> None:
        replace_file(self.folder / MANIFEST, TypeAdapter(Manifest).dump_json(manifest, indent=2))
        self.manifest = manifest


@contextmanager
def open_run(folder: Path, card: SystemCard, task: Task, *, fresh: bool) -> Iterator[RunWriter]:
    """Lock a system's run for writing, starting it if need be. `fresh` sets its answers aside.

    Raises InputError if the folder is another system's, is in use, or holds something else.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out names a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / LOCK):
        manifest = Manifest(system=card, task=task)
        if (folder / MANIFEST).exists():
            stored = read_manifest(folder)
            if difference := _difference(stored, manifest):
                _refuse_unless_empty(folder, stored, difference)
            elif fresh:
                _set_aside(folder)
            else:
                manifest = replace(stored, system=card)
        elif taken := [name for name in (*_JOURNALS, _BENCHMARKS) if (folder / name).exists()]:
            raise InputError(f"{folder} has {taken[0]} but is not a run. Choose another --out.")
        yield RunWriter(folder, manifest)


def _difference(stored: Manifest, wanted: Manifest) -> str:
    old, new = stored.system.identity, wanted.system.identity
    keys = [key for key in {**old, **new} if digest(old.get(key)) != digest(new.get(key))]
    return ", ".join(keys + ["task"] * (stored.task != wanted.task))


def _refuse_unless_empty(folder: Path, stored: Manifest, difference: str) -> None:
    # A start that failed, say on a mistyped model name, has no claim to the folder.
    # Translations may stay: each names its engine.
    if (folder / PREDICTIONS).exists() and (folder / PREDICTIONS).stat().st_size:
        raise InputError(
            f"{folder} holds the run of another system, {stored.system.name} (it differs in: "
            f"{difference}). Choose another --out."
        )


def _set_aside(folder: Path) -> None:
    aside = folder / "set-aside" / datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
    aside.mkdir(parents=True)
    for name in (*_JOURNALS, _BENCHMARKS, MANIFEST):
        if (folder / name).exists():
            (folder / name).rename(aside / name)
    log.info(f"The earlier run is set aside in {aside}.")
