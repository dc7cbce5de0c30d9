"""Rank many systems on each benchmark, by their accuracy in dialect and by their gap."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from dialectgap.analysis.gap import Gap, gaps_of, measure_gap
from dialectgap.analysis.leaderboard.entries import Entry
from dialectgap.analysis.leaderboard.groups import Group
from dialectgap.analysis.leaderboard.systems import systems_of
from dialectgap.analysis.scores import Scores, Spread, align, as_seeds, metric_name
from dialectgap.stats.contrasts import Figure
from dialectgap.stats.ranking import rank
from dialectgap.tasks.metric import AGREEMENT

SCORE_KEYS = "rank", "worst_rank", "better_than", "better_uncorrected"
GAP_KEYS = "gap_rank", "gap_worst_rank", "smaller_gap_than", "smaller_gap_uncorrected"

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
    better_uncorrected: tuple[str, ...]
    """The systems that it beats in `compare`, but not once the number of tests is allowed for."""
    gap_rank: int | None
    gap_worst_rank: int | None
    smaller_gap_than: tuple[str, ...]
    smaller_gap_uncorrected: tuple[str, ...]
    """The same for the gap, from the smallest. A gap that proves nothing has no rank."""
    at_chance: bool
    """Whether it is not clearly above chance in the standard, so that a small gap is no merit."""
    metric: str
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
    metric: str
    paired: bool
    items: int
    sources: int
    standings: tuple[Standing, ...]
    smallest_gap: str | None
    """The system with the smallest of the gaps that have a rank."""
    higher_in_standard: str | None
    """A system whose gap is larger than that mostly because its standard score is higher."""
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
    first, entries = group.entries[0], group.entries
    aligned = dict(zip(entries, align([entry.scores for entry in entries]), strict=True))
    scores = {name: as_seeds([aligned[e] for e in seeds]) for name, seeds in systems.items()}
    ranked = {name: each.figure(each.sides[-1]) for name, each in scores.items()}
    # Rounded, so that systems with equal accuracies stay in the order of their names.
    names = sorted(systems, key=lambda name: -round(ranked[name].points, 10))
    metric = metric_name([entry.scores for entry in entries])
    said = {entry: describe(entry) for entry in entries}
    notes = tuple(n for n in said[first][1] if all(n in own for _, own in said.values()))
    # Without labels the gap is 100 less the agreement, so it has no ranks of its own.
    has_gaps = first.scores.paired and metric != AGREEMENT
    sound = [n for n in names if not any(e.at_chance or e.nothing_measured for e in systems[n])]
    gaps = {name: scores[name].gap() for name in sound if has_gaps}
    by_score = _ranks({name: ranked[name] for name in names})
    by_gap = _ranks({name: gap * -1 for name, gap in gaps.items()})
    smallest = min(gaps, key=lambda name: round(gaps[name].points, 10), default=None)
    standings = []
    for name in names:
        seeds, own, accuracy = systems[name], scores[name], Spread.of(ranked[name].by_run)
        dialects = gaps_of(own.by_dialect()) if own.paired else {}
        voided = sorted(seeds, key=lambda entry: not entry.nothing_measured)
        standing = Standing(
            system=name,
            benchmark=group.name,
            **dict(zip(SCORE_KEYS, by_score[name], strict=True)),
            **dict(zip(GAP_KEYS, by_gap.get(name, (None, None, (), ())), strict=True)),
            at_chance=any(entry.at_chance for entry in seeds),
            metric=metric,
            accuracy=accuracy.mean,
            accuracy_sd=accuracy.sd,
            gap=measure_gap(own) if own.paired else None,
            gap_sd=Spread.of(own.gap().by_run).sd if own.paired else None,
            dialects=dialects,
            worst_dialect=_worst(dialects),
            items_left_out=max(len(entry.scores) for entry in seeds) - len(own),
            runs=tuple(RankedRun(str(e.run), e.seed, e.signature) for e in seeds),
            nothing_measured=voided[0].nothing_measured,
            warnings=tuple(dict.fromkeys(w for entry in voided for w in said[entry][0])),
            notes=tuple(dict.fromkeys(n for e in seeds for n in said[e][1] if n not in notes)),
        )
        standings.append(standing)
    everything = reduce(or_, (entry.keys for entry in entries)).total()
    lacking = {name: everything - min(len(e.scores) for e in systems[name]) for name in names}
    lost = (_lost_dialects(entry.scores, aligned[entry]) for entry in entries)
    called = {entry.benchmark for entry in entries} - {group.apart_from or group.name}
    return Board(
        benchmark=group.name,
        metric=metric,
        paired=first.scores.paired,
        items=len(aligned[first]),
        sources=len(aligned[first].source_sizes),
        standings=tuple(standings),
        smallest_gap=smallest,
        higher_in_standard=_higher_in_standard(standings, smallest),
        lacking={name: n for name, n in sorted(lacking.items(), key=lambda each: -each[1]) if n},
        lost_dialects=tuple(sorted(set().union(*lost))),
        other_names=tuple(sorted(called)),
        apart_from=group.apart_from,
        has_other_rule=group.has_other_rule,
        has_text=bool(first.task.fields),
        notes=notes,
    )


def _ranks(figures: Mapping[str, Figure]) -> dict[str, tuple[Any, ...]]:
    """Return the fields of each system's `RankRange`, with names in place of positions."""
    names = list(figures)
    return {
        name: (own.rank, own.worst_rank, *(tuple(names[n] for n in each) for each in beaten))
        for name, own in zip(names, rank(list(figures.values())), strict=True)
        for beaten in [(own.better_than, own.better_uncorrected)]
    }


def _higher_in_standard(standings: Sequence[Standing], smallest: str | None) -> str | None:
    gaps = {each.system: each.gap for each in standings if each.gap and each.gap_rank}
    if smallest is None:
        return None
    own = gaps[smallest]
    for name, other in gaps.items():
        lost = other.standard_accuracy - own.standard_accuracy
        gained = own.variant_accuracy - other.variant_accuracy
        if round(other.points - own.points, 9) > 0 and round(lost - gained, 9) > 0:
            return name
    return None


def _lost_dialects(own: Scores, compared: Scores) -> set[str]:
    dialects = own.items["dialect"]
    return set(dialects) - set(dialects[compared.items["position"]])


def _worst(dialects: Mapping[str, Gap]) -> str | None:
    """Return the dialect with the largest gap. Of several, it is the least accurate."""

    def harm(name: str) -> tuple[float, float]:
        return round(dialects[name].points, 9), -dialects[name].variant_accuracy

    return max(dialects, key=harm, default=None)
