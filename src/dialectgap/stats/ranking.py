"""Rank systems that answered the same sources. docs/leaderboard.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import sqrt
from statistics import median

import numpy as np
from scipy import special

from dialectgap.stats.intervals import Floats, holm, is_clear, mean_difference, t_estimate


@dataclass(frozen=True)
class Place:
    """The best and the worst rank that the tests leave open for a system."""

    rank: int
    worst_rank: int
    better_than: tuple[int, ...]
    """The positions of the systems that are clearly worse."""


def rank(systems: Sequence[Floats], *, partial: bool = False) -> list[Place]:
    """Return each system's place, from its scores: a row for each source, a column for each seed.

    Every two systems get a paired test, and Holm's method corrects for their number. `rank` is
    1 plus the number of systems that are clearly better. `partial` is as in `mean_difference`.
    """
    means, seeds = [each.mean(axis=1) for each in systems], _seed_errors(systems)
    pairs = list(combinations(range(len(systems)), 2))
    tests = [_p(means[a] - means[b], [seeds[a], seeds[b]], partial) for a, b in pairs]
    beats = np.zeros((len(systems), len(systems)), dtype=bool)
    for (a, b), p in zip(pairs, holm(tests), strict=True):
        if is_clear(p):
            beats[(a, b) if means[a].mean() > means[b].mean() else (b, a)] = True
    return [
        Place(1 + int(lost.sum()), len(systems) - int(won.sum()), tuple(won.nonzero()[0].tolist()))
        for won, lost in zip(beats, beats.T, strict=True)
    ]


@dataclass(frozen=True)
class _SeedError:
    """How uncertain a mean over seeds is, in squared points."""

    variance: float
    degrees: int


def _seed_errors(systems: Sequence[Floats]) -> list[_SeedError | None]:
    seeded = {n: 100 * each.mean(axis=0) for n, each in enumerate(systems) if each.shape[1] > 1}
    variances = {n: float(accuracies.var(ddof=1)) for n, accuracies in seeded.items()}
    # Among many systems, the few seeds of one will agree by chance.
    least = median(variances.values() or [0])
    errors = {
        n: _SeedError(max(variances[n], least) / len(accuracies), len(accuracies) - 1)
        for n, accuracies in seeded.items()
    }
    return [errors.get(n) for n in range(len(systems))]


def _p(differences: Floats, seeds: Sequence[_SeedError | None], partial: bool) -> float | None:
    """Return the p of a mean difference that varies with the sources, and with any seeds."""
    estimate = mean_difference(differences, partial=partial)
    errors = [each for each in seeds if each and each.variance]
    if not errors or estimate.low is None or estimate.high is None or estimate.p is None:
        return estimate.p
    # Taken from the interval, which is widened where few sources differ.
    reach = max(estimate.high - estimate.points, estimate.points - estimate.low)
    of_sources = float(reach / special.stdtrit(len(differences) - 1, 0.975)) ** 2
    of_seeds = sum(each.variance for each in errors)
    welch = of_seeds**2 / sum(each.variance**2 / each.degrees for each in errors)
    # Satterthwaite's formula squares these shares, and is too bold with two or three seeds.
    total = of_sources + of_seeds
    degrees = total / (of_sources / (len(differences) - 1) + of_seeds / welch)
    return max(estimate.p, t_estimate(estimate.points, sqrt(total), degrees).p or 0)
