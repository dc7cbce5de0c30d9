"""The interval and test that every paired difference uses. docs/statistics.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special  # scipy.stats takes a second longer to import.

Floats = NDArray[np.float64]

# These were set by simulation; tests/stats/test_intervals.py repeats it.
_FEWEST_THAT_DIFFER, _FEWEST_SOURCES_OTHERWISE = 3, 50
_ENOUGH_THAT_DIFFER, _ENOUGH_EACH_WAY = 30, 4
_UNSEEN_SOURCE = 0.6
_LARGE_CHANGE = 0.5
_ENOUGH_EFFECTIVE, _DOMINATED = 50, 3
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A difference in points, its 95% interval and its two-sided p, or None for too little data."""

    points: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


class Sign(Enum):
    """Where an interval lies."""

    POSITIVE = auto()
    NEGATIVE = auto()
    UNCLEAR = auto()
    """The interval includes zero."""
    NO_INTERVAL = auto()


def sign_of(low: float | None, high: float | None) -> Sign:
    """Return the side of zero on which a whole interval lies, if any."""
    if low is None or high is None:
        return Sign.NO_INTERVAL
    return Sign.POSITIVE if low > 0 else Sign.NEGATIVE if high < 0 else Sign.UNCLEAR


def is_clear(p: float | None) -> bool:
    """Tell whether a test was made and is significant."""
    return p is not None and p < 0.05


def count_nonzero(differences: ArrayLike) -> int:
    """Return how many differences are more than a rounding error."""
    return int((np.abs(np.asarray(differences, dtype=float)) > _ROUNDING).sum())


def t_estimate(points: float, error: float, degrees: float) -> Estimate:
    """Return a difference with the t interval and the p that its standard error gives."""
    reach = float(special.stdtrit(degrees, 0.975)) * error
    p = 2 * float(special.stdtr(degrees, -abs(points) / error))
    return Estimate(points, points - reach, points + reach, p)


def mean_difference(
    by_source: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    observed: ArrayLike | None = None,
    however_few: bool = False,
    partial: bool = False,
) -> Estimate:
    """Return the mean of the sources' differences, which are shares of 1, as points.

    The interval is Student's t over sources or, with each source's number of pairs as `weights`,
    the cluster-robust one (CR2). It is widened when few sources differ, and left out when too few
    do or when a few have most of the weight.
    With `however_few`, three sources are enough for a (very wide) interval. `partial` says that
    some of the scores behind the differences lie between 0 and 1. If the differences are
    pseudo-values, `observed` has the sources' own, from which those that differ are counted.
    """
    values = np.asarray(by_source, dtype=float)
    values = np.where(np.abs(values) < _ROUNDING, 0, values)
    sizes = np.ones_like(values) if weights is None else np.asarray(weights, dtype=float)
    mean = float(np.average(values, weights=sizes))
    mean = mean if abs(mean) >= _ROUNDING else 0.0
    own = values if observed is None else np.asarray(observed, dtype=float)
    differ = count_nonzero(own)
    too_few = differ < _FEWEST_THAT_DIFFER and len(values) < _FEWEST_SOURCES_OTHERWISE
    if too_few and not (however_few and len(values) >= _FEWEST_THAT_DIFFER):
        return Estimate(100 * mean)

    effective = sizes.sum() ** 2 / (sizes @ sizes)
    if effective < min(_ENOUGH_EFFECTIVE, len(values) / _DOMINATED):
        return Estimate(100 * mean)  # A few sources carry the mean, and their spread is unknown.

    fits = [_fit(values, sizes)]
    # Many small changes in partial scores say nothing of how often a whole answer is lost.
    changed = np.abs(own) >= (_LARGE_CHANGE if partial else _ROUNDING)
    changes = values[changed]
    worse, better = int((own[changed] > 0).sum()), int((own[changed] < 0).sum())
    few = worse + better < _ENOUGH_THAT_DIFFER and min(worse, better) < _ENOUGH_EACH_WAY
    if few or np.ptp(values) < _ROUNDING:
        # A sample with few changes also understates their spread. So allow for part of one more
        # source that changes, either way, as much as any did; or for a whole one, if none did.
        step = 1 if partial or not changes.size else float(np.abs(changes).max())
        share = _UNSEEN_SOURCE if changes.size else 1
        fits += [_fit(values, sizes, unseen=sign * step, share=share) for sign in (-1, 1)]

    degrees = _bell_mccaffrey(sizes / sizes.sum())
    reach = float(special.stdtrit(degrees, 0.975))
    # The interval leaves out zero exactly when every fit does, and p agrees with it.
    least_t = min((np.sign(mean) * centre / error for centre, error in fits if error), default=0)
    bound = np.ceil(np.abs(values).max()) or 1  # No difference of shares is larger.
    return Estimate(
        points=100 * mean,
        low=100 * float(max(-bound, min(centre - reach * error for centre, error in fits))),
        high=100 * float(min(bound, max(centre + reach * error for centre, error in fits))),
        p=min(1.0, 2 * float(special.stdtr(degrees, -least_t))),
    )


def expected_widening(worse: float, better: float) -> float:
    """Return the mean weight of the imaginary source that widens an interval.

    `worse` and `better` are the expected numbers of sources that change in each direction.
    """
    rarer = special.pdtr(_ENOUGH_EACH_WAY - 1, max(0, min(worse, better)))
    return float(_UNSEEN_SOURCE * rarer * special.pdtr(_ENOUGH_THAT_DIFFER - 1, worse + better))


def _fit(values: Floats, sizes: Floats, unseen: float = 0, share: float = 0) -> tuple[float, float]:
    """Return the weighted mean and its standard error, with `share` of one more source."""
    counts = np.append(np.ones_like(values), share)
    values, sizes = np.append(values, unseen), np.append(sizes, sizes.mean())
    total = counts @ sizes
    mean = (counts * sizes) @ values / total
    spread = counts @ ((sizes * (values - mean)) ** 2 / (1 - sizes / total))
    return float(mean), float(np.sqrt(spread) / total)


def _bell_mccaffrey(shares: Floats) -> float:
    """Return CR2's degrees of freedom for a mean. With equal shares, it is their number less 1."""
    scaled = shares / (1 - shares)
    return float(1 / (scaled**2 @ (1 - 2 * shares) + (scaled @ shares) ** 2))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Return Holm's adjusted p-values. A test that could not be made still counts as one."""
    adjusted: list[float | None] = [None] * len(p_values)
    made = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    highest = 0.0
    for rank, (p, position) in enumerate(made):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p))
        adjusted[position] = highest
    return adjusted
