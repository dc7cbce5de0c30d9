"""Statistical power: the gap that a sample can detect, and the sample that a gap needs."""

from collections.abc import Callable
from functools import partial
from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from dialectgap.stats.intervals import Floats, expected_widening

_POWER = 0.8


def smallest_detectable(by_source: ArrayLike) -> float | None:
    """Return the smallest gap, in points, detected with 80% power, or None if no gap would be."""
    values = np.asarray(by_source, dtype=float)
    margin = partial(_margin, values, len(values))
    return 100 * _root(margin, 0, 1) if len(values) > 2 and margin(1) > 0 else None


def sources_needed(by_source: ArrayLike, points: float) -> int:
    """Return how many sources like these are needed to detect a gap of `points` with 80% power."""
    values = np.asarray(by_source, dtype=float)
    return ceil(_root(lambda sources: _margin(values, sources, points / 100), 1.5, 1e12))


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    """Return where a function turns positive. This is quicker than importing scipy.optimize."""
    while high - low > 1e-13 * max(high, 1):
        middle = (low + high) / 2
        low, high = (low, middle) if function(middle) > 0 else (middle, high)
    return high


def _margin(values: Floats, sources: float, gap: float) -> float:
    """Return a true gap minus the smallest gap that this many sources detect with 80% power.

    Sources are taken to differ as often and as much as these do, or more often if the gap could
    not arise otherwise. Where none differs, one that did might differ wholly.
    """
    size = np.abs(values)
    step = float(size @ size / size.sum()) if size.sum() > 1e-9 else 1.0
    squares = max(float(size @ size) / len(size), gap * step)
    # Even if all sources moved alike, the interval would allow for one that does not.
    variance = max(squares - gap**2, squares / sources)
    reach = float(np.sum(special.stdtrit(sources - 1, [0.975, _POWER])))
    moved, net = sources * squares / step**2, sources * gap / step
    unseen = expected_widening((moved + net) / 2, (moved - net) / 2) / sources
    return gap - unseen * (step + gap) - reach * sqrt(variance / sources) - 1e-12
