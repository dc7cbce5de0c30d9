import json
import random
import zlib
from pathlib import Path

import pandas as pd
import pytest

from dialectgap import (
    DialectgapError,
    InputError,
    Predictions,
    evaluate,
    import_logs,
    read_benchmark,
)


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
        (0, "sample_too_small"),
    ],
)
@pytest.mark.slow
def test_the_reference_interval_decides_the_gate(reference, limit, outcome):
    results = evaluate("xnlivar-eu", Predictions(reference))  # [1.55, 6.71]; by pair, [-0.4, 5.3]
    verdict = results.gate(max_gap=limit)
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
    assert [check.outcome for check in results.gate(max_gap=50).checks] == ["nothing_measured"]


def test_a_useless_system_fails_although_it_has_no_gap(cli, files):
    outcome = cli(*files(200, hard=100), "--max-gap", 5)
    assert (outcome.code, "not clearly above chance" in outcome.out) == (3, True)


@pytest.mark.parametrize(
    "limit", ["--max-gap=-1", "--max-gap=nan", "--min-accuracy=0.7", "--min-accuracy=nan"]
)
def test_a_senseless_limit_is_refused_before_any_work(cli, files, tmp_path, limit):
    outcome = cli(*files(8), limit, "--out", "run")
    assert outcome.code == 2
    assert limit.partition("=")[0] + " is in" in outcome.err
    assert not (tmp_path / "run").exists()


@pytest.fixture
def results():
    """A system that is always right, except on 30% of the sentences of a small dialect."""
    texts = [f"{'yes' if n % 2 else 'no'} says number {n} of {n * 7919}" for n in range(400)]
    standard = pd.DataFrame({"id": range(400), "text": texts, "label": ["no", "yes"] * 200})
    large, small = standard.assign(text=[f"{text} eh" for text in texts]), standard[:60].copy()
    small["text"] += [" hard"] * 18 + [" easy"] * 42
    benchmark = read_benchmark(standard, {"Large": large, "Small": small})
    return evaluate(benchmark, lambda t: None if "hard" in t else t.split()[0], out="run")


def test_a_gate_in_python_is_false_when_it_fails(results):
    assert results.gate(max_gap=45, min_accuracy=90)
    assert not results.gate(max_gap=1)
    assert str(results.gate(max_gap=1)).startswith("FAIL")
    with pytest.raises(InputError, match="needs a limit"):
        results.gate()


def test_a_small_dialect_cannot_hide_in_the_total(results, cli, tmp_path):
    decision = results.gate(max_gap=7, min_accuracy=90, dialects=True)
    failed = {(c.dialect, c.outcome) for c in decision.checks if c.outcome != "passed"}
    assert failed == {("Small", "proven_gap"), ("Small", "low_accuracy")}
    files = set(tmp_path.rglob("*"))
    outcome = cli("gate", "run", "--max-gap", 7)
    assert (outcome.code, "FAIL standard · Small" in outcome.out) == (3, True)
    assert set(tmp_path.rglob("*")) == files
    assert cli("gate", "run").code == cli("gate", "run", "--gate-dialects").code == 2


def test_a_dialect_that_is_only_uncertain_fails_only_on_request(results):
    small = results[0].dialects["Small"]
    assert small.low < 30 < small.high
    assert results.gate(max_gap=30)
    assert not results.gate(max_gap=30, dialects=True)


def quiz(options):
    """Questions with these numbers of options, whose dialect side differs by one word."""
    draw = random.Random(0)
    rows = [
        {"id": n, "question": f"What is q{n * 7919}?", "answer": draw.choice("ABCDEF"[:size])}
        | {letter: f"{letter.lower()}{n}" for letter in "ABCDEF"[:size]}
        for n, size in enumerate(options)
    ]
    standard = pd.DataFrame(rows)
    variant = standard.assign(question=standard["question"].str.replace("What", "Whit"))
    return read_benchmark(standard, {"Scots": variant}, task="choice")


@pytest.mark.parametrize("options", [[4] * 600, [2, 6] * 600], ids=["four", "two or six"])
def test_a_system_that_guesses_alike_on_both_sides_does_not_pass(options):
    def guess(question, options):
        return zlib.crc32(options[0].encode()) // 7 % len(options)

    results = evaluate(quiz(options), guess)
    assert results[0].gap.points == 0
    assert [check.outcome for check in results.gate(max_gap=5).checks] == ["at_chance"]


def test_a_weak_system_that_is_above_chance_passes():
    benchmark = quiz([4] * 600)
    golds = {example.texts[1]: example.label for example in benchmark.standard}

    def knows_a_fifth(question, options):
        n = int(options[0][1:])
        return golds[options[0]] if n % 5 == 0 else n % 4

    assert evaluate(benchmark, knows_a_fifth).gate(max_gap=5)


@pytest.mark.parametrize(("right_in_eight", "outcome"), [(2, "at_chance"), (4, "passed")])
def test_imported_scores_are_held_to_chance_too(write_table, right_in_eight, outcome):
    rows = [(f"q{n}", "ABCD"[n % 4], int(n // 4 % 8 < right_in_eight)) for n in range(640)]
    logs = [write_table(name, ("id", "label", "score"), *rows) for name in ("s.csv", "v.csv")]
    decision = import_logs(logs[0], logs[1:], out="run").gate(max_gap=5)
    assert [check.outcome for check in decision.checks] == [outcome]


def test_the_report_does_not_advise_a_gate_that_a_guesser_would_fail(cli):
    evaluate(quiz([4] * 600), lambda question, options: int(options[0][1:]) % 4, out="run")
    page = Path(cli("report", "run", "--json").json["report"]).read_text(encoding="utf-8")
    assert ("Check the model" in page, "--max-gap" in page) == (True, False)


@pytest.mark.parametrize(
    ("sides", "code"), [("standard north south", 0), ("standard north", 3), ("north south", 3)]
)
def test_predictions_that_leave_out_a_side_pass_no_gate(cli, write_table, sides, code):
    golds, header = ["a", "b"] * 200, ("id", "text", "label")
    command = ["evaluate", "--match-by", "position", "--out", "run"]
    for side in ("standard", "north", "south"):
        table = write_table(
            f"{side}.csv", header, *((n, f"{side} {n}", g) for n, g in enumerate(golds))
        )
        command += ["--standard" if side == "standard" else "--variant", table]
    answers = write_table("p.csv", ("prediction",), *zip(golds))
    command += [f"--predictions={side}={answers}" for side in sides.split()]
    limits = "--min-accuracy", 90, "--gate-dialects"
    assert cli(*command, *limits).code == cli("gate", "run", *limits).code == code


@pytest.mark.parametrize("fault", ["function", "table", "other system"])
def test_a_run_passes_no_gate_while_its_latest_evaluation_has_failed(
    cli, write_set, sentences, fault
):
    write_set(["a", "b"] * 150)
    benchmark, answers = read_benchmark("s.csv", "v.csv"), ["a", "b"]

    def system(text):
        return answers[sentences.index(text.replace("h", "")) % 2]

    assert evaluate(benchmark, system, out="run").gate(max_gap=2)
    answers.clear()
    if fault == "table":
        assert cli("evaluate", "--standard", "absent.csv", "--out", "run").code == 2
    else:
        with pytest.raises(DialectgapError):
            evaluate(benchmark, system if fault == "function" else str.lower, out="run")
    for command in ("gate", "report"):
        outcome = cli(command, "run", "--max-gap", 2)
        assert (outcome.code, "earlier one's" in outcome.err) == (1, True)
    assert cli("report", "run").code == 0

    assert evaluate(benchmark, system, out="run", reuse=True).gate(max_gap=2)
    assert cli("gate", "run", "--max-gap", 2).code == 0


def test_a_failed_import_does_not_leave_the_earlier_one_to_pass(cli, write_table):
    rows = [(f"q{n}", "ABCD"[n % 4], int(n % 10 > 0)) for n in range(640)]
    log = write_table("s.csv", ("id", "label", "score"), *rows)
    write_table("v.csv", ("id", "label", "score"), *rows)
    for variant, code in (("v.csv", 0), ("absent.csv", 1), ("v.csv", 0)):
        cli("import", "--standard", log, "--variant", variant, "--out", "run")
        assert cli("gate", "run", "--max-gap", 5).code == code


def test_a_sample_that_misses_a_dialect_passes_no_gate():
    texts = [f"{'yes' if n % 2 else 'no'} says number {n} of {n * 7919}" for n in range(900)]
    standard = pd.DataFrame({"id": range(900), "text": texts, "label": ["no", "yes"] * 450})
    large = standard.assign(text=[f"{text} eh" for text in texts])
    drawn = [int(e.id) for e in read_benchmark(standard, {"Large": large}).sample(300).standard]
    rare = standard.drop(drawn)[:3].assign(text=lambda rows: rows["text"] + " hard")

    def gate(variants):
        found = evaluate(read_benchmark(standard, variants), lambda t: t.split()[0], limit=300)
        return found.gate(max_gap=10, dialects=True)

    assert gate({"Large": large}).passed
    assert "has nothing in Rare" in gate({"Large": large, "Rare": rare}).checks[0].reason
    assert not gate({"Large": large, "Rare": rare}).passed
