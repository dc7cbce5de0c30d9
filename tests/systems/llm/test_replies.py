"""A reply is read as it was meant or not at all, and a better reader costs no second request."""

import json
import shutil
from pathlib import Path

import pytest
import tomli_w

import dialectgap

LLM = Path(__file__).parents[1] / "released" / "stored" / "models" / "llm"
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


@pytest.mark.parametrize(
    ("answers", "reply"),
    [("A|B", "The answer is {} given the last line."), ("no|yes", "Answer: {} since it rained.")],
)
def test_no_label_is_read_more_readily_than_another(reading, answers, reply):
    readings = [reading(reply.format(each), answers=answers) for each in answers.split("|")]
    assert readings == ["first", "second"]


@pytest.mark.parametrize(
    ("reply", "label"), [("Label: -30", None), ("30.25", None), ("30,500", None), ("−2", "second")]
)
def test_a_number_is_read_whole_and_with_its_sign(reading, reply, label):
    assert reading(reply, answers="30|-2") == label


@pytest.mark.parametrize(
    ("answers", "reply", "label"),
    [
        ("积极|消极", "这条评论是消极的。", "second"),
        ("कम|अधिक", "इसमें एक कमी दिखती है", None),
        ("evet|hayır", "HAYIR", "second"),
    ],
)
def test_word_boundaries_and_case_are_right_in_other_scripts(reading, answers, reply, label):
    assert reading(reply, answers=answers) == label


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
    assert reading("The answer is red.", **place) is None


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


def as_the_release_wrote_it(**changes):
    """Turn the run into one that the first reader read, with these values in each prediction."""
    manifest = json.loads(Path("run/manifest.json").read_bytes())
    manifest.pop("readers", None)
    Path("run/manifest.json").write_text(json.dumps(manifest))
    lines = (json.dumps(row | changes) + "\n" for row in saved().values())
    Path("run/predictions.jsonl").write_text("".join(lines))


def test_a_run_of_the_release_is_read_again_and_continued_without_asking_twice(evaluate, server):
    server.respond = lambda prompt, body: "The answer is A given the last line."
    assert evaluate("--limit", 1, answers="A|B").code == 0
    as_the_release_wrote_it(label=None)
    assert " | parser:1 | " in dialectgap.load("run")[0].signature

    outcome = evaluate(answers="A|B")
    [result] = outcome.json["results"]
    assert len(server.prompts) == len(set(server.prompts)) == 4
    assert (result["standard"]["unanswered"], result["variant"]["unanswered"]) == (0, 0)
    assert " | parser:2 | " in result["signature"]
    assert dialectgap.load("run")[0].signature == result["signature"]
    assert "changed 2 answers" in " ".join(outcome.err.split())


def test_adding_a_tag_to_a_prompt_reads_the_saved_replies_again(evaluate, server):
    server.respond = lambda prompt, body: "Answer: red <hue>blue</hue>"
    signatures = []
    for keys, label in (({}, "first"), ({"answer_tag": "hue"}, "second")):
        signatures.append(evaluate(**keys).json["results"][0]["signature"])
        assert {row["label"] for row in saved().values()} == {label}
    assert len(server.requests) == 4
    assert signatures[0] != signatures[1]


def test_explain_does_not_blame_an_edit_for_what_the_first_reader_lost(evaluate, cli, server):
    server.respond = lambda prompt, body: "The answer is A given the last line."
    assert evaluate(answers="A|B").code == 0
    rows = saved()
    as_the_release_wrote_it()
    with Path("run/predictions.jsonl").open("a") as file:
        print(json.dumps(rows["dialect first"] | {"label": None}), file=file)
    assert cli("explain", "run").code == 0
    assert saved()["dialect first"]["label"] == "first"
    assert len(server.requests) == 4


def with_template(before_reply):
    """Return a tiny LLM whose replies start with more than its generation prompt holds."""
    folder = shutil.copytree(LLM, "llm")
    Path(folder, "chat_template.jinja").write_text(
        "<|user|>{{ messages[0].content }}<|assistant|>"
        f"{{% if messages[1] %}}{{{{ {before_reply!r} + messages[1].content }}}}{{% endif %}}"
    )
    return folder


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


def test_scores_that_the_release_took_at_the_wrong_place_are_not_reused(evaluate):
    model = [with_template(FINAL)]
    assert evaluate(model=model).code == 0
    right = {text: row["probabilities"] for text, row in saved().items()}
    as_the_release_wrote_it(probabilities={"first": 0.5, "second": 0.5})
    assert "wrong place" in " ".join(evaluate(model=model).err.split())
    assert {text: row["probabilities"] for text, row in saved().items()} == right
    assert "wrong place" not in " ".join(evaluate(model=model).err.split())
