"""A gate for continuous integration: pass only on evidence that the gap is small."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from dialectgap.analysis.result import Result
from dialectgap.errors import InputError, counted

Outcome = Literal[
    "passed", "proven_gap", "sample_too_small", "no_variants", "nothing_measured", "low_accuracy"
]


@dataclass(frozen=True)
class Check:
    """One limit, held against one result."""

    benchmark: str
    system: str
    option: Literal["max_gap", "min_accuracy"]
    limit: float
    value: float | None
    """The upper end of the gap's interval, or the accuracy."""
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Verdict:
    """Its fields are the keys of `gate` in `--json`, which docs/comparing.md describes."""

    passed: bool
    checks: tuple[Check, ...]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """Limits in points and in percent. Raises InputError for one out of range."""

    max_gap: float | None = None
    min_accuracy: float | None = None

    def __post_init__(self) -> None:
        if self.max_gap is not None and not 0 <= self.max_gap <= 100:
            raise InputError(f"--max-gap is in points, from 0 to 100, not {self.max_gap:g}.")
        # A share such as 0.7 would let every model through.
        if self.min_accuracy and not 1 <= self.min_accuracy <= 100:
            raise InputError(
                f"--min-accuracy is in percent, from 1 to 100, not {self.min_accuracy:g}."
            )

    def judge(self, results: Iterable[Result]) -> Verdict:
        """Return a verdict that passes only if something was checked and every check passed."""
        checks = []
        for result in results:
            check = partial(Check, result.benchmark, result.system)
            if (limit := self.max_gap) is not None:
                checks.append(check("max_gap", limit, *_gap(result, limit)))
            if (limit := self.min_accuracy) is not None:
                checks.append(check("min_accuracy", limit, *_accuracy(result, limit)))
        return Verdict({each.outcome for each in checks} == {"passed"}, tuple(checks))


def _gap(result: Result, limit: float) -> tuple[float | None, Outcome, str]:
    gap = result.gap
    if gap is None:
        return None, "no_variants", "The benchmark has no variants, so it has no gap to check."
    if result.conclusion in result.warnings:
        return None, "nothing_measured", result.conclusion
    small = f"The sample of {counted(gap.sources, 'source')} is too small to tell"
    if gap.low is None or gap.high is None:
        return None, "sample_too_small", f"{small}: the gap has no interval."
    interval = f"interval, {gap.low:z.2f} to {gap.high:z.2f} points,"
    if gap.high < limit:
        return gap.high, "passed", f"The gap's {interval} is below {limit:g}."
    if gap.low > limit:
        return gap.high, "proven_gap", f"The gap is proven: its {interval} is above {limit:g}."
    return gap.high, "sample_too_small", f"{small}: the gap's {interval} includes {limit:g}."


def _accuracy(result: Result, limit: float) -> tuple[float, Outcome, str]:
    value, what = result.standard.accuracy, "Accuracy"
    if gap := result.gap:
        value, what = min(
            (gap.standard_accuracy, "Standard accuracy"), (gap.variant_accuracy, "Variant accuracy")
        )
    # A mean of thirds can miss a round limit by its last bit.
    if round(value, 9) >= limit:
        return value, "passed", f"{what}, {value:.2f}%, is at least {limit:g}%."
    return value, "low_accuracy", f"{what}, {value:.2f}%, is below {limit:g}%."
