import numpy as np
import pytest
from statsmodels.stats.power import TTestPower

from dialectgap.stats.intervals import mean_difference
from dialectgap.stats.power import smallest_detectable, sources_needed

LIKE_BASQUE = np.repeat([0, 1 / 3, -1 / 3, 2 / 3, -2 / 3], [142, 38, 18, 6, 3])
ONE_TEXT = np.repeat([0, 1, -1], [340, 35, 25])
RARE = np.repeat([0, 1], [298, 2])
SMALL = [np.repeat([0, 1 / 3, -1 / 3], counts) for counts in ([11, 1, 1], [19, 1, 1], [44, 3, 3])]


def simulated_power(like, sources, points):
    """Draw sources that differ as these do, and as often or more, with a true gap of `points`."""
    rng = np.random.default_rng(0)
    sizes = np.abs(like[like != 0])
    differ = max(len(sizes) / len(like), points / 100 / sizes.mean())
    worse = (1 + points / 100 / (differ * sizes.mean())) / 2
    shape = 600, sources
    samples = rng.choice(sizes, shape) * (rng.random(shape) < differ)
    samples *= np.where(rng.random(shape) < worse, 1, -1)
    return np.mean([(mean_difference(sample).low or 0) > 0 for sample in samples])


@pytest.mark.parametrize("like", [LIKE_BASQUE, ONE_TEXT, RARE])
def test_the_smallest_detectable_gap_is_found_four_times_in_five(like):
    assert 0.72 < simulated_power(like, len(like), smallest_detectable(like)) < 0.87


@pytest.mark.parametrize(("like", "points"), [(LIKE_BASQUE, 2), (ONE_TEXT, 5)])
def test_the_sources_needed_find_the_gap_four_times_in_five(like, points):
    assert 0.72 < simulated_power(like, sources_needed(like, points), points) < 0.87


def test_where_few_sources_differ_the_power_is_roughly_that():
    powers = [simulated_power(like, len(like), smallest_detectable(like)) for like in SMALL]
    powers.append(simulated_power(RARE, sources_needed(RARE, 5), 5))
    assert 0.65 < min(powers) < max(powers) < 0.9


def test_the_sources_needed_match_statsmodels():
    spread = np.sqrt(60 / 400 - 0.02**2)
    expected = TTestPower().solve_power(0.02 / spread, alpha=0.05, power=0.8)
    assert sources_needed(ONE_TEXT, 2) == pytest.approx(expected, rel=0.005)


def test_a_sample_where_nothing_differs_is_not_taken_to_detect_everything():
    assert smallest_detectable(np.zeros(100)) > 5
    assert sources_needed(np.zeros(100), 2) > 300


def test_two_sources_detect_nothing():
    assert smallest_detectable([1, 0]) is None
    assert sources_needed([1, 1], 100) > 2
