from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import sqrtm
from statsmodels.stats.multitest import multipletests

import dialectgap
from dialectgap.stats.intervals import holm, mean_difference

TRIALS = 1500


def test_the_interval_and_p_are_scipys():
    values = np.random.default_rng(0).choice([-1 / 3, 0, 1 / 3, 1], 80)
    theirs = stats.ttest_1samp(100 * values, 0)
    ours = mean_difference(values)
    assert (ours.low, ours.high, ours.p) == pytest.approx(
        (*theirs.confidence_interval(), theirs.pvalue)
    )


def test_the_pooled_interval_is_cr2_with_bell_and_mccaffreys_degrees_of_freedom():
    random = np.random.default_rng(0)
    sources = np.arange(60).repeat(random.integers(1, 19, 60))
    pairs = 100.0 * random.choice([-1, 0, 0, 1, 1], len(sources))
    # The textbook's matrices, for a regression on a constant.
    residual_maker = np.eye(len(pairs)) - 1 / len(pairs)
    columns = []
    for rows in (sources == source for source in range(60)):
        adjustment = np.linalg.inv(sqrtm(residual_maker[rows][:, rows]))
        columns.append(residual_maker[:, rows] @ adjustment.sum(axis=1) / len(pairs))
    weights = np.array(columns)
    error, roots = np.linalg.norm(weights @ pairs), np.linalg.eigvalsh(weights @ weights.T)
    theirs = stats.t(roots.sum() ** 2 / (roots @ roots), pairs.mean(), error)
    sizes = np.bincount(sources)
    ours = mean_difference(np.bincount(sources, pairs / 100) / sizes, sizes)
    assert (ours.low, ours.high, ours.p) == pytest.approx(
        (*theirs.interval(0.95), 2 * theirs.cdf(0))
    )

    model = sm.OLS(pairs, np.ones(len(pairs)))
    plain = model.fit(cov_type="cluster", cov_kwds={"groups": sources}, use_t=True).conf_int()[0]
    assert 1 < (ours.high - ours.low) / (plain[1] - plain[0]) < 1.05


@pytest.mark.parametrize(
    ("sizes", "is_told"),
    [
        ([200, 200] + [3] * 100, False),
        ([100] + [1] * 60, False),
        ([18] * 10 + [6] * 27 + [3] * 170, True),
        (list(range(1, 21)) * 3, True),
    ],
)
def test_the_pooled_interval_keeps_its_coverage_or_cannot_tell(sizes, is_told):
    random, sizes = np.random.default_rng(0), np.array(sizes)
    breaks = random.binomial(sizes, random.beta(0.8, 3.2, (TRIALS, len(sizes))))  # 20% of pairs.
    estimates = [mean_difference((b - random.binomial(sizes, 0.05)) / sizes, sizes) for b in breaks]
    covered = [each.low <= 15 <= each.high for each in estimates if each.low is not None]
    assert len(covered) == TRIALS * is_told
    assert not is_told or 0.03 <= covered.count(False) / TRIALS <= 0.07


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_is_statsmodels_and_counts_a_test_that_was_not_made(p_values):
    with patch("gc.collect"):  # statsmodels collects garbage, which is slow after other tests.
        expected = multipletests([*p_values, 1], method="holm")[1][:-1]
    assert holm([*p_values, None]) == pytest.approx([*expected, None])


@given(st.lists(st.sampled_from([0, 0, 0, 1 / 3, 1, -1 / 3]), min_size=1, max_size=70))
def test_an_interval_is_never_a_point_and_agrees_with_p(values):
    estimate = mean_difference(values)
    if estimate.p is None:
        assert (estimate.low, estimate.high) == (None, None)
    else:
        assert -100 <= estimate.low <= estimate.points <= estimate.high <= 100
        assert estimate.low < estimate.high
        assert (estimate.p < 0.05) == (estimate.low > 0 or estimate.high < 0)


def test_no_change_in_a_large_sample_gives_the_rule_of_three():
    estimate = mean_difference(np.zeros(300))
    assert (estimate.low, estimate.high, estimate.p) == pytest.approx((-1, 1, 1), abs=0.03)


def test_the_same_change_in_every_source_still_has_a_width():
    estimate = mean_difference(np.full(40, 1 / 3))
    assert estimate.high - estimate.low > 1


def assert_coverage(population):
    def missed(sources):
        samples = np.random.default_rng(sources).choice(population, (TRIALS, sources))
        estimates, truth = map(mean_difference, samples), 100 * np.mean(population)
        told = [e.low <= truth <= e.high for e in estimates if e.low is not None]
        # With fewer than 50 sources, there is an interval exactly if three of them differ.
        share = stats.binom.sf(2, sources, np.mean(np.abs(population) > 1e-9))
        assert len(told) / TRIALS == pytest.approx(share if sources < 50 else 1, abs=0.04)
        assert sources < 207 or len(told) == TRIALS
        return told.count(False) / TRIALS

    misses = {sources: missed(sources) for sources in (207, 21, 13)}
    assert 0.03 <= misses[207] <= 0.07
    assert max(misses[21], misses[13]) <= 0.08


@pytest.mark.slow
def test_the_interval_keeps_its_coverage_on_resampled_real_sources(reference):
    pairs = dialectgap.evaluate("xnlivar-eu", dialectgap.Predictions(reference)).pairs()
    lost = pairs.standard_correct.astype(int) - pairs.variant_correct
    assert_coverage(lost.groupby(pairs.source).mean().to_numpy())


@pytest.mark.parametrize("percent", [3, 5, 10, 20])
@pytest.mark.slow
def test_the_interval_keeps_its_coverage_on_rare_one_way_changes(percent):
    assert_coverage([1 / 3] * percent + [0] * (100 - percent))


def f1_differences(zero, nudged, lost, redrawn, size=20_000):
    """Return standard minus variant F1, where shares of the answers are nudged, lost or redrawn."""
    random = np.random.default_rng(0)

    def draw():
        gold, answer = random.integers(1, 6, size), random.integers(1, 9, size)
        shared, chance = random.integers(1, np.minimum(gold, answer) + 1), random.random(size)
        return np.select(
            [chance < zero, chance < zero + 0.25], [0, 1], 2 * shared / (gold + answer)
        )

    standard, (a, b, c) = draw(), random.random((3, size))
    near = np.minimum(standard * random.uniform(0.8, 1.2, size), 1)
    return standard - np.select([a < lost, b < redrawn, c < nudged], [0, draw(), near], standard)


@pytest.mark.parametrize(
    "shares",
    [(0.6, 0.3, 0.05, 0), (0.3, 0.6, 0.02, 0), (0.3, 0.6, 0.1, 0), (0.3, 0, 0.15, 0.2)],
)
@pytest.mark.slow
def test_the_interval_keeps_its_coverage_on_partial_scores(shares):
    population = f1_differences(*shares)
    truth = 100 * population.mean()
    for sources in (20, 50, 100, 300):
        samples = np.random.default_rng(sources).choice(population, (400, sources))
        estimates = [mean_difference(sample, partial=True) for sample in samples]
        told = [e.low <= truth <= e.high for e in estimates if e.low is not None]
        assert len(told) >= (100 if sources < 50 else 400)
        assert told.count(False) / len(told) <= 0.07, sources
