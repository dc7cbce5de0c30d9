"""Write to a run folder. It belongs to one system, and one process writes to it at a time."""

import logging
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.errors import InputError
from dialectgap.runs.records import (
    MODEL_KEYS,
    Manifest,
    Prediction,
    Sitting,
    SystemCard,
)
from dialectgap.runs.run import (
    EXPLANATIONS,
    MANIFEST,
    PREDICTIONS,
    TASKS,
    missing_items,
    read_benchmark_file,
    read_manifest,
    read_predictions,
    run_folders,
)
from dialectgap.storage.files import replace_file, slug, sole_writer
from dialectgap.storage.hashing import digest
from dialectgap.storage.journal import Journal
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.task import NO_PROMPT_DEFAULTS, Task

log = logging.getLogger(__name__)

LOCK = "run.lock"
TRANSLATIONS = "translations.jsonl"
_JOURNALS = (PREDICTIONS, TRANSLATIONS, EXPLANATIONS)
_BENCHMARKS = "benchmarks"


def default_folder(card: SystemCard, task: Task) -> Path:
    """Return a folder under runs/ whose name is unique to this system and task."""
    name = slug(re.sub(r"^[\w.-]+/", "", card.name))
    key: list[object] = [card.identity, task.fields, task.labels]
    if not task.has_classes or task.asking != NO_PROMPT_DEFAULTS:
        key.append(asdict(task))
    return Path("runs") / f"{name}-{digest(key)[:8]}"


def folder_for(root: Path, card: SystemCard, task: Task, benchmarks: Collection[str]) -> Path:
    """Return the folder for a task in a run: `root`, unless that holds another task's answers.

    Raises InputError if those are another model's, or are for a benchmark of the same name.
    """
    stored = {each: read_manifest(each) for each in run_folders(root) if _has_answers(each)}
    others = {each: manifest for each, manifest in stored.items() if manifest.task != task}
    for manifest in others.values():
        if differences := [key for key in manifest.system.differences(card) if key in MODEL_KEYS]:
            raise _another_system(root, manifest, differences)
        for name in set(benchmarks) & set(manifest.benchmarks):
            raise InputError(
                f"{root} holds {name} with other texts, labels or wording (it differs in: task). "
                "Choose another --out, or rename the benchmark."
            )
    own = root / TASKS / f"{task.kind}-{digest(asdict(task))[:8]}"
    return own if root in others or own in stored else root


def _has_answers(folder: Path) -> bool:
    files = folder / MANIFEST, folder / PREDICTIONS
    return all(file.is_file() and file.stat().st_size for file in files)


def _another_system(folder: Path, stored: Manifest, differences: list[str]) -> InputError:
    return InputError(
        f"{folder} holds the run of another system, {stored.system.name} (it differs in: "
        f"{', '.join(differences)}). Choose another --out."
    )


class RunWriter:
    """A run that this process has locked. `open_run` makes one."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.predictions = read_predictions(folder)
        self._save(manifest)

    def add_benchmark(self, benchmark: Benchmark) -> None:
        """Store a benchmark in place of any of its name, unless it is a sample of that one."""
        file = f"{_BENCHMARKS}/{slug(benchmark.name)}-{digest(benchmark.name)[:8]}.json"
        content = TypeAdapter(Benchmark).dump_json(benchmark, exclude_defaults=True)
        path = self.folder / file
        if path.exists():
            if path.read_bytes() == content and benchmark.name in self.manifest.benchmarks:
                return
            if self._has_finished_more_of(benchmark, path):
                log.info(f"The run keeps its fuller result on {benchmark.name}, for `report`.")
                return
            log.info(f"The run's {benchmark.name} is now these rows. Earlier predictions are kept.")
        path.parent.mkdir(exist_ok=True)
        replace_file(path, content)
        benchmarks = {**self.manifest.benchmarks, benchmark.name: file}
        self._save(replace(self.manifest, benchmarks=benchmarks))

    def _has_finished_more_of(self, sample: Benchmark, path: Path) -> bool:
        if not (sampling := sample.sampling):
            return False
        try:
            stored = read_benchmark_file(path)
        except InputError:
            return False
        finished = not missing_items([stored], self.predictions)
        # A study draws its sample from the stored rows again, so that must give these.
        drawn = stored.sample(*sampling).fingerprint() == sample.fingerprint()
        listed = sample.name in self.manifest.benchmarks
        return finished and listed and drawn and stored.includes(sample)

    def start_over(self) -> None:
        """Set the answers aside and go on with an empty run."""
        _set_aside(self.folder)
        self.predictions = {}
        self._save(Manifest.of(self.manifest.system, self.manifest.task))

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
                self.predictions[stamped.item] = stamped

            yield save

    def _save(self, manifest: Manifest) -> None:
        replace_file(self.folder / MANIFEST, TypeAdapter(Manifest).dump_json(manifest, indent=2))
        self.manifest = manifest


@contextmanager
def open_run(folder: Path, card: SystemCard, task: Task, *, fresh: bool) -> Iterator[RunWriter]:
    """Lock a system's run for writing, creating it if need be. `fresh` sets its answers aside.

    Raises InputError if the folder is another system's, is in use, or holds something else.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out names a folder.")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / LOCK):
        manifest = _resumed(folder, Manifest.of(card, task), fresh=fresh)
        try:
            yield RunWriter(folder, manifest)
        finally:
            # Input that was refused before any work was done leaves no folder behind.
            if created and not _contents(folder):
                shutil.rmtree(folder, ignore_errors=True)
                for parent in created[1:]:
                    with suppress(OSError):
                        parent.rmdir()


def _resumed(folder: Path, wanted: Manifest, *, fresh: bool) -> Manifest:
    """Return the folder's own manifest if its run is to be continued, or else the new one."""
    if not (folder / MANIFEST).exists():
        if taken := _contents(folder):
            raise InputError(f"{folder} has {taken[0]} but is not a run. Choose another --out.")
        return wanted
    stored = read_manifest(folder)
    differences = stored.system.differences(wanted.system) + ["task"] * (stored.task != wanted.task)
    if not differences:
        if not fresh:
            return replace(stored, system=wanted.system)
        _set_aside(folder)
    # Without predictions, as after a mistyped model name, another system may take the folder.
    # Translations can stay, since each names its engine.
    elif _has_answers(folder):
        raise _another_system(folder, stored, differences)
    return wanted


def _contents(folder: Path) -> list[str]:
    return [name for name in (*_JOURNALS, _BENCHMARKS, TASKS) if (folder / name).exists()]


def _set_aside(folder: Path, keep: Collection[str] = ()) -> None:
    aside = folder / "set-aside" / datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
    aside.mkdir(parents=True)
    for name in (*_contents(folder), MANIFEST):
        if name not in keep:
            (folder / name).rename(aside / name)
    log.info(f"The earlier run is set aside in {aside}.")
