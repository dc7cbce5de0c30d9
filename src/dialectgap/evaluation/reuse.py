"""Decide which saved answers an evaluation may use again."""

import logging
import math
import random
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.runs.run import MANIFEST, load_runs
from dialectgap.runs.writer import LOCK, RunWriter, default_folder
from dialectgap.storage.files import sole_writer
from dialectgap.systems.protocol import Reuse, System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

MISPLACED_SCORES = "An earlier version scored this model's answers at the wrong place in its reply"
_SPOT_CHECK_AT_LEAST, _SPOT_CHECK_SHARE = 32, 0.05
_SAME_PROBABILITY = 1e-3


def choose_folder(system: System, card: SystemCard, task: Task, name: str | None) -> Path:
    """Return the run folder for a call that names none."""
    if system.reuse is not Reuse.ON_REQUEST:
        return default_folder(card, task)  # Without `name`, so that renaming loses no answers.
    folder = default_folder(replace(card, name=name or card.name), task)
    earlier = folder.parent.glob(f"{folder.name}*/{MANIFEST}")
    latest = max(earlier, key=lambda manifest: manifest.stat().st_mtime_ns, default=None)
    if latest and _was_interrupted(latest.parent):
        return latest.parent
    return folder.with_name(f"{folder.name}-{secrets.token_hex(4)}")


def _was_interrupted(folder: Path) -> bool:
    try:
        with sole_writer(folder / LOCK):
            load_runs(folder)
    except IncompleteError:
        return True
    except InputError:  # It is in use, or damaged.
        pass
    return False


def review_saved(writer: RunWriter, system: System, benchmarks: Sequence[Benchmark]) -> None:
    """Bring a run's saved answers up to date, or set them aside, and say what is reused."""
    if system.reader and not writer.revise(system.reader, system.reread):
        log.warning(f"{MISPLACED_SCORES}, so every item is asked again.")
        writer.start_over(system.reader)
    if system.reuse is Reuse.ON_REQUEST:
        _spot_check(writer, system, benchmarks)
    saved = writer.predictions
    reused = {e.item for benchmark in benchmarks for e in benchmark.examples()} & saved.keys()
    if times := {writer.manifest.sittings[saved[item].sitting].started[:16] for item in reused}:
        when = " to ".join(sorted({min(times), max(times)})).replace("T", " ")
        log.log(
            logging.INFO if system.reuse is Reuse.SAFE else logging.WARNING,
            f"Reusing {counted(len(reused), 'saved answer')} from {when} UTC; --fresh asks again.",
        )


def _spot_check(writer: RunWriter, system: System, benchmarks: Sequence[Benchmark]) -> None:
    sample = _sample(writer, benchmarks)
    if not sample:
        return
    system.load()
    changed = sum(not _same(new, writer.predictions[new.item]) for new in system.predict(sample))
    if changed:
        log.warning(
            f"{system.card.name} now answers {changed} of {counted(len(sample), 'saved item')} "
            "differently, so every item is asked again."
        )
        writer.start_over()


def _sample(writer: RunWriter, benchmarks: Sequence[Benchmark]) -> list[Item]:
    """Return saved items of each answer, on the standard side and in each dialect, in turn."""
    groups: dict[object, list[Item]] = defaultdict(list)
    for example in (e for benchmark in benchmarks for e in benchmark.examples()):
        if saved := writer.predictions.get(example.item):
            groups[getattr(example, "dialect", ""), saved.label].append(example.item)
    # Answers to other benchmarks stay in the run too, so they must be this model's as well.
    pools = list(groups.values()) or [list(writer.predictions)]
    # Not seeded: a change that one call misses, the next should not miss for the same reason.
    shuffled = (random.sample(pool, len(pool)) for pool in pools)
    items = list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*shuffled)))))
    return items[: max(_SPOT_CHECK_AT_LEAST, len(pools), round(_SPOT_CHECK_SHARE * len(items)))]


def _same(new: Prediction, old: Prediction) -> bool:
    ours, theirs = new.probabilities or {}, old.probabilities or {}
    return new.label == old.label and all(
        math.isclose(ours.get(label, 0), theirs.get(label, 0), abs_tol=_SAME_PROBABILITY)
        for label in {*ours, *theirs}
    )
