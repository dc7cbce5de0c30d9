"""Evaluate a system on benchmarks, computing only what its run still lacks."""

import logging
from collections.abc import Sequence, Sized
from pathlib import Path

from dialectgap.backends.advice import Terms, every_item_refused
from dialectgap.data.catalogue import SAMPLE
from dialectgap.errors import IncompleteError, counted
from dialectgap.evaluation.prepare import BenchmarkLike, Evaluation, prepare
from dialectgap.evaluation.reuse import choose_folder, finished_read_only, may_keep
from dialectgap.progress import progress
from dialectgap.report.results import Results
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.records import SystemCard
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import PARTS, REPORT, Run, all_predictions, missing_items
from dialectgap.runs.writer import RunWriter, require_same_model, served_models, task_folder
from dialectgap.storage.files import StrPath
from dialectgap.storage.folder import OutputFolder
from dialectgap.systems.model import DEFAULT_MODEL
from dialectgap.systems.opening import SystemLike
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)


def evaluate(
    benchmarks: BenchmarkLike | Sequence[BenchmarkLike] = SAMPLE,
    system: SystemLike = DEFAULT_MODEL,
    *,
    translate: str | Translate | None = None,
    normalise: StrPath | None = None,
    no_labels: bool = False,
    name: str | None = None,
    limit: int | None = None,
    sample_seed: int = 0,
    out: StrPath | None = None,
    fresh: bool = False,
    reuse: bool = False,
) -> Results:
    """Return a system's results on one or several benchmarks, and keep them in a run folder.

    `system` is a model's name or folder, a `Model`, `Predictions`, a function of an item's texts,
    a `Batched` function or a scikit-learn classifier. The texts first go through the normaliser in
    the folder `normalise`, then through the engine `translate`. `name` is what results call the
    whole. Items that the model or the normaliser has learned from are left out, and counted.

    On pairs without gold labels, or with `no_labels`, the result is how often the answer changes.

    A function or a server is asked again on each call, unless the same call was interrupted or
    `reuse` is set. `fresh` asks any system again. Earlier answers are set aside, never deleted.

    Raises InputError for bad input, before a model is loaded wherever that is possible, and
    IncompleteError if the run stopped early; calling again resumes it.
    """
    evaluation = prepare(
        benchmarks,
        system,
        translate=translate,
        normalise=normalise,
        no_labels=no_labels,
        name=name,
        limit=limit,
        sample_seed=sample_seed,
    )
    root = None if out is None else Path(out)
    if reuse and not fresh and (runs := finished_read_only(evaluation, root)):
        log.info(f"Reusing the answers in {runs[0].root}, as another version read them.")
        return _results(evaluation, runs)
    root = root or choose_folder(evaluation, fresh=fresh, reuse=reuse)
    return results_of(evaluation, root, fresh=fresh, reuse=reuse)


def results_of(evaluation: Evaluation, root: Path, *, fresh: bool, reuse: bool) -> Results:
    """Complete an evaluation in a run folder, and return its results. Raises as `evaluate` does."""
    return _results(evaluation, _complete(evaluation, root, fresh=fresh, reuse=reuse))


def _results(evaluation: Evaluation, runs: Sequence[Run]) -> Results:
    results = Results(runs, [benchmark.name for benchmark in evaluation.benchmarks])
    for result in results:
        for warning in result.warnings:
            log.warning(f"{result.benchmark}: {warning}")
    return results


def complete_run(
    folder: Path,
    card: SystemCard,
    system: System,
    rewriter: Rewriter,
    benchmark: Benchmark,
) -> Run:
    """Return the run in a folder, once it has all of a benchmark. Its saved answers are kept."""
    evaluation = Evaluation(
        systems={benchmark.task: system},
        rewriter=rewriter,
        cards={benchmark.task: card},
        benchmarks=[benchmark],
        unsampled=[benchmark],
    )
    [run] = _complete(evaluation, folder, fresh=False, reuse=True)
    return run


def require_answers(unanswered: Sized, folder: Path) -> None:
    """Raise IncompleteError if a system has left some items without a prediction."""
    if unanswered:
        raise IncompleteError(
            f"{counted(len(unanswered), 'item')} got no answer. The rest is saved in {folder}: "
            "repeat the command to resume."
        )


def _complete(evaluation: Evaluation, root: Path, *, fresh: bool, reuse: bool) -> list[Run]:
    with OutputFolder(root).locked():
        if not (keep := may_keep(evaluation, root, fresh=fresh, reuse=reuse)):
            # A missing key or a wrong signature is found at no cost, before anything is moved.
            for system in evaluation.systems.values():
                if not system.pinned:
                    system.load()
        with Call(root, evaluation.key).working((*PARTS, REPORT), keep=keep):
            served = set() if evaluation.pinned else served_models(all_predictions(root))
            return [_complete_task(evaluation, task, root, served) for task in evaluation.systems]


def _complete_task(evaluation: Evaluation, task: Task, root: Path, served: set[str]) -> Run:
    system, rewriter = evaluation.systems[task], evaluation.rewriter
    writer = RunWriter(task_folder(root, task), evaluation.cards[task], task)
    asked = [
        system.match(rewriter.rewrite(benchmark, writer.folder))
        for benchmark in evaluation.benchmarks_of(task)
    ]
    _announce_reuse(writer, asked)
    items = missing_items(asked, writer.predictions)
    unlisted = list(asked)
    if items:
        with writer.attempt(system.load()) as save, progress("Predicting", len(items)) as advance:
            for prediction in system.predict(items):
                # Refusals come last, so the first of them shows whether any item was answered.
                if prediction.refused and all(p.refused for p in writer.predictions.values()):
                    raise every_item_refused(prediction.refused, Terms())
                require_same_model(prediction.served_model, served, root)
                # Only now, so that a system that gives no answer leaves a finished run finished.
                while unlisted:
                    writer.add_benchmark(unlisted.pop(0))
                save(prediction)
                advance(1)
        require_answers([item for item in items if item not in writer.predictions], root)
    for benchmark in unlisted:
        writer.add_benchmark(benchmark)
    by_name = {benchmark.name: benchmark for benchmark in asked}
    return Run(writer.folder, root, writer.manifest, by_name, writer.predictions)


def _announce_reuse(writer: RunWriter, benchmarks: Sequence[Benchmark]) -> None:
    saved = writer.predictions
    reused = {e.item for benchmark in benchmarks for e in benchmark.examples()} & saved.keys()
    if times := {writer.manifest.sittings[saved[item].sitting].started[:16] for item in reused}:
        when = " to ".join(sorted({min(times), max(times)})).replace("T", " ")
        count = counted(len(reused), "saved answer")
        log.info(f"Reusing {count} from {when} UTC; --fresh asks again.")
