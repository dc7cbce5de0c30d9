"""The gate's limits, and its outcomes in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from dialectgap.analysis.gate import GateOutcome, check_accuracy, check_gap
from dialectgap.analysis.headline import Headline
from dialectgap.errors import InputError, counted
from dialectgap.report.headline import warning


@dataclass(frozen=True)
class GateCheck:
    """One result, compared with one limit."""

    benchmark: str
    system: str
    option: Literal["max_gap", "min_accuracy"]
    limit: float
    value: float | None
    """The upper end of the gap's interval, or the accuracy."""
    outcome: GateOutcome
    reason: str


@dataclass(frozen=True)
class GateDecision:
    """Its fields are the keys of `gate` in `--json`, which docs/reference.md describes."""

    passed: bool
    checks: tuple[GateCheck, ...]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """Limits in points and in percent. Raises InputError for one out of range."""

    max_gap: float | None = None
    min_accuracy: float | None = None

    def __post_init__(self) -> None:
        if self.max_gap is not None and not 0 <= self.max_gap <= 100:
            raise InputError(f"--max-gap is in points, from 0 to 100, not {self.max_gap:g}.")
        # A share such as 0.7 would let every model through.
        if (least := self.min_accuracy) and not 1 <= least <= 100:
            raise InputError(f"--min-accuracy is in percent, from 1 to 100, not {least:g}.")

    def judge(self, headlines: Iterable[Headline]) -> GateDecision:
        """Return a decision that passes only if something was checked and every check passed."""
        checks = []
        for each in headlines:
            check = partial(GateCheck, each.measured.benchmark, each.measured.system)
            if (limit := self.max_gap) is not None:
                high, outcome = check_gap(each, limit)
                checks.append(check("max_gap", limit, high, outcome, _why(each, outcome, limit)))
            if (limit := self.min_accuracy) is not None:
                value, outcome, side = check_accuracy(each, limit)
                what = f"{side.capitalize()} accuracy" if side else "Accuracy"
                relation = "at least" if outcome == "passed" else "below"
                reason = f"{what}, {value:.2f}%, is {relation} {limit:g}%."
                checks.append(check("min_accuracy", limit, value, outcome, reason))
        return GateDecision({each.outcome for each in checks} == {"passed"}, tuple(checks))


def _why(headline: Headline, outcome: GateOutcome, limit: float) -> str:
    if (gap := headline.measured.gap) is None:
        return "The benchmark has no variants, so it has no gap to check."
    if outcome == "nothing_measured":
        return warning(headline.caveats[0])
    small = f"The sample of {counted(gap.sources, 'source')} is too small to tell"
    if gap.low is None:
        return f"{small}: the gap has no interval."
    interval = f"interval, {gap.low:z.2f} to {gap.high:z.2f} points,"
    return {
        "passed": f"The gap's {interval} is below {limit:g}.",
        "proven_gap": f"The gap is proven: its {interval} is above {limit:g}.",
        "sample_too_small": f"{small}: the gap's {interval} includes {limit:g}.",
    }[outcome]
