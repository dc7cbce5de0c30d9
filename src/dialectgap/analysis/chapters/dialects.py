"""What lies behind a dialect's accuracy, and whether one dialect is harder than another."""

from itertools import combinations
from math import comb

from dialectgap.analysis.chapters.output import NotApplicable, Output
from dialectgap.analysis.gap import Gap, Row, gap_values
from dialectgap.analysis.headline import with_one_informant
from dialectgap.analysis.scored import ScoredRun, group_name
from dialectgap.analysis.scores import Scores
from dialectgap.stats.contrasts import contrast
from dialectgap.stats.intervals import holm, is_clear

_MOST_FOR_EVERY_PAIR = 10
_BY_SOURCE = ("standard_accuracy", "variant_accuracy", "points", "low", "high", "p", "p_holm")


def sentences(scored: ScoredRun) -> Output[Row]:
    """Split each dialect's shortfall into its sentences' part and its gap. Name the lowest."""
    (_, _, overall), *dialects = scored.by_dialect
    if len(dialects) < 2:
        raise NotApplicable("There is one dialect, so nothing to contrast it with.")
    rows: list[Row] = [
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
    return Output(rows, min(rows, key=lambda row: row["variant_accuracy"]))


def contrasts(scored: ScoredRun, *, shared_only: bool = False) -> Output[list[tuple[str, str]]]:
    """Return the differences between dialects' gaps, and the clear ones as (larger, smaller)."""
    dialects = sorted(scored.by_dialect[1:], key=lambda each: -each[2].points)
    if len(dialects) < 2:
        raise NotApplicable("There is one dialect, so nothing to contrast it with.")
    scores = {name: pairs for name, pairs, _ in dialects}
    names = list(scores)
    many = len(names) > _MOST_FOR_EVERY_PAIR
    chosen = [(names[0], other) for other in names[1:]] if many else combinations(names, 2)
    rows: list[Row] = []
    for first, second in chosen:
        a, b = scores[first], scores[second]
        shared = set(a.items["source"]) & set(b.items["source"])
        if shared_only:
            a, b = (each.where("source", shared) for each in (a, b))
        if len(a):
            rows.append({"first": first, "second": second} | _contrast(a, b, len(shared)))
    if not rows:
        which = f"{names[0]} and another dialect" if many else "any two dialects"
        raise NotApplicable(f"No source sentence is shared by {which}.")
    # The dialect with the largest gap was picked from the data, so all possible contrasts count.
    unmade = [None] * (comb(len(names), 2) - len(rows) if many else 0)
    for row, p in zip(rows, holm([*(row["p"] for row in rows), *unmade]), strict=False):
        row["p_holm"] = p
    clear = [(r["first"], r["second"], r["points"]) for r in rows if is_clear(r["p_holm"])]
    return Output(rows, [(a, b) if extra > 0 else (b, a) for a, b, extra in clear])


def shared_contrasts(scored: ScoredRun) -> Output[list[tuple[str, str]]]:
    """Return the `contrasts` on the sources that both dialects have."""
    return contrasts(scored, shared_only=True)


def _contrast(a: Scores, b: Scores, shared: int) -> Row:
    first, second = a.gap(), b.gap()
    return {
        "first_sources": len(first),
        "second_sources": len(second),
        "shared": shared,
        "first_gap": first.points,
        "second_gap": second.points,
        "accuracy_difference": b.figure("variant").points - a.figure("variant").points,
        **vars(contrast(first, second)),
    }


def composition(scored: ScoredRun) -> Output[list[str]]:
    """Return each dialect's informants and change types, and the dialects with one informant."""
    if "informant" not in scored.items and "change_type" not in scored.items:
        raise NotApplicable("The benchmark has no informant or change_type column.")
    rows = []
    for name, scores, gap in scored.by_dialect[1:]:
        pairs = scored.items.loc[scores.items["position"]]
        row: Row = {"pairs": gap.pairs, "sources": gap.sources, "informants": gap.informants}
        if "informant" in pairs:
            row["names"] = sorted(map(group_name, pairs["informant"].unique()))
        if "change_type" in pairs:
            row["change_types"] = pairs["change_type"].map(group_name).value_counts(normalize=True)
        rows.append({"dialect": name} | row)
    return Output(rows, with_one_informant(scored.dialect_gaps))


def pooled(scored: ScoredRun) -> Output[Gap]:
    """Return each dialect's figures with pairs weighted equally, and the overall gap."""
    rows = [
        {"dialect": name, **{k: v for k, v in gap_values(gap).items() if k not in _BY_SOURCE}}
        | {f"pooled_{side}": pairs.totals(side)[0].accuracy for side in pairs.sides}
        for name, pairs, gap in scored.by_dialect
    ]
    return Output(rows, scored.gap)
