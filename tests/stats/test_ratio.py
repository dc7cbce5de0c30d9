import numpy as np
import pytest
from scipy import stats

from dialectgap.stats.ratio import share_of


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
