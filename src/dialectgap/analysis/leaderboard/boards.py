"""Rank many systems on each benchmark, by their accuracy in dialect on the items in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dialectgap.analysis.gap import Gap, has_partial_scores, with_holm
from dialectgap.analysis.leaderboard.entries import Entry
from dialectgap.analysis.leaderboard.groups import Group
from dialectgap.analysis.leaderboard.systems import systems_of
from dialectgap.analysis.scored import Metric
from dialectgap.analysis.seeds import gap_over_seeds, gap_spread, spread
from dialectgap.stats.intervals import Floats
from dialectgap.stats.ranking import rank

Describe = Callable[[Entry], tuple[Sequence[str], Sequence[str]]]
"""Returns an entry's warnings and its notes, in words."""


@dataclass(frozen=True)
class RankedRun:
    """One of the runs behind a row."""

    run: str
    seed: str | None
    signature: str


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A system on a benchmark. Its fields are keys of `leaderboard --json`."""

    system: str
    benchmark: str
    rank: int
    """1 plus the number of systems that are clearly better."""
    worst_rank: int
    """The number of systems, less those that are clearly worse."""
    better_than: tuple[str, ...]
    metric: Metric
    accuracy: float
    """What is ranked: accuracy in dialect or, on a benchmark without variants, on its items."""
    accuracy_sd: float | None
    gap: Gap | None
    gap_sd: float | None
    """Standard deviations over the seeds, if there are several."""
    dialects: Mapping[str, Gap]
    worst_dialect: str | None
    """The one with the largest gap. Its accuracy would mostly show how hard its sentences are."""
    items_left_out: int
    """How many of its items some other run lacks."""
    runs: tuple[RankedRun, ...]
    nothing_measured: bool
    """Whether the gap is meaningless. The first warning is the cause."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Board:
    """The systems on one benchmark, from the most accurate."""

    benchmark: str
    metric: Metric
    paired: bool
    items: int
    sources: int
    standings: tuple[Standing, ...]
    lacking: Mapping[str, int]
    """The systems that lack items which another has, and how many."""
    lost_dialects: tuple[str, ...]
    """The dialects of which no pair is common to all."""
    other_names: tuple[str, ...]
    """What else the runs call this benchmark."""
    apart_from: str | None
    """The benchmark whose main board these runs do not fit."""
    has_other_rule: bool
    """Whether that is for their scoring, rather than their items."""
    has_text: bool
    """False if the items are known by their ids alone."""
    notes: tuple[str, ...]
    """Those that all its runs have. A standing has the rest."""


def rank_groups(groups: Sequence[Group], describe: Describe) -> list[Board]:
    """Return the board of each group."""
    return [_board(group, systems, describe) for group, systems in systems_of(groups).items()]


def _board(group: Group, systems: Mapping[str, Sequence[Entry]], describe: Describe) -> Board:
    rows, first = group.common_rows(), group.entries[0]
    column = "variant_score" if first.paired else "standard_score"
    scores = {name: _by_source([rows[e] for e in seeds], column) for name, seeds in systems.items()}
    # Rounded, so that systems with equal accuracies stay in the order of their names.
    names = sorted(systems, key=lambda name: -round(float(scores[name].mean()), 12))
    partial = has_partial_scores(*(each[column] for each in rows.values()))
    places = rank([scores[name] for name in names], partial=partial)
    said = {entry: describe(entry) for entry in group.entries}
    notes = tuple(n for n in said[first][1] if all(n in own for _, own in said.values()))
    standings = []
    for name, place in zip(names, places, strict=True):
        seeds, accuracy = systems[name], spread(100 * scores[name].mean(axis=0))
        pairs = [rows[entry] for entry in seeds] if first.paired else []
        dialects = _dialect_gaps(pairs)
        voided = sorted(seeds, key=lambda entry: not entry.nothing_measured)
        standing = Standing(
            system=name,
            benchmark=group.name,
            rank=place.rank,
            worst_rank=place.worst_rank,
            better_than=tuple(names[n] for n in place.better_than),
            metric=first.metric,
            accuracy=accuracy.mean,
            accuracy_sd=accuracy.sd,
            gap=gap_over_seeds(pairs) if pairs else None,
            gap_sd=gap_spread(pairs).sd if pairs else None,
            dialects=dialects,
            worst_dialect=_worst(dialects),
            items_left_out=max(len(entry.items) for entry in seeds) - len(group.common),
            runs=tuple(RankedRun(str(e.run), e.seed, e.signature) for e in seeds),
            nothing_measured=voided[0].nothing_measured,
            warnings=tuple(dict.fromkeys(w for entry in voided for w in said[entry][0])),
            notes=tuple(dict.fromkeys(n for e in seeds for n in said[e][1] if n not in notes)),
        )
        standings.append(standing)
    everything = len(np.unique(np.concatenate([entry.items.index for entry in group.entries])))
    lacking = {name: everything - min(len(e.items) for e in systems[name]) for name in names}
    had = {dialect for entry in group.entries for dialect in entry.items["dialect"].unique()}
    called = {entry.benchmark for entry in group.entries} - {group.apart_from or group.name}
    return Board(
        benchmark=group.name,
        metric=first.metric,
        paired=first.paired,
        items=len(group.common),
        sources=rows[first]["source"].nunique(),
        standings=tuple(standings),
        lacking={name: n for name, n in sorted(lacking.items(), key=lambda each: -each[1]) if n},
        lost_dialects=tuple(sorted(had - set(rows[first]["dialect"].unique()))),
        other_names=tuple(sorted(called)),
        apart_from=group.apart_from,
        has_other_rule=group.has_other_rule,
        has_text=bool(first.task.fields),
        notes=notes,
    )


def _by_source(seeds: Sequence[pd.DataFrame], column: str) -> Floats:
    return np.column_stack([rows.groupby("source")[column].mean() for rows in seeds])


def _dialect_gaps(seeds: Sequence[pd.DataFrame]) -> dict[str, Gap]:
    positions = seeds[0].groupby("dialect").indices if seeds else {}
    gaps = {
        str(name): gap_over_seeds([rows.iloc[at] for rows in seeds])
        for name, at in positions.items()
    }
    return with_holm(dict(sorted(gaps.items())))


def _worst(dialects: Mapping[str, Gap]) -> str | None:
    """Return the dialect with the largest gap. Of several, it is the least accurate."""

    def harm(name: str) -> tuple[float, float]:
        return round(dialects[name].points, 9), -dialects[name].variant_accuracy

    return max(dialects, key=harm, default=None)
