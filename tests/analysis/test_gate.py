import json

import pytest

from dialectgap import Predictions, evaluate
from dialectgap.report.gate import Gate
from dialectgap.report.results import headlines_of


@pytest.fixture
def files(write_table):
    """Return the arguments of `evaluate` for sources that are right unless broken or hard."""

    def write(sources, broken=0, hard=0):
        labels = ("yes", "no")
        rows = {side: [(n, f"{side} {n}", labels[n % 2]) for n in range(sources)] for side in "sv"}
        wrong = {"s": hard, "v": hard + broken}
        answers = [(t, labels[(n + (n < wrong[s])) % 2]) for s in "sv" for n, t, _ in rows[s]]
        return [
            *("evaluate", "--standard", write_table("s.tsv", ("id", "text", "label"), *rows["s"])),
            *("--predictions", write_table("p.tsv", ("text", "prediction"), *answers)),
            *("--variant", write_table("v.tsv", ("id", "text", "label"), *rows["v"])),
        ]

    return write


@pytest.mark.parametrize(
    ("limit", "outcome"),
    [
        (6.72, "passed"),
        (6.70, "sample_too_small"),
        (1.56, "sample_too_small"),
        (1.54, "proven_gap"),
        (0, "proven_gap"),
    ],
)
def test_the_reference_interval_decides_the_gate(reference, limit, outcome):
    results = evaluate("xnlivar-eu", Predictions(reference))  # 4.13 [1.55, 6.71]
    verdict = Gate(max_gap=limit).judge(headlines_of(results))
    assert [check.outcome for check in verdict.checks] == [outcome]
    assert verdict.passed == (outcome == "passed")


def test_a_proven_gap_exits_3_after_the_results(cli, files):
    outcome = cli(*files(100, broken=40), "--max-gap", 5, "--min-accuracy", 60)
    assert outcome.code == 3
    failure, success = outcome.out.splitlines()[-2:]
    assert failure.startswith("FAIL") and "The gap is proven" in failure
    assert success.startswith("PASS") and "Variant accuracy, 60.00%" in success


def test_a_small_gap_in_a_large_sample_passes(cli, files):
    gate = cli(*files(400, broken=2), "--max-gap", 3, "--min-accuracy", 90, "--json").json["gate"]
    assert gate["passed"]
    assert [check["option"] for check in gate["checks"]] == ["max_gap", "min_accuracy"]


def test_no_gap_in_a_tiny_sample_does_not_pass(cli, files):
    outcome = cli(*files(8), "--max-gap", 50, "--json")
    [check] = json.loads(outcome.out)["gate"]["checks"]
    assert (outcome.code, check["outcome"], check["value"]) == (3, "sample_too_small", None)
    assert "too small to tell" in outcome.err


def test_a_benchmark_without_variants_has_accuracy_but_cannot_pass_on_its_gap(cli, files):
    standard_only = files(100, hard=10)[:-2]
    assert cli(*standard_only, "--min-accuracy", 90).code == 0
    assert cli(*standard_only, "--min-accuracy", 91).code == 3
    assert cli(*standard_only, "--max-gap", 100).code == 3


def test_a_gap_that_could_not_be_measured_does_not_pass():
    results = evaluate("sample", lambda premise, hypothesis: "neutral")
    assert [check.outcome for check in Gate(max_gap=50).judge(headlines_of(results)).checks] == [
        "nothing_measured"
    ]


def test_a_useless_system_has_no_gap_and_fails_on_accuracy(cli, files):
    arguments = [*files(200, hard=100), "--max-gap", 5]
    alone = cli(*arguments)
    assert alone.code == 0
    assert "Add --min-accuracy" in alone.err
    assert cli(*arguments, "--min-accuracy", 70).code == 3


@pytest.mark.parametrize(
    "limit", ["--max-gap=-1", "--max-gap=nan", "--min-accuracy=0.7", "--min-accuracy=nan"]
)
def test_a_senseless_limit_is_refused_before_any_work(cli, files, tmp_path, limit):
    outcome = cli(*files(8), limit, "--out", "run")
    assert outcome.code == 2
    assert limit.partition("=")[0] + " is in" in outcome.err
    assert not (tmp_path / "run").exists()
