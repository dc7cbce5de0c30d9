"""Linear regression in which each source has the same weight, however many rows it has."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dialectgap.stats.intervals import Estimate, Floats, count_nonzero, t_estimate

# With less, a spread cannot be estimated. tests/stats/test_regression.py checks the coverage.
_FEWEST_THAT_DIFFER, _SOURCES_A_TERM = 10, 10


def source_weights(sources: ArrayLike) -> Floats:
    """Return a weight for each row. Sources are numbered from 0, and their weights add up to 1."""
    sizes = np.bincount(sources := np.asarray(sources))
    return np.asarray(1 / sizes[sources] / len(sizes))


def regress(
    differences: ArrayLike, sources: ArrayLike, terms: ArrayLike, sums: Sequence[ArrayLike]
) -> list[Estimate]:
    """Fit each row's difference, a share of 1, on a constant and the columns of `terms`.

    `sources` numbers the rows' sources from 0. Each of `sums` weights the coefficients, the
    constant first. Return these sums in points, with jackknife intervals over sources.
    """
    values, codes = np.asarray(differences, dtype=float), np.asarray(sources)
    design = np.column_stack([np.ones(len(values)), np.asarray(terms, dtype=float)])
    weighted = design * source_weights(codes)[:, None]
    count, size = int(codes.max()) + 1, design.shape[1]
    squares, products = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(squares, codes, weighted[:, :, None] * design[:, None, :])
    np.add.at(products, codes, weighted * values[:, None])

    combine = 100 * np.asarray(sums, dtype=float)
    fitted = (combine @ np.linalg.pinv(squares.sum(0)) @ products.sum(0)).tolist()
    differ = count_nonzero(np.bincount(codes, values) / np.bincount(codes))
    if differ < _FEWEST_THAT_DIFFER or count < _SOURCES_A_TERM * size:
        return [Estimate(points) for points in fitted]
    without = np.linalg.pinv(squares.sum(0) - squares) @ (products.sum(0) - products)[:, :, None]
    errors = np.sqrt((count - 1) * (without[:, :, 0] @ combine.T).var(axis=0)).tolist()
    return [
        Estimate(points) if error < 1e-6 else t_estimate(points, error, count - 1)
        for points, error in zip(fitted, errors, strict=True)
    ]
