"""The gate's limits, and its outcomes in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from dialectgap.analysis.gate import (
    GateOutcome,
    Judgement,
    check_accuracy,
    check_gap,
    dialects_over,
)
from dialectgap.analysis.headline import Headline, cautious_range
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.report.headline import warning
from dialectgap.report.phrases import capitalised, listed
from dialectgap.report.words import Words, words_of
from dialectgap.tasks.benchmark import Benchmark

Option = Literal["max_gap", "min_accuracy"]


@dataclass(frozen=True)
class GateCheck:
    """One result, compared with one limit."""

    benchmark: str
    system: str
    option: Option
    limit: float
    value: float | None
    """The upper end of the gap's range under both weightings, or the accuracy."""
    outcome: GateOutcome
    reason: str
    dialect: str | None = None
    """None for all dialects together."""
    learned: int = 0
    """How many items were left out because the system has learned from them."""


@dataclass(frozen=True)
class GateDecision:
    """Its fields are the keys of `gate` in `--json`, which docs/reference.md describes."""

    passed: bool
    checks: tuple[GateCheck, ...]

    def __bool__(self) -> bool:
        return self.passed  # Otherwise `assert results.gate(…)` could never fail.

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        """Return each check as a line that starts with PASS or FAIL."""
        several = len({check.system for check in self.checks}) > 1
        lines = []
        for check in self.checks:
            names = filter(None, (check.benchmark, several and check.system, check.dialect))
            word = "PASS" if check.outcome == "passed" else "FAIL"
            lines.append(f"{word} {' · '.join(map(str, names))}: {check.reason}")
        return lines


@dataclass(frozen=True, kw_only=True)
class Gate:
    """Limits in points and in percent. Raises InputError for one out of range."""

    max_gap: float | None = None
    min_accuracy: float | None = None
    dialects: bool = False
    """Whether each dialect must be shown to keep the limits. A proven gap fails in any case."""

    def __post_init__(self) -> None:
        if self.dialects and self.max_gap is None and self.min_accuracy is None:
            raise InputError("--gate-dialects needs a limit: --max-gap, --min-accuracy or both.")
        if self.max_gap is not None and not 0 <= self.max_gap <= 100:
            raise InputError(f"--max-gap is in points, from 0 to 100, not {self.max_gap:g}.")
        # A share such as 0.7 would let every model through.
        if (least := self.min_accuracy) and not 1 <= least <= 100:
            raise InputError(f"--min-accuracy is in percent, from 1 to 100, not {least:g}.")

    def check_applies(self, benchmark: Benchmark) -> None:
        """Raise InputError if no result on a benchmark could show that it keeps the limits."""
        if benchmark.simulation and (self.max_gap, self.min_accuracy) != (None, None):
            raise InputError(
                f"{benchmark.name} is simulated, so it gives a forecast, and a gate needs a "
                "measurement. Use sentences that speakers wrote; they need no labels."
            )
        if benchmark.by_agreement and self.min_accuracy is not None:
            raise InputError(
                f"{benchmark.name} has no labels, so it gives no accuracy for --min-accuracy. "
                "--max-gap limits the percentage of answers that change."
            )

    def judge(self, headlines: Iterable[Headline]) -> GateDecision:
        """Return a decision that passes only if something was checked and every check passed.

        Raises IncompleteError for a run that a later evaluation has failed to replace.
        """
        limits: dict[Option, float | None]
        limits = {"max_gap": self.max_gap, "min_accuracy": self.min_accuracy}
        checks = []
        for each in headlines:
            self.check_applies(each.scored.benchmark)
            if (run := each.scored.run).outdated and self != Gate():
                raise IncompleteError(
                    f"The latest evaluation into {run.root} failed or has not ended, and the "
                    "results there are an earlier one's. A gate needs it to succeed: repeat it."
                )
            checks += [
                _check(each, option, limit, dialect)
                for dialect in [None, *(_dialects(each) if self.dialects else ())]
                for option, limit in limits.items()
                if limit is not None
            ]
            if self.max_gap is not None and not self.dialects and len(_dialects(each)) > 1:
                over = dialects_over(each, self.max_gap)
                checks += [_check(each, "max_gap", self.max_gap, dialect) for dialect in over]
        return GateDecision({each.outcome for each in checks} == {"passed"}, tuple(checks))


def _dialects(headline: Headline) -> list[str]:
    return [*headline.measured.dialects, *headline.measured.unpaired_dialects]


def _check(headline: Headline, option: Option, limit: float, dialect: str | None) -> GateCheck:
    measured = headline.measured
    found = (check_gap if option == "max_gap" else check_accuracy)(headline, limit, dialect)
    reason = _reason(found, limit, words_of(headline.scored))
    learned = measured.learned["standard"]
    if learned and dialect is None:
        reason += f" This leaves out {counted(learned, 'item')} that the system has learned from."
    names = measured.benchmark, measured.system
    return GateCheck(*names, option, limit, found.value, found.outcome, reason, dialect, learned)


def _reason(found: Judgement, limit: float, words: Words) -> str:
    if found.cause:
        return warning(found.cause)
    if found.outcome == "no_variants":
        return "The benchmark has no variants, so it has no gap to check."
    if found.outcome == "at_chance":
        what = capitalised(f"{words.standard} {words.metric}".strip())
        return f"{what} is not clearly above chance, so a small {words.gap} proves nothing."
    if (gap := found.gap) is None:
        what = capitalised(f"{found.side or ''} {words.metric}".strip())
        relation = "at least" if found.outcome == "passed" else "below"
        return f"{what}, {found.value:.2f}{words.unit}, is {relation} {limit:g}{words.unit}."
    small = f"The sample of {counted(gap.sources, 'source')} is too small to tell"
    without = f" This leaves out the copies, {listed(found.without)}." if found.without else ""
    low, high = cautious_range(gap)
    if low is None or (high is None and found.outcome != "proven_gap"):
        why = "" if low is None else " with each pair counted once, as a few sources have most"
        return f"{small}: the {words.gap} has no interval{why}.{without}"
    high = gap.high if high is None else high
    ways = "" if round(gap.points - gap.pooled.points, 9) == 0 else " by source and by pair"
    interval = f"interval, {low:z.2f} to {high:z.2f}{words.gap_unit}{ways},"
    proven = "proven" if words.has_verdicts else "too high"
    return {
        "passed": f"The {words.gap}'s {interval} is below {limit:g}.",
        "proven_gap": f"The {words.gap} is {proven}: its {interval} is above {limit:g}.",
        "sample_too_small": f"{small}: the {words.gap}'s {interval} includes {limit:g}.",
    }[found.outcome] + without
