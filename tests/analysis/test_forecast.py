"""A result on simulated variants is a forecast, and nothing draws a verdict from it."""

from dataclasses import replace
from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError
from dialectgap.data.catalogue import load_benchmark


@pytest.fixture
def simulated(write_set):
    write_set(["a", "b"] * 100, change_type=["simulated"] * 200, dialect=["x", "y"] * 100)
    Path("b.toml").write_text(
        'format = 2\nstandard = { file = "s.csv" }\nvariants = [{ file = "v.csv" }]\n'
        'simulation = { like = "pairs", seed = 0, learned = [] }'
    )
    return load_benchmark("b.toml")


@pytest.fixture
def system(sentences):
    golds = {text.replace(" ", ""): n for n, text in enumerate(sentences)}

    def answer(text):
        n = golds[text.replace("h", "").replace(" ", "")]
        return "ab"[(n + ("h" in text and n % 5 == 0)) % 2]

    return answer


def test_the_range_is_wider_than_a_measurements_and_there_is_no_test(simulated, system):
    [result] = dialectgap.evaluate(simulated, system, out="forecast")
    [real] = dialectgap.evaluate(replace(simulated, simulation=None), system, out="real")
    assert (result.verdict, real.verdict, real.forecast) == ("forecast", "worse", None)
    assert result.forecast == {"points": 20, "low": result.gap.low, "high": result.gap.high}
    for own, measured in [(result.gap, real.gap), (result.dialects["x"], real.dialects["x"])]:
        assert own.low < measured.low and own.high > measured.high and own.p is None
    assert "variants:simulated" in result.signature


@pytest.mark.slow
def test_nothing_decides_or_ranks_by_it(cli, simulated, system):
    results = dialectgap.evaluate(simulated, system, out="runs/a")
    dialectgap.evaluate(simulated, lambda text: system(text.replace("h", "")), out="runs/b")
    for refused in (
        lambda: results.gate(max_gap=100),
        lambda: results.gate(min_accuracy=1),
        lambda: dialectgap.leaderboard("runs"),
        lambda: dialectgap.read_benchmark("s.csv", "v.csv"),
        lambda: dialectgap.evaluate(simulated, system, no_labels=True),
        lambda: dialectgap.adapt(simulated, out="fix"),
    ):
        with pytest.raises(InputError, match="simulated"):
            refused()
    [compared] = dialectgap.compare("runs/a", "runs/b")
    assert (compared.gap.points, compared.gap.p) == (-20, None)
    said = cli("report", "runs/a", "runs/b").out + Path("report/report.html").read_text()
    assert "Forecast" in said
    for claim in ("unlikely to be chance", "clearly worse", "does worse", "better system"):
        assert claim not in said
