"""The range of a gap that is forecast from simulated dialect text."""

from dialectgap.stats.intervals import Estimate

_METHOD_ERROR = 9.0


def forecast_range(estimate: Estimate) -> Estimate:
    """Return a simulated gap as a forecast, whose range includes the method's own error."""
    if estimate.low is None or estimate.high is None:
        return Estimate(estimate.points)
    return Estimate(estimate.points, estimate.low - _METHOD_ERROR, estimate.high + _METHOD_ERROR)
