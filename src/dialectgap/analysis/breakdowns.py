"""Accuracy, gap, macro-F1, recall and confusion, for each value of a column."""

from collections import Counter
from functools import partial

import pandas as pd

from dialectgap.analysis.conclusion import listed
from dialectgap.analysis.gap import gaps_by
from dialectgap.analysis.subject import (
    ACCURACIES,
    ALL,
    GAP,
    P_HOLM,
    PAIRS,
    Analysis,
    Filling,
    Subject,
    Unfillable,
    is_clear,
    row_name,
)
from dialectgap.analysis.table import Column, Row, gap_row
from dialectgap.errors import counted

MOST_GROUPS = 250
UNANSWERED = "(no answer)"

_ITEMS = Column("items", "Items", "count")


def breakdown(column: str) -> Analysis:
    """Return the analysis of accuracy, gap and macro-F1 by a column."""
    note = (
        "Standard and Variant are accuracies (%) on the same items, with each source sentence "
        "counted once. F1 is macro-F1 over rows. Below All, each p is Holm-corrected."
    )
    return Analysis(f"by_{column}", f"By {_words(column)}", note, partial(_breakdown, column))


def recall(column: str) -> Analysis:
    """Return the analysis of each gold label's recall by a column."""
    title = f"Recall of each label, by {_words(column)}"
    note = "The share (%) of a gold label's rows that were answered rightly."
    return Analysis(f"recall_by_{column}", title, note, partial(_recall, column))


def confusion(column: str) -> Analysis:
    """Return the analysis of what was predicted for each gold label, by a column."""
    title = f"Confusion, by {_words(column)}"
    note = (
        "Rows counted by gold label and prediction. Cells that are empty throughout are left out."
    )
    return Analysis(f"confusion_by_{column}", title, note, partial(_confusion, column))


def macro_f1(gold: "pd.Series[str]", predicted: "pd.Series[str]") -> float:
    """Return the mean F1, in percent, of the labels that occur as gold."""
    golds, answers = Counter(gold.tolist()), Counter(predicted.tolist())
    right = Counter(gold[gold == predicted].tolist())
    return 100 * sum(2 * right[y] / (golds[y] + answers[y]) for y in golds) / len(golds)


def _words(column: str) -> str:
    return "gold label" if column == "label" else column.replace("_", " ")


def _group(column: str) -> Column:
    return Column("group", _words(column).capitalize(), "text")


def _named(subject: Subject, column: str) -> pd.DataFrame:
    """Return the items, with a column's values as they are named in a table."""
    items = subject.items
    if column not in items or (items[column] == "").all():
        raise Unfillable(f"The benchmark has no {column} column.")
    if (values := items[column].nunique()) > MOST_GROUPS:
        raise Unfillable(f"{column} has {values:,} values; a breakdown takes {MOST_GROUPS}.")
    return items.assign(**{column: items[column].map(row_name)})


def _groups(subject: Subject, column: str) -> list[tuple[str, pd.DataFrame]]:
    """Return all items and then, if the column divides them, those of each of its values."""
    try:
        each = [(str(name), rows) for name, rows in _named(subject, column).groupby(column)]
    except Unfillable:
        each = []
    return [(ALL, subject.items), *(each if len(each) > 1 else [])]


def _breakdown(column: str, subject: Subject) -> Filling:
    items = _named(subject, column)
    groups = [(ALL, items), *((str(name), rows) for name, rows in items.groupby(column))]
    # Within one gold label, macro-F1 would only restate the accuracy.
    sides = () if column == "label" else subject.sides
    f1 = [
        {f"{side}_macro_f1": macro_f1(rows["label"], rows[f"{side}_prediction"]) for side in sides}
        for _, rows in groups
    ]
    if subject.result.gap is None:
        rows = [_accuracy(name, rows) | f for (name, rows), f in zip(groups, f1, strict=True)]
        shown = [Column("standard_accuracy", "Accuracy"), _ITEMS]
        shown += [Column("standard_macro_f1", "F1") for _ in sides]
        return Filling(_accuracy_range(rows[1:]), rows, [_group(column), *shown])
    gaps = [(ALL, subject.result.gap), *gaps_by(items, column).items()]
    rows = [{"group": name, **gap_row(gap), **f} for (name, gap), f in zip(gaps, f1, strict=True)]
    rows[0]["p_holm"] = rows[0]["p"]
    shown = [*ACCURACIES, *GAP, P_HOLM, PAIRS]
    shown += [Column(f"{side}_macro_f1", f"F1 {_short(side)}") for side in sides]
    return Filling(_gap_range(rows[1:]), rows, [_group(column), *shown])


def _short(side: str) -> str:
    return "std." if side == "standard" else "var."


def _accuracy(name: str, items: pd.DataFrame) -> Row:
    right = int(items["standard_correct"].sum())
    counts = {"group": name, "items": len(items), "standard_correct": right}
    return counts | {"standard_accuracy": 100 * right / len(items)}


def _range(rows: list[Row], key: str) -> str:
    ends = min(rows, key=lambda row: row[key]), max(rows, key=lambda row: row[key])
    if ends[0][key] == ends[1][key]:
        return f"is {ends[0][key]:z.1f} throughout"
    return "runs from " + " to ".join(f"{row[key]:z.1f} ({row['group']})" for row in ends)


def _accuracy_range(rows: list[Row]) -> str:
    return f"Accuracy (%) {_range(rows, 'standard_accuracy')}. Each row has its own sentences."


def _gap_range(rows: list[Row]) -> str:
    clear = [row["group"] for row in rows if is_clear(row["p_holm"])]
    verdict = f"{listed(clear)} {'differ' if clear[1:] else 'differs'}" if clear else "none differs"
    return f"The gap {_range(rows, 'points')}. Of these groups, {verdict} clearly from zero."


def _recall(column: str, subject: Subject) -> Filling:
    rows: list[Row] = []
    for group, items in _groups(subject, column):
        golds = Counter(items["label"].tolist())
        right = {s: Counter(items["label"][items[f"{s}_correct"]].tolist()) for s in subject.sides}
        rows += [
            {"group": group, "label": label, "items": n}
            | {f"{side}_recall": 100 * right[side][label] / n for side in right}
            for label, n in sorted(golds.items())
        ]
    overall = rows[: subject.items["label"].nunique()]
    columns = [_group(column), Column("label", "Gold label", "text"), _ITEMS]
    columns += [Column(f"{side}_recall", side.capitalize()) for side in subject.sides]
    if subject.result.gap is None:
        worst = min(overall, key=lambda row: row["standard_recall"])
        finding = f"Recall is lowest for “{worst['label']}”: {worst['standard_recall']:.1f}%."
        return Filling(finding, rows, columns, min(len(overall), 16))
    worst = max(overall, key=lambda row: row["standard_recall"] - row["variant_recall"])
    finding = "Over all pairs, no label's recall is lower in dialect."
    if worst["standard_recall"] > worst["variant_recall"]:
        finding = (
            f"Over all pairs, recall falls most for “{worst['label']}”, from "
            f"{worst['standard_recall']:.1f}% to {worst['variant_recall']:.1f}%."
        )
    return Filling(finding, rows, columns)


def _confusion(column: str, subject: Subject) -> Filling:
    blocks = [_cells(name, items, subject.sides) for name, items in _groups(subject, column)]
    errors = [row for row in blocks[0] if row["label"] != row["prediction"]]
    columns = [
        _group(column),
        Column("label", "Gold label", "text"),
        Column("prediction", "Prediction", "text"),
        *(Column(side, side.capitalize(), "count") for side in subject.sides),
    ]
    rows = [row for block in blocks for row in block]
    finding = _worst_error(errors) if errors else "The system makes no errors."
    return Filling(finding, rows, columns, min(len(blocks[0]), 16))


def _cells(group: str, items: pd.DataFrame, sides: tuple[str, ...]) -> list[Row]:
    gold = items["label"].tolist()
    counts = {
        side: Counter(zip(gold, items[f"{side}_prediction"].tolist(), strict=True))
        for side in sides
    }
    return [
        {"group": group, "label": label, "prediction": prediction or UNANSWERED}
        | {side: counts[side][label, prediction] for side in sides}
        for label, prediction in sorted({cell for each in counts.values() for cell in each})
    ]


def _worst_error(errors: list[Row]) -> str:
    def named(row: Row) -> str:
        if row["prediction"] == UNANSWERED:
            return f"“{row['label']}” left unanswered"
        return f"“{row['label']}” taken for “{row['prediction']}”"

    if "variant" not in errors[0]:
        worst = max(errors, key=lambda row: row["standard"])
        return f"The commonest error is {named(worst)}: {counted(worst['standard'], 'item')}."
    worst = max(errors, key=lambda row: row["variant"] - row["standard"])
    if worst["variant"] <= worst["standard"]:
        return "Over all pairs, no error is commoner in dialect."
    return (
        f"Over all pairs, the error that grows most in dialect is {named(worst)}: from "
        f"{worst['standard']:,} to {counted(worst['variant'], 'pair')}."
    )
