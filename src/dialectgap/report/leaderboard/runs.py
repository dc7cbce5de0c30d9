"""Find the runs in some folders, and read each one once."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dialectgap.analysis.leaderboard.entries import Entry, entry_of
from dialectgap.analysis.scored import ScoredRun
from dialectgap.errors import DialectgapError, InputError
from dialectgap.progress import progress
from dialectgap.report.phrases import listed
from dialectgap.runs.run import (
    BENCHMARKS,
    JUDGES,
    MANIFEST,
    PREDICTIONS,
    TASKS,
    UNFINISHED,
    load_runs,
)
from dialectgap.storage.folder import SET_ASIDE
from dialectgap.tasks.metric import AGREEMENT


@dataclass(frozen=True)
class LeftOut:
    """A run, or a part of one, that is not in the leaderboard."""

    run: str
    reason: str


@dataclass
class Found:
    """What some run folders hold."""

    entries: list[Entry] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    errors: list[DialectgapError] = field(default_factory=list)
    """Why whole runs could not be read."""


def find_runs(paths: Sequence[Path]) -> list[Path]:
    """Return each run in some folders once, at any depth. Raises InputError if there is none."""
    if not paths:
        raise InputError("Name at least one run, or a folder of runs.")
    if absent := [str(path) for path in paths if not path.exists()]:
        raise InputError(f"There is no folder {listed(absent)}. Name runs, or a folder of them.")
    seen: set[Path] = set()
    if runs := [run for path in paths for run in _runs_in(path, seen)]:
        return runs
    raise InputError(
        f"There is no run in {listed(list(map(str, paths)))}. Name the folders that `dialectgap "
        "evaluate` or `dialectgap import` wrote, or a folder that holds them."
    )


def _runs_in(top: Path, seen: set[Path]) -> Iterator[Path]:
    for name, folders, files in os.walk(top, followlinks=True):
        real = Path(name).resolve()
        if real in seen or SET_ASIDE in real.parts[-2:]:
            folders.clear()
            continue
        seen.add(real)
        is_run = len({*files, *folders} & {MANIFEST, PREDICTIONS, BENCHMARKS, UNFINISHED}) > 1
        if is_run:
            yield Path(name)
        own = TASKS, JUDGES  # These are parts of a run.
        folders[:] = sorted(f for f in folders if f[0] != "." and not (is_run and f in own))


def find_systems(
    paths: Sequence[Path], seeds: Mapping[str, Sequence[Path]]
) -> dict[Path, str | None]:
    """Return each run once, with the system that `seeds` says it is a seed of, if any.

    Raises InputError if some folders have no run, or if a run would be a seed of two systems.
    """
    found: dict[Path, tuple[Path, str | None]] = {}
    if paths or not seeds:
        found |= {run.resolve(): (run, None) for run in find_runs(paths)}
    for system, folders in seeds.items():
        if not (system.strip() and folders):
            raise InputError("Seeds need a system's name and its runs, as in bert=runs/bert.")
        for run in (run for folder in folders for run in find_runs([folder])):
            _, other = found.get(run.resolve(), (run, None))
            if other not in (None, system):
                raise InputError(f"{run} is given as a seed of {other} and of {system}. Keep one.")
            found[run.resolve()] = run, system
    return dict(found.values())


def read_runs(systems: Mapping[Path, str | None]) -> Found:
    """Return the finished results in some runs, and what is unfinished or damaged.

    `systems` has each run's folder, with the system that it is a seed of if the user has said so.
    """
    found = Found()
    with progress("Reading", len(systems), "runs") as advance:
        for folder, system in systems.items():
            try:
                runs = load_runs(folder, partly=True)
            except (DialectgapError, OSError) as error:
                fault = error if isinstance(error, DialectgapError) else InputError(f"{error}.")
                found.errors.append(fault)
                found.left_out.append(LeftOut(str(folder), str(fault)))
            else:
                each = (ScoredRun(run, one) for run in runs for one in run.benchmarks.values())
                for entry in map(entry_of, each):
                    if reason := _why_unranked(entry):
                        found.left_out.append(LeftOut(str(folder), reason))
                    else:
                        found.entries.append(replace(entry, stated_system=system))
                if unfinished := runs[0].unfinished:
                    reason = f"It has not finished {listed(unfinished)}. Its other results count."
                    found.left_out.append(LeftOut(str(folder), reason))
            advance(1)
    return found


def _why_unranked(entry: Entry) -> str | None:
    if entry.scores.simulated:
        return f"{entry.benchmark} is simulated, and forecasts are not ranked."
    if entry.scores.metric.name == AGREEMENT and entry.nothing_measured:
        return f"On {entry.benchmark} its answers could hardly change, which would rank it first."
    return None
