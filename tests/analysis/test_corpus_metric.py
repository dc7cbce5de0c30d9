"""A metric that is no mean over items needs only `statistics` and `aggregate`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from dialectgap import Results
from dialectgap.analysis.gap import measure_gap
from dialectgap.analysis.scores import Scores
from dialectgap.runs.records import Attempt, Manifest, Prediction, SystemCard
from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.metric import Metric


class F1OfYes(Metric):
    def statistics(self, reference, answer):
        gold, said = reference.label == "yes", answer == "yes"
        return 2 * (gold and said), gold + said

    def aggregate(self, sums):
        return np.divide(
            sums[..., 0], sums[..., 1], out=np.ones(sums.shape[:-1]), where=sums[..., 1] > 0
        )


@dataclass(frozen=True)
class Detection(LabelTask):
    metric = F1OfYes("F1 of yes")


def draw(rng, sources, error=0.1, extra=0.08):
    """Return sources, golds and both sides' answers. A source's items are alike in difficulty."""
    names = np.repeat(np.arange(sources), rng.integers(1, 5, sources))
    difficulty = rng.uniform(0, 2, sources)[names]
    gold = rng.random(len(names)) < 0.4
    standard = gold ^ (rng.random(len(names)) < error * difficulty)
    return names, gold, standard, standard ^ (rng.random(len(names)) < extra * difficulty)


def words(truths):
    return ["yes" if each else "no" for each in truths]


def gap_of(names, gold, standard, variant):
    examples = [
        Example(texts=(), label=y, source=str(n)) for n, y in zip(names, words(gold), strict=True)
    ]
    before, after = (Scores.of(Detection.metric, examples, words(a)) for a in (standard, variant))
    return measure_gap(after.paired_with(before, range(len(examples))))


def true_gap(gold, standard, variant):
    return 100 * (f1_score(gold, standard) - f1_score(gold, variant))


def test_the_interval_is_the_jackknife_over_sources():
    names, *sides = sample = draw(np.random.default_rng(0), 80, extra=0.25)
    without = [true_gap(*(side[names != n] for side in sides)) for n in range(80)]
    gap = gap_of(*sample)
    assert gap.points == pytest.approx(true_gap(*sides))
    assert gap.high - gap.points == pytest.approx(1.9905 * np.sqrt(79 * np.var(without)), rel=1e-4)


@pytest.mark.slow
def test_the_interval_covers_the_true_gap():
    rng = np.random.default_rng(1)
    truth = true_gap(*draw(rng, 400_000)[1:])
    gaps = [gap_of(*draw(rng, 200)) for _ in range(600)]
    assert 0.93 <= np.mean([gap.low <= truth <= gap.high for gap in gaps]) <= 0.97


def test_two_sources_that_differ_are_too_few_although_every_pseudo_value_does():
    names, gold, standard, _ = draw(np.random.default_rng(2), 30)
    gap = gap_of(names, gold, standard, standard ^ (names < 2))
    assert gap.points > 0
    assert (gap.low, gap.p) == (None, None)


def test_a_task_with_such_a_metric_gets_every_result():
    names, gold, before, after = draw(np.random.default_rng(3), 60)
    rows = [{"label": y, "source": str(n)} for n, y in zip(names, words(gold), strict=True)]
    standard = [Example(texts=(f"house {n}",), **row) for n, row in enumerate(rows)]
    variants = [
        Variant(texts=(f"hoose {n}",), dialect="NS"[n % 2], standard=n, **row)
        for n, row in enumerate(rows)
    ]
    task = Detection(("text",), ("no", "yes"))
    benchmark = Benchmark(name="set", task=task, standard=tuple(standard), variants=tuple(variants))
    answers = zip(benchmark.examples(), words([*before, *after]), strict=True)
    manifest = Manifest(system=SystemCard("mine", {}), task=task, sittings=(Attempt("", ""),))
    predictions = {e.item: Prediction.of(e.item, answer) for e, answer in answers}
    results = Results([Run(Path(), Path(), manifest, {"set": benchmark}, predictions)])

    [result] = results
    assert result.metric == "F1 of yes"
    assert result.variant.accuracy == pytest.approx(100 * f1_score(gold, after))
    north = true_gap(gold[::2], before[::2], after[::2])
    assert result.dialects["N"].points == pytest.approx(north)
    assert results.gate(max_gap=50)
    assert results.analyses()["by_dialect"]["points"][1] == pytest.approx(north)
