"""Open answers and readable label names with LLMs. The items are model-written."""

import json
from dataclasses import replace

import pytest

import dialectgap
from dialectgap.errors import InputError
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import Model
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.label import NLI, LabelTask
from dialectgap.tasks.task import PromptDefaults

SUMS = AnswerTask(("frage",), "number")
NAMES = (("alarm/set", "set an alarm"), ("weather/find", "weather"))
INTENTS = LabelTask(("text",), ("alarm/set", "weather/find"), PromptDefaults(names=NAMES))


@pytest.fixture
def sums(write_table):
    write_table("sums.csv", ("question", "answer"), ("Six sevens?", 42), ("Nine nines?", 81))
    return dialectgap.read_benchmark("sums.csv", task="answer")


@pytest.mark.parametrize(
    ("answer", "reply"), [(None, "6 * 7 = 42\nFinal answer: 42"), ("json", '{"answer": "42.0"}')]
)
def test_a_server_is_asked_without_the_gold_answers(server, sums, answer, reply):
    server.respond = lambda *_: reply
    [result] = dialectgap.evaluate(sums, Model("m", base_url=server.url, answer=answer))
    assert (result.standard.correct, result.standard.unanswered) == (1, 0)
    for request in server.requests:
        assert not any(map(str.isdigit, request["prompt"]))
        assert "enum" not in json.dumps(request["body"])


@pytest.mark.slow
def test_one_llm_does_several_tasks_in_one_run(llama, sums, write_table):
    write_table("birds.csv", ("question", "A", "B", "answer"), ("Which flies?", "owl", "ox", "A"))
    mixed = [sums, dialectgap.read_benchmark("birds.csv", task="choice")]
    model = Model(str(llama), answer="generate", max_new_tokens=3)
    results = dialectgap.evaluate(mixed, model, out="run")
    assert [result.standard.n for result in results] == [2, 1]


def test_an_item_may_be_sent_as_it_is(ask, server):
    task = replace(SUMS, asking=PromptDefaults(prompt="{text}", answer_tag="r"))
    text = "Add {1} and 2, in <r></r>."
    assert [ask(task, (text,), reply).label for reply in ("1 + 2: <r>3</r>", "3")] == ["3", "3"]
    assert server.prompts == [text, text]


def test_open_answers_cannot_be_scored_or_listed(write_prompt):
    for options, message in [
        ({"answer": "score"}, "no list of them to score"),
        ({"prompt": write_prompt("{text} {labels}", "a.toml")}, "unknown field"),
        ({"prompt": write_prompt("{text}", "b.toml", answers={"1": "a"})}, "answers are open"),
        ({"prompt": write_prompt("{text}", "c.toml", score="options")}, "for multiple choice"),
        ({"prompt": "chain"}, "is for NLI"),
    ]:
        with pytest.raises(InputError, match=message):
            choose_prompt(Model(**options), SUMS)


@pytest.mark.parametrize("template", [None, "{text} Is it: {labels}?"])
def test_readable_names_are_both_listed_and_answered_with(ask, server, template):
    task = replace(INTENTS, asking=replace(INTENTS.asking, prompt=template))
    assert ask(task, ("Hi",), "An alarm?", "Set an alarm.").label == "alarm/set"
    turns = server.requests[1]["body"]["messages"]
    assert all(": set an alarm, weather" in turn["content"] for turn in turns[::2])


def test_a_prompt_that_spells_out_the_labels_keeps_them(write_prompt):
    prompt = choose_prompt(Model(prompt=write_prompt("{text} alarm/set or weather/find?")), INTENTS)
    assert list(prompt.answers.values()) == [" alarm/set", " weather/find"]


def test_nli_keeps_its_prompts_beside_a_zero_shot_template():
    assert (
        choose_prompt(Model(), replace(NLI, asking=PromptDefaults(hypothesis="x"))).name
        == "nli-zero"
    )
