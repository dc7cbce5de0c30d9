"""A gate for continuous integration: pass only on evidence that the gap is small."""

from typing import Literal

from dialectgap.analysis.headline import Headline, Verdict

GateOutcome = Literal[
    "passed", "proven_gap", "sample_too_small", "no_variants", "nothing_measured", "low_accuracy"
]


def check_gap(headline: Headline, limit: float) -> tuple[float | None, GateOutcome]:
    """Return the upper end of the gap's interval, and how the interval compares with a limit."""
    gap = headline.measured.gap
    if gap is None:
        return None, "no_variants"
    if headline.verdict is Verdict.NOTHING_MEASURED:
        return None, "nothing_measured"
    if gap.high is not None and gap.high < limit:
        return gap.high, "passed"
    return gap.high, "proven_gap" if gap.low is not None and gap.low > limit else "sample_too_small"


def check_accuracy(headline: Headline, limit: float) -> tuple[float, GateOutcome, str | None]:
    """Return the lower side's accuracy, how it compares with a limit, and that side if paired."""
    value, side = headline.measured.standard.accuracy, None
    if gap := headline.measured.gap:
        value, side = min((gap.standard_accuracy, "standard"), (gap.variant_accuracy, "variant"))
    # A mean of thirds can miss a round limit by its last bit.
    return value, "passed" if round(value, 9) >= limit else "low_accuracy", side
