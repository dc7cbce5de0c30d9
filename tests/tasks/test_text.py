"""Generated text, against sacreBLEU itself."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

import dialectgap
from dialectgap import Model
from dialectgap.analysis.scores import Scores
from dialectgap.tasks.example import Example
from dialectgap.tasks.text_metrics import text_metric

FILES = "--standard", "s.txt", "--variant", "v.txt", "--reference", "r.txt"
PEERS = {"chrf": CHRF, "bleu": BLEU}


@pytest.fixture
def lines(sentences):
    standard = [f"{text}, ja" for text in sentences[:60]]
    variant = [text.replace(" ", "h ", 2) for text in standard]
    references = [text.upper() for text in standard]
    for name, side in {"s.txt": standard, "v.txt": variant, "r.txt": references}.items():
        Path(name).write_text("\n".join(side))
    return standard, variant, references


@pytest.fixture
def benchmark(lines):
    return dialectgap.read_benchmark("s.txt", "v.txt", references="r.txt")


def shout(text):
    return text.upper().removesuffix(", JA")


@pytest.mark.parametrize("name", PEERS)
@given(st.lists(st.tuples(*[st.text("ab c.", max_size=25)] * 3), min_size=1, max_size=5))
def test_any_corpus_gets_sacrebleus_figure(name, rows):
    metric, (replies, *references) = text_metric(name, 2, "13a"), zip(*rows, strict=True)
    examples = [Example(texts=(), label=a, alternatives=(b,), source="") for _, a, b in rows]
    sums = np.sum(list(map(metric.statistics, examples, replies)), axis=0, dtype=float)
    expected = PEERS[name]().corpus_score(replies, references).score
    assert 100 * metric.aggregate(sums) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("metric", "called"), [(None, "chrF"), ("bleu", "BLEU")])
def test_a_result_has_the_corpus_figures_and_the_signature(benchmark, lines, metric, called):
    results = dialectgap.evaluate(benchmark, shout, metric=metric, out="run")
    [result], peer = results, PEERS[metric or "chrf"]()
    expected = [peer.corpus_score(list(map(shout, side)), [lines[2]]).score for side in lines[:2]]
    gap = result.gap
    assert [gap.standard_accuracy, gap.variant_accuracy] == pytest.approx(expected)
    assert (result.metric, result.verdict) == (called, "worse")
    assert (gap.standard_correct, result.variant.correct) == (None, None)
    assert str(peer.get_signature()) in result.signature
    assert dialectgap.load("run")[0] == result
    assert results.pairs()["variant_reply"].tolist() == list(map(shout, lines[1]))


@pytest.mark.slow
def test_another_metric_scores_the_stored_replies(cli, lines, server):
    server.respond = lambda prompt, body: f"<think>Hm.</think> {prompt.splitlines()[-1].upper()}"
    command = "evaluate", *FILES, "--languages", "de,en", "--model", "m", "--base-url", server.url
    [first] = cli(*command, "--json").json["results"]
    assert first["gap"]["standard_accuracy"] == pytest.approx(100)
    assert len(server.requests) == 120 and "German to English" in server.prompts[0]
    [second] = cli(*command, "--metric", "bleu", "--json").json["results"]
    assert (second["metric"], second["run"], len(server.requests)) == ("BLEU", first["run"], 120)
    [earlier] = Path(first["run"], "set-aside").iterdir()
    assert dialectgap.load(earlier)[0].metric == "chrF"
    # Calls that take turns, as in a nightly job, must not live on old replies. Nor may a gate.
    cli(*command)
    assert len(server.requests) == 240
    cli(*command, "--metric", "bleu", "--max-gap", 50)
    assert len(server.requests) == 360


def test_an_empty_or_cut_reply_is_counted_and_never_asked_again(benchmark, server):
    cut = {"choices": [{"message": {"content": "HALF"}, "finish_reason": "length"}]}
    server.respond = lambda prompt, body: (200, cut) if "h " in prompt else ""
    [result] = dialectgap.evaluate(benchmark, Model("m", base_url=server.url))
    assert (len(server.requests), result.standard.unanswered) == (120, 60)
    assert any("60 items the reply reached the token limit" in each for each in result.warnings)


def test_references_may_be_columns_lists_or_several_files(lines, write_table):
    standard, variant, references = lines
    Path("r2.txt").write_text("\r\n".join(map(shout, standard)))
    files = dialectgap.read_benchmark("s.txt", "v.txt", references=["r.txt", "r2.txt"])
    rows = [
        {"text": s, "v": v, "references": [r, shout(s)], "label": "x"}
        for s, v, r in zip(standard, variant, references, strict=True)
    ]
    Path("wide.jsonl").write_text("\n".join(map(json.dumps, rows)))
    table = dialectgap.read_benchmark("wide.jsonl", dialect_columns="v", task="text")
    assert table.fingerprint() == files.fingerprint()
    [result] = dialectgap.evaluate(table, shout)
    assert result.gap.standard_accuracy == pytest.approx(100) and "nrefs:2" in result.signature


def test_bleu_splits_chinese_by_character(write_table):
    rows = [(f"frage {n}", f"frog {n}", f"今天的天气很好 Google Chrome {n}") for n in range(10)]
    write_table("zh.csv", ("text", "v", "reference"), *rows)
    chinese = dialectgap.read_benchmark("zh.csv", dialect_columns="v", task="text")
    [result] = dialectgap.evaluate(
        chinese, lambda t: f"今天的天气很冷 Google Chrome {t[-1]}", metric="bleu"
    )
    assert result.gap.standard_accuracy > 50 and "tok:zh" in result.signature


def test_what_cannot_work_is_refused(cli, lines, tiny_encoder):
    Path("short.txt").write_text("\n".join(lines[2][1:]))
    for flags, cause in [
        ([*FILES[:4], "--reference", "short.txt"], "has 59 lines"),
        ([*FILES[:4], "--task", "text"], "has no references"),
        ([*FILES, "--model", tiny_encoder], "with fixed labels"),
        ([*FILES, "--metric", "rouge"], "chrf or bleu"),
        (["sample", "--metric", "bleu"], "does not apply"),
    ]:
        outcome = cli("evaluate", *flags)
        assert outcome.code == 2 and cause in outcome.err
    assert not Path("runs").exists()


@pytest.mark.slow
def test_the_other_commands_work(benchmark):
    results = dialectgap.evaluate(benchmark, shout, out="runs/a")
    better = dialectgap.evaluate(benchmark, lambda t: shout(t.replace("h ", " ")), out="runs/b")
    assert not results.gate(max_gap=2) and better.gate(max_gap=10)
    assert not dialectgap.evaluate(benchmark, lambda text: "JA").gate(max_gap=10)
    [compared] = dialectgap.compare("runs/a", "runs/b")
    assert compared.gap.points == pytest.approx(-results[0].gap.points)
    assert [row.rank for row in dialectgap.leaderboard(["runs/a", "runs/b"], out="board")] == [1, 2]
    assert "chrF" in dialectgap.write_report(["runs/a", "runs/b"]).read_text()
    assert dialectgap.explain("runs/a", shout)[0].broken == 60
    fix = dialectgap.adapt(benchmark, shout, out="fix")
    assert fix.metric == "chrF" and fix.before.points == pytest.approx(results[0].gap.points)


@pytest.mark.slow
def test_copying_ntrexs_input_gives_the_published_chrf(catalogue):
    [result] = dialectgap.evaluate("ntrex-de", lambda text: text)
    figures = {name: round(gap.variant_accuracy, 2) for name, gap in result.dialects.items()}
    assert figures == {"Bernese": 25.39, "Zurich": 26.32}
    # sacreBLEU gives 26.66502 for the raw file, in which one accent is not composed.
    assert result.standard.accuracy == pytest.approx(26.66502, abs=1e-4)
    assert result.gap.sources == 123 and not result.doubts


@pytest.mark.slow
@pytest.mark.parametrize("sources", [40, 200])
def test_the_interval_of_a_chrf_gap_covers_the_true_one(sentences, sources):
    choose, metric = random.Random(0), text_metric("chrf", 1, "13a")
    examples = [Example(texts=(), label=t, source=str(n)) for n, t in enumerate(sentences)]

    def scores(lost):
        kept = (
            [w for w in t.split() if choose.random() > lost * choose.random()] for t in sentences
        )
        return Scores.of(metric, examples, list(map(" ".join, kept)))

    population = scores(0.6).paired_with(scores(0.3), range(1000))
    truth, generator, covered = population.gap().points, np.random.default_rng(0), 0
    for _ in range(1000):
        sample = population.at(generator.integers(1000, size=sources))
        sample.items["source"] = range(sources)
        found = sample.gap().estimate()
        covered += found.low <= truth <= found.high
    assert 930 <= covered <= 970


def test_references_in_the_wrong_rows_leave_no_conclusion(lines):
    references = lines[2]
    Path("r.txt").write_text("\n".join([*references[:40], *references[41:], "THE END"]))
    shifted = dialectgap.read_benchmark("s.txt", "v.txt", references="r.txt")
    [result] = dialectgap.evaluate(shifted, shout)
    assert (result.verdict, result.doubts[0].check) == ("nothing_measured", "misaligned")


def test_garbled_references_are_a_doubt(lines):
    Path("r.txt").write_text("\n".join(f"{text} cafÃ©" for text in lines[2]))
    [doubt] = dialectgap.read_benchmark("s.txt", "v.txt", references="r.txt").doubts
    assert doubt.check == "garbled"


def test_copying_the_input_passes_no_gate(lines):
    Path("r.txt").write_text("\n".join(text.replace("a", "e") for text in lines[0]))
    close = dialectgap.read_benchmark("s.txt", "v.txt", references="r.txt")
    [check] = dialectgap.evaluate(close, lambda text: text).gate(max_gap=50).checks
    assert check.outcome == "at_chance"


def test_replies_may_be_lines_of_text_of_which_some_are_empty(benchmark, lines):
    Path("a.txt").write_text("\n".join(lines[2]) + "\n")
    Path("b.txt").write_text("\r\n".join(["", *lines[2][1:]]))
    files = dialectgap.Predictions("standard=a.txt", "v=b.txt", match_by="position")
    [result] = dialectgap.evaluate(benchmark, files)
    assert (result.gap.broken, result.variant.unanswered) == (1, 1)
