"""Decide which run folder an evaluation gets, and whether the answers in it may be used again.

They may if the identity pins the weights, if the same call was interrupted, if this one goes
on from the last, or on request.
"""

import logging
import math
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from dialectgap.errors import DialectgapError, InputError
from dialectgap.evaluation.prepare import Evaluation
from dialectgap.runs.records import Manifest, Prediction
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import (
    MANIFEST,
    Run,
    answered_manifests,
    load_runs,
    read_benchmark_file,
    read_manifest,
    read_predictions,
)
from dialectgap.runs.writer import can_continue, default_folder, task_folder
from dialectgap.storage.folder import OutputFolder
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

T = TypeVar("T")
_SAMPLE_SIZE = 32
_SAME_PROBABILITY = 1e-3


def choose_folder(evaluation: Evaluation, *, fresh: bool, reuse: bool) -> Path:
    """Return the run folder for a call that names none. No other call's result there is replaced.

    A pinned system keeps one folder. Any other gets a new one, unless it resumes its latest run, or
    is told to reuse one.
    """
    task = evaluation.benchmarks[0].task
    # A pinned system's folder does not depend on `--name`, so that renaming loses no answers.
    unnamed = evaluation.rewriter.card(evaluation.systems[task].card)
    usual = default_folder(unnamed if evaluation.pinned else evaluation.cards[task], task)
    earlier = _latest_first(usual)
    if evaluation.pinned:
        for folder in (usual, *earlier):
            if not name_clash(evaluation, folder):
                return folder
    elif reuse and not fresh:
        for folder in sorted(earlier, key=lambda each: _lacks_a_benchmark(evaluation, each)):
            if not name_clash(evaluation, folder) and _is_same_function(evaluation, folder):
                return folder
    elif earlier and (
        _can_resume(evaluation, earlier[0]) or (not fresh and goes_on(evaluation, earlier[0]))
    ):
        return earlier[0]
    return usual.with_name(f"{usual.name}-{secrets.token_hex(4)}")


def finished_read_only(evaluation: Evaluation, out: Path | None) -> list[Run]:
    """Return the runs of a read-only folder that has all of this call's results, if there is one.

    Nothing can be added to such a run, but its answers were paid for, so `--reuse` shows them.
    """
    task = evaluation.benchmarks[0].task
    usual = default_folder(evaluation.rewriter.card(evaluation.systems[task].card), task)
    for root in [out] if out else _latest_first(usual.with_name(usual.name.rpartition("-")[0])):
        manifests = answered_manifests(root).values()
        if manifests and all(_differs_only_in_reading(each, evaluation) for each in manifests):
            with suppress(DialectgapError):
                runs = load_runs(root)
                held = {n: _result_key(b) for run in runs for n, b in run.benchmarks.items()}
                if all(held.get(b.name) == _result_key(b) for b in evaluation.benchmarks):
                    return runs
    return []


def _result_key(benchmark: Benchmark) -> tuple[str, str]:
    return benchmark.fingerprint(), benchmark.scoring_key


def _differs_only_in_reading(stored: Manifest, evaluation: Evaluation) -> bool:
    if not stored.read_only or (card := evaluation.cards.get(stored.task)) is None:
        return False
    # A token limit that is not asked for now was that reader's default.
    return all(
        key in ("parser", "reading", "answer_tag")
        or (key == "max_new_tokens" and key not in card.identity)
        for key in stored.system.differences(card)
    )


def may_keep(evaluation: Evaluation, root: Path, *, fresh: bool, reuse: bool) -> bool:
    """Tell whether the answers in a locked folder are to be used. If not, all of them must go.

    Raises InputError if they are another system's, or would be lost to a benchmark of one name.
    """
    continues = [can_continue(root, card, task) for task, card in evaluation.cards.items()]
    if not all(continues):
        log.warning(
            f"The answers in {root} were read or scored by another version of dialectgap, so "
            "every item is asked again."
        )
    if fresh or not all(continues):
        return False
    if evaluation.pinned or reuse:
        if name := name_clash(evaluation, root):
            raise InputError(
                f'{root} already holds a result on another benchmark named "{name}", with other '
                "texts, labels or wording. Choose another --out, rename the benchmark, or set that "
                "run aside with --fresh."
            )
        return True
    return Call(root, evaluation.key).was_interrupted() and _is_same_function(evaluation, root)


def goes_on(evaluation: Evaluation, root: Path) -> bool:
    """Tell whether a call asks a finished run for more precision, or scores it in a new way.

    A way that its answers have had before is not new, so calls that take turns ask again.
    """

    def follows(new: Benchmark) -> bool:
        run = next((run for run in runs if new.name in run.benchmarks), None)
        if not (run and run.manifest.task == new.task and new.covers(run.benchmarks[new.name])):
            return False
        is_finer = (evaluation.precision or math.inf) < (run.benchmarks[new.name].precision or 0)
        known = {*run.manifest.scorings, run.benchmarks[new.name].scoring_key}
        return is_finer or new.scoring_key not in known

    may = (each.task.has_open_answers or evaluation.precision for each in evaluation.unsampled)
    if evaluation.gated or not any(may):
        return False
    try:
        runs = load_runs(root)
    except DialectgapError:
        return False
    return all(map(follows, evaluation.unsampled)) and _is_same_function(evaluation, root)


def name_clash(evaluation: Evaluation, root: Path) -> str | None:
    """Return the name under which a run holds a different benchmark than this call has, if any.

    A corrected or a longer version is the same benchmark: it has the same task, and shares at
    least half of the smaller one's items.
    """
    for folder, manifest in answered_manifests(root).items():
        for benchmark in evaluation.unsampled:
            if not (file := manifest.benchmarks.get(benchmark.name)):
                continue
            if manifest.task != benchmark.task:
                return benchmark.name
            with suppress(InputError):  # A damaged file is written again.
                if not _share_most_items(read_benchmark_file(folder / file), benchmark):
                    return benchmark.name
    return None


def spread_sample(values: Sequence[T]) -> Sequence[T]:
    """Return up to 32 values, evenly spaced, to ask a system about again."""
    return values[:: math.ceil(len(values) / _SAMPLE_SIZE) or 1]


def _share_most_items(first: Benchmark, second: Benchmark) -> bool:
    both_paired = bool(first.variants and second.variants)
    ours, theirs = (
        {example.texts for example in (each.variants if both_paired else each.standard)}
        for each in (first, second)
    )
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _latest_first(usual: Path) -> list[Path]:
    """Return the runs whose folders' names begin with the usual one."""
    times = {}
    for file in usual.parent.glob(f"{usual.name}*/{MANIFEST}"):
        with suppress(InputError, OSError):  # A damaged run is left alone.
            # A copied folder has new file dates, so a run's own record comes first.
            written = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat()
            attempts = read_manifest(file.parent).sittings
            times[file.parent] = (attempts[-1].started if attempts else written), written
    return sorted(times, key=times.__getitem__, reverse=True)


def _lacks_a_benchmark(evaluation: Evaluation, root: Path) -> bool:
    stored = {name for each in answered_manifests(root).values() for name in each.benchmarks}
    return any(benchmark.name not in stored for benchmark in evaluation.benchmarks)


def _can_resume(evaluation: Evaluation, folder: Path) -> bool:
    if Call(folder, evaluation.key).was_interrupted():
        with suppress(InputError), OutputFolder(folder).locked():  # It may be running still.
            return True
    return False


def _is_same_function(evaluation: Evaluation, root: Path) -> bool:
    """Tell whether a function repeats a sample of its saved answers. Any other system passes.

    Two objects of one class, or two closures, have one identity, and no server names their model.
    """
    for task, system in evaluation.systems.items():
        if evaluation.dry_run or not system.card.is_function:
            continue
        saved = read_predictions(task_folder(root, task))
        system.load()
        answers = list(system.predict(spread_sample(list(saved))))
        if not all(_are_equal(each, saved[each.item]) for each in answers):
            log.info(
                f"{system.card.name} answers differently than in {root}, so those answers are not "
                f"used. To use them anyway, pass --reuse --out {root}."
            )
            return False
    return True


def _are_equal(new: Prediction, old: Prediction) -> bool:
    ours, theirs = new.probabilities or {}, old.probabilities or {}
    return new.label == old.label and all(
        math.isclose(ours.get(label, 0), theirs.get(label, 0), abs_tol=_SAME_PROBABILITY)
        for label in {*ours, *theirs}
    )
