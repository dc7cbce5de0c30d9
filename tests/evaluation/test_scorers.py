"""A user's scorer, and a judge, in place of a metric."""

from pathlib import Path

import pytest

import dialectgap
from dialectgap import IncompleteError, InputError, Model


@pytest.fixture
def chats(sentences):
    """80 questions without gold answers. Every variant has an "h"."""
    Path("s.txt").write_text("\n".join(sentences[:80]))
    Path("v.txt").write_text("\n".join(text.replace(" ", "h ") for text in sentences[:80]))
    return dialectgap.read_benchmark("s.txt", "v.txt", task="text")


@pytest.fixture
def bot(sentences):
    """It fails on every fourth question in dialect."""

    def reply(text):
        n = sentences.index(text.replace("h ", " "))
        return "Sorry?" if "h " in text and n % 4 == 0 else f"Answer {n}"

    return reply


@pytest.fixture
def judge(start_server):
    server = start_server()
    server.respond = lambda prompt, body: "2" if "Sorry?" in prompt else "5"
    settings = f'model = "j"\nbase_url = "{server.url}"\nretries = 0\nscale = [1, 5]\n'
    Path("judge.toml").write_text(settings + 'rubric = "Does it answer {text}?"')
    return server


def helpful(item, reply, gold):
    assert gold is None and "h " not in item["text"]
    return reply != "Sorry?"


def test_a_scorer_sees_the_standard_item_on_both_sides(chats, bot):
    results = dialectgap.evaluate(chats, bot, scorer=helpful, out="run")
    assert (results[0].gap.points, results[0].verdict) == (25, "worse")
    assert "scorer:helpful" in results[0].signature
    assert dialectgap.load("run")[0] == results[0]
    assert results.gate(max_gap=40) and not results.gate(max_gap=10)
    assert results.pairs()["variant_reply"][0] == "Sorry?"
    with pytest.raises(InputError, match="scorer or a judge"):
        dialectgap.explain("run", bot)


def test_a_judge_grades_each_distinct_reply_once_and_never_sees_the_dialect(chats, bot, judge):
    [result] = dialectgap.evaluate(chats, bot, judge="judge.toml", out="run")
    assert (result.metric, result.gap.points) == ("mean score", 25 * 0.75)
    assert len(judge.requests) == 100
    assert not any("h " in prompt.partition("?")[0] for prompt in judge.prompts)
    assert [row.benchmark for row in dialectgap.leaderboard("run")] == ["v"]


@pytest.mark.slow
def test_another_scorer_reuses_the_replies_and_is_not_compared_with_the_first(
    cli, chats, bot, judge, server
):
    server.respond = lambda prompt, body: bot(prompt)
    model = Model("m", base_url=server.url)
    dialectgap.evaluate(chats, model, scorer=helpful, out="run")
    flags = "--standard", "s.txt", "--variant", "v.txt", "--model", "m", "--base-url", server.url
    [result] = cli("evaluate", *flags, "--judge", "judge.toml", "--out", "run", "--json").json[
        "results"
    ]
    assert (len(server.requests), result["gap"]["points"]) == (160, 18.75)
    with pytest.raises(InputError, match="different rules"):
        dialectgap.compare("run", next(Path("run/set-aside").iterdir()))


@pytest.mark.slow
def test_an_interrupted_judge_resumes_and_the_system_is_not_asked_again(chats, bot, judge, server):
    server.respond, working = lambda prompt, body: bot(prompt), judge.respond
    judge.respond = lambda prompt, body: (429, {}) if "Sorry?" in prompt else "5"
    options = {"judge": "judge.toml", "out": "run"}
    with pytest.raises(IncompleteError):
        dialectgap.evaluate(chats, Model("m", base_url=server.url), **options)
    with pytest.raises(IncompleteError):
        dialectgap.load("run")
    judged = {prompt for prompt in judge.prompts if "Sorry?" not in prompt}
    judge.respond, judge.requests = working, []
    [result] = dialectgap.evaluate(chats, Model("m", base_url=server.url), **options)
    assert (result.gap.points, len(server.requests)) == (18.75, 160)
    assert judged and len(judged.intersection(judge.prompts)) < 10


def test_a_grade_that_cannot_be_read_is_no_score(chats, bot, judge):
    judge.respond = lambda prompt, body: (
        "Hard to say." if "Sorry?" in prompt else "45"["1" in prompt.split("<reply>")[1][:12]]
    )
    results = dialectgap.evaluate(chats, bot, judge="judge.toml")
    assert (results[0].gap.pairs, results[0].gap.points) == (60, 0)
    assert "0 standard and 20 variant" in results[0].doubts[0].message
    assert not results.gate(max_gap=50)
    with pytest.raises(InputError, match="Nothing remains"):
        dialectgap.evaluate(chats, bot, scorer=lambda item, reply, gold: None)


def test_a_judge_with_one_middling_grade_for_all_proves_nothing(chats, bot, judge):
    judge.respond = lambda prompt, body: "Answer: 3"
    results = dialectgap.evaluate(chats, bot, judge="judge.toml")
    assert results[0].verdict == "nothing_measured" and len(judge.requests) == 100
    assert not results.gate(max_gap=50) and not results.gate(min_accuracy=10)


@pytest.mark.parametrize("value", [5, -0.1, "good", [1]])
def test_a_score_outside_0_to_1_is_an_error(chats, bot, value):
    with pytest.raises(InputError, match="from 0 to 1"):
        dialectgap.evaluate(chats, bot, scorer=lambda item, reply, gold: value)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[1, 5]", "[5, 1]", "scale must be"),
        ("[1, 5]", "[0, 1000]", "scale must be"),
        ("{text}", "{gold}", "unknown field"),
        ("retries", "retrys", 'Did you mean "retries"'),
    ],
)
def test_a_fault_in_the_judges_file_is_found_before_any_work(chats, judge, old, new, cause):
    Path("judge.toml").write_text(Path("judge.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        dialectgap.evaluate(chats, lambda text: 1 / 0, judge="judge.toml")


@pytest.mark.slow
def test_adapt_and_the_report_take_a_scorer(chats):
    def fluent(item, reply, gold):
        return reply == item["text"]

    fix = dialectgap.adapt(chats, lambda text: text, scorer=fluent, out="fix")
    assert fix.before.points == 100 and fix.gain.points > 0
    assert dialectgap.write_report("fix").is_file()


def test_an_exception_in_a_scorer_names_the_reply_and_keeps_all_replies(chats, bot):
    def strict(item, reply, gold):
        return 1 / (reply != "Sorry?")

    expected = r'strict, on ".*" and the reply "Sorry\?".* ZeroDivisionError.*test_scorers.py, line'
    with pytest.raises(IncompleteError, match=expected) as raised:
        dialectgap.evaluate(chats, bot, scorer=strict, out="run")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert len(Path("run/predictions.jsonl").read_bytes().splitlines()) == 160
