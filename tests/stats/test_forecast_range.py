"""The range around a simulated gap. benchmarks/forecast.py measures how often it holds."""

import pytest

from dialectgap.stats.forecast import forecast_range
from dialectgap.stats.intervals import Estimate


def reaches(points, sampling):
    found = forecast_range(Estimate(points, points - sampling, points + sampling, 0.01))
    assert (found.points, found.p) == (points, None)
    return points - found.low, found.high - points


@pytest.mark.parametrize("points", [-5, 0, 4, 60])
def test_the_range_is_wider_than_the_interval_and_no_number_of_items_closes_it(points):
    assert min(reaches(points, 6)) > 6
    assert min(reaches(points, 0)) >= 2


def test_the_range_grows_with_the_gap_and_reaches_further_down():
    (small_below, small_above), (below, above) = reaches(4, 1), reaches(40, 1)
    assert below > small_below > small_above and below > above > small_above


def test_a_small_forecast_allows_for_a_model_that_knows_the_dialect():
    assert forecast_range(Estimate(8, 7, 9)).low < 0


def test_the_range_ends_at_100_points_and_needs_an_interval():
    assert forecast_range(Estimate(99, 97, 100)).high == 100
    assert forecast_range(Estimate(50, p=0.5)) == Estimate(50)
