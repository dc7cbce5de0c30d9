"""Span F1 equals seqeval's, and its intervals keep their coverage."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report, f1_score

import dialectgap
from dialectgap.analysis.gap import measure_gap
from dialectgap.analysis.scores import Scores
from dialectgap.tasks.example import Example
from dialectgap.tasks.spans import SpanTask

METRIC = SpanTask(("a", "b")).metric
TAGS = st.sampled_from(["O", "B-a", "I-a", "B-b-c", "I-b-c"])


def scores_of(golds, answers, sources):
    examples = [
        Example(texts=(), label=g, source=str(n)) for g, n in zip(golds, sources, strict=True)
    ]
    return Scores.of(METRIC, examples, answers)


@settings(max_examples=150)
@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=6), max_size=4))
def test_any_tags_get_seqevals_default_f1(sentences):
    sentences = [*sentences, [("B-a", "I-a")]]
    golds, answers = ([[both[side] for both in each] for each in sentences] for side in (0, 1))
    scores = scores_of(map(" ".join, golds), [*map(" ".join, answers)], range(len(golds)))
    assert scores.figure("standard").points == pytest.approx(100 * f1_score(golds, answers))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("team", "expected"),
    [("baseline", [70.13, 60.51, 62.17, 64.46]), ("hitz", [90.56, 78.78, 84.59, 85.58])],
)
def test_norsids_files_get_seqevals_figures(catalogue, outside_data, team, expected):
    file = outside_data / "corpora" / "norsid" / f"{team}.conll"
    results = dialectgap.evaluate(
        "xsid-no-slots", dialectgap.Predictions(file, match_by="position")
    )
    [result] = results
    dialects = (result.dialects[name].variant_accuracy for name in ("North", "Trøndersk", "West"))
    assert result.metric == "span F1"
    assert [result.standard.accuracy, *dialects] == pytest.approx(expected, abs=0.005)


def test_each_type_has_seqevals_f1_and_its_own_gap(trips, tagger):
    results = dialectgap.evaluate(trips, tagger)
    pairs, table = results.pairs(), results.analyses()["span_types"].set_index("type")
    for side in ("standard", "variant"):
        tags = (pairs[f"{side}_{name}"].str.split().tolist() for name in ("label", "prediction"))
        expected = classification_report(*tags, output_dict=True, zero_division=0)
        for name, theirs in {"city": "city", "day": "day", "All": "micro avg"}.items():
            assert table[f"{side}_accuracy"][name] == pytest.approx(
                100 * expected[theirs]["f1-score"]
            )
            assert table[f"{side}_spans"][name] == expected[theirs]["support"]
    assert table["low"]["city"] > 90
    assert table["low"]["day"] < table["points"]["day"] == 0 < table["high"]["day"]
    assert "city" in results.analyses()["span_types"].attrs["findings"]["v"]


def draw(rng, sources):
    """Return sources, golds and both sides' answers. A source's rewrites are alike in difficulty.

    An item has three places for a span. An error misses it, cuts it, mistypes it or invents one.
    """
    rewrites = rng.integers(1, 5, sources)
    difficulty = rng.uniform(0, 2, (sources, 1))
    gold = rng.choice(4, (sources, 3), p=[0.45, 0.3, 0.2, 0.05])

    def with_errors(spans, rate):
        return np.where(rng.random(spans.shape) < rate, rng.integers(0, 4, spans.shape), spans)

    names = np.repeat(np.arange(sources), rewrites)
    standard = with_errors(gold, 0.15 * difficulty)[names]
    return names, gold[names], standard, with_errors(standard, 0.15 * difficulty[names])


def gap_of(names, *sides):
    pieces = np.array(["O O", "B-a I-a", "B-b O", "B-a O"])
    gold, *answers = ([" ".join(row) for row in pieces[side].tolist()] for side in sides)
    before, after = (scores_of(gold, each, names) for each in answers)
    return measure_gap(after.paired_with(before, range(len(gold))))


def true_gap(_, gold, *answers):
    f1s = [2 * ((a == gold) & (a > 0)).sum() / ((gold > 0).sum() + (a > 0).sum()) for a in answers]
    return 100 * (f1s[0] - f1s[1])


@pytest.mark.slow
def test_the_interval_covers_the_true_gap():
    rng = np.random.default_rng(0)
    truth = true_gap(*draw(rng, 400_000))
    gaps = [gap_of(*draw(rng, 100)) for _ in range(1000)]
    assert 0.93 <= np.mean([gap.low <= truth <= gap.high for gap in gaps]) <= 0.97
