"""The gap: standard accuracy minus variant accuracy, over the same items."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from dialectgap.analysis.scores import SIDES, Scores, whole_if_possible
from dialectgap.stats.forecast import forecast_range
from dialectgap.stats.intervals import Estimate, holm
from dialectgap.tasks.metric import AGREEMENT

T = TypeVar("T", bound=Any)
Row = dict[str, Any]
"""The figures for one group of items, under the keys that they have in JSON."""


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Counts are over pairs. Accuracies and `points` weight source sentences equally."""

    pairs: int
    sources: int
    informants: int | None
    """None where the benchmark does not name one for every pair."""
    standard_correct: float | None
    variant_correct: float | None
    """Sums of the pairs' scores, or None for a corpus metric."""
    broken: int
    repaired: int
    """The pairs whose score fell in dialect, and those whose score rose."""
    changed: int
    standard_accuracy: float
    variant_accuracy: float
    points: float
    low: float | None
    high: float | None
    p: float | None
    pooled: Estimate
    """The same difference with pairs weighted equally."""
    p_holm: float | None = None
    """`p`, corrected for the other groups of the same breakdown."""
    pooled_p_holm: float | None = None


class Forecast(Gap):
    """A gap on simulated text. Its range includes the method's own error, and it has no p."""


class ChangedAnswers(Gap):
    """Without labels: `points` is the percentage of answers that change, which bounds the gap."""


def measure_gap(pairs: Scores) -> Gap:
    """Return the gap over at least one pair. With several runs, the counts are their means."""
    standard, variant = map(pairs.figure, SIDES)
    before, after = map(pairs.of_items, SIDES)
    gap, informants = standard - variant, set(pairs.items["informant"])
    said = pairs.answers[..., None] if pairs.metric.compares_answers else pairs.statistics
    counts = {
        "broken": after < before,
        "repaired": after > before,
        "changed": (said[:, :, 0] != said[:, :, 1]).any(axis=-1),
    }
    means: Row = {name: whole_if_possible(each.sum() / pairs.runs) for name, each in counts.items()}
    # A corpus metric is taken over the pairs already.
    weights = pairs.source_sizes if pairs.metric.is_mean else None
    estimates = [gap.estimate(), gap.estimate(weights=weights)]
    kind = Gap
    if pairs.simulated:
        kind, estimates = Forecast, list(map(forecast_range, estimates))
    elif pairs.metric.name == AGREEMENT and before.all():
        kind, estimates = (
            ChangedAnswers,
            [replace(e, low=e.low and max(0, e.low)) for e in estimates],
        )
    return kind(
        pairs=len(pairs),
        sources=len(gap),
        informants=None if "" in informants else len(informants),
        standard_correct=pairs.right(before),
        variant_correct=pairs.right(after),
        **means,
        standard_accuracy=standard.points,
        variant_accuracy=variant.points,
        **vars(estimates[0]),
        pooled=estimates[1],
    )


def gaps_of(groups: Mapping[str, Scores]) -> dict[str, Gap]:
    """Return the gap of each group, with Holm's correction."""
    gaps = with_holm({name: measure_gap(pairs) for name, pairs in groups.items()})
    pooled = zip(gaps.items(), holm([gap.pooled.p for gap in gaps.values()]), strict=True)
    return {name: replace(gap, pooled_p_holm=p) for (name, gap), p in pooled}


def with_holm(groups: Mapping[str, T]) -> dict[str, T]:
    """Return records that have a `p`, each with its `p_holm` corrected for all the others."""
    adjusted = zip(groups.items(), holm([each.p for each in groups.values()]), strict=True)
    return {name: replace(each, p_holm=p) for (name, each), p in adjusted}


def gap_values(gap: Gap) -> Row:
    """Return a gap's fields, with those of `pooled` flattened."""
    values = asdict(gap)
    pooled = {f"pooled_{key}": value for key, value in values.pop("pooled").items()}
    return values | pooled
