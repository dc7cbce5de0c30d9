"""The headline of one system on one benchmark: its figures, a verdict and any caveats."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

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
    """There is too little data: the interval includes both zero and a gap that is not small."""
    CANNOT_TELL = auto()
    """There is too little data for an interval."""
    MAY_BE_CHANCE = auto()
    """One dialect's interval excludes zero, but not once the number of dialects is allowed for."""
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
        doubts=scored.benchmark.doubts,
        tokens=_tokens(scored),
    )
    return Headline(scored, measured, verdict, caveats)


def verdict_of(gap: Gap | Estimate) -> Verdict:
    """Return what a gap's interval shows. A dialect's gap must also pass Holm's correction."""
    if isinstance(gap, Forecast):
        return Verdict.FORECAST
    sign = sign_of(gap.low, gap.high)
    if sign is Sign.NO_INTERVAL:
        return Verdict.CANNOT_TELL
    if isinstance(gap, ChangedAnswers) and gap.points:  # They may change for the better, too.
        return Verdict.ANY_GAP_IS_SMALL if is_small(gap) else Verdict.ANSWERS_CHANGE
    if sign is Sign.UNCLEAR:
        return Verdict.ANY_GAP_IS_SMALL if is_small(gap) else Verdict.NO_CLEAR_GAP
    if isinstance(gap, Gap) and gap.p_holm is not None and not is_clear(gap.p_holm):
        return Verdict.MAY_BE_CHANCE
    return Verdict.WORSE if sign is Sign.POSITIVE else Verdict.BETTER


def is_small(gap: Gap | Estimate) -> bool:
    """Tell whether a loss of `SMALL_GAP` points is ruled out."""
    return gap.high is not None and gap.high < SMALL_GAP


def survives_pooling(gap: Gap) -> bool | None:
    """Tell whether the verdict stays with pairs weighted equally, or None if that is the same."""
    if np.allclose([gap.points, gap.high or 0], [gap.pooled.points, gap.pooled.high or 0]):
        return None
    if isinstance(gap, Forecast | ChangedAnswers):  # Neither says whether there is a loss.
        return None
    both = {verdict_of(gap.pooled), verdict_of(gap)}
    return len(both) == 1 or both == {Verdict.NO_CLEAR_GAP, Verdict.CANNOT_TELL}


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
    asked = {e.item.texts: scored.run.prediction(e).tokens for e in scored.benchmark.examples()}
    counts = [tokens for tokens in asked.values() if tokens]
    totals = {"prompt": sum(p for p, _ in counts), "reply": sum(r for _, r in counts)}
    return totals if counts else None
