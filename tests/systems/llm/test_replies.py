"""A reply is read as it was meant, or the model is asked again, or the item is unanswered."""

import json
import shutil
from pathlib import Path

import pytest
import tomli_w

import dialectgap
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.label import NLI, LabelTask
from dialectgap.tasks.task import PromptDefaults

LLM = Path(__file__).parents[2] / "released" / "stored" / "models" / "llm"
FINAL = "<|channel|>final<|message|>"


def saved():
    """Return the last line of each item in the run."""
    lines = Path("run/predictions.jsonl").read_text("utf-8").splitlines()
    return {row["texts"][0]: row for row in map(json.loads, lines)}


def cut_off(text):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": "length"}]}


@pytest.fixture
def evaluate(cli, server, write_table):
    """Evaluate two pairs, labelled `first` and `second`, with a prompt file that has these keys."""

    def run(*flags, answers="red|blue", model=("m", "--base-url", server.url), **keys):
        labels = ("first", "second")
        header = ("id", "text", "label")
        files = [
            write_table(f"{side}.tsv", header, *((f"{x}-id", f"{side} {x}", x) for x in labels))
            for side in ("standard", "dialect")
        ]
        strings = dict(zip(labels, answers.split("|"), strict=True))
        prompt = {"template": "Text: {text}\nLabel:", "answers": strings, **keys}
        Path("mine.toml").write_text(tomli_w.dumps(prompt), "utf-8")
        data = ("--standard", files[0], "--variant", files[1], "--out", "run", "--json")
        return cli("evaluate", *data, "--prompt", "mine.toml", "--model", *model, *flags)

    return run


@pytest.fixture
def reading(evaluate, server):
    """Return the label that a run stores when the server gives this reply."""

    def read(reply, *flags, **keys):
        server.respond = lambda prompt, body: reply
        assert evaluate("--fresh", *flags, **keys).code == 0
        [label] = {row["label"] for row in saved().values()}
        return label

    return read


def is_second(body):
    return len(body["messages"]) > 1


def test_an_unclear_reply_gets_one_further_turn_and_both_replies_are_stored(evaluate, server):
    def respond(prompt, body):
        colour = "red" if "first" in prompt else "blue"
        return (
            colour
            if "standard" in prompt or is_second(body)
            else f"<think>Hm</think>Anything but {colour}"
        )

    server.respond = respond
    [result] = evaluate().json["results"]
    assert (result["standard"]["correct"], result["variant"]["correct"]) == (2, 2)
    row = saved()["dialect first"]
    assert (row["reply"], row["second_reply"]) == ("<think>Hm</think>Anything but red", "red")
    assert row["tokens"] == [22, 4]
    assert "second_reply" not in saved()["standard first"]
    bodies = [each["body"] for each in server.requests if "dialect first" in each["prompt"]]
    asked, replied, again = bodies[1]["messages"]
    assert (len(server.requests), [asked]) == (6, bodies[0]["messages"])
    assert replied == {"role": "assistant", "content": "Anything but red"}
    assert "red, blue" in again["content"]


def test_two_unclear_replies_are_unanswered(reading, server):
    assert reading("Ez da red.") is None
    assert len(server.requests) == 8


@pytest.mark.parametrize("status", [429, 500, 400])
@pytest.mark.slow
def test_a_failed_second_request_leaves_the_run_incomplete(evaluate, server, status):
    def respond(prompt, body):
        return (status, {}) if is_second(body) else "Hm." if "dialect" in prompt else "red"

    server.respond = respond
    assert evaluate("--retries", 0).code == 1
    assert sorted(saved()) == ["standard first", "standard second"]
    server.respond = lambda prompt, body: "red" if is_second(body) else "Hm."
    [result] = evaluate().json["results"]
    assert result["variant"]["unanswered"] == 0


def test_a_failed_first_request_loses_no_other_items_reply(evaluate, server):
    def respond(prompt, body):
        return (429, {}) if "dialect second" in prompt else "red" if is_second(body) else "Hm."

    server.respond = respond
    assert evaluate("--retries", 0).code == 1
    assert [row["label"] for row in saved().values()] == ["first"] * 3


@pytest.mark.parametrize(
    ("task", "texts", "options", "reply", "label"),
    [
        (NLI, ("P", "H"), {}, "neutral", "neutral"),
        (NLI, ("P", "H"), {"prompt": "reason"}, "No entailment.\nFinal answer: neutral", "neutral"),
        (LabelTask(("text",), ("card", "card_lost")), ("T",), {}, "card_lost", "card_lost"),
        (ChoiceTask(("question",), 2), ("Q", "owl", "ox"), {}, "B", "B"),
        (AnswerTask(("q",), "number"), ("Q",), {}, "3 / 8 is it.\nFinal answer: 0.375", "0.375"),
        (AnswerTask(("q",), "number", ","), ("Q",), {}, "Final answer: 1,125", "1,125"),
        (AnswerTask(("q",), "f1"), ("Q",), {}, "It is old.\nFinal answer: the mill", "the mill"),
        (
            LabelTask(("text",), ("up", "down"), PromptDefaults(answer_tag="way")),
            *(("T",), {}, "Not up. <way>down</way>", "down"),
        ),
    ],
)
def test_a_model_that_follows_the_default_prompt_is_asked_once(
    ask, server, task, texts, options, reply, label
):
    assert ask(task, texts, reply, **options).label == label
    [request] = server.requests
    assert "max_tokens" not in request["body"]  # Any limit could starve a reasoning model.


def test_a_reply_that_never_ended_is_shortened_for_the_second_question(ask, server):
    server.extra = {"usage": None}
    assert ask(NLI, ("P", "H"), cut_off("and so on " * 9000), "neutral").label == "neutral"
    assert len(server.requests[1]["body"]["messages"][1]["content"]) <= 4000


def test_without_a_chat_the_second_question_continues_the_text(ask, server):
    rambling = " Hard to say.\n\nPremise: Another.\nHypothesis: More.\nLabel: entailment"
    prediction = ask(NLI, ("P", "H"), rambling, " neutral\ncontradiction", chat_template=False)
    first, second = server.prompts
    assert prediction.label == "neutral"
    assert second.startswith(f"{first} Hard to say.\n\nGive your final answer")
    assert all(request["body"]["max_tokens"] < 50 for request in server.requests)


@pytest.mark.parametrize(("reply", "label"), [(" <neutral> Prem", "neutral"), ("It is", None)])
def test_the_papers_prompts_ask_no_second_question(ask, release, reply, label):
    assert ask(NLI, ("P", "H"), reply, prompt="paper:nli-zero").label == label


@pytest.mark.parametrize(
    "reply",
    [
        f"<|channel|>analysis<|message|>The answer is red? Hardly.<|end|>{FINAL}blue",
        "analysisMy first answer: red. It is dusk, though.assistantfinalblue",
        "<|channel>thought\nAnswer: red. It is dusk, though.<channel|>blue",
    ],
)
def test_thinking_in_a_channel_is_not_read(reading, reply):
    assert reading(reply) == "second"


@pytest.mark.parametrize(
    "reply", ["Hmm, red would mean that the", "<|channel|>analysis<|message|>Answer: red. Check"]
)
def test_a_thought_that_was_cut_off_is_unanswered(reading, reply):
    assert reading(cut_off(reply)) is None


@pytest.mark.parametrize("place", [{"answer_tag": "hue"}, {"answer_pattern": "<hue>(.*)</hue>"}])
def test_a_prompt_file_can_say_where_the_answer_stands(reading, place):
    assert reading("The answer is red. <hue>blue</hue>", **place) == "second"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"answer_tag": "<hue>"}, "no tag name"),
        ({"answer_pattern": "Hue: .+"}, "0 groups"),
        ({"answer_pattern": "Hue: (.+"}, "not a regular expression"),
        ({"answer_tag": "hue", "answer_pattern": "(.+)"}, "Keep one"),
        ({"answer": "json", "chat_template": False}, "Add --chat-template"),
        ({"answer": "json", "model": [LLM]}, "needs a server"),
    ],
)
def test_a_way_to_answer_that_cannot_work_is_refused(evaluate, server, keys, message):
    outcome = evaluate(**keys)
    assert (outcome.code, server.requests) == (2, [])
    assert message in " ".join(outcome.err.split())


def test_a_server_is_asked_for_json_that_holds_one_of_the_answers(reading, server):
    assert reading('{"answer": "\\u9752"}', "--answer", "json", answers=" 赤| 青") == "second"
    schema = server.requests[0]["body"]["response_format"]["json_schema"]["schema"]
    assert schema["properties"] == {"answer": {"type": "string", "enum": ["赤", "青"]}}
    assert " | answer:json | " in dialectgap.load("run")[0].signature


def test_a_server_that_ignores_the_schema_draws_one_warning(evaluate, server):
    server.respond = lambda prompt, body: "Blue."
    outcome = evaluate("--answer", "json")
    assert " ".join(outcome.err.split()).count("may not support --answer json") == 1
    assert {row["label"] for row in saved().values()} == {"second"}


def with_template(before_reply):
    """Return a tiny LLM whose replies start with more than its generation prompt holds."""
    folder = shutil.copytree(LLM, "llm")
    Path(folder, "chat_template.jinja").write_text(
        "<|user|>{{ messages[0].content }}<|assistant|>"
        f"{{% if messages[1] %}}{{{{ {before_reply!r} + messages[1].content }}}}{{% endif %}}"
    )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("before_reply", [FINAL, "\n"], ids=["gpt-oss", "GLM-4"])
def test_answers_are_scored_where_the_chat_template_puts_a_reply(evaluate, before_reply):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = with_template(before_reply)
    assert evaluate(answers=" x| z", model=[folder]).code == 0

    tokenizer = AutoTokenizer.from_pretrained(folder)
    context = f"<|user|>Text: dialect first\nLabel:<|assistant|>{before_reply}"
    with torch.no_grad():
        model = AutoModelForCausalLM.from_pretrained(folder)
        logits = model(**tokenizer(context, return_tensors="pt")).logits[0, -1]
    expected = logits[tokenizer.convert_tokens_to_ids(["x", "z"])].softmax(0).tolist()
    probabilities = saved()["dialect first"]["probabilities"]
    assert list(probabilities.values()) == pytest.approx(expected, rel=1e-3)
