"""The findings on dialects, and on speakers, labels and other groups."""

from collections import Counter
from operator import itemgetter

from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.scored import ALL, ScoredRun
from dialectgap.errors import counted
from dialectgap.report.document import (
    BOTH_SIDES,
    MOST_CHART_ROWS,
    Cell,
    Chart,
    HeatMap,
    Plot,
    both_sides,
)
from dialectgap.report.findings.finding import (
    DIALECT,
    HOLM_P,
    PAIRS,
    PREVIEW_ROWS,
    SOURCES,
    Finding,
    finding,
    gap_columns,
    renamed,
)
from dialectgap.report.headline import informant_note
from dialectgap.report.phrases import both, capitalised, in_words, listed
from dialectgap.report.table import INTERVAL, Column
from dialectgap.report.words import Words
from dialectgap.stats.intervals import Sign, is_clear, sign_of

_GROUP, _LABEL = Column("group", "", "text"), Column("label", "Label", "text")
_ITEMS = Column("items", "Items", "count")
_MOST_LABELS, _MOST_ANSWERS, _MOST_NAMES = 8, 10, 12
_Pairs = list[tuple[str, str]]


@finding("By {by}")
def breakdown(rows: list[Row], clear: list[str], scored: ScoredRun, words: Words) -> Finding:
    f1 = ""
    if any(row.get("standard_macro_f1") is not None for row in rows):
        f1 = "F1 is macro-F1 over rows."
    elif scored.benchmark.task.has_options:
        f1 = "Macro-F1 does not apply: a letter is only an option's position."
    if not scored.benchmark.variants:
        text = f"The score {_range(rows, 'standard_accuracy')}. Each row has its own sentences."
        score = Column("standard_accuracy", capitalised(words.measure))
        columns = [_GROUP, score, _ITEMS, Column("standard_macro_f1", "F1")]
        return Finding(text, f1, rows, columns)
    text = f"The {words.gap} {_range(rows, 'points')}."
    note = f"{words.say(words.legend, scored.gap)} Each source text counts once."
    if words.has_verdicts:
        text += f" It is clear for {listed(clear) or 'none of these groups'}."
        if rest := [
            r["group"] for r in rows[1:] if is_clear(r["p_holm"]) and r["group"] not in clear
        ]:
            text += f" For {listed(rest)} it may be chance: it fails with each pair counted once."
        note += " Below All, each p is Holm-corrected."
    note += f" {f1}"
    f1s = Column("standard_macro_f1", "F1 std."), Column("variant_macro_f1", "F1 var.")
    return Finding(text, note, rows, [_GROUP, *gap_columns(rows, words, tested=True), PAIRS, *f1s])


def _range(rows: list[Row], key: str) -> str:
    ends = min(rows[1:], key=itemgetter(key)), max(rows[1:], key=itemgetter(key))
    if ends[0][key] == ends[1][key]:
        return f"is {ends[0][key]:z.1f} throughout"
    return "runs from " + " to ".join(f"{row[key]:z.1f} ({row['group']})" for row in ends)


@finding("By type of span")
def span_types(rows: list[Row], clear: list[str], scored: ScoredRun, words: Words) -> Finding:
    text = "No single type has a gap that differs clearly from zero."
    if clear:
        text = f"The gap differs clearly from zero for {listed(clear)}."
    note = (
        f"Both sides give {words.measure} over the spans of one type, in the sources "
        "that have such a span, expected or predicted. Spans counts those expected in dialect. "
        "Below All, each p is Holm-corrected."
    )
    columns = [Column("type", "Type", "text"), *gap_columns(rows, words, tested=True)]
    return Finding(text, note, rows, [*columns, Column("variant_spans", "Spans", "count"), SOURCES])


@finding("Recall of each label, by {by}")
def recall(rows: list[Row], worst: Row, scored: ScoredRun, words: Words) -> Finding:
    label, standard, variant = worst["label"], worst["standard_recall"], worst.get("variant_recall")
    if variant is None:
        text = f"Recall is lowest for “{label}”: {standard:.1f}%."
    elif standard <= variant:
        text = f"Over all pairs, no label's recall is lower in {words.dialect}."
    else:
        fall = f"from {standard:.1f}% to {variant:.1f}%"
        text = f"Over all pairs, recall in {words.dialect} falls most for “{label}”, {fall}."
    note = "The share (%) of a label's rows that were answered rightly."
    if scored.benchmark.task.has_options:
        note += " The labels are the options' letters, so this shows a preference for a position."
    sides = Column("standard_recall", "Standard"), Column("variant_recall", words.variant)
    return Finding(text, note, rows, [_GROUP, _LABEL, _ITEMS, *sides])


@finding("Confusion, by {by}")
def confusion(rows: list[Row], worst: Row | None, scored: ScoredRun, words: Words) -> Finding:
    text, reason = "The system makes no errors.", ""
    if worst:
        fate = f"taken for “{worst['prediction']}”" if worst["prediction"] else "left unanswered"
        error = f"“{worst['label']}” {fate}"
        if "variant" not in worst:
            text = f"The commonest error is {error}: {counted(worst['standard'], 'item')}."
        elif worst["variant"] <= worst["standard"]:
            text = f"Over all pairs, no error is commoner in {words.dialect}."
        else:
            growth = f"from {worst['standard']:,} to {counted(worst['variant'], 'pair')}"
            text = f"The error that grows most in {words.dialect} is {error}: {growth}."
            reason = text if scored.benchmark.task.has_classes else ""
    note = "Rows counted by label and prediction. Cells that are empty throughout are left out."
    note += " The labels are the options' letters." * scored.benchmark.task.has_options
    rows = renamed(rows, "prediction", {"": "(no answer)"})
    overall = [row for row in rows if row["group"] == ALL]
    counts = Column("standard", "Standard", "count"), Column("variant", words.variant, "count")
    columns = [_GROUP, _LABEL, Column("prediction", "Prediction", "text"), *counts]
    preview = min(len(overall), PREVIEW_ROWS)
    return Finding(text, note, rows, columns, preview, _confusion_matrices(overall, words), reason)


def _confusion_matrices(rows: list[Row], words: Words) -> Chart | None:
    """Return each side's matrix, unless there are too many labels to read it."""
    golds = sorted({row["label"] for row in rows})
    if len(golds) > _MOST_LABELS:
        return None
    answers = [*golds, *sorted({row["prediction"] for row in rows} - set(golds))]
    if len(answers) > _MOST_ANSWERS:
        rows = renamed(rows, "prediction", dict.fromkeys(answers[len(golds) :], "(others)"))
        answers = [*golds, "(others)"]
    matrices = []
    for side in (side for side in ("standard", "variant") if side in rows[0]):
        counts = {gold: Counter[str]() for gold in golds}
        for row in rows:
            counts[row["label"]][row["prediction"]] += row[side]
        cells = [
            (gold, [Cell(f"{n[a]:,}", strength=n[a] / max(n.total(), 1)) for a in answers])
            for gold, n in counts.items()
        ]
        measure = f"In {'the standard' if side == 'standard' else words.dialect}: the predictions"
        matrices.append(HeatMap(measure, [_LABEL.heading, *answers], cells))
    return Chart(matrices)


@finding("The sentences or the dialect?")
def sentences(rows: list[Row], lowest: Row, scored: ScoredRun, words: Words) -> Finding:
    standard, variant = both(lowest["standard_accuracy"], lowest["variant_accuracy"], words.unit)
    doubt = ", which may be zero" if sign_of(lowest["low"], lowest["high"]) is Sign.UNCLEAR else ""
    text = (
        f"{lowest['dialect']} scores lowest, {variant}. Its sentences score {standard} in the "
        f"standard, where all sentences together score {lowest['overall_accuracy']:.1f}"
        f"{words.unit}. So the dialect's part is {in_words(lowest)}{doubt}."
    )
    note = (
        "Where dialects rewrite different sentences, a low score may only mean hard sentences. "
        "Harder is how many points less than all sentences a dialect's own score in the standard. "
        "The gap leaves that out."
    )
    columns = [DIALECT, Column("from_sentences", "Harder"), *gap_columns(rows, words)]
    figures = map(itemgetter("dialect", "standard_accuracy", "variant_accuracy"), rows)
    drawn = [both_sides(*each) for each in sorted(figures, key=itemgetter(2))[:MOST_CHART_ROWS]]
    measure = f"{capitalised(words.measure)}. The vertical line: all standard sentences."
    chart = Chart([Plot(measure, drawn, lowest["overall_accuracy"])], BOTH_SIDES)
    return Finding(text, note, rows, columns, chart=chart)


@finding("Do the dialects differ?")
def contrasts(rows: list[Row], clear: _Pairs, scored: ScoredRun, words: Words) -> Finding:
    note = (
        f"Extra is the first dialect's {words.gap} minus the second's, over all their sources, "
        "allowing for those that they share. Each p is Holm-corrected."
    )
    return _contrasts(rows, clear, note, "The", words)


@finding("The same, on the sentences that two dialects share")
def shared_contrasts(rows: list[Row], clear: _Pairs, scored: ScoredRun, words: Words) -> Finding:
    note = "Here both dialects have the same source texts, so the contrast is paired."
    opening = f"On {counted(rows[0]['shared'], 'shared source')}, the"
    return _contrasts(rows, clear, note, opening, words)


def _contrasts(rows: list[Row], clear: _Pairs, note: str, opening: str, words: Words) -> Finding:
    if clear:
        pairs = listed([f"for {a} than for {b}" for a, b in clear])
        text = f"The {words.gap} is clearly larger {pairs}."
    else:
        text = (
            f"No two dialects are shown to differ. {opening} {words.gap} of {rows[0]['first']} "
            f"less that of {rows[0]['second']} is {in_words(rows[0])}."
        )
    columns = [Column("first", "Dialect", "text"), Column("second", "Against", "text")]
    columns += [Column("points", "Extra"), INTERVAL, HOLM_P, Column("shared", "Shared", "count")]
    return Finding(text, note, rows, columns)


@finding("Who wrote each dialect, and how")
def composition(
    rows: list[Row], with_one_informant: list[str], scored: ScoredRun, words: Words
) -> Finding:
    usual = "Pairing does not separate a dialect from those who wrote it, or from their register."
    note = "Change types are the benchmark's own, as shares of the dialect's pairs."
    for row in rows:
        if names := row.get("names"):
            row["names"] = ", ".join(names[:_MOST_NAMES] + ["…"] * (len(names) > _MOST_NAMES))
        if "change_types" in row:
            row["change_types"] = listed([f"{k} {v:.0%}" for k, v in row["change_types"].items()])
    columns = [DIALECT, PAIRS, SOURCES, Column("informants", "Informants", "count")]
    columns.append(Column("change_types", "Change types", "text"))
    return Finding(informant_note(with_one_informant) or usual, note, rows, columns)


@finding("By dialect, with each pair counted once")
def pooled(rows: list[Row], gap: Gap, scored: ScoredRun, words: Words) -> Finding:
    text = f"With each pair counted once, the {words.gap} is {words.amount(vars(gap.pooled))}."
    if abs(gap.points - gap.pooled.points) >= 0.05:
        text += (
            f" With each source text counted once, it is {words.amount(vars(gap))}."
            + " A verdict must hold both ways." * words.has_verdicts
        )
    note = (
        f"This is {words.measure} over rows, as papers report it. A sentence that many "
        "informants rewrote counts many times, and the interval is cluster-robust over sources."
    )
    columns = [DIALECT, *words.sides(rows, ("pooled_standard", "pooled_variant"))]
    return Finding(text, note, rows, [*columns, *words.gap_columns("pooled_"), PAIRS])
