"""A gate for continuous integration: pass only on evidence that the gap is small."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dialectgap.analysis.caveats import Caveat, ConstantAnswer, UnchangedVariants, voids_gap
from dialectgap.analysis.gap import Gap, measure_gap
from dialectgap.analysis.headline import Headline
from dialectgap.tasks.benchmark import Doubt

GateOutcome = Literal[
    "passed",
    "proven_gap",
    "sample_too_small",
    "no_variants",
    "nothing_measured",
    "doubtful_data",
    "low_accuracy",
]


@dataclass(frozen=True)
class Judgement:
    """How a figure compares with a limit."""

    outcome: GateOutcome
    value: float | None = None
    cause: Caveat | None = None
    """The caveat that decided the outcome, if one did."""
    gap: Gap | None = None
    without: tuple[str, ...] = ()
    """The dialects that `gap` leaves out, because they are copies of the standard."""
    side: str | None = None
    """The side whose accuracy is the value, in a benchmark that has two."""


def check_gap(headline: Headline, limit: float, dialect: str | None = None) -> Judgement:
    """Compare the gap's interval with a limit. The value is the interval's upper end."""
    gap, caveats = headline.measured.gap, headline.caveats
    if gap is None:
        return Judgement("no_variants")
    if dialect is not None:
        return _check_dialect_gap(headline, limit, dialect)
    if void := next(filter(voids_gap, caveats), None):
        return _undecided(void)
    # Copies have no gap, so they would dilute that of the real dialects.
    copies = next((each.dialects for each in caveats if isinstance(each, UnchangedVariants)), ())
    if copies:
        rest = measure_gap(headline.scored.pairs[~headline.scored.pairs["dialect"].isin(copies)])
        # They may also hold a few real rewrites, so the worse of the two gaps counts.
        is_worse = rest.high is None or (gap.high is not None and rest.high > gap.high)
        gap, copies = (rest, copies) if is_worse else (gap, ())
    return replace(_judge_gap(gap, limit, caveats), without=copies)


def _check_dialect_gap(headline: Headline, limit: float, dialect: str) -> Judgement:
    for caveat in headline.caveats:
        is_copy = isinstance(caveat, UnchangedVariants) and dialect in caveat.dialects
        if is_copy or voids_gap(caveat):
            return _undecided(caveat)
    # All dialects must pass, so their number cannot make a pass likelier, and needs no correction.
    return _judge_gap(headline.measured.dialects[dialect], limit, headline.caveats)


def _judge_gap(gap: Gap, limit: float, caveats: Sequence[Caveat]) -> Judgement:
    outcome: GateOutcome = "sample_too_small"
    if gap.low is not None and gap.low > limit:
        outcome = "proven_gap"
    elif gap.high is not None and gap.high < limit:
        for caveat in caveats:
            if isinstance(caveat, Doubt) or (
                isinstance(caveat, ConstantAnswer) and caveat.side == "standard"
            ):
                return _undecided(caveat)
        outcome = "passed"
    return Judgement(outcome, gap.high, gap=gap)


def check_accuracy(headline: Headline, limit: float, dialect: str | None = None) -> Judgement:
    """Compare the accuracy of the lower side with a limit."""
    measured = headline.measured
    score, gap = measured.standard, measured.gap
    if dialect is not None:
        score, gap = measured.unpaired_dialects.get(dialect, score), measured.dialects.get(dialect)
    value, side = score.accuracy, None
    if gap:
        value, side = min((gap.standard_accuracy, "standard"), (gap.variant_accuracy, "variant"))
    # A mean of thirds can miss a round limit by its last bit.
    if round(value, 9) < limit:
        return Judgement("low_accuracy", value, side=side)
    if doubts := measured.doubts:
        return Judgement("doubtful_data", value, doubts[0])
    return Judgement("passed", value, side=side)


def _undecided(cause: Caveat) -> Judgement:
    outcome: GateOutcome = "doubtful_data" if isinstance(cause, Doubt) else "nothing_measured"
    return Judgement(outcome, cause=cause)
