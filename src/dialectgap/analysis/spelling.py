"""Is it new spellings that hurt, or new words? The paper's figure 4, measured."""

from collections import Counter
from typing import get_args

import pandas as pd

from dialectgap.analysis.conclusion import listed
from dialectgap.analysis.contrasts import contrast
from dialectgap.analysis.gap import measure_gap
from dialectgap.analysis.subject import (
    ACCURACIES,
    DIALECT,
    GAP,
    P_HOLM,
    PAIRS,
    Analysis,
    Filling,
    Subject,
    Unfillable,
    differences,
    in_words,
    is_clear,
)
from dialectgap.analysis.table import Column, Row, gap_row
from dialectgap.edits.alignment import Edit, Kind, fold, patterns
from dialectgap.stats.intervals import holm

KINDS: tuple[Kind, ...] = get_args(Kind)

_PATTERNS_A_DIALECT = 5
_RESPELLED, _REWORDED = "Respelled only", "Reworded only"


def _counts(subject: Subject) -> pd.DataFrame:
    """Return each pair's number of edits of each kind."""
    kinds = ([edit.kind for text in texts for edit in text] for texts in subject.edits)
    counts = pd.DataFrame([list(map(each.count, KINDS)) for each in kinds], columns=list(KINDS))
    if not counts.any(axis=None):
        raise Unfillable("No variant differs from its standard in any word.")
    return counts


def _mix(subject: Subject) -> Filling:
    counts = _counts(subject)
    rows = []
    for name, pairs, gap in subject.by_dialect():
        totals = counts.loc[pairs.index].sum()
        shares: Row = {kind: 100 * totals[kind] / max(totals.sum(), 1) for kind in KINDS}
        rows.append({"dialect": name, "edits": totals.sum() / len(pairs), **shares, **gap_row(gap)})
    finding = f"{rows[0]['respelling']:.0f}% of the edits are respellings"
    if len(edited := [row for row in rows[1:] if row["edits"]]) > 1:
        least, *_, most = sorted(edited, key=lambda row: row["respelling"])
        ends = (f"{row['respelling']:.0f}% in {row['dialect']}" for row in (least, most))
        finding += f", from {' to '.join(ends)}"
    headings = "Respelled", "Replaced", "Inserted", "Deleted"
    shown = Column("edits", "Edits a pair"), *map(Column, KINDS, headings)
    return Filling(f"{finding}.", rows, (DIALECT, *shown, GAP[0]))


def _kinds(subject: Subject) -> Filling:
    pairs, has = subject.pairs, _counts(subject) > 0
    respelled, reworded = has["respelling"], has.drop(columns="respelling").any(axis=1)
    chosen = {
        _RESPELLED: respelled & ~reworded,
        _REWORDED: reworded & ~respelled,
        "Both": respelled & reworded,
        "No word changed": ~respelled & ~reworded,
        **{f"Any {kind}": has[kind] for kind in KINDS},
    }
    groups = {name: pairs[which] for name, which in chosen.items() if which.any()}
    rows = [{"kind": name, **gap_row(measure_gap(group))} for name, group in groups.items()]
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p_holm"] = p
    finding = "Spelling and wording cannot be contrasted: that needs pairs with only one of each."
    if _RESPELLED in groups and _REWORDED in groups:
        extra = contrast(differences(groups[_RESPELLED]), differences(groups[_REWORDED]))
        verdict = "Neither respelled nor reworded pairs are shown to have the larger gap"
        if is_clear(extra.p):
            verdict = f"{'Respelled' if extra.points > 0 else 'Reworded'} pairs have the larger gap"
        finding = (
            f"{verdict}: the gap of pairs that were only respelled, less that of pairs only "
            f"reworded, is {in_words(extra)}."
        )
    return Filling(
        finding, rows, (Column("kind", "Edits", "text"), *ACCURACIES, *GAP, P_HOLM, PAIRS)
    )


def _respellings(subject: Subject) -> Filling:
    dialects = subject.by_dialect()[1:]
    blocks = [_commonest(name, pairs, subject) for name, pairs, _ in dialects]
    rows = [row for block in blocks for row in block]
    if not rows:
        raise Unfillable("No word was respelled.")
    firsts = [f"{block[0]['pattern']} in {block[0]['dialect']}" for block in blocks if block]
    columns = (
        DIALECT,
        Column("pattern", "Change", "text"),
        Column("times", "Times", "count"),
        Column("example", "Example", "text"),
    )
    return Filling(f"The commonest: {listed(firsts)}.", rows, columns, 5 * _PATTERNS_A_DIALECT)


def _commonest(dialect: str, pairs: pd.DataFrame, subject: Subject) -> list[Row]:
    # A rewritten sentence counts once, however many items it is part of.
    variants = subject.benchmark.variants
    distinct: set[tuple[object, Edit]] = {
        ((variants[at].source, variants[at].columns.get("informant"), text), edit)
        for at in pairs.index
        for text, edits in zip(variants[at].texts, subject.edits[at], strict=True)
        for edit in edits
        if edit.kind == "respelling"
    }
    alike = {(edit.standard, edit.variant): edit for _, edit in distinct}
    examples: dict[str, Counter[str]] = {}
    for words, times in sorted(Counter((e.standard, e.variant) for _, e in distinct).items()):
        for pattern in patterns(alike[words]):
            examples.setdefault(pattern, Counter())[" → ".join(map(fold, words))] += times
    ranked = sorted(examples.items(), key=lambda each: (-each[1].total(), each[0]))
    return [
        {"dialect": dialect, "rank": rank, "pattern": pattern, "times": words.total()}
        | {"example": words.most_common(1)[0][0]}
        for rank, (pattern, words) in enumerate(ranked[:_PATTERNS_A_DIALECT], 1)
    ]


EDIT_MIX = Analysis(
    "edit_mix",
    "How each dialect departs from the standard",
    "Each pair is aligned word by word. A word is respelled if most of its letters stay, and "
    "replaced if not, so a new ending counts as a respelling too. The four kinds are shares (%) "
    "of a dialect's edits.",
    _mix,
)
EDIT_KINDS = Analysis(
    "edit_kinds",
    "The gap by kind of edit",
    "Rewording is any replacement, insertion or deletion. A pair falls in one of the first rows, "
    "and in every “Any” row that fits it. Kinds go with dialects and with the number of edits, so "
    "this describes the pairs and does not isolate a cause.",
    _kinds,
)
RESPELLINGS = Analysis(
    "respellings",
    "The commonest respellings",
    "Occurrences in the rewritten sentences, however many items each is part of. Ø is nothing, "
    "… the rest of the word, _ a space.",
    _respellings,
)
