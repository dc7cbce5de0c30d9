"""Does a dialect hurt only by sharing fewer words with the hypothesis? The paper's figure 2."""

from functools import cache

import numpy as np
import pandas as pd

from dialectgap.analysis.distances import levenshtein
from dialectgap.analysis.gap import measure_gap
from dialectgap.analysis.regression import regress, source_weights
from dialectgap.analysis.subject import (
    ACCURACIES,
    DIALECT,
    INTERVAL,
    PAIRS,
    Analysis,
    Filling,
    Subject,
    Unfillable,
    in_words,
    is_clear,
)
from dialectgap.analysis.table import Column, Row, gap_row
from dialectgap.edits.alignment import words
from dialectgap.stats.intervals import Estimate

_MOST_LABELS_WITH_A_SLOPE = 5


def _texts(subject: Subject, side: str) -> tuple["pd.Series[str]", "pd.Series[str]"]:
    pairs, fields = subject.pairs, subject.benchmark.task.fields
    if len(fields) < 2:
        raise Unfillable("The task has one text an item, so nothing for it to overlap with.")
    return pairs[f"{side}_{fields[0]}"], pairs[f"{side}_{fields[1]}"]


def _shared_words(subject: Subject, side: str) -> "pd.Series[float]":
    """Return the percentage of the second text's distinct words that the first text has."""
    distinct = cache(lambda text: frozenset(words(text)))
    first, second = (map(distinct, texts.tolist()) for texts in _texts(subject, side))
    shares = [100 * len(a & b) / max(len(b), 1) for a, b in zip(first, second, strict=True)]
    return pd.Series(shares, subject.pairs.index)


def _overlap(subject: Subject) -> Filling:
    measured = pd.DataFrame(
        {f"{side}_distance": levenshtein(*_texts(subject, side)) for side in subject.sides}
        | {f"{side}_overlap": _shared_words(subject, side) for side in subject.sides}
    )
    rows = [
        {"dialect": name, **measured.loc[pairs.index].mean(), **gap_row(gap)}
        for name, pairs, gap in subject.by_dialect()
    ]
    first, second = subject.benchmark.task.fields
    finding = (
        f"The {first} has {rows[0]['standard_overlap']:.1f}% of the {second}'s words in the "
        f"standard and {rows[0]['variant_overlap']:.1f}% in dialect. Their distance goes from "
        f"{rows[0]['standard_distance']:.1f} to {rows[0]['variant_distance']:.1f} characters."
    )
    columns = (
        DIALECT,
        Column("standard_overlap", "Overlap std."),
        Column("variant_overlap", "Overlap var."),
        Column("standard_distance", "Distance std."),
        Column("variant_distance", "Distance var."),
        *ACCURACIES,
    )
    return Filling(finding, rows, columns)


def _overlap_test(subject: Subject) -> Filling:
    pairs = subject.pairs
    lost = (_shared_words(subject, "standard") - _shared_words(subject, "variant")).to_numpy() / 100
    if np.ptp(lost) < 1e-12:
        raise Unfillable(
            "Overlap changes by the same amount in every pair, so it cannot be tested."
        )
    # Lost overlap can hurt one label and help another, so each label gets its own slope. It gets
    # its own constant too, or overlap would take the credit for a gap that goes with a label.
    labels = pd.get_dummies(pairs["label"]).to_numpy(float)
    if labels.shape[1] > _MOST_LABELS_WITH_A_SLOPE:
        labels = np.ones((len(pairs), 1))
    terms = np.column_stack([labels[:, 1:], lost[:, None] * labels])
    means = np.append(1, source_weights(pairs) @ terms)
    is_slope = np.arange(len(means)) >= labels.shape[1]
    explained, remaining = regress(pairs, terms, [means * is_slope, means * ~is_slope])
    rows = [
        _gap("The whole gap", pairs),
        {"part": "Goes with the change in overlap", "pairs": len(pairs), **vars(explained)},
        {"part": "Remains at equal overlap", "pairs": len(pairs), **vars(remaining)},
    ]
    if (lost == 0).any():
        rows.append(_gap("Gap where overlap did not change", pairs[lost == 0]))
    shown = Column("points", "Points"), INTERVAL, Column("p", "p", "p"), PAIRS
    finding = _finding(rows[0], explained, remaining)
    return Filling(finding, rows, (Column("part", "Part", "text"), *shown))


def _gap(part: str, pairs: pd.DataFrame) -> Row:
    gap = gap_row(measure_gap(pairs))
    return {"part": part} | {key: gap[key] for key in ("pairs", "points", "low", "high", "p")}


def _finding(whole: Row, explained: Estimate, remaining: Estimate) -> str:
    if remaining.p is None and explained.p is None:
        return "Too few sources differ to tell whether overlap accounts for a gap."
    if not is_clear(whole["p"]):
        verdict = "There is no clear gap for overlap to account for"
    elif is_clear(remaining.p) and remaining.points * whole["points"] > 0:
        verdict = "Overlap does not account for the whole gap"
    elif is_clear(explained.p) and explained.points * whole["points"] > 0:
        verdict = "Overlap accounts for some of the gap, and may for all"
    else:
        verdict = "The sample cannot tell whether overlap accounts for the gap"
    return (
        f"{verdict}: its change goes with {in_words(explained)}, and {in_words(remaining)} remain."
    )


OVERLAP = Analysis(
    "overlap",
    "Overlap between the two texts",
    "Overlap is the share (%) of the second text's distinct words that the first has, and "
    "distance is their Levenshtein distance, both as means over pairs. The last two columns are "
    "accuracies.",
    _overlap,
)
OVERLAP_TEST = Analysis(
    "overlap_test",
    "Does lost overlap account for the gap?",
    "Each pair's drop is regressed on the overlap that it lost, with a line for each gold label. "
    "The last row needs no model. Texts that lose overlap are also changed more, so the part that "
    "goes with overlap need not be caused by it.",
    _overlap_test,
)
