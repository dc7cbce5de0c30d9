"""The gap: standard accuracy minus variant accuracy, over the same items."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dialectgap.stats.intervals import Estimate, holm, mean_difference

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
    standard_correct: float
    variant_correct: float
    """Sums of scores, as `total` gives them."""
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


def total(scores: float) -> float:
    """Return a sum of scores as an int if it is whole, as it always is with scores of 0 and 1."""
    return round(scores) if abs(scores - round(scores)) < 1e-9 else float(scores)


def has_partial_scores(*scores: ArrayLike) -> bool:
    """Tell whether any score lies between 0 and 1."""
    return not all(np.isin(each, (0, 1)).all() for each in scores)


def measure_gap(pairs: pd.DataFrame) -> Gap:
    """Return the gap over some rows of `Scored.pairs`. There must be at least one."""
    # In NumPy, since a report measures about forty gaps for each benchmark.
    standard, variant = pairs["standard_score"].to_numpy(), pairs["variant_score"].to_numpy()
    sources, _ = pd.factorize(pairs["source"], sort=True)
    sizes = np.bincount(sources)
    before, after = np.bincount(sources, standard) / sizes, np.bincount(sources, variant) / sizes
    differences = before - after
    partial = has_partial_scores(standard, variant)
    estimate = mean_difference(differences, partial=partial)
    informants = set(pairs["informant"].unique()) if "informant" in pairs else {""}
    return Gap(
        pairs=len(pairs),
        sources=len(sizes),
        informants=None if "" in informants else len(informants),
        standard_correct=total(standard.sum()),
        variant_correct=total(variant.sum()),
        broken=int((variant < standard).sum()),
        repaired=int((variant > standard).sum()),
        changed=int((pairs["standard_prediction"] != pairs["variant_prediction"]).sum()),
        standard_accuracy=100 * float(before.mean()),
        variant_accuracy=100 * float(after.mean()),
        points=estimate.points,
        low=estimate.low,
        high=estimate.high,
        p=estimate.p,
        pooled=mean_difference(differences, weights=sizes, partial=partial),
    )


def gaps_by(pairs: pd.DataFrame, column: str) -> dict[str, Gap]:
    """Return the gap for each value of a column, in sorted order, with Holm's correction."""
    return with_holm({str(value): measure_gap(rows) for value, rows in pairs.groupby(column)})


def with_holm(groups: Mapping[str, T]) -> dict[str, T]:
    """Return records that have a `p`, each with its `p_holm` corrected for all the others."""
    adjusted = zip(groups.items(), holm([each.p for each in groups.values()]), strict=True)
    return {name: replace(each, p_holm=p) for (name, each), p in adjusted}


def differences(pairs: pd.DataFrame, measure: str = "score") -> "pd.Series[float]":
    """Return each source's mean of standard minus variant."""
    drop = pairs[f"standard_{measure}"] - pairs[f"variant_{measure}"]
    return drop.groupby(pairs["source"]).mean()


def gap_values(gap: Gap) -> Row:
    """Return a gap's fields, with those of `pooled` flattened."""
    values = asdict(gap)
    pooled = {f"pooled_{key}": value for key, value in values.pop("pooled").items()}
    return values | pooled
