"""Evaluate a system on benchmarks, computing only what its run still lacks."""

import logging
import secrets
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from dialectgap.analysis.results import Results
from dialectgap.data.catalogue import SAMPLE, load_benchmark
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.progress import progress
from dialectgap.rewriters.translation import TranslateTest
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.records import SystemCard
from dialectgap.runs.run import Run, missing_items
from dialectgap.runs.writer import RunWriter, default_folder, open_run
from dialectgap.storage.files import StrPath
from dialectgap.systems.function import Function
from dialectgap.systems.model import DEFAULT_MODEL
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.prediction_file import PredictionFile
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts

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
    opened = open_system(system, task)
    card = opened.card
    step = None if translate is None else TranslateTest(translate)
    if step:
        card, chosen = step.card(card), [step.prepare(benchmark) for benchmark in chosen]
    if limit is not None:
        chosen = [benchmark.sample(limit, sample_seed) for benchmark in chosen]
    if not step:
        chosen = _matched(opened, chosen)  # Now, so that a file that does not fit leaves no folder.

    folder = _default_folder(opened, card, chosen[0]) if out is None else Path(out)
    with open_run(folder, card, task, fresh=fresh) as writer:
        if step:
            chosen = _matched(opened, [step.apply(benchmark, folder) for benchmark in chosen])
        _complete(writer, opened, chosen)
    run = Run(folder, writer.manifest, {b.name: b for b in chosen}, writer.predictions)
    results = Results(run)
    for result in results:
        for warning in result.warnings:
            log.warning(f"{result.benchmark}: {warning}")
    return results


def load_benchmarks(names: BenchmarkLike | Sequence[BenchmarkLike]) -> list[Benchmark]:
    """Return benchmarks that can share a run. Raises InputError for any that cannot."""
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


def _matched(system: System, benchmarks: list[Benchmark]) -> list[Benchmark]:
    if isinstance(system, PredictionFile):
        return [system.match(benchmark) for benchmark in benchmarks]
    return benchmarks


def _default_folder(system: System, card: SystemCard, benchmark: Benchmark) -> Path:
    folder = default_folder(card, benchmark.task)
    if isinstance(system, Function) and system.carries_state:
        # Two closures of one function can hold different models, and nothing tells them apart.
        return folder.with_name(f"{folder.name}-{secrets.token_hex(4)}")
    return folder


def _complete(writer: RunWriter, system: System, benchmarks: list[Benchmark]) -> None:
    def missing() -> list[Texts]:
        return list(dict.fromkeys(i.texts for i in missing_items(benchmarks, writer.predictions)))

    _announce_reuse(writer, system, benchmarks)
    items = missing()
    # A model that fails to load must not leave a finished run with an unfinished benchmark.
    settings = system.load() if items else {}
    for benchmark in benchmarks:
        writer.add_benchmark(benchmark)
    if not items:
        return
    with writer.sitting(settings) as save, progress("Predicting", len(items)) as advance:
        for prediction in system.predict(items):
            save(prediction)
            advance(prediction.occurrence == 0)
    if left := missing():
        raise IncompleteError(
            f"{counted(len(left), 'item')} got no answer. The rest is saved in {writer.folder}: "
            "repeat the command to resume."
        )


def _announce_reuse(writer: RunWriter, system: System, benchmarks: list[Benchmark]) -> None:
    keys = {e.item for benchmark in benchmarks for e in benchmark.examples()}
    reused = [writer.predictions[key] for key in keys if key in writer.predictions]
    if not reused:
        return
    times = sorted({writer.manifest.sittings[p.sitting].started[:16] for p in reused})
    when = " to ".join(dict.fromkeys([times[0], times[-1]])).replace("T", " ")
    # What stands behind a function or a server can change unseen, so there it is a warning.
    unseen = not {"weights", "revision", "predictions"} & set(system.card.identity)
    log.log(
        logging.WARNING if unseen else logging.INFO,
        f"Reusing {counted(len(reused), 'saved answer')} from {when} UTC; --fresh asks again.",
    )
