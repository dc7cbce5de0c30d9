import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from dialectgap.analysis.regression import regress


def planted(rng, sources, slope):
    """Sources of one to four pairs, each broken with a chance that grows with `x`."""
    source = np.repeat(np.arange(sources), rng.integers(1, 5, sources))
    x = rng.beta(1, 3, sources)[source]
    luck = rng.random(sources)[source]
    standard, variant = luck < 0.95, luck > 0.1 + slope * x
    return pd.DataFrame(
        {"source": source, "standard_correct": standard, "variant_correct": variant}
    ), x


def test_the_slope_and_its_jackknife_match_refitting_with_statsmodels():
    pairs, x = planted(np.random.default_rng(0), 60, 0.5)
    drop = pairs["standard_correct"].astype(float) - pairs["variant_correct"]
    weights = 1 / pairs.groupby("source")["source"].transform("size")

    def slope(kept):
        return (
            100 * sm.WLS(drop[kept], sm.add_constant(x[kept]), weights[kept]).fit().params.iloc[1]
        )

    without = [slope(pairs["source"] != source) for source in range(60)]
    reach = stats.t.ppf(0.975, 59) * np.sqrt(59 * np.var(without))
    [found] = regress(pairs, x, [[0, 1]])
    assert found.points == pytest.approx(slope(pairs["source"] >= 0))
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
    pairs = pd.DataFrame({"source": x, "standard_correct": True, "variant_correct": x < 0.95})
    [found] = regress(pairs, x, [[0, 1]])
    assert found.points > 0
    assert found.low is found.p is None
