"""The finding of each analysis in words. wording.toml has the titles, notes and headings.

Each public function has the name of an analysis, and takes the rows and the summary of its output.
"""

from operator import itemgetter

from dialectgap.analysis.chapters.distance import SLOPE_STEP, OverlapVerdict
from dialectgap.analysis.diagnosis import Diagnosis
from dialectgap.analysis.gap import Gap, Row
from dialectgap.errors import counted
from dialectgap.report.explanation import explanation_of
from dialectgap.report.headline import informant_note
from dialectgap.report.phrases import in_words, listed, points
from dialectgap.stats.intervals import Estimate, Sign, sign_of


def breakdown(rows: list[Row], clear: list[str]) -> str:
    if "points" not in rows[0]:
        return f"The score {_range(rows, 'standard_accuracy')}. Each row has its own sentences."
    verdict = f"{listed(clear)} {'differ' if clear[1:] else 'differs'}" if clear else "none differs"
    return f"The gap {_range(rows, 'points')}. Of these groups, {verdict} clearly from zero."


def _range(rows: list[Row], key: str) -> str:
    ends = min(rows[1:], key=itemgetter(key)), max(rows[1:], key=itemgetter(key))
    if ends[0][key] == ends[1][key]:
        return f"is {ends[0][key]:z.1f} throughout"
    return "runs from " + " to ".join(f"{row[key]:z.1f} ({row['group']})" for row in ends)


def recall(rows: list[Row], worst: Row) -> str:
    label, standard, variant = worst["label"], worst["standard_recall"], worst.get("variant_recall")
    if variant is None:
        return f"Recall is lowest for “{label}”: {standard:.1f}%."
    if standard <= variant:
        return "Over all pairs, no label's recall is lower in dialect."
    falls = f"recall falls most for “{label}”, from {standard:.1f}% to {variant:.1f}%"
    return f"Over all pairs, {falls}."


def confusion(rows: list[Row], worst: Row | None) -> str:
    if worst is None:
        return "The system makes no errors."
    fate = f"taken for “{worst['prediction']}”" if worst["prediction"] else "left unanswered"
    error = f"“{worst['label']}” {fate}"
    if "variant" not in worst:
        return f"The commonest error is {error}: {counted(worst['standard'], 'item')}."
    if worst["variant"] <= worst["standard"]:
        return "Over all pairs, no error is commoner in dialect."
    growth = f"from {worst['standard']:,} to {counted(worst['variant'], 'pair')}"
    return f"Over all pairs, the error that grows most in dialect is {error}: {growth}."


def sentences(rows: list[Row], lowest: Row) -> str:
    cost, share = lowest["from_sentences"], "like all the standard sentences:"
    if abs(cost) >= 0.05:
        share = (
            f"against {lowest['overall_accuracy']:.1f}% for all standard sentences. So its "
            f"sentences {'cost' if cost > 0 else 'gain'} it {abs(cost):.1f} points, and"
        )
    doubt = ", which may be zero" if sign_of(lowest["low"], lowest["high"]) is Sign.UNCLEAR else ""
    return (
        f"{lowest['dialect']} scores lowest, {lowest['variant_accuracy']:.1f}%, and the same "
        f"sentences in the standard score {lowest['standard_accuracy']:.1f}%, {share} the "
        f"dialect's part is {in_words(lowest)}{doubt}."
    )


def contrasts(rows: list[Row], clear: list[tuple[str, str]], opening: str = "The") -> str:
    if clear:
        return f"The gap is clearly larger {listed([f'for {a} than for {b}' for a, b in clear])}."
    return (
        f"No dialect is shown to be harder than another. {opening} gap of {rows[0]['first']} less "
        f"that of {rows[0]['second']} is {in_words(rows[0])}."
    )


def shared_contrasts(rows: list[Row], clear: list[tuple[str, str]]) -> str:
    return contrasts(rows, clear, f"On {counted(rows[0]['shared'], 'shared source')}, the")


def composition(rows: list[Row], with_one_informant: list[str]) -> str:
    usual = "Pairing does not separate a dialect from those who wrote it, or from their register."
    return informant_note(with_one_informant) or usual


def pooled(rows: list[Row], gap: Gap) -> str:
    finding = (
        f"The dialect breaks {gap.broken:,} of {counted(gap.pairs, 'pair')} and repairs "
        f"{gap.repaired:,}: a gap of {in_words(vars(gap.pooled))}."
    )
    if abs(gap.points - gap.pooled.points) >= 0.05:
        finding += (
            f" The headline, {in_words(vars(gap))}, differs because it counts each source sentence "
            "once, however often it was rewritten."
        )
    return finding


def edit_mix(rows: list[Row], _: None) -> str:
    finding = f"{rows[0]['respelling']:.0f}% of the edits are respellings"
    if len(edited := [row for row in rows[1:] if row["edits"]]) > 1:
        ends = itemgetter(0, -1)(sorted(edited, key=itemgetter("respelling")))
        shares = (f"{row['respelling']:.0f}% in {row['dialect']}" for row in ends)
        finding += f", from {' to '.join(shares)}"
    return f"{finding}."


def edit_kinds(rows: list[Row], extra: Estimate | None) -> str:
    if extra is None:
        return "Spelling and wording cannot be contrasted: that needs pairs with only one of each."
    verdict = "Neither respelled nor reworded pairs are shown to have"
    clear = {Sign.POSITIVE: "Respelled pairs have", Sign.NEGATIVE: "Reworded pairs have"}
    return (
        f"{clear.get(sign_of(extra.low, extra.high), verdict)} the larger gap: the gap of pairs "
        f"that were only respelled, less that of pairs only reworded, is {in_words(vars(extra))}."
    )


def respellings(rows: list[Row], _: None) -> str:
    firsts = [f"{row['pattern']} in {row['dialect']}" for row in rows if row["rank"] == 1]
    return f"The commonest: {listed(firsts)}."


def causes(rows: list[Row], diagnosis: Diagnosis) -> str:
    explanation = explanation_of(diagnosis)
    return " ".join([explanation.conclusion, *explanation.notes])


def distances(rows: list[Row], _: None) -> str:
    finding = (
        f"A variant differs from its standard by {rows[0]['distance']:.1f} characters on average, "
        f"{rows[0]['normalised']:.1f}% of its length."
    )
    if len(rows) > 2:
        nearest, furthest = itemgetter(0, -1)(sorted(rows[1:], key=itemgetter("normalised")))
        finding += (
            f" For its length {furthest['dialect']} is furthest ({furthest['normalised']:.1f}%) "
            f"and {nearest['dialect']} nearest ({nearest['normalised']:.1f}%)."
        )
    return finding


def distance_bands(rows: list[Row], slope: Estimate) -> str:
    clear = {Sign.POSITIVE: "grows", Sign.NEGATIVE: "shrinks"}
    return (
        f"The gap {clear.get(sign_of(slope.low, slope.high), 'is not shown to grow')} with distance"
        f": for each {SLOPE_STEP}% of the text that changes, it gains {in_words(vars(slope))}."
    )


def overlap(rows: list[Row], texts: tuple[str, ...]) -> str:
    return (
        "The {0} has {standard_overlap:.1f}% of the {1}'s words in the standard and "
        "{variant_overlap:.1f}% in dialect. Their distance goes from {standard_distance:.1f} to "
        "{variant_distance:.1f} characters."
    ).format(*texts, **rows[0])


def overlap_test(rows: list[Row], verdict: OverlapVerdict) -> str:
    if verdict == "too_few":
        return "Too few sources differ to tell whether overlap accounts for a gap."
    opening = {
        "no_gap": "There is no clear gap for overlap to account for",
        "gap_remains": "Overlap does not account for the whole gap",
        "explains_some": "Overlap accounts for some of the gap, and may for all",
        "cannot_tell": "The sample cannot tell whether overlap accounts for the gap",
    }[verdict]
    return f"{opening}: its change goes with {in_words(rows[1])}, and {in_words(rows[2])} remain."


def probability(rows: list[Row], sign: Sign) -> str:
    verdict = "No clear change in the right label's probability"
    if direction := {Sign.POSITIVE: "less", Sign.NEGATIVE: "more"}.get(sign):
        verdict = f"The right label is {direction} probable"
    return f"{verdict} in dialect: the gap is {in_words(rows[0])}."


def power(rows: list[Row], _: None) -> str:
    whole, size = rows[0], rows[0]["detectable"]
    can = f"a gap of {size:.1f} points" if size else "no gap, however large,"
    return (
        f"With {counted(whole['sources'], 'source')} a sample finds {can} 4 times in 5. "
        f"A {whole['target']:g}-point gap needs about {whole['sources_needed']:,} sources."
    )


def ablations(rows: list[Row], has_repeats: bool) -> str:
    if not has_repeats:
        return "Each standard example has one variant already, so nothing is left out."
    gaps = [row["points"] for row in rows[1:]]
    return f"The gap runs from {points(min(gaps))} to {points(max(gaps))} points."


def tests(rows: list[Row], is_clear: bool) -> str:
    finding = (
        "On “{subset}”, {broken:,} of {pairs:,} pairs are broken by the dialect and {repaired:,} "
        "repaired. On this subset the paired test {0}; the headline, which uses every pair, is the "
        "result to report."
    ).format("finds a difference" if is_clear else "does not show a gap", **rows[0])
    return finding if rows[1:] else f"{finding} Tests on counts do not apply to partial scores."
