"""One paired difference as a share of another, such as the part of a gap that a fix closes."""

import numpy as np
from numpy.typing import ArrayLike

from dialectgap.stats.intervals import Estimate, Sign, mean_difference, sign_of

_FARTHEST, _HALVINGS = 64, 20


def share_of(part: ArrayLike, whole: ArrayLike, *, partial: bool = False) -> Estimate:
    """Return the mean of `part` as a percentage of the mean of `whole`, which must not be zero.

    Both have a value for each source. The interval is Fieller's: it holds each share for which
    `part - share * whole` does not differ clearly from zero. It is left out if it has no end.
    `partial` is as in `mean_difference`.
    """
    parts, wholes = np.asarray(part, dtype=float), np.asarray(whole, dtype=float)
    share = float(parts.mean() / wholes.mean())

    def is_ruled_out(other: float) -> bool:
        # What is left is fractional, and its small values say nothing of how often it is large.
        rest = mean_difference(parts - other * wholes, however_few=True, partial=True)
        return sign_of(rest.low, rest.high) in (Sign.POSITIVE, Sign.NEGATIVE)

    ends = []
    for outside in (share - _FARTHEST, share + _FARTHEST):
        if not is_ruled_out(outside):
            return Estimate(100 * share)
        inside = share
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if is_ruled_out(middle) else (middle, outside)
        ends.append(100 * outside)
    # A share is zero exactly when the part is, so there the part's own test decides.
    own = mean_difference(parts if wholes.mean() > 0 else -parts, partial=partial)
    sign, (low, high) = sign_of(own.low, own.high), ends
    low = max(low, 0) if sign is Sign.POSITIVE else min(low, 0)
    high = min(high, 0) if sign is Sign.NEGATIVE else max(high, 0)
    return Estimate(100 * share, low, high, own.p)
