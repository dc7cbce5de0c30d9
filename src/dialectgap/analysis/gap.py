"""The gap: standard accuracy minus variant accuracy, over the same items."""

from dataclasses import dataclass, replace

import pandas as pd

from dialectgap.stats.intervals import Estimate, holm, mean_difference


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Counts are over pairs. Accuracies and `points` weight source sentences equally."""

    pairs: int
    sources: int
    informants: int | None
    """None where the benchmark does not name them."""
    standard_correct: int
    variant_correct: int
    broken: int
    repaired: int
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


def measure_gap(pairs: pd.DataFrame) -> Gap:
    """Return the gap over some rows of a `pair_frame`; there must be at least one."""
    standard, variant = pairs["standard_correct"], pairs["variant_correct"]
    sources = pairs.groupby("source")[["standard_correct", "variant_correct"]]
    accuracy = sources.mean()
    differences = accuracy["standard_correct"] - accuracy["variant_correct"]
    estimate = mean_difference(differences)
    informants = set(pairs["informant"].unique()) - {""} if "informant" in pairs else set()
    return Gap(
        pairs=len(pairs),
        sources=len(accuracy),
        informants=len(informants) or None,
        standard_correct=int(standard.sum()),
        variant_correct=int(variant.sum()),
        broken=int((standard & ~variant).sum()),
        repaired=int((~standard & variant).sum()),
        changed=int((pairs["standard_prediction"] != pairs["variant_prediction"]).sum()),
        standard_accuracy=100 * float(accuracy["standard_correct"].mean()),
        variant_accuracy=100 * float(accuracy["variant_correct"].mean()),
        points=estimate.points,
        low=estimate.low,
        high=estimate.high,
        p=estimate.p,
        pooled=mean_difference(differences, weights=sources.size()),
    )


def gaps_by(pairs: pd.DataFrame, column: str) -> dict[str, Gap]:
    """Return the gap for each value of a column, in sorted order, with Holm's correction."""
    gaps = {str(value): measure_gap(rows) for value, rows in pairs.groupby(column, observed=True)}
    adjusted = holm([gap.p for gap in gaps.values()])
    return {
        value: replace(gap, p_holm=p)
        for (value, gap), p in zip(gaps.items(), adjusted, strict=True)
    }
