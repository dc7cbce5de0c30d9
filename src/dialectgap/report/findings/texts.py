"""The findings on what changes in the text, and on how far it moves from the standard."""

from collections.abc import Mapping
from operator import itemgetter

from dialectgap.analysis.chapters.distance import SLOPE_STEP, OverlapVerdict
from dialectgap.analysis.diagnosis import Diagnosis
from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ScoredRun
from dialectgap.report.document import (
    BOTH_SIDES,
    MOST_CHART_ROWS,
    Chart,
    Colour,
    Mark,
    Plot,
    PlotRow,
    both_sides,
)
from dialectgap.report.explanation import EFFECT_COLUMNS, explanation_of, in_dialects
from dialectgap.report.findings.finding import (
    DIALECT,
    PAIRS,
    Finding,
    finding,
    gap_columns,
    renamed,
)
from dialectgap.report.phrases import capitalised, in_words, listed, points
from dialectgap.report.table import INTERVAL, Column
from dialectgap.report.words import Words
from dialectgap.stats.intervals import Estimate, Sign, sign_of

_EDIT_KINDS: Mapping[str, tuple[str, Colour]] = {
    "respelling": ("Respelled", "blue"),
    "replacement": ("Replaced", "amber"),
    "insertion": ("Inserted", "green"),
    "deletion": ("Deleted", "grey"),
}


@finding("How each dialect departs from the standard")
def edit_mix(rows: list[Row], _: None, scored: ScoredRun, words: Words) -> Finding:
    share, spread = f"{rows[0]['respelling']:.0f}% of the", ""
    if len(edited := [row for row in rows[1:] if row["edits"]]) > 1:
        ends = itemgetter(0, -1)(sorted(edited, key=itemgetter("respelling")))
        spread = ", from " + " to ".join(f"{r['respelling']:.0f}% in {r['dialect']}" for r in ends)
    reason = (
        f"{share} changes are new spellings or endings; the rest are other, added or dropped words."
    )
    note = (
        "Each pair is aligned word by word. A word is respelled if most of its letters stay, and "
        "replaced if not, so a new ending counts as a respelling too. The four kinds are shares "
        "(%) of a dialect's edits."
    )
    kinds = [Column(kind, heading) for kind, (heading, _) in _EDIT_KINDS.items()]
    columns = [DIALECT, Column("edits", "Edits a pair"), *kinds]
    drawn = []
    for row in rows[:MOST_CHART_ROWS]:
        marks, done = [], 0
        for kind, (_heading, colour) in _EDIT_KINDS.items():
            marks.append(Mark("bar", colour, done, done := done + row[kind]))
        drawn.append(PlotRow(row["dialect"], marks, f"{row['edits']:.1f} a pair"))
    legend = [(Mark("bar", colour), heading) for heading, colour in _EDIT_KINDS.values()]
    chart = Chart([Plot("Share of edits (%)", drawn)], legend)
    text = f"{share} edits are respellings{spread}."
    return Finding(text, note, rows, columns, chart=chart, reason=reason)


@finding("By kind of edit")
def edit_kinds(rows: list[Row], extra: Estimate | None, scored: ScoredRun, words: Words) -> Finding:
    text = "Spelling and wording cannot be contrasted: that needs pairs with only one of each."
    reason = ""
    if extra:
        kinds = {Sign.POSITIVE: ("spellings", "words"), Sign.NEGATIVE: ("words", "spellings")}
        if more := kinds.get(sign_of(extra.low, extra.high)):
            reason = "The {} is larger with only new {} than with only new {}.".format(
                words.gap, *more
            )
        text = (
            f"{reason or 'The data cannot tell whether spellings or words matter more.'} The "
            f"{words.gap} of pairs that were only respelled, less that of pairs only reworded, is "
            f"{in_words(vars(extra))}."
        )
    note = (
        "Rewording is any replacement, insertion or deletion. A pair falls in one of the first "
        "rows, and in every “Any” row that fits it. Kinds go with dialects and with the number of "
        "edits, so this describes the pairs and does not isolate a cause."
    )
    names = {"respelled_only": "Respelled only", "reworded_only": "Reworded only", "both": "Both"}
    names |= {"unchanged": "No word changed", **{kind: f"Any {kind}" for kind in _EDIT_KINDS}}
    columns = [Column("kind", "Edits", "text"), *gap_columns(rows, words, tested=True), PAIRS]
    return Finding(text, note, renamed(rows, "kind", names), columns, reason=reason)


@finding("The commonest respellings")
def respellings(rows: list[Row], _: None, scored: ScoredRun, words: Words) -> Finding:
    firsts = [f"{row['pattern']} in {row['dialect']}" for row in rows if row["rank"] == 1]
    note = (
        "Occurrences in the variants, however many items each is part of. Ø is nothing, "
        "… the rest of the word, _ a space."
    )
    columns = [DIALECT, Column("pattern", "Change", "text"), Column("times", "Times", "count")]
    columns.append(Column("example", "Example", "text"))
    return Finding(f"The commonest: {listed(firsts)}.", note, rows, columns, preview=25)


@finding("The edits that changed an answer")
def causes(rows: list[Row], diagnosis: Diagnosis, scored: ScoredRun, words: Words) -> Finding:
    explanation = explanation_of(diagnosis)
    note = (
        f"In each {words.broken} pair, each edit was undone in turn, and the system was asked "
        "again. Restored is how often that brought the standard's result back. Almost any edit "
        "can tip a close call, so the list is ranked by Sources: the sentences in which one did."
    )
    rows = [
        row | {"dialects": ", ".join(row["dialects"]), "where": in_dialects(row["dialects"])}
        for row in rows
    ]
    columns = [Column("standard", "Standard", "text"), Column("variant", "Variant", "text")]
    columns += [*EFFECT_COLUMNS, Column("where", "In", "text")]
    text = " ".join([explanation.conclusion, *explanation.notes])
    examples = [{"standard": row["standard"], "variant": row["variant"]} for row in rows]
    return Finding(text, note, rows, columns, preview=10, examples=examples)


@finding("Distance from the standard")
def distances(rows: list[Row], _: None, scored: ScoredRun, words: Words) -> Finding:
    text = (
        f"A variant differs from its standard by {rows[0]['distance']:.1f} characters on average, "
        f"{rows[0]['normalised']:.1f}% of its length."
    )
    dialects = sorted(rows[1:], key=itemgetter("normalised"))
    if len(dialects) > 1:
        nearest, *_others, furthest = dialects
        text += (
            f" For its length {furthest['dialect']} is furthest ({furthest['normalised']:.1f}%) "
            f"and {nearest['dialect']} nearest ({nearest['normalised']:.1f}%)."
        )
    note = (
        "Levenshtein distance in characters between a standard text and its variant, as a mean "
        "over pairs: raw, and as a share of the longer of the two."
    )
    columns = [DIALECT, Column("distance", "Distance"), Column("normalised", "% of length")]
    bars = [
        PlotRow(r["dialect"], [Mark("bar", "grey", 0, r["normalised"])], points(r["normalised"]))
        for r in dialects[:MOST_CHART_ROWS]
    ]
    chart = _with_scores(Plot("Distance (% of length)", bars), dialects, words)
    return Finding(text, note, rows, [*columns, *words.gap_columns()], chart=chart)


@finding("By distance from the standard")
def distance_bands(rows: list[Row], slope: Estimate, scored: ScoredRun, words: Words) -> Finding:
    sign = sign_of(slope.low, slope.high)
    trend = {Sign.POSITIVE: "grows", Sign.NEGATIVE: "shrinks"}.get(sign, "is not shown to grow")
    text = (
        f"The {words.gap} {trend} with distance: for each {SLOPE_STEP}% of the text that changes, "
        f"it gains {in_words(vars(slope))}."
    )
    reason = f"The further a sentence is from the standard, the larger the {words.gap}."
    note = (
        "The pairs in quarters, from the least changed to the most. The trend is a straight line "
        "through all pairs, with each source counted once."
    )
    rows = [row | {"band": "{:.1f} to {:.1f}".format(*row["band"])} for row in rows]
    columns = [Column("band", "% of length", "text"), *gap_columns(rows, words), PAIRS]
    return Finding(text, note, rows, columns, reason=reason if sign is Sign.POSITIVE else "")


@finding("Overlap between the two texts")
def overlap(rows: list[Row], texts: tuple[str, ...], scored: ScoredRun, words: Words) -> Finding:
    text = (
        "The {0} has {standard_overlap:.1f}% of the {1}'s words in the standard and "
        "{variant_overlap:.1f}% in {2}. Their distance goes from {standard_distance:.1f} to "
        "{variant_distance:.1f} characters."
    ).format(*texts, words.dialect, **rows[0])
    note = (
        "Overlap is the share (%) of the second text's distinct words that the first has, and "
        "distance is their Levenshtein distance, both as means over pairs."
    )
    measures = [
        Column(f"{side}_{measure}", f"{measure.capitalize()} {side_heading}")
        for measure in ("overlap", "distance")
        for side, side_heading in (("standard", "std."), ("variant", "var."))
    ]
    chart = _with_scores(_on_both_sides("Word overlap (%)", "overlap", rows), rows, words)
    return Finding(text, note, rows, [DIALECT, *measures, *words.gap_columns()[:1]], chart=chart)


@finding("What overlap accounts for")
def overlap_test(
    rows: list[Row], verdict: OverlapVerdict, scored: ScoredRun, words: Words
) -> Finding:
    text = "Too few sources differ to tell whether overlap accounts for a gap."
    if verdict != "too_few":
        opening = {
            "no_gap": "There is no clear gap for overlap to account for",
            "gap_remains": "Overlap does not account for the whole gap",
            "explains_some": "Overlap accounts for some of the gap, and may for all",
            "cannot_tell": "The sample cannot tell whether overlap accounts for the gap",
        }[verdict]
        parts = f"its change goes with {in_words(rows[1])}, and {in_words(rows[2])} remain"
        text = f"{opening}: {parts}."
    reason = "Part of the gap goes with words that the two texts no longer share."
    note = (
        "Each pair's drop is regressed on the overlap that it lost. The last row needs no model. "
        "Texts that lose overlap are also changed more, so the part that goes with overlap need "
        "not be caused by it."
    )
    if scored.benchmark.task.has_classes:
        note += " Each label has its own line, if there are at most five."
    names = {
        "whole": "The whole gap",
        "explained": "Goes with the change in overlap",
        "remaining": "Remains at equal overlap",
        "same_overlap": "Gap where overlap did not change",
    }
    columns = [Column("part", "Part", "text"), Column("points", "Points"), INTERVAL]
    columns += [Column("p", "p", "p"), PAIRS]
    reason = reason if verdict == "explains_some" else ""
    return Finding(text, note, renamed(rows, "part", names), columns, reason=reason)


def _with_scores(plot: Plot, rows: list[Row], words: Words) -> Chart:
    """Return a plot above one of the scores on both sides."""
    scores = _on_both_sides(capitalised(words.measure), "accuracy", rows)
    (standard, name), (variant, _) = BOTH_SIDES
    return Chart([plot, scores], [(standard, name), (variant, capitalised(words.dialect))])


def _on_both_sides(measure: str, key: str, rows: list[Row]) -> Plot:
    figures = map(itemgetter("dialect", f"standard_{key}", f"variant_{key}"), rows)
    return Plot(measure, [both_sides(*each) for each in figures][:MOST_CHART_ROWS])
