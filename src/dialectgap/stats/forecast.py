"""The range of a gap that is forecast from simulated dialect text."""

from math import hypot, sqrt

from dialectgap.stats.intervals import Estimate

# The method's own error, in points: a constant, and a factor for the root of the simulated gap.
# It is larger downwards, since a model that knows a dialect does not know made-up words. They were
# chosen on development splits with benchmarks/forecast.py; docs/statistics.md has the method.
_ERROR, _GROWTH_BELOW, _GROWTH_ABOVE = 2.0, 2.5, 1.0


def forecast_range(estimate: Estimate) -> Estimate:
    """Return a simulated gap as a forecast, whose range includes the method's own error.

    That error and the sampling error are taken as independent. A gap from too few items for an
    interval gets no range, and no forecast has a p-value.
    """
    points, low, high = estimate.points, estimate.low, estimate.high
    if low is None or high is None:
        return Estimate(points)
    root = sqrt(max(points, 0))
    below = hypot(points - low, _ERROR + _GROWTH_BELOW * root)
    above = hypot(high - points, _ERROR + _GROWTH_ABOVE * root)
    return Estimate(points, max(points - below, -100), min(points + above, 100))
