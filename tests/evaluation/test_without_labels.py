"""Pairs without gold labels: how often a system's answer changes."""

import json
from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError

PAIRS = "--standard", "standard.txt", "--variant", "north.txt"


@pytest.fixture
def texts(sentences):
    """200 pairs with commas. In every fourth, the dialect writes the closing "gut" as "guad"."""
    standard = [f"{text}, {'gut' if n % 2 else 'mies'}" for n, text in enumerate(sentences[:200])]
    variant = [
        text.replace(" ", "h ", 1).replace("gut", "guad" if n % 4 == 1 else "gut")
        for n, text in enumerate(standard)
    ]
    Path("standard.txt").write_text("\n".join(standard))
    Path("north.txt").write_text("\n".join(variant))
    return standard, variant


@pytest.fixture
def pairs(texts):
    return dialectgap.read_benchmark("standard.txt", "north.txt")


def mood(text):
    return "Good" if text.endswith("gut") else "Bad"


def robust(text):
    return "Good" if text.endswith(("gut", "guad")) else "Bad"


def test_the_gap_is_the_percentage_of_answers_that_change(pairs):
    [result] = dialectgap.evaluate(pairs, mood, out="run")
    assert (result.metric, result.verdict) == ("agreement", "answers_change")
    assert (result.gap.points, result.gap.changed, result.gap.pairs) == (25, 50, 200)
    assert 18 < result.gap.low < 20 and 30 < result.gap.high < 32
    assert "upper bound" in result.conclusion and "ccuracy" not in result.conclusion
    assert dialectgap.load("run")[0] == result
    assert json.loads(Path("run/manifest.json").read_text())["format"] == 5


@pytest.mark.slow
def test_the_terminal_does_not_call_it_accuracy_or_worse(cli, texts, write_table):
    rows = [(text, mood(text)) for side in texts for text in side]
    write_table("p.csv", ("text", "prediction"), *rows)
    shown = cli("evaluate", *PAIRS, "--predictions", "p.csv", "--out", "run")
    report = cli("report", "run")
    for said in (shown.out, report.out):
        assert "25.0% of" in said
        assert "ccuracy" not in said and "worse" not in said


def test_pairs_that_are_unanswered_on_both_sides_pass_no_gate(pairs):
    [result] = dialectgap.evaluate(pairs, lambda t: "x" if t.endswith("gut") else None, out="run")
    assert (result.gap.points, result.standard.unanswered) == (25, 100)
    assert result.verdict == "nothing_measured" and "100 of 200 pairs" in result.conclusion
    assert not dialectgap.load("run").gate(max_gap=90)


@pytest.mark.parametrize("answer", ["same", None])
@pytest.mark.slow
def test_a_constant_system_proves_nothing(pairs, answer):
    results = dialectgap.evaluate(pairs, lambda text: answer, out="runs/constant")
    assert results[0].verdict == "nothing_measured"
    assert not results.gate(max_gap=50)
    dialectgap.evaluate(pairs, mood, out="runs/mood")
    assert [row.system for row in dialectgap.leaderboard("runs")] == ["mood"]
    assert "not compared" in dialectgap.compare("runs/mood", "runs/constant")[0].conclusion


def test_the_gate_limits_changed_answers_and_has_no_accuracy_to_check(pairs):
    assert dialectgap.evaluate(pairs, robust).gate(max_gap=3)
    results = dialectgap.evaluate(pairs, mood)
    assert not results.gate(max_gap=3) and results.gate(max_gap=40)
    with pytest.raises(InputError, match="no labels"):
        results.gate(min_accuracy=50)


def test_compare_pairs_two_systems_that_answer_with_other_labels(pairs):
    dialectgap.evaluate(pairs, mood, out="a")
    dialectgap.evaluate(pairs, lambda text: len(robust(text)), out="b")
    [found] = dialectgap.compare("a", "b")
    assert (found.metric, found.items, found.gap.points) == ("agreement", 200, -25)


def test_explain_finds_the_word_that_changes_the_answer(pairs):
    dialectgap.evaluate(pairs, mood, out="run")
    [first, *_] = dialectgap.explain("run", mood)[0].edits
    assert (first.standard, first.variant, first.restored) == ("gut", "guad", 50)


@pytest.mark.slow
def test_adapt_must_bring_back_the_answers_from_before_the_fix(pairs):
    found = dialectgap.adapt(pairs, mood, out="fix")
    assert (found.metric, found.before.points) == ("agreement", 25)
    assert found.recommended and found.after.variant_accuracy > 95
    assert "75.0" in dialectgap.write_report("fix").read_text()


def test_no_labels_ignores_the_gold_and_keeps_the_labelled_result(write_set, sentences):
    write_set(["a", "b"] * 50)
    benchmark = dialectgap.read_benchmark("s.csv", "v.csv")

    def guess(text):
        return "ab"[len(text) % 2]

    [labelled] = dialectgap.evaluate(benchmark, guess, out="run")
    [result] = dialectgap.evaluate(benchmark, guess, no_labels=True, out="run", reuse=True)
    assert result.gap.points == pytest.approx(labelled.gap.changed)
    assert result.gap.points > labelled.gap.points
    assert {each.metric for each in dialectgap.load("run")} == {"accuracy", "agreement"}


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        ("{}.csv", "text,urteil", "{},{}"),
        ("{}.txt", "text, urteil", "{}, {}"),
        ("{}.txt", "satz;urteil", "{};{}"),
        ("{}.txt", "text\turteil", "{}\t{}"),
    ],
)
def test_a_label_column_that_is_not_recognised_is_an_error(sentences, name, header, line):
    for side, ending in {"s": "", "v": "h"}.items():
        rows = (line.format(text + ending, n % 2) for n, text in enumerate(sentences[:30]))
        Path(name.format(side)).write_text("\n".join([header, *rows]))
    with pytest.raises(InputError, match="column"):
        dialectgap.read_benchmark(name.format("s"), name.format("v"), pair_by="position")


def test_open_answers_agree_by_the_tasks_own_rule(texts):
    questions = dialectgap.read_benchmark("standard.txt", "north.txt", task="answer")

    def answer(text):
        word = text.split()[-1]
        return f"{word.upper()}." if "h " in text else word

    assert dialectgap.evaluate(questions, answer)[0].gap.points == 25


def test_options_need_no_gold(write_table, sentences):
    for name, ending in {"s.csv": "", "v.csv": "h"}.items():
        rows = (
            (n, text + ending * (n < 10), "ja", "nein") for n, text in enumerate(sentences[:40])
        )
        write_table(name, ("id", "question", "option_a", "option_b"), *rows)
    choices = dialectgap.read_benchmark("s.csv", "v.csv", task="choice", labelled=False)
    assert dialectgap.evaluate(choices, lambda q, options: len(q) % 2)[0].gap.points == 25


def test_an_llm_needs_labels_to_choose_from(cli, texts, server):
    server.respond = lambda prompt, body: "good" if "gut\n" in prompt else "bad"
    model = "--model", "m", "--base-url", server.url
    assert "--labels" in cli("evaluate", *PAIRS, *model).err and not server.requests
    found = cli("evaluate", *PAIRS, *model, "--labels", "good,bad", "--limit", 40, "--json").json
    assert found["results"][0]["gap"]["changed"] > 0


@pytest.mark.slow
def test_a_classifier_answers_with_its_own_labels_unless_it_needs_two_texts(
    pairs, make_encoder, tiny_encoder, tmp_path
):
    results = dialectgap.evaluate(pairs, make_encoder(tmp_path / "model", ("up", "down")))
    assert set(results.pairs()["variant_prediction"]) <= {"up", "down"}
    with pytest.raises(InputError, match="NLI model"):
        dialectgap.evaluate(pairs, tiny_encoder)
