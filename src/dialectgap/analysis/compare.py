"""Is system B more accurate than A, and is its gap smaller, on the items that both answered?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import scipy  # It loads scipy.stats, which is slow, only when that is used.

from dialectgap.analysis.caveats import ConstantAnswer, constant_answers, doubts_of
from dialectgap.analysis.gap import with_holm
from dialectgap.analysis.headline import Headline, Verdict
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import Scores, Spread, align, as_seeds, metric_name
from dialectgap.errors import InputError
from dialectgap.stats.contrasts import Figure, contrast
from dialectgap.stats.intervals import Sign, is_clear, sign_of
from dialectgap.stats.ranking import p_allowing_for_seeds, rank
from dialectgap.tasks.benchmark import Doubt

ByName = Mapping[str, ScoredRun]
"""The benchmarks of one run folder."""


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One figure for A and for B, and B's minus A's with its paired interval over sources."""

    a: Spread
    b: Spread
    points: float
    low: float | None
    high: float | None
    p: float | None
    p_seeds: float | None
    """Welch's test over the runs, where each side has several and they are not all alike."""
    p_holm: float | None = None


@dataclass(frozen=True)
class ComparedRun:
    """One of the runs on a side."""

    run: str
    system: str
    signature: str
    learned: int
    """How many items it leaves out because its system has learned from them."""


@dataclass(frozen=True, kw_only=True)
class SystemDifferences:
    """The figures of a comparison. Its fields are keys of `compare --json`."""

    benchmark: str
    metric: str
    simulated: bool
    """Whether the gaps are forecasts."""
    a: tuple[ComparedRun, ...]
    b: tuple[ComparedRun, ...]
    items: int
    sources: int
    standard: Difference
    variant: Difference | None
    gap: Difference | None
    dialects: Mapping[str, Difference]
    """Each dialect's gap."""

    def measures(self) -> dict[str, Difference]:
        """Return those of `standard`, `variant` and `gap` that the benchmark has."""
        named = {"standard": self.standard, "variant": self.variant, "gap": self.gap}
        return {name: difference for name, difference in named.items() if difference}


@dataclass(frozen=True, kw_only=True)
class ComparisonVerdict:
    """A comparison's figures, what may be concluded from them, and the caveats."""

    figures: SystemDifferences
    signs: Mapping[str, Sign]
    """For each of the measures, the sign of B minus A."""
    within_seeds: tuple[str, ...]
    """The measures whose difference may be that of the seeds."""
    gap_closed_by_worse_standard: bool
    no_shared_variants: bool
    larger_runs: tuple[tuple[Path, int], ...]
    """The runs that have more items than were compared, and how many they have."""
    constant_answers: tuple[tuple[Path, ConstantAnswer], ...]
    benchmark_notes: tuple[str, ...]
    doubts: tuple[Doubt, ...]


def compare_runs(a: Sequence[ByName], b: Sequence[ByName]) -> Iterator[ComparisonVerdict]:
    """Yield how the runs of B differ from those of A on each benchmark with items in all runs.

    Raises InputError if their answers were scored by different rules.
    """
    for runs in _same_benchmarks([*a, *b]):
        _check_scored_alike(runs)
        shared = align([each.scores for each in runs])
        if not shared[0]:
            shared = align([each.standard_scores for each in runs])
        if shared[0]:
            yield _verdict(runs, len(a), as_seeds(shared[: len(a)]), as_seeds(shared[len(a) :]))


def _same_benchmarks(runs: Sequence[ByName]) -> Iterator[list[ScoredRun]]:
    if all(len(run) == 1 for run in runs):
        # A benchmark may be named by its file, so with one in each run the names need not match.
        yield [scored for run in runs for scored in run.values()]
        return
    for name in runs[0]:
        if all(name in run for run in runs):
            yield [run[name] for run in runs]


def _check_scored_alike(runs: Sequence[ScoredRun]) -> None:
    if len({bool(each.benchmark.simulation) for each in runs}) > 1:
        raise InputError(
            "One run is on simulated variants and another on real ones, so they have no pairs in "
            "common. `dialectgap report` shows both."
        )
    rules = {
        " and ".join(f'{key} = "{value}"' for key, value in own.items()): each.run.root
        for each in runs
        if (own := each.benchmark.scoring_rules)
    }
    if len(rules) > 1:
        used = ", but ".join(f"{folder} with {rule}" for rule, folder in rules.items())
        raise InputError(
            f"The runs score {runs[0].benchmark.name} by different rules: {used}. A difference "
            "would come from the rules. Evaluate both systems with the same one."
        )


def _measures(scores: Scores) -> dict[str, Figure]:
    sides: dict[str, Figure] = {side: scores.figure(side) for side in scores.sides}
    return sides | ({"gap": scores.gap()} if scores.paired else {})


def _difference(first: Figure, second: Figure, *, simulated: bool = False) -> Difference:
    a, b = Spread.of(first.by_run), Spread.of(second.by_run)
    if simulated:  # How far such a difference is from that on real text has not been measured.
        points = b.mean - a.mean
        return Difference(a=a, b=b, points=points, low=None, high=None, p=None, p_seeds=None)
    p_seeds = None
    if a.sd is not None and b.sd is not None and a.sd + b.sd > 0:
        summaries = a.mean, a.sd, len(a.values), b.mean, b.sd, len(b.values)
        p_seeds = float(scipy.stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)
    return Difference(a=a, b=b, **asdict(contrast(second, first)), p_seeds=p_seeds)


def _figures(runs: Sequence[ScoredRun], in_a: int, a: Scores, b: Scores) -> SystemDifferences:
    of_b, difference = _measures(b), partial(_difference, simulated=a.simulated or b.simulated)
    measures = {name: difference(figure, of_b[name]) for name, figure in _measures(a).items()}
    dialects, of_dialects = a.by_dialect() if a.paired else {}, b.by_dialect()
    compared = tuple(
        ComparedRun(str(s.run.root), s.signed.system, s.signed.signature, s.benchmark.learned[0])
        for s in runs
    )
    return SystemDifferences(
        benchmark=runs[0].benchmark.name,
        metric=metric_name([each.scores for each in runs]),
        simulated=a.simulated or b.simulated,
        a=compared[:in_a],
        b=compared[in_a:],
        items=len(a),
        sources=len(a.source_sizes),
        standard=measures["standard"],
        variant=measures.get("variant"),
        gap=measures.get("gap"),
        dialects=with_holm(
            {name: difference(own.gap(), of_dialects[name].gap()) for name, own in dialects.items()}
        ),
    )


def _verdict(runs: Sequence[ScoredRun], in_a: int, a: Scores, b: Scores) -> ComparisonVerdict:
    figures, of_b = _figures(runs, in_a, a, b), _measures(b)
    measures, variant = figures.measures(), figures.variant
    signs = {name: sign_of(each.low, each.high) for name, each in measures.items()}
    seeded = {name: p_allowing_for_seeds(own, of_b[name]) for name, own in _measures(a).items()}
    standard_fell = variant is not None and -figures.standard.points > variant.points
    sizes = [
        (each.run.root, len(each.scores if variant else each.standard_scores)) for each in runs
    ]
    return ComparisonVerdict(
        figures=figures,
        signs=signs,
        within_seeds=tuple(name for name, p in seeded.items() if not is_clear(p)),
        gap_closed_by_worse_standard=standard_fell and signs["gap"] is Sign.NEGATIVE,
        no_shared_variants=not variant and any(each.benchmark.variants for each in runs),
        larger_runs=tuple((folder, size) for folder, size in sizes if size > figures.items),
        constant_answers=tuple((s.run.root, c) for s in runs for c in constant_answers(s)),
        benchmark_notes=runs[0].benchmark.notes,
        doubts=tuple(dict.fromkeys(doubt for each in runs for doubt in doubts_of(each))),
    )


@dataclass(frozen=True)
class Margin:
    """How far the best system is ahead of another one."""

    other: Headline
    accuracy: Difference
    """In dialect or, without variants, on the standard items."""
    standard: Difference
    is_clear: bool
    lead: Figure
    """The difference in `accuracy`, by source."""
    items: int
    wins: int
    losses: int
    disagreements: int
    """The items on which the best system scores higher, lower, and gives another answer."""


@dataclass(frozen=True)
class Ranking:
    """The system with the highest accuracy, and its margin over each other, the closest first."""

    best: Headline
    margins: tuple[Margin, ...]

    @property
    def is_decided(self) -> bool:
        """Whether the best system is clearly ahead of all others."""
        return all(margin.is_clear for margin in self.margins)


def ranking_of(headlines: Sequence[Headline]) -> Ranking | None:
    """Rank results on the same data, by the tests of a leaderboard.

    Return None for a single one, if the data is simulated or in doubt, or if no system measured
    anything. Without labels one such system is enough, since a constant answer never changes.
    """
    benchmark = headlines[0].scored.benchmark
    in_doubt = any(doubt.voids_gap for each in headlines for doubt in each.measured.doubts)
    void = [each.verdict is Verdict.NOTHING_MEASURED for each in headlines]
    is_void = any(void) if benchmark.by_agreement else all(void)
    if len(headlines) < 2 or in_doubt or is_void or benchmark.simulation:
        return None
    scores = align([each.scored.scores for each in headlines])
    standard = [each.figure("standard") for each in scores]
    ranked = [each.figure(each.sides[-1]) for each in scores]
    best, *others = sorted(range(len(ranked)), key=lambda n: -ranked[n].points)
    beaten = rank(ranked)[best].better_than
    by_item = [each.of_items(each.sides[-1])[0] for each in scores]
    answers = [each.answers[0, :, -1] for each in scores]
    margins = (
        Margin(
            headlines[n],
            _difference(ranked[n], ranked[best]),
            _difference(standard[n], standard[best]),
            is_clear=n in beaten,
            lead=ranked[best] - ranked[n],
            items=len(scores[n]),
            wins=int((by_item[best] > by_item[n]).sum()),
            losses=int((by_item[best] < by_item[n]).sum()),
            disagreements=int(
                ((answers[best] != answers[n]) | (by_item[best] != by_item[n])).sum()
            ),
        )
        for n in others
    )
    return Ranking(headlines[best], tuple(margins))
