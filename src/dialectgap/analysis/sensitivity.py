"""What a sample can see: the gap in the gold label's probability, and statistical power."""

from collections.abc import Callable
from functools import partial
from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats

from dialectgap.analysis.subject import (
    DIALECT,
    GAP,
    P_HOLM,
    Analysis,
    Filling,
    Subject,
    Unfillable,
    differences,
    in_words,
    is_clear,
)
from dialectgap.analysis.table import Column, Row
from dialectgap.errors import InputError, counted
from dialectgap.stats.intervals import Floats, expected_widening, holm, mean_difference

_POWER = 0.8
_SMALLEST_TARGET = 0.01


def smallest_detectable(by_source: ArrayLike) -> float | None:
    """Return the gap, in points, that this many sources find 4 times in 5; None if none is."""
    values = np.asarray(by_source, dtype=float)
    margin = partial(_margin, values, len(values))
    return 100 * _root(margin, 0, 1) if len(values) > 2 and margin(1) > 0 else None


def sources_needed(by_source: ArrayLike, points: float) -> int:
    """Return how many sources like these find a gap of `points` 4 times in 5."""
    values = np.asarray(by_source, dtype=float)
    return ceil(_root(lambda sources: _margin(values, sources, points / 100), 1.5, 1e12))


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    return float(optimize.brentq(function, low, high, maxiter=500))


def _margin(values: Floats, sources: float, gap: float) -> float:
    """Return by how much a true gap exceeds the one that the interval finds with the set power.

    Sources are taken to differ as often and as much as these do, or more often if the gap could
    not arise otherwise. Where none differs, one that did might differ wholly.
    """
    size = np.abs(values)
    step = float(size @ size / size.sum()) if size.sum() > 1e-9 else 1.0
    squares = max(float(size @ size) / len(size), gap * step)
    # Even if all sources moved alike, the interval would allow for one that does not.
    variance = max(squares - gap**2, squares / sources)
    reach = float(np.sum(stats.t.ppf([0.975, _POWER], sources - 1)))
    moved, net = sources * squares / step**2, sources * gap / step
    unseen = expected_widening((moved + net) / 2, (moved - net) / 2) / sources
    return gap - unseen * (step + gap) - reach * sqrt(variance / sources) - 1e-12


def power(target: float) -> Analysis:
    """Return the analysis of what the sample can detect. Raises InputError for a bad target."""
    if not _SMALLEST_TARGET <= target <= 100:
        raise InputError(
            f"--detect takes a gap of {_SMALLEST_TARGET} to 100 points, not {target:g}."
        )
    note = (
        "The smallest true gap that the 95% interval would tell from zero in 4 samples of 5, for "
        "one test on its own. It assumes sources that differ as these do, so it is rough where "
        "few differ."
    )
    return Analysis("power", "What this sample can detect", note, partial(_power, target))


def _power(target: float, subject: Subject) -> Filling:
    rows: list[Row] = []
    for name, pairs, _ in subject.by_dialect():
        values = differences(pairs)
        rows.append(
            {
                "dialect": name,
                "sources": len(values),
                "differ": int((values.abs() > 1e-12).sum()),
                "detectable": smallest_detectable(values),
                "target": float(target),
                "sources_needed": sources_needed(values, target),
            }
        )
    whole, size = rows[0], rows[0]["detectable"]
    can = f"a gap of {size:.1f} points" if size else "no gap, however large,"
    finding = (
        f"With {counted(whole['sources'], 'source')} a sample finds {can} 4 times in 5. "
        f"A {target:g}-point gap needs about {whole['sources_needed']:,} sources."
    )
    columns = (
        DIALECT,
        Column("sources", "Sources", "count"),
        Column("differ", "That differ", "count"),
        Column("detectable", "Smallest gap"),
        Column("sources_needed", f"Sources for a {target:g}-point gap", "count"),
    )
    return Filling(finding, rows, columns)


def _probability(subject: Subject) -> Filling:
    sides = ["standard_p_gold", "variant_p_gold"]
    if lacking := int(subject.pairs[sides].isna().any(axis=1).sum()):
        some = "" if lacking == len(subject.pairs) else f" for {counted(lacking, 'pair')}"
        raise Unfillable(f"The system gave labels without probabilities{some}.")
    rows, estimates = [], []
    for name, pairs, _ in subject.by_dialect():
        standard, variant = 100 * pairs.groupby("source")[sides].mean().mean()
        estimates.append(mean_difference(differences(pairs, "p_gold")))
        rows.append({"dialect": name, "standard": standard, "variant": variant})
    adjusted = [estimates[0].p, *holm([estimate.p for estimate in estimates[1:]])]
    for row, estimate, p in zip(rows, estimates, adjusted, strict=True):
        row |= vars(estimate) | {"p_holm": p}
    verdict = "No clear change in the right label's probability"
    if is_clear(estimates[0].p):
        verdict = f"The right label is {'less' if estimates[0].points > 0 else 'more'} probable"
    finding = f"{verdict} in dialect: the gap is {in_words(estimates[0])}."
    shown = Column("standard", "Standard"), Column("variant", "Variant")
    return Filling(finding, rows, (DIALECT, *shown, *GAP, P_HOLM))


PROBABILITY = Analysis(
    "probability",
    "The gap in the right label's probability",
    "The mean probability (%) that the system gives the gold label. It moves before an answer "
    "flips, so it shows smaller effects than accuracy does. A dialect's p is Holm-corrected.",
    _probability,
)
