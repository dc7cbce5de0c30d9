"""Read a run folder. Analyses and reports need nothing else."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.runs.migrations import migrated_manifest
from dialectgap.runs.records import Manifest, Prediction
from dialectgap.storage.files import Journal, digest
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Item, Texts

MANIFEST = "manifest.json"
PREDICTIONS = "predictions.jsonl"
TRANSLATIONS = "translations.jsonl"
EXPLANATIONS = "explanations.jsonl"
BENCHMARKS, TASKS, EXPLAIN_TRANSLATIONS = "benchmarks", "tasks", "explain-translations"
REPORT, JUDGES = "report", "judges"
PARTS = (
    MANIFEST,
    PREDICTIONS,
    TRANSLATIONS,
    EXPLANATIONS,
    BENCHMARKS,
    TASKS,
    EXPLAIN_TRANSLATIONS,
    JUDGES,
)
"""All the files and folders that make up a run."""
UNFINISHED = ".unfinished"
"""Marks a folder whose answers are from a call that has not ended."""
OUTDATED = ".outdated"
"""Marks a run from the start of another evaluation into its folder, until that has succeeded."""
_LONGEST_STORED = 500


@dataclass(frozen=True)
class Run:
    """One system's predictions for one task, with the benchmarks that they answer."""

    folder: Path
    root: Path
    """The folder that users name: `folder`, unless this is a further task inside another run."""
    manifest: Manifest
    benchmarks: Mapping[str, Benchmark]
    predictions: Mapping[Item, Prediction]
    unfinished: tuple[str, ...] = ()
    """The names of benchmarks that were left out because they lack predictions."""
    outdated: bool = False
    """Whether a later evaluation into its folder has failed, so that no gate may judge it."""

    def prediction(self, example: Example) -> Prediction:
        """Return the answer for an example of a complete benchmark, as it fits its own texts."""
        found = self.predictions[example.item]
        if example.token_map and found.label:
            return replace(found, label=self.manifest.task.for_own_texts(example, found.label))
        return found

    def explanations(self) -> Callable[[Texts], Prediction | None]:
        """Return a lookup of what `explain` has saved. Raises InputError if a line is damaged."""
        saved = Journal(self.folder / EXPLANATIONS, Prediction).read()
        answers = {explanation_key(each.texts): each for each in saved}
        return lambda texts: answers.get(explanation_key(texts))


def explanation_key(texts: Texts) -> Texts:
    """Return what `explain` stores of a question. A long text has many, so it stores a hash."""
    return texts if sum(map(len, texts)) <= _LONGEST_STORED else (f"sha256:{digest(texts)}",)


def missing_items(benchmarks: Iterable[Benchmark], answered: Container[Item]) -> list[Item]:
    """Return the distinct items of some benchmarks that have no prediction yet."""
    items = dict.fromkeys(e.item for benchmark in benchmarks for e in benchmark.examples())
    return [item for item in items if item not in answered]


def load_runs(folder: Path, *, partly: bool = False) -> list[Run]:
    """Return a folder's finished runs: its own, and one for each further task that it holds.

    With `partly`, unfinished benchmarks are left out, as long as one is finished. Raises InputError
    if a run is absent, damaged or of a newer format, and IncompleteError if it lacks predictions.
    """
    runs = [_read_run(each, folder) for each in run_folders(folder)]
    remedy = "Repeat the `dialectgap evaluate` command that made it."
    missing = {
        name: len(missing_items([benchmark], run.predictions))
        for run in runs
        for name, benchmark in run.benchmarks.items()
    }
    if not missing:
        raise IncompleteError(f"The run in {folder} is incomplete: it has no results. {remedy}")
    unfinished = tuple(filter(missing.get, missing))
    if unfinished and (not partly or len(unfinished) == len(missing)):
        lacks = f"{unfinished[0]} lacks {counted(missing[unfinished[0]], 'prediction')}"
        raise IncompleteError(f"The run in {folder} is incomplete: {lacks}. {remedy}")
    if not partly and (folder / UNFINISHED).exists():  # It may not have reached its last task.
        raise IncompleteError(f"The run in {folder} is incomplete: it was interrupted. {remedy}")
    finished = ({n: b for n, b in run.benchmarks.items() if not missing[n]} for run in runs)
    kept = zip(runs, finished, strict=True)
    return [replace(run, benchmarks=each, unfinished=unfinished) for run, each in kept if each]


def run_folders(folder: Path) -> list[Path]:
    """Return a run's folder, and those that it holds for further tasks."""
    return [folder, *sorted(file.parent for file in folder.glob(f"{TASKS}/*/{MANIFEST}"))]


def answered_manifests(root: Path) -> dict[Path, Manifest]:
    """Return the manifest of each of a run's folders that has predictions."""
    return {
        folder: read_manifest(folder)
        for folder in run_folders(root)
        if all(f.is_file() and f.stat().st_size for f in (folder / MANIFEST, folder / PREDICTIONS))
    }


def all_predictions(root: Path) -> Iterator[Prediction]:
    """Yield a run's saved predictions for all its tasks."""
    for folder in run_folders(root):
        yield from read_predictions(folder).values()


def _read_run(folder: Path, root: Path) -> Run:
    manifest = read_manifest(folder)
    benchmarks = {name: read_benchmark_file(folder / f) for name, f in manifest.benchmarks.items()}
    predictions = read_predictions(folder)
    if any(not 0 <= p.sitting < len(manifest.sittings) for p in predictions.values()):
        raise InputError(f"{folder} is damaged: {PREDICTIONS} does not belong to its manifest.")
    return Run(folder, root, manifest, benchmarks, predictions, (), (root / OUTDATED).exists())


def read_manifest(folder: Path) -> Manifest:
    """Return a run's manifest. Raises InputError if it is absent, damaged or of a newer format."""
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder} is not a run: it has no {MANIFEST}. Name a folder that "
            "`dialectgap evaluate` wrote."
        )
    return migrated_manifest(path)


def read_predictions(folder: Path) -> dict[Item, Prediction]:
    """Return the saved predictions. Raises InputError if one is damaged."""
    return {p.item: p for p in Journal(folder / PREDICTIONS, Prediction).read()}


def read_benchmark_file(path: Path) -> Benchmark:
    """Return a benchmark that a run has stored. Raises InputError if it is absent or damaged."""
    try:
        benchmark = TypeAdapter(Benchmark).validate_json(path.read_bytes())
        if any(v.standard not in range(len(benchmark.standard)) for v in benchmark.variants):
            raise ValueError("a variant has no standard example")
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} is missing or damaged. Repeat the `dialectgap evaluate` command that made "
            "the run, with --reuse: it rewrites the file and keeps the predictions."
        ) from error
    return benchmark
