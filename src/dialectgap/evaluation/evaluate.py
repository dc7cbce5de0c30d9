"""Evaluate a system on benchmarks, computing only what its run still lacks."""

import logging
from collections.abc import Sequence, Sized
from os import PathLike
from pathlib import Path

from dialectgap.backends.advice import Terms, every_item_refused
from dialectgap.data.catalogue import SAMPLE, load_benchmark
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.evaluation.reuse import choose_folder, review_saved
from dialectgap.progress import progress
from dialectgap.report.results import Results
from dialectgap.rewriters.opening import open_rewriter
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.run import Run, missing_items
from dialectgap.runs.writer import RunWriter, open_run
from dialectgap.storage.files import StrPath
from dialectgap.systems.model import DEFAULT_MODEL
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

BenchmarkLike = StrPath | Benchmark


def evaluate(
    benchmarks: BenchmarkLike | Sequence[BenchmarkLike] = SAMPLE,
    system: SystemLike = DEFAULT_MODEL,
    *,
    translate: str | Translate | None = None,
    limit: int | None = None,
    sample_seed: int = 0,
    out: StrPath | None = None,
    fresh: bool = False,
) -> Results:
    """Return a system's results on one or several benchmarks, and keep them in a run folder.

    `system` is a model's name or folder, a `Model`, `Predictions`, or a function of an item's
    texts. `translate` is an engine that the texts go through first. Raises InputError for bad
    input, before a model is loaded wherever that is possible, and IncompleteError if the run
    stopped early; calling again resumes it.
    """
    chosen = load_benchmarks(benchmarks)
    task = chosen[0].task
    opened, rewriter = open_system(system, task), open_rewriter(translate)
    card = rewriter.card(opened.card)
    chosen = [rewriter.prepare(benchmark) for benchmark in chosen]
    if limit is not None:
        chosen = [benchmark.sample(limit, sample_seed) for benchmark in chosen]
    folder = choose_folder(opened, card, task) if out is None else Path(out)
    with open_run(folder, card, task, fresh=fresh) as writer:
        chosen = [opened.match(rewriter.rewrite(benchmark, folder)) for benchmark in chosen]
        _complete(writer, opened, chosen)
    run = Run(folder, writer.manifest, {b.name: b for b in chosen}, writer.predictions)
    results = Results(run)
    for result in results:
        for warning in result.warnings:
            log.warning(f"{result.benchmark}: {warning}")
    return results


def load_benchmarks(names: BenchmarkLike | Sequence[BenchmarkLike]) -> list[Benchmark]:
    """Return benchmarks that can share a run. Raises InputError for any that cannot."""
    if hasattr(names, "columns") or hasattr(names, "features"):
        raise InputError("That is a table. Pass dialectgap.read_benchmark(table) in its place.")
    listed = [names] if isinstance(names, str | PathLike | Benchmark) else names
    by_name: dict[str, Benchmark] = {}
    for benchmark in map(load_benchmark, listed):
        if by_name.setdefault(benchmark.name, benchmark) != benchmark:
            raise InputError(f'Two different benchmarks are named "{benchmark.name}". Rename one.')
    if not by_name:
        raise InputError("Name at least one benchmark.")
    if len({benchmark.task for benchmark in by_name.values()}) > 1:
        raise InputError(
            f"{', '.join(by_name)} do not have the same texts and labels. Evaluate them separately."
        )
    return list(by_name.values())


def require_answers(unanswered: Sized, folder: Path) -> None:
    """Raise IncompleteError if a system has left some items without a prediction."""
    if unanswered:
        raise IncompleteError(
            f"{counted(len(unanswered), 'item')} got no answer. The rest is saved in {folder}: "
            "repeat the command to resume."
        )


def _complete(writer: RunWriter, system: System, benchmarks: list[Benchmark]) -> None:
    review_saved(writer, system, benchmarks)
    items = missing_items(benchmarks, writer.predictions)
    # A model that fails to load must not leave a finished run with an unfinished benchmark.
    settings = system.load() if items else {}
    for benchmark in benchmarks:
        writer.add_benchmark(benchmark)
    if items:
        with writer.sitting(settings) as save, progress("Predicting", len(items)) as advance:
            for prediction in system.predict(items):
                # Refusals come last, so the first of them shows whether any item was answered.
                if prediction.refused and all(p.refused for p in writer.predictions.values()):
                    raise every_item_refused(prediction.refused, Terms())
                save(prediction)
                advance(1)
        require_answers([item for item in items if item not in writer.predictions], writer.folder)
