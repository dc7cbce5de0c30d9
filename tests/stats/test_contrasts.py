import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from dialectgap.stats import contrasts
from dialectgap.stats.contrasts import Figure


def contrast(*by_source):
    return contrasts.contrast(
        *(Figure.of(s.sort_index(), s.index.sort_values()) for s in by_source)
    )


def share_of(part, whole):
    return contrasts.share_of(Figure.of(part), Figure.of(whole))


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


def test_with_many_changes_the_interval_is_fiellers():
    random = np.random.default_rng(0)
    whole = random.choice([-1, 0, 1], 600, p=[0.1, 0.4, 0.5])
    part = np.where(random.random(600) < 0.7, whole, random.choice([-1, 0, 1], 600))
    # The roots of (a - r b)^2 = t^2 var(part - r whole) / n.
    a, b = part.mean(), whole.mean()
    (aa, ab), (_, bb) = np.cov(part, whole) / 600 * stats.t.ppf(0.975, 599) ** 2
    roots = sorted(np.roots([b * b - bb, -2 * (a * b - ab), a * a - aa]))
    found = share_of(part, whole)
    assert found.points == pytest.approx(100 * a / b)
    assert [found.low, found.high] == pytest.approx([100 * root for root in roots], abs=0.01)


@pytest.mark.parametrize(("sources", "share"), [(60, 0.97), (150, 0.5), (150, 0.03)])
@pytest.mark.slow
def test_the_interval_covers_the_true_share(sources, share):
    random, missed, trials = np.random.default_rng(1), 0, 60
    for _ in range(trials):
        whole = (random.random(sources) < 0.35).astype(float)
        found = share_of(whole * (random.random(sources) < share), whole)
        missed += not found.low <= 100 * share <= found.high
    assert missed <= stats.binom.ppf(0.99, trials, 0.05)


def test_a_gap_that_is_closed_for_every_source_is_not_taken_as_certain():
    whole = np.arange(90) % 3 == 0
    found = share_of(whole, whole)
    assert found.low < 95 < found.points == 100


def test_there_is_no_interval_if_the_whole_may_be_zero():
    whole = np.array([1, -1] * 30 + [1])
    assert share_of(np.abs(whole), whole).low is None
