"""Write to a run folder. It belongs to one system, and one process writes to it at a time."""

import logging
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.errors import InputError, quoted
from dialectgap.runs.records import MODEL_KEYS, Attempt, Manifest, Prediction, SystemCard
from dialectgap.runs.run import (
    BENCHMARKS,
    MANIFEST,
    PARTS,
    PREDICTIONS,
    TASKS,
    answered_manifests,
    missing_items,
    read_benchmark_file,
    read_predictions,
)
from dialectgap.storage.files import Journal, digest, replace_file, slug
from dialectgap.storage.folder import OutputFolder
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.task import NO_PROMPT_DEFAULTS, Task

log = logging.getLogger(__name__)


def default_folder(card: SystemCard, task: Task) -> Path:
    """Return a folder under runs/ whose name is unique to this system and task."""
    name = slug(re.sub(r"^[\w.-]+/", "", card.name))
    key: list[object] = [card.identity, task.fields, task.labels]
    if not task.has_classes or task.asking != NO_PROMPT_DEFAULTS:
        key.append(asdict(task.as_asked))
    return Path("runs") / f"{name}-{digest(key)[:8]}"


def task_folder(root: Path, task: Task) -> Path:
    """Return the folder for a task in a run: `root`, unless that holds another task's answers."""
    stored = answered_manifests(root)
    own = root / TASKS / f"{task.kind}-{digest(asdict(task.as_asked))[:8]}"
    return own if own in stored or (root in stored and stored[root].task != task) else root


def can_continue(root: Path, card: SystemCard, task: Task) -> bool:
    """Tell whether a system's answers may join those in a folder, which may be absent.

    They may not if the same model's output was turned into answers in another way. Raises
    InputError if the folder holds another system's answers, or other files under a run's names.
    """
    if not (root / MANIFEST).exists() and (taken := [n for n in PARTS if (root / n).exists()]):
        raise InputError(f"{root} has {taken[0]} but is not a run. Choose another --out.")
    same_reader = True
    for stored in answered_manifests(root).values():
        differences = stored.system.differences(card)
        parsers = {each.identity.get("parser") for each in (stored.system, card)}
        both_generate = None not in parsers
        if stored.task != task:
            differences = [key for key in differences if key in MODEL_KEYS]
        elif both_generate and (len(parsers) > 1 or stored.read_only):
            # The default prompts and token limits belong to a version of the reader.
            same_reader, differences = False, [key for key in differences if key in MODEL_KEYS]
        elif stored.read_only:
            same_reader = False
        if differences:
            raise InputError(
                f"{root} holds the run of another system, {stored.system.name} (it differs in: "
                f"{', '.join(differences)}). Choose another --out."
            )
    return same_reader


def require_same_model(
    named: str | None,
    earlier: Collection[str],
    folder: Path,
    remedy: str = "start over with --fresh",
) -> None:
    """Raise InputError if a server names another model than it did in some saved answers."""
    if named and earlier and named not in earlier:
        raise InputError(
            f"The server now answers as {quoted(named)}, but the answers in {folder} came from "
            f"{quoted(min(earlier))}. Nothing was added. Restore that model, or {remedy}."
        )


def served_models(predictions: Iterable[Prediction]) -> set[str]:
    """Return the models that a server named in some answers."""
    return {each.served_model for each in predictions if each.served_model}


class RunWriter:
    """One task's folder in a run that this process has locked, and that it `can_continue`."""

    def __init__(self, folder: Path, card: SystemCard, task: Task) -> None:
        self.folder = folder
        self.predictions = read_predictions(folder)
        stored = answered_manifests(folder).get(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._save(replace(stored, system=card) if stored else Manifest.of(card, task))

    def add_benchmark(self, benchmark: Benchmark) -> None:
        """Store a benchmark, unless it is a sample of one that the run has finished.

        Rows that were stored under its name, and that it lacks, are set aside with their answers.
        """
        file = f"{BENCHMARKS}/{slug(benchmark.name)}-{digest(benchmark.name)[:8]}.json"
        content = TypeAdapter(Benchmark).dump_json(benchmark, exclude_defaults=True)
        path = self.folder / file
        if benchmark.name in self.manifest.benchmarks and path.exists():
            if path.read_bytes() == content:
                return
            if stored := self._finished(path):
                if stored.scoring_rules != benchmark.scoring_rules:
                    log.info(f"{benchmark.name} was scored by other rules before.")
                    earlier = (*self.manifest.scorings, stored.scoring_key)
                    self._save(replace(self.manifest, scorings=earlier))
                    self._set_result_aside(benchmark.name, file)
                elif _is_sample_of(benchmark, stored):
                    log.info(f"The run keeps its fuller result on {benchmark.name}, for `report`.")
                    return
                elif not benchmark.covers(stored):
                    log.info(f"The rows of {benchmark.name} have changed.")
                    self._set_result_aside(benchmark.name, file)
        path.parent.mkdir(exist_ok=True)
        replace_file(path, content)
        benchmarks = {**self.manifest.benchmarks, benchmark.name: file}
        needed = max(self.manifest.format, benchmark.run_format)
        self._save(replace(self.manifest, benchmarks=benchmarks, format=needed))

    def start_over(self) -> None:
        """Set the run aside and go on with an empty one."""
        OutputFolder(self.folder).set_aside(PARTS)
        self.predictions = {}
        self._save(Manifest.of(self.manifest.system, self.manifest.task))

    @contextmanager
    def attempt(self, settings: Mapping[str, str]) -> Iterator[Callable[[Prediction], None]]:
        """Record an attempt's settings, and yield a function that saves one of its predictions."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        attempts = (*self.manifest.sittings, Attempt(now, version("dialectgap"), settings))
        self._save(replace(self.manifest, sittings=attempts))
        with Journal(self.folder / PREDICTIONS, Prediction).appending() as append:

            def save(prediction: Prediction) -> None:
                if prediction.sitting != (sitting := len(attempts) - 1):
                    prediction = replace(prediction, sitting=sitting)
                append(prediction)
                self.predictions[prediction.item] = prediction

            yield save

    def _finished(self, path: Path) -> Benchmark | None:
        """Return a stored benchmark, unless it is damaged or lacks predictions."""
        try:
            stored = read_benchmark_file(path)
        except InputError:
            return None
        return None if missing_items([stored], self.predictions) else stored

    def _set_result_aside(self, name: str, file: str) -> None:
        """Move a benchmark's file into a run of its own, with a copy of the predictions."""
        if aside := OutputFolder(self.folder).set_aside([file]):
            shutil.copyfile(self.folder / PREDICTIONS, aside / PREDICTIONS)
            _write_manifest(aside, replace(self.manifest, benchmarks={name: file}))

    def _save(self, manifest: Manifest) -> None:
        _write_manifest(self.folder, manifest)
        self.manifest = manifest


@contextmanager
def open_run(folder: Path, card: SystemCard, task: Task) -> Iterator[RunWriter]:
    """Lock a run of one task for writing, creating it if need be.

    Raises InputError if the folder is another system's or task's, is in use, or is not a run.
    """
    with OutputFolder(folder).locked():
        if not can_continue(folder, card, task):
            OutputFolder(folder).set_aside(PARTS)
        if task_folder(folder, task) != folder:
            raise InputError(f"{folder} holds the run of another task. Choose another --out.")
        yield RunWriter(folder, card, task)


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    replace_file(folder / MANIFEST, TypeAdapter(Manifest).dump_json(manifest, indent=2))


def _is_sample_of(sample: Benchmark, whole: Benchmark) -> bool:
    if not sample.sampling:
        return False
    # A study draws its sample from the stored rows again, so that must give the same ones.
    drawn = whole.sample(*sample.sampling).fingerprint() == sample.fingerprint()
    return drawn and whole.includes(sample)
