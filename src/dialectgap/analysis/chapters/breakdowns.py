"""Accuracy, gap, macro-F1, recall and confusion, for each value of a column."""

from collections import Counter

import pandas as pd

from dialectgap.analysis.chapters.output import NO_LABELS, NotApplicable, Output
from dialectgap.analysis.gap import Row, gap_values, gaps_of
from dialectgap.analysis.headline import is_clear_gap
from dialectgap.analysis.scored import ALL, ScoredRun, group_name

MOST_GROUPS = 250


def breakdown(scored: ScoredRun, column: str) -> Output[list[str]]:
    """Return each group's accuracy, gap and macro-F1, and the groups that have a clear gap."""
    if column == "label":
        _require_labels(scored)
    items, key = _with_group_names(scored, column)
    groups, scores = [(ALL, items), *items.groupby(key)], scored.scores.by(items[key])
    gaps = gaps_of(scores) if scored.benchmark.variants else {}
    if gaps:
        rows = [{"group": n, **gap_values(gap)} for n, gap in [(ALL, scored.gap), *gaps.items()]]
        rows[0]["p_holm"] = rows[0]["p"]
    else:
        rows = [
            {"group": name, "items": totals.n, "standard_correct": totals.correct}
            | {"standard_accuracy": totals.accuracy}
            for name, group in [(ALL, scored.scores), *scores.items()]
            for totals in group.totals("standard")
        ]
    benchmark = scored.benchmark
    has_classes = benchmark.task.has_classes and benchmark.labelled and scored.scores.is_binary
    # Within one gold label, macro-F1 would only restate the accuracy.
    for side in () if column == "label" else scored.scores.sides:
        for row, (_, group) in zip(rows, groups, strict=True):
            row[f"{side}_macro_f1"] = macro_f1(group, side) if has_classes else None
    return Output(rows, [name for name, gap in gaps.items() if is_clear_gap(gap)])


def macro_f1(items: pd.DataFrame, side: str) -> float:
    """Return the mean F1, in percent, of the labels that occur as gold. Scores must be 0 or 1."""
    golds, answers = Counter(items["label"].tolist()), Counter(items[f"{side}_prediction"].tolist())
    right = Counter(items["label"][items[f"{side}_score"] == 1].tolist())
    return 100 * sum(2 * right[y] / (golds[y] + answers[y]) for y in golds) / len(golds)


def recall(scored: ScoredRun, column: str) -> Output[Row]:
    """Return each gold label's mean score, and the label that loses most in dialect.

    Without variants, it is the label with the lowest score.
    """
    _require_labels(scored)
    rows = []
    for group, items in _groups(scored, column):
        golds = Counter(items["label"].tolist())
        sums = {
            s: items.groupby("label")[f"{s}_score"].sum().to_dict() for s in scored.scores.sides
        }
        rows += [
            {"group": group, "label": label, "items": n}
            | {f"{side}_recall": 100 * sums[side][label] / n for side in sums}
            for label, n in sorted(golds.items())
        ]
    overall = [row for row in rows if row["group"] == ALL]
    if scored.benchmark.variants:
        return Output(rows, max(overall, key=lambda r: r["standard_recall"] - r["variant_recall"]))
    return Output(rows, min(overall, key=lambda row: row["standard_recall"]))


def confusion(scored: ScoredRun, column: str) -> Output[Row | None]:
    """Count rows by gold label and prediction, and return the error that grows most in dialect.

    Without variants, it is the commonest error.
    """
    _require_labels(scored)
    blocks = [
        _confusion(name, items, scored.scores.sides) for name, items in _groups(scored, column)
    ]
    rows, wrong = [row for block in blocks for row in block], set[tuple[str, str]]()
    for side in scored.scores.sides:
        wrong.update(_answers(scored.items[scored.items[f"{side}_score"] < 1], side))
    errors = [row for row in blocks[0] if (row["label"], row["prediction"]) in wrong]
    if scored.benchmark.variants:
        worst = max(errors, key=lambda row: row["variant"] - row["standard"], default=None)
    else:
        worst = max(errors, key=lambda row: row["standard"], default=None)
    return Output(rows, worst)


def _confusion(group: str, items: pd.DataFrame, sides: tuple[str, ...]) -> list[Row]:
    counts = {side: _answers(items, side) for side in sides}
    return [
        {"group": group, "label": label, "prediction": prediction}
        | {side: counts[side][label, prediction] for side in sides}
        for label, prediction in sorted({cell for each in counts.values() for cell in each})
    ]


def _answers(items: pd.DataFrame, side: str) -> Counter[tuple[str, str]]:
    return Counter(zip(items["label"].tolist(), items[f"{side}_prediction"].tolist(), strict=True))


def _require_labels(scored: ScoredRun) -> None:
    if not scored.benchmark.task.labels:
        raise NotApplicable(NO_LABELS)


def _with_group_names(scored: ScoredRun, column: str) -> tuple[pd.DataFrame, str]:
    """Return the items with a column's values turned into group names, and that column's key."""
    items, key = scored.items, scored.grouping_columns.get(column)
    if key is None or (items[key] == "").all():
        raise NotApplicable(f"The benchmark has no {column} column.")
    if (values := items[key].nunique()) > MOST_GROUPS:
        raise NotApplicable(f"{column} has {values:,} values; a breakdown takes {MOST_GROUPS}.")
    return items.assign(**{key: items[key].map(group_name)}), key


def _groups(scored: ScoredRun, column: str) -> list[tuple[str, pd.DataFrame]]:
    """Return all items and then, if the column divides them, those of each of its values."""
    try:
        items, key = _with_group_names(scored, column)
    except NotApplicable:
        return [(ALL, scored.items)]
    each = [(str(name), rows) for name, rows in items.groupby(key)]
    return [(ALL, scored.items), *(each if len(each) > 1 else [])]
