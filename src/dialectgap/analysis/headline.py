"""The headline of one system on one benchmark: its figures, a verdict and any caveats."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from dialectgap.analysis.caveats import Caveat, count_faults, find_caveats, voids_gap
from dialectgap.analysis.gap import ChangedAnswers, Forecast, Gap
from dialectgap.analysis.scored import ScoredRun, Signed
from dialectgap.analysis.scores import SIDES, Totals
from dialectgap.stats.intervals import Estimate, Sign, is_clear, sign_of
from dialectgap.tasks.benchmark import Doubt

SMALL_GAP = 2
"""In points. A gap is small if its whole interval lies below this."""


@dataclass(frozen=True, kw_only=True)
class Measurement(Signed):
    """The figures of a result. Its fields are keys of `--json`."""

    metric: str
    """What the keys that are named `accuracy` hold."""
    standard: Totals
    variant: Totals | None
    gap: Gap | None
    forecast: Mapping[str, float | None] | None
    """On a simulated benchmark: the `points`, `low` and `high` of the gap."""
    dialects: Mapping[str, Gap]
    unpaired_dialects: Mapping[str, Totals]
    """Accuracy by dialect, for a set that has a dialect column and no standard side."""
    truncated: Mapping[str, int]
    """How many inputs of each side were cut to fit the model."""
    refused: Mapping[str, int]
    """How many items of each side a server refused for good. They count as unanswered."""
    asked_twice: Mapping[str, int]
    """How many items of each side got a second question, since the first reply was unclear."""
    skipped: Mapping[str, int]
    """How many rows of each side `--skip-bad-rows` left out."""
    learned: Mapping[str, int]
    """How many rows of each side were left out because the system has learned from them."""
    doubts: tuple[Doubt, ...]
    tokens: Mapping[str, int] | None
    """The prompt and reply tokens that a server counted."""


class Verdict(StrEnum):
    """Whether the system is worse in dialect. docs/analysis.md gives the rules."""

    WORSE = auto()
    BETTER = auto()
    ANY_GAP_IS_SMALL = auto()
    NO_CLEAR_GAP = auto()
    """There is too little data: neither zero nor a gap that is not small is ruled out."""
    CANNOT_TELL = auto()
    """There is too little data for an interval."""
    NOTHING_MEASURED = auto()
    """The gap is meaningless, and the first caveat is the cause."""
    NO_VARIANTS = auto()
    FORECAST = auto()
    """The variants are simulated, so nothing is shown about real dialect text."""
    ANSWERS_CHANGE = auto()
    """There are no labels, and too many answers change to rule out a gap."""


@dataclass(frozen=True)
class Headline:
    """A measurement, and what may be concluded from it."""

    scored: ScoredRun
    measured: Measurement
    verdict: Verdict
    caveats: tuple[Caveat, ...]


def headline_of(scored: ScoredRun) -> Headline:
    """Return the headline of a run on one of its benchmarks."""
    paired = bool(scored.benchmark.variants)
    caveats = tuple(sorted(find_caveats(scored), key=voids_gap, reverse=True))
    if not paired:
        verdict = Verdict.NO_VARIANTS
    elif any(map(voids_gap, caveats)):
        verdict = Verdict.NOTHING_MEASURED
    else:
        verdict = verdict_of(scored.gap)
    forecast = None
    if verdict is Verdict.FORECAST:
        forecast = {key: getattr(scored.gap, key) for key in ("points", "low", "high")}
    measured = Measurement(
        **vars(scored.signed),
        metric=scored.metric,
        standard=scored.standard_scores.totals("standard")[0],
        variant=scored.scores.totals("variant")[0] if paired else None,
        gap=scored.gap if paired else None,
        forecast=forecast,
        dialects=scored.dialect_gaps if paired else {},
        unpaired_dialects={} if paired else _totals_by_dialect(scored),
        truncated=dict(zip(SIDES, count_faults(scored, "truncated"), strict=True)),
        refused=dict(zip(SIDES, count_faults(scored, "refused"), strict=True)),
        asked_twice={
            side: sum(each.second_reply is not None for each in predictions)
            for side, predictions in zip(SIDES, scored.predictions, strict=True)
        },
        skipped=dict(zip(SIDES, scored.benchmark.skipped, strict=True)),
        learned=dict(zip(SIDES, scored.benchmark.learned, strict=True)),
        doubts=tuple(each for each in caveats if isinstance(each, Doubt)),
        tokens=_tokens(scored),
    )
    return Headline(scored, measured, verdict, caveats)


def cautious_range(gap: Gap) -> tuple[float | None, float | None]:
    """Return the range that covers the gap with each source counted once, and with each pair.

    If only the pairs give no interval, it has no upper end, so that no loss is ruled out.
    """
    pooled = gap.pooled
    if gap.low is None or gap.high is None:
        return None, None
    if pooled.low is None or pooled.high is None:
        return min(gap.low, pooled.points), None
    return min(gap.low, pooled.low), max(gap.high, pooled.high)


def verdict_of(gap: Gap) -> Verdict:
    """Return what both weightings show. A group's gap must also pass Holm's correction."""
    if isinstance(gap, Forecast):
        return Verdict.FORECAST
    low, high = cautious_range(gap)
    if low is None:
        return Verdict.CANNOT_TELL
    if isinstance(gap, ChangedAnswers) and gap.points:  # They may change for the better, too.
        return Verdict.ANY_GAP_IS_SMALL if is_small(gap) else Verdict.ANSWERS_CHANGE
    if all(p is None or is_clear(p) for p in (gap.p_holm, gap.pooled_p_holm)):
        if low > 0:
            return Verdict.WORSE
        if high is not None and high < 0:
            return Verdict.BETTER
    return Verdict.ANY_GAP_IS_SMALL if is_small(gap) else Verdict.NO_CLEAR_GAP


def is_small(gap: Gap) -> bool:
    """Tell whether a loss of `SMALL_GAP` points is ruled out."""
    _, high = cautious_range(gap)
    return high is not None and high < SMALL_GAP


def is_clear_gap(gap: Gap) -> bool:
    """Tell whether the verdict is that the system is worse in dialect, or better."""
    return verdict_of(gap) in (Verdict.WORSE, Verdict.BETTER)


def may_be_chance(gap: Gap) -> bool:
    """Tell whether a gap is not clear, although its own interval excludes zero."""
    excludes_zero = sign_of(gap.low, gap.high) is not Sign.UNCLEAR
    return verdict_of(gap) is Verdict.NO_CLEAR_GAP and excludes_zero


def depends_on_weighting(gap: Gap) -> bool:
    """Tell whether the verdict would be another if only sources were counted."""
    by_source = Estimate(gap.points, gap.low, gap.high, gap.p)
    return verdict_of(gap) is not verdict_of(replace(gap, pooled=by_source, pooled_p_holm=None))


def dialects_with(verdict: Verdict, dialects: Mapping[str, Gap]) -> list[str]:
    """Return the dialects that have this verdict, from the largest gap down."""
    having = (name for name, gap in dialects.items() if verdict_of(gap) is verdict)
    return sorted(having, key=lambda name: -dialects[name].points)


def with_one_informant(dialects: Mapping[str, Gap]) -> list[str]:
    """Return the dialects whose gap cannot be separated from the one person who wrote them."""
    return [name for name, gap in dialects.items() if gap.informants == 1]


def _totals_by_dialect(scored: ScoredRun) -> dict[str, Totals]:
    names = [example.columns.get("dialect", "(none)") for example in scored.benchmark.standard]
    groups = {} if set(names) == {"(none)"} else scored.scores.by(names)
    return {name: scores.totals("standard")[0] for name, scores in groups.items()}


def _tokens(scored: ScoredRun) -> dict[str, int] | None:
    asked = {each.texts: each.tokens for side in scored.predictions for each in side}
    counts = [tokens for tokens in asked.values() if tokens]
    totals = {"prompt": sum(p for p, _ in counts), "reply": sum(r for _, r in counts)}
    return totals if counts else None
