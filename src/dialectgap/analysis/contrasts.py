"""Is one dialect's gap larger than another's? Two separate intervals do not answer that."""

from functools import partial
from itertools import combinations
from math import comb, sqrt

import pandas as pd
from scipy import stats

from dialectgap.analysis.conclusion import listed
from dialectgap.analysis.subject import (
    INTERVAL,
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
from dialectgap.errors import counted
from dialectgap.stats.intervals import Estimate, holm, mean_difference

_MOST_FOR_EVERY_PAIR = 10


def contrast(first: "pd.Series[float]", second: "pd.Series[float]") -> Estimate:
    """Return the difference of two means over sources, which the indexes name, as points.

    It is the paired test where they share every source and Welch's where they share none. In
    between, shared sources add their covariance. Intervals widen as `mean_difference`'s do.
    """
    shared = first.index.intersection(second.index)
    sizes, both = (len(first), len(second)), len(shared)
    if sizes == (both, both):
        return mean_difference(first - second)
    points = 100 * float(first.mean() - second.mean())
    # A dialect that is unharmed has no interval of its own, and must not hide one that is harmed.
    a, b = (_variance_of_mean(side, however_few=True) for side in (first, second))
    if a is None or b is None or all(mean_difference(side).p is None for side in (first, second)):
        return Estimate(points)
    variance = a + b
    if both and (paired := _variance_of_mean(first[shared] - second[shared])) is not None:
        # Taken from the paired interval, so that few differences do not pass for a perfect tie.
        spreads = float(
            first[shared].to_numpy().var(ddof=1) + second[shared].to_numpy().var(ddof=1)
        )
        covariance = (spreads - both * paired) / 2
        variance -= 2 * (both - 1) * covariance / sqrt(_ordered_pairs(*sizes))
    welch = (a + b) ** 2 / (a**2 / (sizes[0] - 1) + b**2 / (sizes[1] - 1))
    overlap = 2 * both / sum(sizes)
    degrees = overlap * (both - 1) + (1 - overlap) * welch
    error, t = 100 * sqrt(variance), stats.t(degrees)
    reach = float(t.ppf(0.975)) * error
    return Estimate(points, points - reach, points + reach, 2 * float(t.sf(abs(points) / error)))


def _ordered_pairs(m: int, n: int) -> int:
    return m * (m - 1) * n * (n - 1)


def _variance_of_mean(values: "pd.Series[float]", *, however_few: bool = False) -> float | None:
    """Return the squared standard error that the usual interval implies, widened or not."""
    mean = mean_difference(values, however_few=however_few)
    if mean.low is None or mean.high is None:
        return None
    reach = max(mean.high - mean.points, mean.points - mean.low) / 100
    return float(reach / stats.t.ppf(0.975, len(values) - 1)) ** 2


def _contrasts(shared_only: bool, subject: Subject) -> Filling:
    dialects = sorted(subject.by_dialect()[1:], key=lambda each: -each[2].points)
    if len(dialects) < 2:
        raise Unfillable("There is one dialect, so nothing to contrast it with.")
    by_source = {name: _by_source(pairs) for name, pairs, _ in dialects}
    names = list(by_source)
    many = len(names) > _MOST_FOR_EVERY_PAIR
    chosen = [(names[0], other) for other in names[1:]] if many else combinations(names, 2)
    rows, estimates = [], []
    for first, second in chosen:
        a, b = by_source[first], by_source[second]
        shared = a.index.intersection(b.index)
        if shared_only:
            a, b = a.loc[shared], b.loc[shared]
        if len(a):
            estimates.append(contrast(a["gap"], b["gap"]))
            counts = {"first_sources": len(a), "second_sources": len(b), "shared": len(shared)}
            rows.append({"first": first, "second": second} | counts | _means(a, b))
    if not rows:
        who = f"{names[0]} and another dialect" if many else "two dialects"
        raise Unfillable(f"No source sentence was rewritten in {who}.")
    # The dialect with the largest gap was picked by looking, so all possible contrasts count.
    unmade = [None] * (comb(len(names), 2) - len(rows) if many else 0)
    adjusted = holm([*(estimate.p for estimate in estimates), *unmade])
    for row, estimate, p in zip(rows, estimates, adjusted, strict=False):
        row |= vars(estimate) | {"p_holm": p}
    columns = (
        Column("first", "Dialect", "text"),
        Column("second", "Against", "text"),
        Column("points", "Extra gap"),
        INTERVAL,
        P_HOLM,
        Column("accuracy_difference", "Raw"),
        Column("shared", "Shared", "count"),
    )
    return Filling(_finding(rows, estimates, shared_only), rows, columns)


def _by_source(pairs: pd.DataFrame) -> pd.DataFrame:
    accuracy = pairs.groupby("source")["variant_correct"].mean()
    return pd.DataFrame({"gap": differences(pairs), "accuracy": accuracy})


def _means(a: pd.DataFrame, b: pd.DataFrame) -> Row:
    return {
        "first_gap": 100 * a["gap"].mean(),
        "second_gap": 100 * b["gap"].mean(),
        "accuracy_difference": 100 * (b["accuracy"].mean() - a["accuracy"].mean()),
    }


def _finding(rows: list[Row], estimates: list[Estimate], shared_only: bool) -> str:
    clear = [
        "{} than for {}".format(*(row["first"], row["second"])[:: 1 if row["points"] > 0 else -1])
        for row in rows
        if is_clear(row["p_holm"])
    ]
    if clear:
        return (
            f"The gap is clearly larger for {listed([clear[0], *(f'for {c}' for c in clear[1:])])}."
        )
    top = rows[0]
    where = f"On {counted(top['shared'], 'shared source')}, the" if shared_only else "The"
    return (
        f"No dialect is shown to be harder than another. {where} gap of {top['first']} less that "
        f"of {top['second']} is {in_words(estimates[0])}."
    )


CONTRASTS = Analysis(
    "contrasts",
    "Is one dialect harder than another?",
    "Extra gap is the first dialect's gap minus the second's, over all their sources, allowing "
    "for those that they share. Raw is how much lower the first one's accuracy is, which also "
    "reflects its sentences. Each p is Holm-corrected.",
    partial(_contrasts, False),
)
SHARED_CONTRASTS = Analysis(
    "shared_contrasts",
    "The same, on sentences rewritten in both dialects",
    "Here both dialects have the same source sentences, so the contrast is paired.",
    partial(_contrasts, True),
)
