"""The difference between two means whose sources overlap wholly, partly or not at all."""

from math import prod, sqrt

import pandas as pd
from scipy import special

from dialectgap.stats.intervals import Estimate, mean_difference, t_estimate


def contrast(
    first: "pd.Series[float]", second: "pd.Series[float]", *, partial: bool = False
) -> Estimate:
    """Return the difference of two means, in points. Each series is indexed by source.

    It is the paired test where they share every source and Welch's where they share none. In
    between, shared sources add their covariance. Intervals widen as `mean_difference`'s do.
    """
    shared = first.index.intersection(second.index)
    sizes, both = (len(first), len(second)), len(shared)
    if sizes == (both, both):
        return mean_difference(first - second, partial=partial)
    points = 100 * float(first.mean() - second.mean())
    # A side with hardly any differences has no interval. It must not hide the other side's effect.
    a, b = (_variance_of_mean(side, partial, however_few=True) for side in (first, second))
    if a is None or b is None or all(mean_difference(side).p is None for side in (first, second)):
        return Estimate(points)
    variance = a + b
    if both and (paired := _variance_of_mean(first[shared] - second[shared], partial)) is not None:
        # Taken from the paired interval, so that few differences do not pass for a perfect tie.
        spreads = float(
            first[shared].to_numpy().var(ddof=1) + second[shared].to_numpy().var(ddof=1)
        )
        covariance = (spreads - both * paired) / 2
        variance -= 2 * (both - 1) * covariance / sqrt(prod(n * (n - 1) for n in sizes))
    welch = (a + b) ** 2 / (a**2 / (sizes[0] - 1) + b**2 / (sizes[1] - 1))
    overlap = 2 * both / sum(sizes)
    degrees = overlap * (both - 1) + (1 - overlap) * welch
    return t_estimate(points, 100 * sqrt(variance), degrees)


def _variance_of_mean(
    values: "pd.Series[float]", partial: bool, *, however_few: bool = False
) -> float | None:
    """Return the squared standard error that the usual interval implies, widened or not."""
    mean = mean_difference(values, however_few=however_few, partial=partial)
    if mean.low is None or mean.high is None:
        return None
    reach = max(mean.high - mean.points, mean.points - mean.low) / 100
    return float(reach / special.stdtrit(len(values) - 1, 0.975)) ** 2
