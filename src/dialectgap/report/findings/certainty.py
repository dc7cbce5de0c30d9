"""The findings on how certain the gap is."""

from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ScoredRun
from dialectgap.errors import counted
from dialectgap.report.document import interval_chart
from dialectgap.report.findings.finding import (
    DIALECT,
    HOLM_P,
    SOURCES,
    Finding,
    finding,
    gap_columns,
    renamed,
)
from dialectgap.report.phrases import in_words, points
from dialectgap.report.table import Column
from dialectgap.report.words import Words
from dialectgap.stats.intervals import Sign

_SUBSETS = {
    "standard_set": "Standard set",
    "all_variants": "All variants",
    "one_per_source": "One variant a source",
}
_TESTS = {
    "paired_t": ("Paired t over sources", "Is there a gap? Each source counts once."),
    "mcnemar": ("Exact McNemar", "Is there a gap, if pairs are independent?"),
    "two_samples": ("Chi-square, two samples", "Do the totals differ, pairing aside?"),
    "association": ("Chi-square, association", "Do the same items score on both sides?"),
}


@finding("The label's probability")
def probability(rows: list[Row], sign: Sign, scored: ScoredRun, words: Words) -> Finding:
    verdict = "No clear change in the right label's probability"
    if direction := {Sign.POSITIVE: "less", Sign.NEGATIVE: "more"}.get(sign):
        verdict = f"The right label is {direction} probable"
    text = f"{verdict} in dialect: the gap is {in_words(rows[0])}."
    note = (
        "The mean probability (%) that the system gives the right label. It moves before an answer "
        "flips, so it shows smaller effects than the answers do. A dialect's p is Holm-corrected."
    )
    sides = words.sides(rows, ("standard", "variant"))
    gaps = {row["dialect"]: row for row in rows}
    chart = interval_chart({"": gaps}, "Gap in probability points, with its 95% interval")
    return Finding(text, note, rows, [DIALECT, *sides, *words.gap_columns(), HOLM_P], chart=chart)


@finding("What this sample can detect")
def power(rows: list[Row], _: None, scored: ScoredRun, words: Words) -> Finding:
    whole, size = rows[0], rows[0]["detectable"]
    can = f"a gap of {size:.1f} points" if size else "no gap, however large,"
    target = f"{whole['target']:g}-point gap"
    text = (
        f"With {counted(whole['sources'], 'source')} a sample finds {can} 4 times in 5. "
        f"A {target} needs about {whole['sources_needed']:,} sources."
    )
    note = (
        "The smallest true gap that the 95% interval would tell from zero in 4 samples of 5, for "
        "one test on its own. It assumes sources that differ as these do, so it is rough where few "
        "differ."
    )
    columns = [DIALECT, SOURCES, Column("differ", "That differ", "count")]
    columns.append(Column("detectable", "Smallest gap"))
    columns.append(Column("sources_needed", f"Sources for a {target}", "count"))
    return Finding(text, note, rows, columns)


@finding("Without repeated sentences")
def ablations(rows: list[Row], has_repeats: bool, scored: ScoredRun, words: Words) -> Finding:
    text = "Each standard example has one variant already, so nothing is left out."
    if has_repeats:
        gaps = [row["points"] for row in rows[1:]]
        text = f"The gap runs from {points(min(gaps))} to {points(max(gaps))} points."
    note = (
        f"Raw is {scored.metric} over rows, as papers report it. The other figures pair those rows "
        "with their standard originals, and count each source once."
    )
    columns = [Column("subset", "Subset", "text"), Column("n", "Rows", "count")]
    columns.append(Column("accuracy", "Raw"))
    return Finding(
        text, note, renamed(rows, "subset", _SUBSETS), [*columns, *gap_columns(rows, words)]
    )


@finding("Tests of the same pairs")
def tests(rows: list[Row], is_clear: bool, scored: ScoredRun, words: Words) -> Finding:
    rows = renamed(rows, "subset", _SUBSETS)
    for row in rows:
        row["test"], row["question"] = _TESTS[row["test"]]
    text = (
        "On “{subset}”, {broken:,} of {pairs:,} pairs are broken by the dialect and {repaired:,} "
        "repaired. On this subset the paired test {0}; the headline, which uses every pair, is the "
        "result to report."
    ).format("finds a difference" if is_clear else "does not show a gap", **rows[0])
    text += "" if rows[1:] else " Tests on counts do not apply to partial scores."
    note = (
        "The chi-square tests (with Yates's correction) are for replication. The one of "
        "association is not a test of the gap: it is significant for any consistent system, even "
        "with a gap of zero."
    ) * bool(rows[1:])
    columns = [Column("test", "Test", "text"), Column("question", "What it asks", "text")]
    return Finding(text, note, rows, [*columns, Column("p", "p", "p")])
