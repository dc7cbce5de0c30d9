"""The gap in each part of a metric, which for spans is each type's F1."""

from dataclasses import replace

import numpy as np

from dialectgap.analysis.chapters.output import NotApplicable, Output
from dialectgap.analysis.gap import gaps_of
from dialectgap.analysis.scored import ALL, ScoredRun, group_name
from dialectgap.analysis.scores import Scores
from dialectgap.stats.intervals import is_clear
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.metric import Metric

_FIGURES = "standard_accuracy", "variant_accuracy", "points", "low", "high", "p", "p_holm"


def span_types(scored: ScoredRun) -> Output[list[str]]:
    """Return each type's F1 and gap, the commonest first, and the types that have a clear gap.

    A type that the gold tags of either side lack has no F1 there, and is left out.
    """
    benchmark = scored.benchmark
    if not (metrics := benchmark.task.sub_metrics):
        raise NotApplicable("This needs a task with spans.")
    pairs = [(benchmark.standard[variant.standard], variant) for variant in benchmark.variants]
    parts = {group_name(name): _scores(scored, pairs, each) for name, each in metrics.items()}
    parts = {name: each for name, each in parts.items() if all(_gold_spans(each))}
    parts = dict(sorted(parts.items(), key=lambda part: -_gold_spans(part[1])[0]))
    gaps = {ALL: replace(scored.gap, p_holm=scored.gap.p), **gaps_of(parts)}
    rows = [
        {"type": name, "sources": gaps[name].sources}
        | dict(zip(("standard_spans", "variant_spans"), _gold_spans(scores), strict=True))
        | {key: getattr(gaps[name], key) for key in _FIGURES}
        for name, scores in {ALL: scored.scores, **parts}.items()
    ]
    return Output(rows, [name for name in parts if is_clear(gaps[name].p_holm)])


def _scores(scored: ScoredRun, pairs: list[tuple[Example, Variant]], metric: Metric) -> Scores:
    """Return the scores of the pairs that have a gold or a predicted span of one type."""
    both = zip(pairs, scored.scores.answers[0].tolist(), strict=True)
    counts = np.array([[*map(metric.statistics, pair, answers)] for pair, answers in both], float)
    return replace(scored.scores, metric=metric, statistics=counts[None]).at(
        counts.any(axis=(1, 2))
    )


def _gold_spans(scores: Scores) -> list[int]:
    return [int(count) for count in scores.statistics[0, :, :, 1].sum(axis=0)]
