"""What each kind of result is called: a measured gap, a forecast, or answers that change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.scored import ScoredRun
from dialectgap.report.phrases import both, capitalised, decimals, in_words, points
from dialectgap.report.table import INTERVAL, Column
from dialectgap.tasks.metric import ACCURACY, AGREEMENT


@dataclass(frozen=True, kw_only=True)
class Words:
    """The words for one kind of result. The defaults are those of a measured gap."""

    metric: str = ACCURACY.name
    subject: str = "Dialect gap"
    gap: str = "gap"
    dialect: str = "dialect"
    pair: str = "rewrite"
    break_: str = "break"
    broken: str = "broken"
    breaks_on: str = "Breaks on"
    gap_unit: str = " points"
    has_verdicts: bool = True
    """Whether a result can be that the system is worse in dialect."""

    # Column headings. There is no `standard` where that side is 100 by definition.
    standard: str = "Standard"
    variant: str = "In dialect"
    heading: str = "Gap"
    interval: str = INTERVAL.heading
    axis: str = "Points lost in dialect, with the 95% interval"
    dots: str = (
        "A dot is the gap that was measured, and its line is where the true gap very likely lies. "
        "A filled dot is a clear result."
    )

    # Templates for `say`.
    legend: str = "Standard, In dialect: {measure}. Gap: the points lost in dialect."
    size: str = "{Metric} is {difference} in dialect."
    scores: str = "{standard} {score} in the standard and {variant} in {where}."
    title: str = ""
    expect: str = ""
    limit: str = ""
    """How the figure falls short of a measured gap."""
    small: str = "any gap is small"
    outcomes: tuple[str, str] = "worse", "better"
    """What dialect makes an answer whose score falls, and one whose score rises."""

    @property
    def unit(self) -> str:
        """The sign after a score. Only a share of the answers is a percentage."""
        return "%" if self.metric in (ACCURACY.name, AGREEMENT) else ""

    @property
    def measure(self) -> str:
        """The metric for a legend or an axis, such as `accuracy (%)` or `chrF`."""
        return f"{self.metric} (%)" if self.unit else self.metric

    def amount(self, estimate: Mapping[str, Any]) -> str:
        """Return a gap with its range, from the keys `points`, `low` and `high`."""
        return in_words(estimate).replace(" points", self.gap_unit)

    def say(self, template: str, gap: Gap, where: str = "dialect") -> str:
        """Return a template with a gap's figures in it."""
        standard, variant = both(gap.standard_accuracy, gap.variant_accuracy, self.unit)
        size = f"{points(abs(gap.points))} points {'lower' if gap.points > 0 else 'higher'}"
        return template.format(
            **{key: points(getattr(gap, key) or 0) for key in ("points", "low", "high")},
            Metric=capitalised(self.metric),
            measure=self.measure,
            score="right" if self.metric == ACCURACY.name else self.metric,
            difference=size if gap.points else "the same",
            standard=standard,
            variant=variant,
            same=points(gap.variant_accuracy),
            where=where,
        )

    def sides(
        self, rows: Sequence[Row], keys: Sequence[str] = ("standard_accuracy", "variant_accuracy")
    ) -> list[Column]:
        """Return the columns of the two scores, with enough decimals to add up to the gap."""
        pairs = ((row[keys[0]], row[keys[1]]) for row in rows if keys[1] in row)
        has_two = bool(self.standard) and decimals(*pairs) == 2
        headings = zip(keys, (self.standard, self.variant), strict=True)
        return [Column(k, h, "hundredths" if has_two else "points") for k, h in headings if h]

    def gap_columns(self, prefix: str = "") -> list[Column]:
        """Return the columns of the gap and of its range."""
        return [Column(f"{prefix}points", self.heading), Column(prefix, self.interval, "interval")]


_FORECAST = Words(
    subject="Dialect forecast",
    gap="forecast gap",
    dialect="simulated dialect",
    pair="simulated variant",
    has_verdicts=False,
    variant="Simulated",
    heading="Forecast",
    interval="Likely range",
    axis="Forecast from simulated dialect: points lost, with the likely range",
    dots="A dot is a forecast from simulated dialect, and its line is the range to expect on real "
    "text.",
    legend="Standard, Simulated: {measure}. Forecast: the points lost in simulated dialect. Its "
    "range allows for the simulation's own error.",
    size="{Metric} is {difference} on simulated dialect text.",
    scores="{standard} {score} in the standard and {variant} in simulated dialect.",
    title="Forecast: a gap of {points} points",
    expect="On real dialect text, expect a gap of {low} to {high} points.",
    limit="This is a forecast, not a measurement. It is too high for a model that already knows "
    "the dialect, and too low for a dialect that is further from the standard than the pairs.",
)
_AGREEMENT = Words(
    subject="Dialect agreement",
    gap="rate of change",
    break_="change",
    broken="changed",
    breaks_on="Flips on",
    gap_unit="%",
    has_verdicts=False,
    standard="",
    variant="Same",
    heading="Changed",
    axis="Answers that change in dialect (%), with the 95% interval",
    dots="A dot is the share of answers that change, and its line is where the true share very "
    "likely lies.",
    legend="Same, Changed: the answers (%) that stay as in the standard, and that do not.",
    size="{points}% of the answers change in dialect.",
    scores="{same}% are the same as in the standard.",
    title="{points}% of answers change in dialect",
    expect="On more text of this kind, expect {low} to {high}% to change.",
    limit="This is only an upper bound on the gap: without labels, a change may also be an "
    "improvement.",
    small="few answers change in dialect",
    outcomes=("change", ""),
)


def words_for(metric: str, *, simulated: bool = False) -> Words:
    """Return the words for results with a metric, on real or on simulated variants."""
    kind = _FORECAST if simulated else _AGREEMENT if metric == AGREEMENT else Words()
    return replace(kind, metric=metric)


def words_of(scored: ScoredRun) -> Words:
    """Return the words for a run's result on a benchmark."""
    return words_for(scored.metric, simulated=bool(scored.benchmark.simulation))


def shared_words(each: Iterable[Words]) -> Words:
    """Return the words for what stands over several results: theirs, if they are of one kind."""
    first, *others = each
    return first if all(other.gap == first.gap for other in others) else Words()
