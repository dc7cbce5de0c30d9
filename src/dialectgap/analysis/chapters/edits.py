"""Is it new spellings that hurt, or new words? The paper's figure 4, measured."""

from collections import Counter
from dataclasses import asdict

import pandas as pd

from dialectgap.analysis.chapters.output import NotApplicable, Output
from dialectgap.analysis.diagnosis import Diagnosis, diagnose
from dialectgap.analysis.gap import Row, gap_values, gaps_of
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import Scores
from dialectgap.edits.alignment import KINDS, Edit, patterns
from dialectgap.edits.words import fold
from dialectgap.stats.contrasts import contrast
from dialectgap.stats.intervals import Estimate

_PATTERNS_A_DIALECT = 5
_RESPELLED, _REWORDED = "respelled_only", "reworded_only"


def _counts(scored: ScoredRun) -> pd.DataFrame:
    """Return each pair's number of edits of each kind."""
    kinds = ([edit.kind for text in texts for edit in text] for texts in scored.edits)
    counts = pd.DataFrame([list(map(each.count, KINDS)) for each in kinds], columns=list(KINDS))
    if not counts.any(axis=None):
        raise NotApplicable("No variant differs from its standard in any word.")
    return counts


def edit_mix(scored: ScoredRun) -> Output[None]:
    """Return each dialect's number of edits per pair, and the share of each kind."""
    counts, rows = _counts(scored), []
    for name, pairs, gap in scored.by_dialect:
        totals = counts.loc[pairs.items["position"]].sum()
        shares: Row = {kind: 100 * totals[kind] / max(totals.sum(), 1) for kind in KINDS}
        edits = totals.sum() / len(pairs)
        rows.append({"dialect": name, "edits": edits, **shares, **gap_values(gap)})
    return Output(rows, None)


def edit_kinds(scored: ScoredRun) -> Output[Estimate | None]:
    """Return the gap by kind of edit, and that of respelled minus that of reworded pairs."""
    pairs, has = scored.scores, _counts(scored) > 0
    respelled, reworded = has["respelling"], has.drop(columns="respelling").any(axis=1)
    chosen: dict[str, pd.Series[bool]] = {
        _RESPELLED: respelled & ~reworded,
        _REWORDED: reworded & ~respelled,
        "both": respelled & reworded,
        "unchanged": ~respelled & ~reworded,
        **{str(kind): has[kind] for kind in KINDS},
    }
    groups = {name: pairs.at(which) for name, which in chosen.items() if which.any()}
    rows = [{"kind": name, **gap_values(gap)} for name, gap in gaps_of(groups).items()]
    if _RESPELLED not in groups or _REWORDED not in groups:
        return Output(rows, None)
    return Output(rows, contrast(groups[_RESPELLED].gap(), groups[_REWORDED].gap()))


def respellings(scored: ScoredRun) -> Output[None]:
    """Return each dialect's commonest changes of letters."""
    dialects = scored.by_dialect[1:]
    rows = [row for name, pairs, _ in dialects for row in _commonest(name, pairs, scored)]
    if not rows:
        raise NotApplicable("No word was respelled.")
    return Output(rows, None)


def _commonest(dialect: str, pairs: Scores, scored: ScoredRun) -> list[Row]:
    # A rewritten sentence counts once, however many items it is part of.
    variants = scored.benchmark.variants
    distinct: set[tuple[object, Edit]] = {
        ((variants[at].source, variants[at].columns.get("informant"), text), edit)
        for at in pairs.items["position"].tolist()
        for text, edits in zip(variants[at].texts, scored.edits[at], strict=True)
        for edit in edits
        if edit.kind == "respelling"
    }
    alike = {(edit.standard, edit.variant): edit for _, edit in distinct}
    examples: dict[str, Counter[str]] = {}
    for words, times in sorted(Counter((e.standard, e.variant) for _, e in distinct).items()):
        example = " → ".join(fold(side).strip("'") for side in words)
        for pattern in patterns(alike[words]):
            examples.setdefault(pattern, Counter())[example] += times
    ranked = sorted(examples.items(), key=lambda each: (-each[1].total(), each[0]))
    return [
        {"dialect": dialect, "rank": rank, "pattern": pattern, "times": words.total()}
        | {"example": words.most_common(1)[0][0]}
        for rank, (pattern, words) in enumerate(ranked[:_PATTERNS_A_DIALECT], 1)
    ]


def causes(scored: ScoredRun) -> Output[Diagnosis]:
    """Return the edits whose undoing restored an answer, and all that `explain` found."""
    if reason := scored.benchmark.task.refusals.get("explain"):
        raise NotApplicable(f"This does not apply: {reason}")
    if not scored.gap.broken:
        raise NotApplicable("There is no pair to explain.")
    if (diagnosis := diagnose(scored)) is None:
        raise NotApplicable(
            "This needs new answers from the model: “dialectgap explain” gets them."
        )
    return Output([asdict(cause) for cause in diagnosis.effects.edits], diagnosis)
