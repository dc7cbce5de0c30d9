import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from dialectgap.stats.contrasts import contrast


def drops(rng, size, mean=0.05):
    """Each source's mean over three items, which are broken or repaired now and then."""
    return rng.choice([-1, 0, 1], (size, 3), p=[0.08, 0.84 - mean, 0.08 + mean]).mean(axis=1)


def test_without_shared_sources_it_is_welchs_test():
    rng = np.random.default_rng(0)
    a, b = drops(rng, 70, 0.2), drops(rng, 135)
    welch = stats.ttest_ind(a, b, equal_var=False)
    found = contrast(pd.Series(a), pd.Series(b, range(100, 235)))
    assert found.p == pytest.approx(welch.pvalue)
    assert [found.low, found.high] == pytest.approx([100 * e for e in welch.confidence_interval()])


def test_with_all_sources_shared_it_is_the_paired_test_in_any_order():
    rng = np.random.default_rng(1)
    a, b = drops(rng, 90, 0.2), drops(rng, 90)
    assert contrast(pd.Series(a), pd.Series(b)[::-1]).p == pytest.approx(
        stats.ttest_rel(a, b).pvalue
    )


def test_with_some_shared_it_agrees_with_cluster_robust_regression():
    rng = np.random.default_rng(2)
    common = drops(rng, 400)
    a = pd.Series(common + drops(rng, 400) / 2)[:300]
    b = pd.Series(common + drops(rng, 400) / 2)[60:]
    both = pd.concat([a, b])
    is_first = sm.add_constant(np.r_[np.ones(len(a)), np.zeros(len(b))])
    fit = sm.OLS(both.to_numpy(), is_first).fit(cov_type="cluster", cov_kwds={"groups": both.index})
    found = contrast(a, b)
    assert found.points == pytest.approx(100 * fit.params[1])
    assert found.high - found.points == pytest.approx(196 * fit.bse[1], rel=0.02)
    # Ignoring the shared sources would give a much wider interval.
    assert found.high - found.points < 0.75 * 196 * np.hypot(a.sem(), b.sem())


@pytest.mark.parametrize(
    ("first", "second", "shared"), [(70, 135, 19), (60, 60, 58), (20, 200, 20)]
)
def test_the_interval_covers_a_small_one_way_difference(first, second, shared):
    rng = np.random.default_rng(3)
    covered = []
    for _ in range(250):
        common = drops(rng, first + second - shared)
        a = pd.Series(common + (rng.random(len(common)) < 0.03))[:first]
        found = contrast(a, pd.Series(common)[-second:])
        if found.low is not None:
            covered.append(found.low <= 3 <= found.high)
    assert len(covered) > 200
    assert np.mean(covered) > 0.92


def test_an_unharmed_dialect_does_not_hide_a_harmed_one():
    unharmed = pd.Series([0.0] * 19 + [1.0])
    assert contrast(unharmed, pd.Series([0.0, 1.0] * 50, range(100, 200))).high < 0
    found = contrast(unharmed, pd.Series([0.0] * 20, range(100, 120)))
    assert (found.points, found.low, found.p) == (pytest.approx(5), None, None)
