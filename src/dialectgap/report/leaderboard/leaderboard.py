"""`leaderboard`: rank the systems of many runs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dialectgap.analysis.leaderboard.boards import Board, Standing, rank_groups
from dialectgap.analysis.leaderboard.groups import group_entries
from dialectgap.errors import InputError
from dialectgap.report.by_benchmark import JSON_FORMAT
from dialectgap.report.leaderboard import wording
from dialectgap.report.leaderboard.page import LeaderboardPage, standings_table
from dialectgap.report.leaderboard.runs import Found, LeftOut, find_systems, read_runs
from dialectgap.storage.files import StrPath, as_paths

log = logging.getLogger(__name__)


class Leaderboard:
    """Iterate over it for each system's row on each benchmark, with the keys of `--json`."""

    def __init__(self, found: Found) -> None:
        groups, repeats = group_entries(found.entries)
        self._boards = rank_groups(groups, wording.describe)
        self._left_out = found.left_out + [
            LeftOut(str(each.run), f"Its answers to {each.benchmark} repeat those in {other.run}.")
            for each, other in repeats
        ]

    def __iter__(self) -> Iterator[Standing]:
        return (each for board in self._boards for each in board.standings)

    def __len__(self) -> int:
        return sum(len(board.standings) for board in self._boards)

    def __repr__(self) -> str:
        return "\n".join(f"{b.benchmark}: {wording.conclusion(b)}" for b in self._boards)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        benchmarks = [
            {
                "benchmark": board.benchmark,
                "items": board.items,
                "sources": board.sources,
                "conclusion": wording.conclusion(board),
                "smallest_gap": board.smallest_gap,
                "notes": [*wording.differences(board), *wording.coverage(board), *board.notes],
            }
            for board in self._boards
        ]
        return {
            "format": JSON_FORMAT,
            "leaderboard": list(map(asdict, self)),
            "benchmarks": benchmarks,
            "left_out": list(map(asdict, self._left_out)),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return each system's row, whose `dialect` is "all", and one for each of its dialects."""
        return standings_table(self._boards).frame


def boards_of(ranked: Leaderboard) -> list[Board]:
    """Return the boards behind a leaderboard, which are not part of the public interface."""
    return ranked._boards


def leaderboard(
    runs: StrPath | Sequence[StrPath] = (),
    *,
    seeds: Mapping[str, StrPath | Sequence[StrPath]] | None = None,
    out: StrPath | None = None,
) -> Leaderboard:
    """Rank the systems of some runs, or of all the runs in some folders, on each benchmark.

    `seeds` maps a system's name to the runs or folders that are its seeds, and so one row. With
    `out`, write leaderboard.html and its tables and figures into that folder. Unfinished and
    damaged runs are left out with a warning. Raises InputError or IncompleteError if none remains.
    """
    stated = {system: as_paths(own) for system, own in (seeds or {}).items()}
    systems = find_systems(as_paths(runs), stated)
    page = None if out is None else LeaderboardPage(Path(out))
    found = read_runs(systems)
    if not found.entries:
        raise found.errors[0] if found.errors else InputError(found.left_out[0].reason)
    ranked = Leaderboard(found)
    for each in ranked._left_out:
        log.warning(f"Left out {each.run}: {each.reason}")
    for board in ranked._boards:
        if board.lacking or board.apart_from:
            log.warning(f"{board.benchmark}: {' '.join(wording.coverage(board))}")
    if page:
        page.write(ranked._boards, ranked.to_dict())
    return ranked
