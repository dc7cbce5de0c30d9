"""Rank systems that answered the same sources. docs/statistics.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import sqrt
from statistics import median

import numpy as np
from numpy.typing import NDArray
from scipy import special

from dialectgap.stats.contrasts import Figure, contrast, squared_error
from dialectgap.stats.intervals import holm, is_clear, t_estimate


@dataclass(frozen=True)
class RankRange:
    """The best and the worst rank that the tests leave open for a system."""

    rank: int
    worst_rank: int
    better_than: tuple[int, ...]
    """The positions of the systems that are clearly worse."""
    better_uncorrected: tuple[int, ...]
    """Those that are worse by their own test, but not after the correction."""


def rank(systems: Sequence[Figure]) -> list[RankRange]:
    """Return each system's ranks. A figure's runs are that system's seeds.

    Every two systems get a paired test, and Holm's method corrects for their number. `rank` is
    1 plus the number of systems that are clearly better.
    """
    # Among many systems, the few seeds of one will agree by chance.
    least = median([v for each in systems if (v := _seed_variance(each)) is not None] or [0])
    pairs = list(combinations(range(len(systems)), 2))
    tests = [p_allowing_for_seeds(systems[a], systems[b], least) for a, b in pairs]
    beats, alone = np.zeros((2, len(systems), len(systems)), dtype=bool)
    for (a, b), own, p in zip(pairs, tests, holm(tests), strict=True):
        place = (a, b) if systems[a].points > systems[b].points else (b, a)
        beats[place] = is_clear(p)
        # As `compare` tests the two, which knows nothing of the other systems' seeds.
        alone[place] = is_clear(p_allowing_for_seeds(systems[a], systems[b]) if least else own)
    return [
        RankRange(1 + int(lost.sum()), len(systems) - int(won.sum()), *map(_places, (won, nearly)))
        for won, lost, nearly in zip(beats, beats.T, alone & ~beats, strict=True)
    ]


def _places(chosen: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(chosen.nonzero()[0].tolist())


def p_allowing_for_seeds(first: Figure, second: Figure, least_variance: float = 0) -> float | None:
    """Return the p of a difference that varies with the sources, and with any seeds.

    A single run is taken to vary by seed as much as the seeds that it is compared with. The
    variance over seeds, in squared points, is at least `least_variance`.
    """
    estimate, degrees_of_sources = contrast(first, second), len(first) - 1
    seeded = [(v, len(f.by_run)) for f in (first, second) if (v := _seed_variance(f)) is not None]
    single_runs = 2 - len(seeded)
    errors = [(max(v, least_variance) * (1 / n + single_runs), n - 1) for v, n in seeded]
    of_seeds, of_sources = sum(error for error, _ in errors), squared_error(estimate, len(first))
    if not of_seeds or of_sources is None or estimate.p is None:
        return estimate.p
    welch = of_seeds**2 / sum(error**2 / degrees for error, degrees in errors)
    # The degrees of freedom move towards the seeds' with their share of the variance. A few seeds
    # can agree by chance, so that share is taken from the upper quartile of their true variance.
    cautious = of_seeds * welch / float(special.chdtri(welch, 0.75))
    degrees = (of_sources + cautious) / (of_sources / degrees_of_sources + cautious / welch)
    error = sqrt(of_sources + of_seeds)
    return max(estimate.p, t_estimate(estimate.points, error, degrees).p or 0)


def _seed_variance(figure: Figure) -> float | None:
    return float(figure.by_run.var(ddof=1)) if len(figure.by_run) > 1 else None
