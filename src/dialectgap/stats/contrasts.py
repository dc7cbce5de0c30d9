"""Figures by source, and the one contrast through which every difference is estimated."""

from dataclasses import dataclass, replace
from math import prod, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from dialectgap.stats.intervals import Estimate, Floats, Sign, mean_difference, sign_of, t_estimate

_FARTHEST_SHARE, _HALVINGS = 64, 20


@dataclass(frozen=True, eq=False)
class Figure:
    """A share of 1, or a difference of shares, with a row for each source and a column for each
    run. A column's mean is that run's figure.
    """

    sources: NDArray[Any]
    """The sources' names, in sorted order."""
    values: Floats
    """For a mean score, each source's own. For a corpus metric, its jackknife pseudo-value."""
    observed: Floats
    """Each source's own figure. Pseudo-values differ almost everywhere, and these show where the
    answers really did."""
    partial: bool = False
    """Whether some of the scores behind it lie between 0 and 1."""

    @classmethod
    def of(cls, values: ArrayLike, sources: ArrayLike | None = None) -> Self:
        """Return the figure with these means of right answers. Sources are numbered by default."""
        table = np.asarray(values, dtype=float)
        table = table.reshape(len(table), -1)
        return cls(np.arange(len(table)) if sources is None else np.asarray(sources), table, table)

    def __len__(self) -> int:
        return len(self.sources)

    def __sub__(self, other: "Figure") -> "Figure":
        """Return the difference in each source and run. Both must have the same of these."""
        differences = self.values - other.values, self.observed - other.observed
        return Figure(self.sources, *differences, self.partial or other.partial)

    def __mul__(self, factor: float) -> Self:
        return replace(self, values=factor * self.values, observed=factor * self.observed)

    @property
    def points(self) -> float:
        """The mean over the runs, in percent or in points."""
        return 100 * float(self.values.mean())

    @property
    def by_run(self) -> Floats:
        """Each run's figure, in percent or in points."""
        return np.asarray(100 * self.values.mean(axis=0))

    @property
    def by_source(self) -> Floats:
        """Each source's value, as a mean over the runs."""
        return np.asarray(self.values.mean(axis=1))

    def over_runs(self) -> Self:
        """Return the mean of the runs. They answer the same items, so they add no sources."""
        values, observed = (a.mean(axis=1, keepdims=True) for a in (self.values, self.observed))
        return replace(self, values=values, observed=observed)

    def only(self, sources: NDArray[Any]) -> Self:
        """Return the rows of those sources that it has."""
        kept = np.isin(self.sources, sources)
        rows = {name: getattr(self, name)[kept] for name in ("sources", "values", "observed")}
        return replace(self, **rows)

    def estimate(self, weights: ArrayLike | None = None, *, however_few: bool = False) -> Estimate:
        """Return a difference with its interval and test, as `mean_difference` gives them."""
        observed = self.observed.mean(axis=1)
        options = {"however_few": however_few, "partial": self.partial}
        return mean_difference(self.by_source, weights, observed=observed, **options)


def contrast(first: Figure, second: Figure) -> Estimate:
    """Return the first figure minus the second, in points.

    It is the paired test where they share every source and Welch's where they share none. In
    between, shared sources add their covariance. Intervals widen as `mean_difference`'s do.
    """
    partial = first.partial or second.partial
    first, second = (replace(each.over_runs(), partial=partial) for each in (first, second))
    if np.array_equal(first.sources, second.sources):
        return (first - second).estimate()
    shared = first.only(second.sources), second.only(first.sources)
    sizes, both = (len(first), len(second)), len(shared[0])
    points = first.points - second.points
    # A side with hardly any differences has no interval. It must not hide the other side's effect.
    a, b = (squared_error(side.estimate(however_few=True), len(side)) for side in (first, second))
    if a is None or b is None or all(side.estimate().p is None for side in (first, second)):
        return Estimate(points)
    variance = a + b
    if both and (paired := squared_error(contrast(*shared), both)) is not None:
        # Taken from the paired interval, so that few differences do not pass for a perfect tie.
        spreads = sum(float((100 * side.by_source).var(ddof=1)) for side in shared)
        covariance = (spreads - both * paired) / 2
        variance -= 2 * (both - 1) * covariance / sqrt(prod(n * (n - 1) for n in sizes))
    welch = (a + b) ** 2 / (a**2 / (sizes[0] - 1) + b**2 / (sizes[1] - 1))
    overlap = 2 * both / sum(sizes)
    degrees = overlap * (both - 1) + (1 - overlap) * welch
    return t_estimate(points, sqrt(variance), degrees)


def squared_error(estimate: Estimate, sources: int) -> float | None:
    """Return the squared standard error that an interval implies, whether it is widened or not."""
    if estimate.low is None or estimate.high is None:
        return None
    reach = max(estimate.high - estimate.points, estimate.points - estimate.low)
    return float(reach / special.stdtrit(sources - 1, 0.975)) ** 2


def share_of(part: Figure, whole: Figure) -> Estimate:
    """Return one difference as a percentage of another, such as the part of a gap that is closed.

    Both have the same sources, and `whole` must not be zero. The interval is Fieller's: it holds
    each share for which `part - whole * share` does not differ clearly from zero. It is left out
    if it has no end.
    """
    share = part.points / whole.points

    def is_ruled_out(other: float) -> bool:
        # What is left is fractional, and its small values say nothing of how often it is large.
        rest = replace(part - whole * other, partial=True).estimate(however_few=True)
        return sign_of(rest.low, rest.high) in (Sign.POSITIVE, Sign.NEGATIVE)

    ends = []
    for outside in (share - _FARTHEST_SHARE, share + _FARTHEST_SHARE):
        if not is_ruled_out(outside):
            return Estimate(100 * share)
        inside = share
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if is_ruled_out(middle) else (middle, outside)
        ends.append(100 * outside)
    # A share is zero exactly when the part is, so there the part's own test decides.
    own = (part * float(np.sign(whole.points))).estimate()
    sign, (low, high) = sign_of(own.low, own.high), ends
    low = max(low, 0) if sign is Sign.POSITIVE else min(low, 0)
    high = min(high, 0) if sign is Sign.NEGATIVE else max(high, 0)
    return Estimate(100 * share, low, high, own.p)
