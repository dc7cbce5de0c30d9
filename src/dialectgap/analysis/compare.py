"""Is system B more accurate than A, and is its gap smaller, on the items that both answered?"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import stats

from dialectgap.analysis.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.analysis.conclusion import constant_answer, listed
from dialectgap.analysis.numbers import points
from dialectgap.analysis.seeds import Answered, Outcomes, Spread, shared_outcomes, spread
from dialectgap.analysis.signature import signature
from dialectgap.errors import InputError, counted
from dialectgap.runs.run import Run, load_run
from dialectgap.stats.intervals import holm, mean_difference
from dialectgap.storage.files import StrPath

log = logging.getLogger(__name__)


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
class Entrant:
    """One of the runs on a side."""

    run: str
    system: str
    signature: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Its fields are the keys of `compare --json`, which docs/comparing.md describes."""

    benchmark: str
    a: tuple[Entrant, ...]
    b: tuple[Entrant, ...]
    items: int
    sources: int
    standard: Difference
    variant: Difference | None
    gap: Difference | None
    dialects: Mapping[str, Difference]
    """Each dialect's gap."""
    conclusion: str
    notes: tuple[str, ...]

    def measures(self) -> dict[str, Difference]:
        """Return those of `standard`, `variant` and `gap` that the benchmark has."""
        named = {"standard": self.standard, "variant": self.variant, "gap": self.gap}
        return {name: difference for name, difference in named.items() if difference}


class Comparisons(ByBenchmark[Comparison]):
    """A `Comparison` for each benchmark in common. Iterate, or index by name or position."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {"format": JSON_FORMAT, "comparisons": [asdict(each) for each in self]}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each measure, whose `dialect` is "all", and for each dialect's gap."""
        return pd.DataFrame([row for comparison in self for row in _rows(comparison)])


def compare(a: StrPath | Sequence[StrPath], b: StrPath | Sequence[StrPath]) -> Comparisons:
    """Return how B differs from A. Each is a run, or a list of runs that are one system's seeds.

    Raises InputError if a run is absent or damaged or they share no item, and IncompleteError
    if one is unfinished.
    """
    side_a, side_b = _load(a), _load(b)
    runs = side_a + side_b
    found = {}
    for answered in _same_benchmarks(runs):
        if outcomes := shared_outcomes(answered):
            found[answered[0][1].name] = _comparison(answered, len(side_a), outcomes)
    if not found:
        held = "; ".join(f"{run.folder} has {listed(list(run.benchmarks))}" for run in runs)
        raise InputError(f"The runs share no item ({held}). Evaluate them on the same benchmark.")
    if any(len(run.benchmarks) > len(found) for run in runs):
        others = sorted({name for run in runs for name in run.benchmarks} - set(found))
        log.warning(f"Not compared, for want of items in every run: {listed(others)}.")
    return Comparisons(found)


def _load(side: StrPath | Sequence[StrPath]) -> list[Run]:
    folders = [Path(side)] if isinstance(side, str | PathLike) else [Path(each) for each in side]
    if not folders:
        raise InputError("Name at least one run on each side.")
    for n, folder in enumerate(folders):
        if folder.resolve() in (earlier.resolve() for earlier in folders[:n]):
            raise InputError(f"{folder} is named twice on one side. Name each seed's run once.")
    runs = [load_run(folder) for folder in folders]
    kinds = [
        (
            {*identity} - {"model", "revision", "weights"},
            identity.get("prompt"),
            identity.get("translate"),
        )
        for identity in (run.manifest.system.identity for run in runs)
    ]
    if any(kind != kinds[0] for kind in kinds):
        log.warning(
            f"{listed([*map(str, folders)])} differ in more than a seed, but count as seeds."
        )
    return runs


def _same_benchmarks(runs: Sequence[Run]) -> Iterator[list[Answered]]:
    if all(len(run.benchmarks) == 1 for run in runs):
        # A benchmark may be named by its file, so where there is no choice the names are moot.
        yield [(run, benchmark) for run in runs for benchmark in run.benchmarks.values()]
        return
    for name in runs[0].benchmarks:
        if all(name in run.benchmarks for run in runs):
            yield [(run, run.benchmarks[name]) for run in runs]


def _comparison(runs: Sequence[Answered], in_a: int, outcomes: Outcomes) -> Comparison:
    measures = {name: _difference(frame, in_a) for name, frame in outcomes.by_source().items()}
    entrants = tuple(
        Entrant(str(run.folder), run.manifest.system.name, signature(run, benchmark))
        for run, benchmark in runs
    )
    return Comparison(
        benchmark=runs[0][1].name,
        a=entrants[:in_a],
        b=entrants[in_a:],
        items=len(outcomes.standard),
        sources=outcomes.standard.groupby("source").ngroups,
        standard=measures["standard"],
        variant=measures.get("variant"),
        gap=measures.get("gap"),
        dialects=_dialects(outcomes, in_a),
        conclusion=" ".join(_conclude(measures)),
        notes=tuple(_notes(runs, outcomes)),
    )


def _difference(by_source: pd.DataFrame, in_a: int) -> Difference:
    sides = by_source.iloc[:, :in_a], by_source.iloc[:, in_a:]
    a, b = (spread(100 * side.mean()) for side in sides)
    estimate = mean_difference(sides[1].mean(axis=1) - sides[0].mean(axis=1))
    p_seeds = None
    if a.sd is not None and b.sd is not None and a.sd + b.sd > 0:
        summaries = a.mean, a.sd, len(a.values), b.mean, b.sd, len(b.values)
        p_seeds = float(stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)
    return Difference(a=a, b=b, **asdict(estimate), p_seeds=p_seeds)


def _dialects(outcomes: Outcomes, in_a: int) -> dict[str, Difference]:
    if outcomes.variant is None:
        return {}
    gaps = outcomes.standard.astype(int) - outcomes.variant.astype(int)
    found = {
        str(dialect): _difference(rows.groupby("source").mean(), in_a)
        for dialect, rows in gaps.groupby("dialect")
    }
    adjusted = holm([difference.p for difference in found.values()])
    return {d: replace(found[d], p_holm=p) for d, p in zip(found, adjusted, strict=True)}


def _conclude(measures: Mapping[str, Difference]) -> Iterator[str]:
    if "gap" not in measures:
        yield _finding("accuracy", measures["standard"], "higher", "lower")
        return
    standard, variant, gap = measures["standard"], measures["variant"], measures["gap"]
    yield _finding("accuracy in dialect", variant, "higher", "lower")
    # Below zero, a lower gap is not a smaller one.
    words = ("larger", "smaller") if min(gap.a.mean, gap.b.mean) >= 0 else ("higher", "lower")
    yield _finding("gap", gap, *words)
    if gap.high is not None and gap.high < 0 and -standard.points > variant.points:
        yield "The fall in the gap comes mostly from lower accuracy on standard text."


def _finding(what: str, difference: Difference, above: str, below: str) -> str:
    low, high = difference.low, difference.high
    if low is None or high is None:
        return f"Too few sources differ to compare B's {what} with A's."
    if low <= 0 <= high:
        reach = f"from {points(abs(low))} points {below} to {points(high)} {above}"
        return f"No difference in {what} is shown: B's may be {reach}."
    near, far = sorted((abs(low), abs(high)))
    size = f"{points(abs(difference.points))} points {above if low > 0 else below}"
    doubt = ", but seeds alone could do that" if (difference.p_seeds or 0) >= 0.05 else ""
    return f"B's {what} is {size} ({points(near)} to {points(far)}){doubt}."


def _notes(runs: Sequence[Answered], outcomes: Outcomes) -> Iterator[str]:
    paired = outcomes.variant is not None
    if not paired and any(benchmark.variants for _, benchmark in runs):
        yield "The runs share no variant, so only standard accuracy is compared."
    sizes = [(run.folder, len(b.variants if paired else b.standard)) for run, b in runs]
    if larger := [f"{folder} has {n:,}" for folder, n in sizes if n > len(outcomes.standard)]:
        shared = counted(len(outcomes.standard), "pair" if paired else "item")
        yield f"The runs cover different items. Compared: {shared} in common; {listed(larger)}."
    for run, benchmark in runs:
        if constant := constant_answer(run, benchmark):
            yield f"{run.folder}: {constant}"
    yield from runs[0][1].notes


def _rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    overall = [("all", name, each) for name, each in comparison.measures().items()]
    dialects = [(dialect, "gap", each) for dialect, each in comparison.dialects.items()]
    for dialect, measure, each in overall + dialects:
        names = {"benchmark": comparison.benchmark, "dialect": dialect, "measure": measure}
        sides = {"a": each.a.mean, "b": each.b.mean, "a_sd": each.a.sd, "b_sd": each.b.sd}
        yield {**names, **asdict(each), **sides}
