"""Evaluate a system on benchmarks, computing only what its run still lacks."""

import logging
from collections.abc import Sequence, Sized
from dataclasses import replace
from os import PathLike
from pathlib import Path

from dialectgap.backends.advice import Terms, every_item_refused
from dialectgap.data.catalogue import SAMPLE, load_benchmark
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.evaluation.reuse import choose_folder, review_saved
from dialectgap.evaluation.unseen import without_learned
from dialectgap.progress import progress
from dialectgap.report.results import Results
from dialectgap.rewriters.opening import open_rewriter
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.records import SystemCard
from dialectgap.runs.run import Run, missing_items
from dialectgap.runs.writer import RunWriter, folder_for, open_run
from dialectgap.storage.files import StrPath
from dialectgap.systems.model import DEFAULT_MODEL
from dialectgap.systems.opening import SystemLike, open_systems
from dialectgap.systems.prediction_file import Predictions
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

BenchmarkLike = StrPath | Benchmark


def evaluate(
    benchmarks: BenchmarkLike | Sequence[BenchmarkLike] = SAMPLE,
    system: SystemLike = DEFAULT_MODEL,
    *,
    translate: str | Translate | None = None,
    normalise: StrPath | None = None,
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

    Raises InputError for bad input, before a model is loaded wherever that is possible, and
    IncompleteError if the run stopped early; calling again resumes it.
    """
    by_place = isinstance(system, Predictions) and system.match_by != "text"
    if by_place and (translate or normalise):
        raise InputError(
            "With --match-by id or position, nothing shows that the predictions are for the "
            "rewritten texts. Leave --translate and --normalise out, and say so with --name."
        )
    chosen = load_benchmarks(benchmarks)
    systems = open_systems(system, (benchmark.task for benchmark in chosen))
    rewriter = open_rewriter(translate, normalise)
    chosen = [unseen(rewriter.prepare(each), systems[each.task], rewriter) for each in chosen]
    if limit is not None:
        chosen = [benchmark.sample(limit, sample_seed) for benchmark in chosen]
    names = {task: [each.name for each in chosen if each.task == task] for task in systems}
    cards = {task: rewriter.card(opened.card) for task, opened in systems.items()}
    first = chosen[0].task
    root = choose_folder(systems[first], cards[first], first, name) if out is None else Path(out)

    def folder(task: Task) -> Path:
        return folder_for(root, cards[task], task, names[task])

    runs = []
    # The root's task comes first, because starting it afresh sets the other tasks aside too.
    for task in sorted(systems, key=lambda task: folder(task) != root):
        own, card = [each for each in chosen if each.task == task], named(cards[task], name)
        run = complete_run(
            folder(task), card, systems[task], rewriter, own, fresh=fresh, reuse=reuse
        )
        runs.append(replace(run, root=root))
    results = Results(runs, [benchmark.name for benchmark in chosen])
    for result in results:
        for warning in result.warnings:
            log.warning(f"{result.benchmark}: {warning}")
    return results


def unseen(benchmark: Benchmark, system: System, rewriter: Rewriter) -> Benchmark:
    """Return the items that neither has learned from. Raises InputError if there are none."""
    benchmark = without_learned(benchmark, system.learned, system.card.name)
    return without_learned(benchmark, rewriter.learned, "the normaliser")


def named(card: SystemCard, name: str | None) -> SystemCard:
    """Return a card with the user's name for it, if any. Raises InputError for a blank one."""
    if name is None:
        return card
    if not name.strip():
        raise InputError("--name is empty. Give the system a name, or leave the flag out.")
    return replace(card, name=" ".join(name.split()))


def complete_run(
    folder: Path,
    card: SystemCard,
    system: System,
    rewriter: Rewriter,
    benchmarks: Sequence[Benchmark],
    *,
    fresh: bool = False,
    reuse: bool = False,
) -> Run:
    """Return the run in a folder, once it has every prediction for some benchmarks of one task."""
    with open_run(folder, card, benchmarks[0].task, fresh=fresh) as writer:
        review_saved(writer, system, benchmarks, reuse=reuse)
        asked = {b.name: system.match(rewriter.rewrite(b, folder)) for b in benchmarks}
        _complete(writer, system, list(asked.values()))
    return Run(folder, folder, writer.manifest, asked, writer.predictions)


def load_benchmarks(names: BenchmarkLike | Sequence[BenchmarkLike]) -> list[Benchmark]:
    """Return each benchmark once. Raises InputError if two different ones have the same name."""
    if hasattr(names, "columns") or hasattr(names, "features"):
        raise InputError("That is a table. Pass dialectgap.read_benchmark(table) in its place.")
    listed = [names] if isinstance(names, str | PathLike | Benchmark) else names
    by_name: dict[str, Benchmark] = {}
    for benchmark in map(load_benchmark, listed):
        if by_name.setdefault(benchmark.name, benchmark) != benchmark:
            raise InputError(f'Two different benchmarks are named "{benchmark.name}". Rename one.')
    if not by_name:
        raise InputError("Name at least one benchmark.")
    return list(by_name.values())


def require_answers(unanswered: Sized, folder: Path) -> None:
    """Raise IncompleteError if a system has left some items without a prediction."""
    if unanswered:
        raise IncompleteError(
            f"{counted(len(unanswered), 'item')} got no answer. The rest is saved in {folder}: "
            "repeat the command to resume."
        )


def _complete(writer: RunWriter, system: System, benchmarks: list[Benchmark]) -> None:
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
