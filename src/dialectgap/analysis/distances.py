"""Does the gap grow with a variant's distance from the standard? The paper's figure 1."""

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from dialectgap.analysis.gap import measure_gap
from dialectgap.analysis.regression import regress
from dialectgap.analysis.subject import (
    ACCURACIES,
    DIALECT,
    GAP,
    PAIRS,
    Analysis,
    Filling,
    Subject,
    Unfillable,
    in_words,
    is_clear,
)
from dialectgap.analysis.table import Column, gap_row

_BANDS = 4
_STEP = 10


def levenshtein(first: "pd.Series[str]", second: "pd.Series[str]") -> "pd.Series[int]":
    """Return the number of characters to change between the texts of each row."""
    return pd.Series(map(Levenshtein.distance, first.tolist(), second.tolist()), first.index)


def _measured(subject: Subject) -> pd.DataFrame:
    """Return each pair's distance, raw and as a percentage of the longer side's length."""
    raw = longest = pd.Series(0, subject.pairs.index)
    for field in subject.benchmark.task.fields:
        standard, variant = subject.pairs[f"standard_{field}"], subject.pairs[f"variant_{field}"]
        # A text that is never rewritten, like an NLI hypothesis, would only dilute the share.
        if (distance := levenshtein(standard, variant)).any():
            raw = raw + distance
            longest = longest + np.maximum(standard.str.len(), variant.str.len())
    return pd.DataFrame({"distance": raw, "normalised": 100 * raw / longest.clip(lower=1)})


def _distances(subject: Subject) -> Filling:
    measured = _measured(subject)
    rows = [
        {"dialect": name, **measured.loc[pairs.index].mean(), **gap_row(gap)}
        for name, pairs, gap in subject.by_dialect()
    ]
    finding = (
        f"A variant differs from its standard by {rows[0]['distance']:.1f} characters on average, "
        f"{rows[0]['normalised']:.1f}% of its length."
    )
    if len(rows) > 2:
        nearest, *_, furthest = sorted(rows[1:], key=lambda row: row["normalised"])
        finding += (
            f" For its length {furthest['dialect']} is furthest ({furthest['normalised']:.1f}%) "
            f"and {nearest['dialect']} nearest ({nearest['normalised']:.1f}%)."
        )
    shown = Column("distance", "Distance"), Column("normalised", "% of length")
    return Filling(finding, rows, (DIALECT, *shown, *ACCURACIES, *GAP))


def _bands(subject: Subject) -> Filling:
    pairs, normalised = subject.pairs, _measured(subject)["normalised"]
    if normalised.nunique() < 2:
        raise Unfillable("Every variant is equally far from its standard.")
    cuts = normalised.quantile(np.linspace(0, 1, _BANDS + 1)[1:-1])
    rows = [
        {
            "band": f"{band.min():.1f} to {band.max():.1f}",
            "normalised": band.mean(),
            **gap_row(measure_gap(pairs.loc[band.index])),
        }
        for _, band in normalised.groupby(np.searchsorted(cuts, normalised))
    ]
    [slope] = regress(pairs, normalised / _STEP, [[0, 1]])
    rows = [row | {f"slope_{key}": value for key, value in vars(slope).items()} for row in rows]
    if is_clear(slope.p):
        verdict = f"The gap {'grows' if slope.points > 0 else 'shrinks'} with distance"
    else:
        verdict = "The gap is not shown to grow with distance"
    finding = f"{verdict}: for each {_STEP}% of the text that changes, it gains {in_words(slope)}."
    return Filling(finding, rows, (Column("band", "% of length", "text"), *ACCURACIES, *GAP, PAIRS))


DISTANCES = Analysis(
    "distances",
    "Distance from the standard",
    "Levenshtein distance in characters between a standard text and its variant, as a mean over "
    "pairs: raw, and as a share of the longer of the two.",
    _distances,
)
DISTANCE_BANDS = Analysis(
    "distance_bands",
    "Does the gap grow with distance?",
    "The pairs in quarters, from the least changed to the most. The trend is a straight line "
    "through all pairs, with each source counted once.",
    _bands,
)
