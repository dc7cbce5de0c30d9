import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from dialectgap.stats.regression import regress


def planted(rng, sources, slope):
    """Sources of one to four pairs, each broken with a chance that grows with `x`."""
    source = np.repeat(np.arange(sources), rng.integers(1, 5, sources))
    x = rng.beta(1, 3, sources)[source]
    luck = rng.random(sources)[source]
    standard, variant = luck < 0.95, luck > 0.1 + slope * x
    return standard.astype(float) - variant, source, x


def test_the_slope_and_its_jackknife_match_refitting_with_statsmodels():
    drop, sources, x = planted(np.random.default_rng(0), 60, 0.5)
    weights = 1 / pd.Series(sources).groupby(sources).transform("size").to_numpy()

    def slope(kept):
        return 100 * sm.WLS(drop[kept], sm.add_constant(x[kept]), weights[kept]).fit().params[1]

    without = [slope(sources != source) for source in range(60)]
    reach = stats.t.ppf(0.975, 59) * np.sqrt(59 * np.var(without))
    [found] = regress(drop, sources, x, [[0, 1]])
    assert found.points == pytest.approx(slope(sources >= 0))
    assert found.high - found.points == pytest.approx(reach)


@pytest.mark.parametrize(("sources", "slope"), [(60, 0), (60, 0.5), (200, 0.2)])
def test_the_interval_covers_the_planted_slope(sources, slope):
    rng = np.random.default_rng(1)
    found = [regress(*planted(rng, sources, slope), [[0, 1]])[0] for _ in range(300)]
    covered = [each.low <= 100 * slope <= each.high for each in found if each.low is not None]
    assert len(covered) > 100
    assert np.mean(covered) > 0.9


def test_a_handful_of_changed_sources_gives_no_interval():
    x = np.linspace(0, 1, 100)
    [found] = regress(x >= 0.95, np.arange(100), x, [[0, 1]])
    assert found.points > 0
    assert found.low is found.p is None
