"""What stands behind a dialect's accuracy: its sentences, its informants and their changes."""

import pandas as pd

from dialectgap.analysis.conclusion import informant_notes, listed
from dialectgap.analysis.subject import (
    DIALECT,
    INTERVAL,
    PAIRS,
    Analysis,
    Filling,
    Subject,
    Unfillable,
    in_words,
    is_clear,
    row_name,
)
from dialectgap.analysis.table import Column, gap_row
from dialectgap.errors import counted

_MOST_NAMES = 12
_BY_SOURCE = ("standard_accuracy", "variant_accuracy", "points", "low", "high", "p", "p_holm")


def _pooled(subject: Subject) -> Filling:
    rows = [
        {"dialect": name, **{k: v for k, v in gap_row(gap).items() if k not in _BY_SOURCE}}
        | {"pooled_standard": 100 * gap.standard_correct / gap.pairs}
        | {"pooled_variant": 100 * gap.variant_correct / gap.pairs}
        for name, _, gap in subject.by_dialect()
    ]
    whole = subject.by_dialect()[0][2]
    finding = (
        f"The dialect breaks {whole.broken:,} of {counted(whole.pairs, 'pair')} and repairs "
        f"{whole.repaired:,}: a gap of {in_words(whole.pooled)}."
    )
    if abs(whole.points - whole.pooled.points) >= 0.05:
        finding += (
            f" The headline, {in_words(whole)}, differs because it counts each source sentence "
            "once, however often it was rewritten."
        )
    columns = (
        DIALECT,
        Column("pooled_standard", "Standard"),
        Column("pooled_variant", "Variant"),
        Column("pooled_points", "Gap"),
        Column("pooled_", "95% interval", "interval"),
        Column("broken", "Broken", "count"),
        Column("repaired", "Repaired", "count"),
    )
    return Filling(finding, rows, columns)


def _sentences(subject: Subject) -> Filling:
    (_, _, overall), *dialects = subject.by_dialect()
    if len(dialects) < 2:
        raise Unfillable("There is one dialect, so no other has easier or harder sentences.")
    rows = [
        {
            "dialect": name,
            "overall_accuracy": overall.standard_accuracy,
            "standard_accuracy": gap.standard_accuracy,
            "variant_accuracy": gap.variant_accuracy,
            "shortfall": overall.standard_accuracy - gap.variant_accuracy,
            "from_sentences": overall.standard_accuracy - gap.standard_accuracy,
            "points": gap.points,
            "low": gap.low,
            "high": gap.high,
        }
        for name, _, gap in dialects
    ]
    name, _, lowest = min(dialects, key=lambda each: each[2].variant_accuracy)
    sentences = overall.standard_accuracy - lowest.standard_accuracy
    originals = (
        f"{name} scores lowest, {lowest.variant_accuracy:.1f}%, and the same sentences in the "
        f"standard score {lowest.standard_accuracy:.1f}%"
    )
    if abs(sentences) < 0.05:
        share = "like all the standard sentences: the dialect's part is"
    else:
        share = (
            f"against {overall.standard_accuracy:.1f}% for all standard sentences. So its "
            f"sentences {'cost' if sentences > 0 else 'gain'} it {abs(sentences):.1f} points, "
            "and the dialect's part is"
        )
    columns = (
        DIALECT,
        Column("from_sentences", "From sentences"),
        Column("points", "From dialect"),
        INTERVAL,
        Column("shortfall", "Shortfall"),
        Column("standard_accuracy", "Standard"),
        Column("variant_accuracy", "Variant"),
    )
    doubt = ", which may be zero" if lowest.p is not None and not is_clear(lowest.p) else ""
    return Filling(f"{originals}, {share} {in_words(lowest)}{doubt}.", rows, columns)


def _composition(subject: Subject) -> Filling:
    dialects = subject.by_dialect()[1:]
    known = [name for name in ("informant", "change_type") if name in subject.pairs]
    if not known:
        raise Unfillable("The benchmark has no informant column and no change_type column.")
    rows = [
        {"dialect": name, "pairs": gap.pairs, "sources": gap.sources, "informants": gap.informants}
        | ({"names": _names(pairs)} if "informant" in known else {})
        | ({"change_types": _mix(pairs)} if "change_type" in known else {})
        for name, pairs, gap in dialects
    ]
    columns = [DIALECT, PAIRS, Column("sources", "Sources", "count")]
    if "informant" in known:
        columns += [Column("informants", "Informants", "count"), Column("names", "Ids", "text")]
    if "change_type" in known:
        columns.append(Column("change_types", "Change types", "text"))
    usual = "Pairing does not separate a dialect from those who wrote it, or from their register."
    return Filling(" ".join(informant_notes(subject.result.dialects)) or usual, rows, columns)


def _names(pairs: pd.DataFrame) -> str:
    names = sorted(map(row_name, pairs["informant"].unique()))
    return ", ".join(names[:_MOST_NAMES] + ["…"] * (len(names) > _MOST_NAMES))


def _mix(pairs: pd.DataFrame) -> str:
    shares = pairs["change_type"].map(row_name).value_counts(normalize=True)
    return listed([f"{name} {share:.0%}" for name, share in shares.items()])


POOLED = Analysis(
    "pooled",
    "By dialect, with every pair weighted equally",
    "These are raw accuracies (%), as papers report them. A sentence that many informants rewrote "
    "counts many times, and the interval is cluster-robust over sources.",
    _pooled,
)
SENTENCES = Analysis(
    "sentences",
    "The sentences or the dialect?",
    "Where dialects rewrite different sentences, a low accuracy may only mean hard sentences. "
    "The shortfall is how far a dialect's accuracy lies below the standard accuracy over all "
    "pairs. It is the sum of two parts: what its sentences already lose in the standard, and the "
    "dialect's own gap.",
    _sentences,
)
COMPOSITION = Analysis(
    "composition",
    "Who wrote each dialect, and how",
    "Change types are the benchmark's own, as shares of the dialect's pairs.",
    _composition,
)
