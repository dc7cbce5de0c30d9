"""Decide which saved answers an evaluation may use again."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.runs.records import SystemCard
from dialectgap.runs.run import MANIFEST, load_runs, missing_items, read_benchmark_file
from dialectgap.runs.writer import LOCK, RunWriter, default_folder
from dialectgap.storage.files import sole_writer
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)


def choose_folder(system: System, card: SystemCard, task: Task, name: str | None) -> Path:
    """Return the run folder for a call that names none."""
    if "function" not in card.identity:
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


def review_saved(
    writer: RunWriter, system: System, benchmarks: Sequence[Benchmark], *, reuse: bool
) -> None:
    """Set a run's saved answers aside unless they may be reused, and say what is reused."""
    stored = [read_benchmark_file(writer.folder / f) for f in writer.manifest.benchmarks.values()]
    finished = stored and not missing_items(stored, writer.predictions)
    if finished and not (system.pinned or reuse):
        writer.start_over()
    saved = writer.predictions
    reused = {e.item for benchmark in benchmarks for e in benchmark.examples()} & saved.keys()
    if times := {writer.manifest.sittings[saved[item].sitting].started[:16] for item in reused}:
        when = " to ".join(sorted({min(times), max(times)})).replace("T", " ")
        count = counted(len(reused), "saved answer")
        log.info(f"Reusing {count} from {when} UTC; --fresh asks again.")
