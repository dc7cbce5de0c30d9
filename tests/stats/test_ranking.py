import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.stats.multitest import multipletests

from dialectgap.stats.contrasts import Figure
from dialectgap.stats.ranking import rank


def systems(rng, abilities, sources, rewrites=1, seeds=1, spread=0.0):
    """Sources differ in difficulty, and each system has its own strengths among them."""
    difficulty = rng.normal(1, 1.5, (sources, 1))
    own = (difficulty + a + rng.normal(0, 1, (sources, 1)) for a in abilities)
    chances = (expit(each + rng.normal(0, spread, seeds)) for each in own)
    return [Figure.of(rng.binomial(rewrites, each) / rewrites) for each in chances]


@pytest.mark.parametrize(
    "shape",
    [
        {"sources": 150, "rewrites": 8},
        {"sources": 12, "rewrites": 3},
        {"sources": 300, "rewrites": 3, "seeds": 3, "spread": 0.4},
    ],
    ids=["many rewrites", "few sources", "seeds that vary more than sources"],
)
@pytest.mark.slow
def test_equally_good_systems_are_seldom_ranked_apart(shape):
    rng = np.random.default_rng(0)
    trials = (rank(systems(rng, [0] * 4, **shape)) for _ in range(200))
    assert np.mean([len({place.rank for place in each}) > 1 for each in trials]) <= 0.05


@pytest.mark.parametrize("seeds", [2, 3, 8])
@pytest.mark.slow
def test_one_run_is_seldom_ranked_apart_from_seeds_of_its_own_method(seeds):
    rng, apart = np.random.default_rng(0), []
    for _ in range(300):
        [runs] = systems(rng, [0], 300, 3, seeds + 1, spread=0.3)
        one, others = Figure.of(runs.values[:, 0]), Figure.of(runs.values[:, 1:])
        apart.append(any(each.better_than for each in rank([one, others])))
    assert np.mean(apart) <= stats.binom.ppf(0.99, 300, 0.05) / 300


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_really_better_system_is_first_alone(seeds):
    rng = np.random.default_rng(0)
    trials = [rank(systems(rng, [0, 1.2, 0, 0], 300, 3, seeds, 0.05)) for _ in range(20)]
    assert all((each[1].rank, each[1].worst_rank) == (1, 1) for each in trials)


def test_ranks_follow_paired_t_tests_with_holms_correction():
    scores = systems(np.random.default_rng(1), np.linspace(1, 0, 7), 400, 2)
    pairs = [(a, b) for a in range(7) for b in range(a)]
    tests = [stats.ttest_rel(scores[a].by_source, scores[b].by_source) for a, b in pairs]
    clear, *_ = multipletests([test.pvalue for test in tests], method="holm")
    wins = [
        p[:: int(np.sign(t.statistic))] for p, t, c in zip(pairs, tests, clear, strict=True) if c
    ]
    assert 0 < len(wins) < sum(test.pvalue < 0.05 for test in tests)
    assert [(place.rank, place.worst_rank) for place in rank(scores)] == [
        (1 + sum(loser == n for _, loser in wins), 7 - sum(winner == n for winner, _ in wins))
        for n in range(7)
    ]
