"""Analyses know only the task's scores, and those need not be 0 or 1."""

import pytest

import dialectgap
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.metric import MeanScore


@pytest.fixture
def half_marks(monkeypatch, write_table):
    """Return 60 pairs labelled "a", on a task that gives a wrong label half a mark."""
    metric = MeanScore("marks", lambda example, answer: 1 if answer == example.label else 0.5)
    monkeypatch.setattr(LabelTask, "metric", metric)
    for name in ("standard", "variant"):
        rows = [(n, f"{name} {n}", "ab"[n % 2]) for n in range(60)]
        write_table(f"{name}.csv", ("id", "text", "label"), *rows)
    return dialectgap.read_benchmark("standard.csv", "variant.csv")


def wrong_below(limit):
    def system(text):
        side, number = text.split()
        return "ab"[(int(number) + (side == "variant" and int(number) < limit)) % 2]

    return system


def test_the_gap_and_a_comparison_keep_fractions(half_marks):
    a, b = (dialectgap.evaluate(half_marks, wrong_below(n), out=f"run{n}") for n in (15, 3))
    assert (a[0].variant.correct, a[0].gap.points) == (52.5, pytest.approx(12.5))
    assert a.pairs().variant_correct.min() == 0.5
    assert dialectgap.compare(a, b)[0].gap.points == pytest.approx(-10)
    assert dialectgap.write_report(a).is_file()
