"""Is system B more accurate than A, and is its gap smaller, on the items that both answered?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import scipy  # It loads scipy.stats, which is slow, only when that is used.

from dialectgap.analysis.caveats import ConstantAnswer, constant_answers
from dialectgap.analysis.gap import with_holm
from dialectgap.analysis.scored import Metric, Scored
from dialectgap.analysis.seeds import SharedScores, Spread, shared_scores, spread
from dialectgap.analysis.signature import identify
from dialectgap.errors import InputError
from dialectgap.stats.intervals import Sign, is_clear, mean_difference, sign_of
from dialectgap.tasks.benchmark import Doubt

ByName = Mapping[str, Scored]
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
    metric: Metric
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
    """The measures whose difference is not significant over the runs."""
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
        if shared := shared_scores(runs):
            yield _verdict(runs, _figures(runs, len(a), shared))


def _same_benchmarks(runs: Sequence[ByName]) -> Iterator[list[Scored]]:
    if all(len(run) == 1 for run in runs):
        # A benchmark may be named by its file, so with one in each run the names need not match.
        yield [scored for run in runs for scored in run.values()]
        return
    for name in runs[0]:
        if all(name in run for run in runs):
            yield [run[name] for run in runs]


def _check_scored_alike(runs: Sequence[Scored]) -> None:
    rules = {
        " and ".join(f'{key} = "{value}"' for key, value in each.matching.items()): each.run.root
        for each in runs
        if each.matching
    }
    if len(rules) > 1:
        used = ", but ".join(f"{folder} with {rule}" for rule, folder in rules.items())
        raise InputError(
            f"The runs score {runs[0].benchmark.name} by different rules: {used}. A difference "
            "would come from the rules. Evaluate both systems with the same one."
        )


def _figures(runs: Sequence[Scored], in_a: int, shared: SharedScores) -> SystemDifferences:
    measures = {
        name: _difference(frame, in_a, shared.partial) for name, frame in shared.by_source().items()
    }
    compared = tuple(
        ComparedRun(str(each.run.root), signed.system, signed.signature, each.benchmark.learned[0])
        for each, signed in zip(runs, map(identify, runs), strict=True)
    )
    return SystemDifferences(
        benchmark=runs[0].benchmark.name,
        metric=runs[0].metric,
        a=compared[:in_a],
        b=compared[in_a:],
        items=len(shared.standard),
        sources=shared.standard.groupby("source").ngroups,
        standard=measures["standard"],
        variant=measures.get("variant"),
        gap=measures.get("gap"),
        dialects=_dialects(shared, in_a),
    )


def _difference(by_source: pd.DataFrame, in_a: int, partial: bool) -> Difference:
    sides = by_source.iloc[:, :in_a], by_source.iloc[:, in_a:]
    a, b = (spread(100 * side.mean()) for side in sides)
    estimate = mean_difference(sides[1].mean(axis=1) - sides[0].mean(axis=1), partial=partial)
    p_seeds = None
    if a.sd is not None and b.sd is not None and a.sd + b.sd > 0:
        summaries = a.mean, a.sd, len(a.values), b.mean, b.sd, len(b.values)
        p_seeds = float(scipy.stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)
    return Difference(a=a, b=b, **asdict(estimate), p_seeds=p_seeds)


def _dialects(shared: SharedScores, in_a: int) -> dict[str, Difference]:
    if shared.variant is None:
        return {}
    gaps = (shared.standard - shared.variant).groupby("dialect")
    by_source = {str(dialect): rows.groupby("source").mean() for dialect, rows in gaps}
    return with_holm({d: _difference(rows, in_a, shared.partial) for d, rows in by_source.items()})


def _verdict(runs: Sequence[Scored], figures: SystemDifferences) -> ComparisonVerdict:
    measures, variant = figures.measures(), figures.variant
    signs = {name: sign_of(each.low, each.high) for name, each in measures.items()}
    seeded = {name: each.p_seeds for name, each in measures.items() if each.p_seeds is not None}
    standard_fell = variant is not None and -figures.standard.points > variant.points
    sizes = [(each.run.root, len(each.pairs if variant else each.standard)) for each in runs]
    return ComparisonVerdict(
        figures=figures,
        signs=signs,
        within_seeds=tuple(name for name, p in seeded.items() if not is_clear(p)),
        gap_closed_by_worse_standard=standard_fell and signs["gap"] is Sign.NEGATIVE,
        no_shared_variants=not variant and any(each.benchmark.variants for each in runs),
        larger_runs=tuple((folder, size) for folder, size in sizes if size > figures.items),
        constant_answers=tuple((s.run.root, c) for s in runs for c in constant_answers(s)),
        benchmark_notes=runs[0].benchmark.notes,
        doubts=tuple(dict.fromkeys(doubt for each in runs for doubt in each.benchmark.doubts)),
    )
