"""How certain the gap is: in probabilities, in power, on subsets, and by the paper's tests."""

from collections.abc import Sequence

from dialectgap.analysis.chapters.output import NO_LABELS, NotApplicable, Output
from dialectgap.analysis.gap import Row, gap_values, measure_gap
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import Scores, Side
from dialectgap.stats.counts import tests_of_counts
from dialectgap.stats.intervals import Sign, count_nonzero, holm, is_clear, mean_difference, sign_of
from dialectgap.stats.power import smallest_detectable, sources_needed
from dialectgap.storage.files import digest
from dialectgap.tasks.benchmark import Benchmark

_SEED = 0
_SEEDED = "one_per_source"


def probability(scored: ScoredRun) -> Output[Sign]:
    """Return each dialect's gap in the gold label's probability, and the overall gap's sign."""
    if not scored.benchmark.task.labels:
        raise NotApplicable(NO_LABELS)
    sides = ["standard_p_gold", "variant_p_gold"]
    if lacking := int(scored.items[sides].isna().any(axis=1).sum()):
        if lacking < len(scored.items):
            raise NotApplicable(f"The system gave no probabilities for {lacking:,} of the pairs.")
        raise NotApplicable("The system gave labels without probabilities.")
    rows = []
    for name, pairs, _ in scored.by_dialect:
        by_source = scored.items.loc[pairs.items["position"]].groupby("source")[sides].mean()
        standard, variant = 100 * by_source.mean()
        estimate = mean_difference(by_source[sides[0]] - by_source[sides[1]])
        rows.append({"dialect": name, "standard": standard, "variant": variant, **vars(estimate)})
    for row, p in zip(rows, [rows[0]["p"], *holm([row["p"] for row in rows[1:]])], strict=True):
        row["p_holm"] = p
    return Output(rows, sign_of(rows[0]["low"], rows[0]["high"]))


def power(scored: ScoredRun, target: float) -> Output[None]:
    """Return the smallest gap that each dialect can detect, and the sources that `target` needs."""
    rows = [
        {
            "dialect": name,
            "sources": len(gap),
            "differ": count_nonzero(gap.observed),
            "detectable": smallest_detectable(gap.by_source),
            "target": float(target),
            "sources_needed": sources_needed(gap.by_source, target),
        }
        for name, gap in ((name, pairs.gap()) for name, pairs, _ in scored.by_dialect)
    ]
    return Output(rows, None)


def ablations(scored: ScoredRun) -> Output[bool]:
    """Return the gap on subsets (the paper's table 6), and whether any standard example repeats."""
    subsets, parallel = _subsets(scored.benchmark)
    groups = {name: scored.scores.at(subset) for name, subset in subsets.items()}
    rows = [_over_rows("standard_set", scored.standard_scores, "standard")]
    rows += [
        _over_rows(name, pairs, "variant") | gap_values(measure_gap(pairs))
        for name, pairs in {"all_variants": scored.scores, **groups}.items()
    ]
    return Output(rows, len(groups[parallel]) < len(scored.scores))


def tests(scored: ScoredRun) -> Output[bool]:
    """Test a subset without repeats in each way that applies, and tell if its gap is clear."""
    subsets, name = _subsets(scored.benchmark)
    gap = measure_gap(scored.scores.at(subsets[name]))
    made = {"paired_t": gap.p}
    if scored.scores.is_binary and gap.standard_correct is not None:
        made |= tests_of_counts(gap.pairs, round(gap.standard_correct), gap.broken, gap.repaired)
    counts = {"subset": name, "pairs": gap.pairs, "broken": gap.broken, "repaired": gap.repaired}
    rows = [{"test": test, "question": test, "p": p, **counts} for test, p in made.items()]
    return Output(rows, is_clear(gap.p))


def one_variant_per_source(benchmark: Benchmark, seed: int = _SEED) -> list[int]:
    """Return the positions of one variant for each standard example, whatever the rows' order.

    The examples of a source take the same rewrite wherever it covers them all.
    """
    ranked = sorted(
        (digest([seed, v.source, v.dialect, v.columns.get("informant"), *v.texts[:1]]), v.texts, at)
        for at, v in enumerate(benchmark.variants)
    )
    return sorted({benchmark.variants[at].standard: at for _, _, at in ranked}.values())


def _subsets(benchmark: Benchmark) -> tuple[dict[str, Sequence[int]], str]:
    """Return the named subsets, and the name of one that has no standard example twice."""
    subsets: dict[str, Sequence[int]] = {n: s for n, s in benchmark.ablations.items() if s}
    for name, subset in reversed(subsets.items()):
        if len({benchmark.variants[at].standard for at in subset}) == len(subset):
            return subsets, name
    return subsets | {_SEEDED: one_variant_per_source(benchmark)}, _SEEDED


def _over_rows(name: str, scores: Scores, side: Side) -> Row:
    [totals] = scores.totals(side)
    return {"subset": name, "n": totals.n, "correct": totals.correct, "accuracy": totals.accuracy}
