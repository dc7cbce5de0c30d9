"""Relate the drop in each pair to something measured on it, counting each source once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from dialectgap.analysis.subject import differences
from dialectgap.stats.intervals import Estimate, Floats

# With less, a spread cannot be estimated. tests/analysis/test_regression.py checks the coverage.
_FEWEST_THAT_DIFFER, _SOURCES_A_TERM = 10, 10


def source_weights(pairs: pd.DataFrame) -> Floats:
    """Return a weight for each pair that gives all sources the same, and 1 in all."""
    codes, sources = pd.factorize(pairs["source"])
    return np.asarray(1 / np.bincount(codes)[codes] / len(sources))


def regress(pairs: pd.DataFrame, terms: ArrayLike, sums: Sequence[ArrayLike]) -> list[Estimate]:
    """Fit each pair's standard minus variant correctness on a constant and the columns of `terms`.

    Return, as points, each weighted sum of the coefficients, whose first is the constant. The
    interval is the jackknife's over sources, which a few unusual sources do not narrow.
    """
    design = np.column_stack([np.ones(len(pairs)), np.asarray(terms, dtype=float)])
    drop = pairs["standard_correct"].to_numpy(float) - pairs["variant_correct"].to_numpy(float)
    weighted = design * source_weights(pairs)[:, None]
    codes, sources = pd.factorize(pairs["source"])
    count, size = len(sources), design.shape[1]
    squares, products = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(squares, codes, weighted[:, :, None] * design[:, None, :])
    np.add.at(products, codes, weighted * drop[:, None])

    combine = 100 * np.asarray(sums, dtype=float)
    values = combine @ np.linalg.pinv(squares.sum(0)) @ products.sum(0)
    differ = int((differences(pairs).abs() > 1e-12).sum())
    if differ < _FEWEST_THAT_DIFFER or count < _SOURCES_A_TERM * size:
        return [Estimate(float(value)) for value in values]
    without = np.linalg.pinv(squares.sum(0) - squares) @ (products.sum(0) - products)[:, :, None]
    errors = np.sqrt((count - 1) * (without[:, :, 0] @ combine.T).var(axis=0))
    return [_estimate(float(v), float(e), count - 1) for v, e in zip(values, errors, strict=True)]


def _estimate(value: float, error: float, degrees: int) -> Estimate:
    if error < 1e-6:
        return Estimate(value)
    reach = float(stats.t.ppf(0.975, degrees)) * error
    p = 2 * float(stats.t.sf(abs(value) / error, degrees))
    return Estimate(value, value - reach, value + reach, p)
