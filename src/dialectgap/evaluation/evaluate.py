"""Evaluate a system on benchmarks, computing only what its run still lacks."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from dialectgap.analysis.scored import ScoredRun
from dialectgap.data.catalogue import SAMPLE
from dialectgap.errors import counted
from dialectgap.evaluation.asking import ask
from dialectgap.evaluation.precision import until_precise
from dialectgap.evaluation.prepare import BenchmarkLike, Evaluation, prepare
from dialectgap.evaluation.reuse import choose_folder, finished_read_only, goes_on, may_keep
from dialectgap.evaluation.scorers import Score, ScoreFunction, Scorer, with_scores
from dialectgap.report.results import Results
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.records import SystemCard
from dialectgap.runs.resuming import Call, mark_current, mark_outdated
from dialectgap.runs.run import PARTS, REPORT, Run, all_predictions, missing_items
from dialectgap.runs.writer import RunWriter, served_models, task_folder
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
    metric: str | None = None,
    scorer: ScoreFunction | None = None,
    judge: StrPath | None = None,
    name: str | None = None,
    limit: int | None = None,
    precision: float | None = None,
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
    Generated text is scored by `metric`, by the function `scorer`, or by the model in the file
    `judge`. With `precision`, sources are asked only until the gap is known to within those points.

    A function or a server is asked again on each call, unless the same call was interrupted or
    `reuse` is set. `fresh` asks any system again. Earlier answers are set aside, never deleted.

    Raises InputError for bad input, before a model is loaded wherever that is possible, and
    IncompleteError if the run stopped early; calling again resumes it.
    """
    mark_outdated(out)
    evaluation = prepare(
        benchmarks,
        system,
        translate=translate,
        normalise=normalise,
        no_labels=no_labels,
        metric=metric,
        scorer=scorer,
        judge=judge,
        precision=precision,
        name=name,
        limit=limit,
        sample_seed=sample_seed,
    )
    return run_evaluation(evaluation, None if out is None else Path(out), fresh=fresh, reuse=reuse)


def run_evaluation(
    evaluation: Evaluation, root: Path | None, *, fresh: bool, reuse: bool
) -> Results:
    """Like `results_of`, but choose the folder if none is given."""
    if reuse and not fresh and (runs := finished_read_only(evaluation, root)):
        log.info(f"Reusing the answers in {runs[0].root}, as another version read them.")
        mark_current(runs[0].root)
        return _results(evaluation, [replace(run, outdated=False) for run in runs])
    root = root or choose_folder(evaluation, fresh=fresh, reuse=reuse)
    return results_of(evaluation, root, fresh=fresh, reuse=reuse)


def results_of(evaluation: Evaluation, root: Path, *, fresh: bool, reuse: bool) -> Results:
    """Complete an evaluation in a run folder, and return its results. Raises as `evaluate` does."""
    mark_outdated(root)
    runs = _complete(evaluation, root, fresh=fresh, reuse=reuse)
    mark_current(root)
    return _results(evaluation, runs)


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
    scorer: Scorer | None,
    reuse: bool,
) -> Run:
    """Return the run in a folder, once it has all of a benchmark. Its saved answers are kept.

    So are a served judge's, with `reuse`.
    """
    evaluation = Evaluation(
        systems={benchmark.task: system},
        rewriter=rewriter,
        cards={benchmark.task: card},
        benchmarks=[benchmark],
        unsampled=[benchmark],
        scorer=scorer,
    )
    # A pinned system's answers are kept in any case.
    [run] = _complete(evaluation, folder, fresh=False, reuse=reuse or not evaluation.pinned)
    return run


def _complete(evaluation: Evaluation, root: Path, *, fresh: bool, reuse: bool) -> list[Run]:
    with OutputFolder(root).locked():
        reuse = reuse or (not fresh and goes_on(evaluation, root))
        if not (keep := may_keep(evaluation, root, fresh=fresh, reuse=reuse)):
            # A missing key or a wrong signature is found at no cost, before anything is moved.
            for system in evaluation.systems.values():
                if not system.pinned:
                    system.load()
        with Call(root, evaluation.key).working((*PARTS, REPORT), keep=keep):
            served = set() if evaluation.pinned else served_models(all_predictions(root))
            return [
                _TaskRun(evaluation, task, root, served).complete(fresh=fresh, reuse=reuse)
                for task in evaluation.systems
            ]


class _TaskRun:
    """Completes the benchmarks of one task, in a run that is locked."""

    def __init__(self, evaluation: Evaluation, task: Task, root: Path, served: set[str]) -> None:
        self._evaluation, self._task, self._root, self._served = evaluation, task, root, served
        self._writer = RunWriter(task_folder(root, task), evaluation.cards[task], task)
        self._score: dict[str, Score] = {}
        self._listed: list[Benchmark] = []
        self._has_earlier = bool(self._writer.predictions)

    def complete(self, *, fresh: bool, reuse: bool) -> Run:
        evaluation, writer = self._evaluation, self._writer
        benchmarks = evaluation.benchmarks_of(self._task)
        with ExitStack() as stack:
            if scorer := evaluation.scorer:
                for each in benchmarks:
                    scoring = scorer.scoring(each, writer.folder, fresh=fresh, reuse=reuse)
                    self._score[each.name] = stack.enter_context(scoring)
            if (points := evaluation.precision) is None:
                done = self._answered(benchmarks)
            else:
                seed = evaluation.sample_seed
                done = [until_precise(each, points, seed, self._scored) for each in benchmarks]
        for benchmark in done:
            if benchmark not in self._listed:
                writer.add_benchmark(benchmark)
        return self._run(done)

    def _answered(self, benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
        """Return benchmarks as they were asked and scored, once all their answers are saved."""
        evaluation, writer = self._evaluation, self._writer
        system = evaluation.systems[self._task]
        asked = [system.match(evaluation.rewriter.rewrite(b, writer.folder)) for b in benchmarks]
        if self._has_earlier:
            _announce_reuse(writer, asked)
            self._has_earlier = False
        # Without a scorer or a precision, an unfinished run can tell what it lacks.
        unlisted = [] if evaluation.scorer or evaluation.precision else list(asked)

        def list_them() -> None:
            """Not before the first answer, so that a failure leaves a finished run finished."""
            while unlisted:
                self._listed.append(unlisted.pop(0))
                writer.add_benchmark(self._listed[-1])

        items = missing_items(asked, writer.predictions)
        ask(system, items, writer, self._served, on_answer=list_them)
        if not evaluation.scorer:
            return asked
        return [with_scores(each, writer.predictions, self._score[each.name]) for each in asked]

    def _scored(self, sample: Benchmark) -> ScoredRun:
        done = self._answered([sample])
        return ScoredRun(self._run(done), done[0])

    def _run(self, benchmarks: Sequence[Benchmark]) -> Run:
        writer, by_name = self._writer, {benchmark.name: benchmark for benchmark in benchmarks}
        return Run(writer.folder, self._root, writer.manifest, by_name, writer.predictions)


def _announce_reuse(writer: RunWriter, benchmarks: Sequence[Benchmark]) -> None:
    saved = writer.predictions
    reused = {e.item for benchmark in benchmarks for e in benchmark.examples()} & saved.keys()
    if times := {writer.manifest.sittings[saved[item].sitting].started[:16] for item in reused}:
        when = " to ".join(sorted({min(times), max(times)})).replace("T", " ")
        count = counted(len(reused), "saved answer")
        log.info(f"Reusing {count} from {when} UTC; --fresh asks again.")
