"""Does the gap grow with distance from the standard, or with lost word overlap?

These are the paper's figures 1 and 2.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rapidfuzz.distance import Levenshtein

from dialectgap.analysis.chapters.output import NotApplicable, Output
from dialectgap.analysis.gap import Gap, Row, gap_values, measure_gap
from dialectgap.analysis.headline import is_clear_gap
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import SIDES, Scores
from dialectgap.edits.words import words
from dialectgap.stats.intervals import Estimate, is_clear
from dialectgap.stats.regression import regress, source_weights

SLOPE_STEP = 10
"""The slope of the gap is given per this percentage of changed text."""
_BANDS = 4
_MOST_LABELS_WITH_A_SLOPE = 5

OverlapVerdict = Literal["too_few", "no_gap", "gap_remains", "explains_some", "cannot_tell"]


def distances(scored: ScoredRun) -> Output[None]:
    """Return each dialect's mean distance from the standard, beside its gap."""
    return Output(_means_by_dialect(scored, _distances(scored)), None)


def distance_bands(scored: ScoredRun) -> Output[Estimate]:
    """Return the gap in each quarter of the pairs by distance, and its slope."""
    pairs, normalised = scored.items, _distances(scored)["normalised"]
    if normalised.nunique() < 2:
        raise NotApplicable("Every variant is equally far from its standard.")
    cuts = normalised.quantile(np.linspace(0, 1, _BANDS + 1)[1:-1])
    [slope] = _regress(pairs, normalised / SLOPE_STEP, [[0, 1]])
    rows = [
        {"band": (band.min(), band.max()), "normalised": band.mean()}
        | gap_values(measure_gap(scored.scores.at(band.index)))
        | {f"slope_{key}": value for key, value in vars(slope).items()}
        for _, band in normalised.groupby(np.searchsorted(cuts, normalised))
    ]
    return Output(rows, slope)


def overlap(scored: ScoredRun) -> Output[tuple[str, ...]]:
    """Return how alike an item's two texts are on each side, and those texts' names."""
    measured = pd.DataFrame(
        {f"{side}_distance": _levenshtein(*_texts(scored, side)) for side in SIDES}
        | {f"{side}_overlap": _shared_words(scored, side) for side in SIDES}
    )
    return Output(_means_by_dialect(scored, measured), scored.benchmark.task.fields)


def overlap_test(scored: ScoredRun) -> Output[OverlapVerdict]:
    """Split the gap into the part that goes with lost overlap and the rest, with a verdict."""
    pairs = scored.items
    lost = (_shared_words(scored, "standard") - _shared_words(scored, "variant")).to_numpy() / 100
    if np.ptp(lost) < 1e-12:
        raise NotApplicable(
            "Overlap changes by the same amount in every pair, so it cannot be tested."
        )
    # Lost overlap can hurt one label and help another, so each label gets its own slope. It gets
    # its own constant too, or overlap would take the credit for a gap that goes with a label.
    labels = np.ones((len(pairs), 1))
    if scored.benchmark.task.labels and pairs["label"].nunique() <= _MOST_LABELS_WITH_A_SLOPE:
        labels = pd.get_dummies(pairs["label"]).to_numpy(float)
    terms = np.column_stack([labels[:, 1:], lost[:, None] * labels])
    means = np.append(1, source_weights(pd.factorize(pairs["source"])[0]) @ terms)
    is_slope = np.arange(len(means)) >= labels.shape[1]
    explained, remaining = _regress(pairs, terms, [means * is_slope, means * ~is_slope])
    rows = [
        _gap("whole", scored.scores),
        {"part": "explained", "pairs": len(pairs), **vars(explained)},
        {"part": "remaining", "pairs": len(pairs), **vars(remaining)},
    ]
    if (lost == 0).any():
        rows.append(_gap("same_overlap", scored.scores.at(lost == 0)))
    return Output(rows, _overlap_verdict(scored.gap, explained, remaining))


def _overlap_verdict(whole: Gap, explained: Estimate, remaining: Estimate) -> OverlapVerdict:
    if remaining.p is None and explained.p is None:
        return "too_few"
    if not is_clear_gap(whole):
        return "no_gap"
    if is_clear(remaining.p) and remaining.points * whole.points > 0:
        return "gap_remains"
    if is_clear(explained.p) and explained.points * whole.points > 0:
        return "explains_some"
    return "cannot_tell"


def _gap(part: str, pairs: Scores) -> Row:
    gap = gap_values(measure_gap(pairs))
    return {"part": part} | {key: gap[key] for key in ("pairs", "points", "low", "high", "p")}


def _regress(pairs: pd.DataFrame, terms: ArrayLike, sums: Sequence[ArrayLike]) -> list[Estimate]:
    drop = pairs["standard_score"] - pairs["variant_score"]
    return regress(drop, pd.factorize(pairs["source"])[0], terms, sums)


def _means_by_dialect(scored: ScoredRun, measured: pd.DataFrame) -> list[Row]:
    return [
        {"dialect": name, **measured.loc[pairs.items["position"]].mean(), **gap_values(gap)}
        for name, pairs, gap in scored.by_dialect
    ]


def _levenshtein(first: "pd.Series[str]", second: "pd.Series[str]") -> "pd.Series[int]":
    """Return the number of characters to change between the texts of each row."""
    return pd.Series(map(Levenshtein.distance, first.tolist(), second.tolist()), first.index)


def _distances(scored: ScoredRun) -> pd.DataFrame:
    """Return each pair's distance, raw and as a percentage of the longer side's length."""
    raw = longest = pd.Series(0, scored.items.index)
    for field in scored.benchmark.task.fields:
        standard, variant = scored.items[f"standard_{field}"], scored.items[f"variant_{field}"]
        # A text that is never rewritten, like an NLI hypothesis, would only dilute the share.
        if (distance := _levenshtein(standard, variant)).any():
            raw = raw + distance
            longest = longest + np.maximum(standard.str.len(), variant.str.len())
    return pd.DataFrame({"distance": raw, "normalised": 100 * raw / longest.clip(lower=1)})


def _texts(scored: ScoredRun, side: str) -> tuple["pd.Series[str]", "pd.Series[str]"]:
    pairs, fields = scored.items, scored.benchmark.task.fields
    if len(fields) < 2:
        raise NotApplicable("The task has one text an item, so nothing for it to overlap with.")
    if len(fields) > 2:
        raise NotApplicable(
            f"Overlap is between two texts, and an item has {len(fields)}, counting any options."
        )
    return pairs[f"{side}_{fields[0]}"], pairs[f"{side}_{fields[1]}"]


def _shared_words(scored: ScoredRun, side: str) -> "pd.Series[float]":
    """Return the percentage of the second text's distinct words that the first text has."""
    first, second = (map(_distinct_words, texts.tolist()) for texts in _texts(scored, side))
    shares = [100 * len(a & b) / max(len(b), 1) for a, b in zip(first, second, strict=True)]
    return pd.Series(shares, scored.items.index)


@lru_cache(maxsize=2**14)
def _distinct_words(text: str) -> frozenset[str]:
    return frozenset(words(text))
