"""Multiple choice with LLMs. The items, but for COPA's, are model-written."""

import importlib.util
import json
from dataclasses import replace

import pandas as pd
import pytest

import dialectgap
from dialectgap.errors import InputError
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.llm.server import ServerLLM
from dialectgap.systems.model import Model
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.example import Item

pytestmark = pytest.mark.slow

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = ChoiceTask(("question",), 3)
THREE = Item(("What is in a lemon?", "Vitamin C", "A stone", "A stone and sand"))
TWO = Item(("Which one flies?", "owl", "mouse", ""))


def choose(prompt=None, task=TASK, **options):
    return choose_prompt(Model(prompt=prompt, **options), task)


def test_copa_scores_and_accuracies_equal_lm_evaluation_harnesss(
    local, write_prompt, outside_data, need
):
    need(importlib.util.find_spec("lm_eval"), "lm-eval, of the bench extra")
    from datasets import Dataset
    from lm_eval.api.task import ConfigurableTask
    from lm_eval.evaluator import evaluate
    from lm_eval.models.huggingface import HFLM

    path = outside_data / "catalogue/clarinsi+dialect-copa/copa-hr/val.jsonl"
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()[:8]]
    config = {
        "task": "copa",
        "custom_dataset": lambda **_: {"test": Dataset.from_list(rows)},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "{{premise}} The {{question}}:",
        "doc_to_choice": lambda row: [row["choice1"], row["choice2"]],
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
    }
    model = HFLM(SMOL, device="cpu", dtype="float32", batch_size=16)
    theirs = evaluate(model, {"copa": ConfigurableTask(config=config)}, bootstrap_iters=0)
    samples = sorted(theirs["samples"]["copa"], key=lambda sample: sample["doc_id"])
    assert any(sample["acc"] != sample["acc_norm"] for sample in samples)

    columns = {"text_columns": ["premise", "question"], "choice_columns": ["choice1", "choice2"]}
    benchmark = dialectgap.read_benchmark(pd.DataFrame(rows), gold="from-0", **columns)
    items = [example.item for example in benchmark.standard]
    keys = {"template": "{premise} The {question}:", "score": "options", "chat_template": False}
    system = local(SMOL, benchmark.task, prompt=write_prompt(**keys))
    ours = {question.item: scores for question, scores in system.log_likelihoods(items)}
    assert [score for item in items for score in ours[item].values()] == pytest.approx(
        [score for sample in samples for score, _ in sample["filtered_resps"]], abs=1e-3
    )
    for metric in ("acc", "acc_norm"):
        prompt = write_prompt(**keys, normalise_length=metric == "acc_norm")
        [result] = dialectgap.evaluate(benchmark, Model(SMOL, prompt=prompt))
        accuracy = result.standard.correct / result.standard.n
        assert accuracy == pytest.approx(theirs["results"]["copa"][f"{metric},none"], abs=1e-3)


@pytest.mark.parametrize("kind", ["llama", "bloom", "t5"])
@pytest.mark.parametrize("score", ["letters", "options"])
def test_an_item_scores_only_its_own_options_in_any_batch(
    local, make_llm, write_prompt, kind, score
):
    system = local(make_llm(kind), TASK, prompt=write_prompt("{text}\n{choices}", score=score))
    together = {p.item: p.probabilities for p in system.predict([THREE, TWO])}
    assert (list(together[THREE]), list(together[TWO])) == (["A", "B", "C"], ["A", "B"])
    for item in (THREE, TWO):
        [alone] = system.predict([item])
        assert together[item] == pytest.approx(alone.probabilities, abs=1e-4)


def test_a_prompt_lists_the_options_that_the_item_has(write_prompt):
    assert choose().fill(TWO.texts).endswith(": Which one flies?\nA. owl\nB. mouse\nAnswer:")
    single = write_prompt("{text} {{text}} {option_a}|{option_b}|{option_c} ({labels})")
    assert choose(single).fill(TWO.texts) == "Which one flies? {text} owl|mouse| (A, B)"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"template": "{text}"}, "would not see the options"),
        ({"template": "{text}", "score": "options", "answer": "generate"}, "would not see"),
        ({"template": "{text} {option_a} {option_b}"}, "lacks {option_c}"),
        ({"template": "{choices}"}, "lacks {question}"),
        ({"template": "{text} {choices}", "normalise_length": True}, 'needs score = "options"'),
    ],
)
def test_a_prompt_that_hides_a_part_of_the_item_is_refused(write_prompt, keys, message):
    with pytest.raises(InputError, match=message):
        choose(write_prompt(**keys))


def test_each_way_of_scoring_is_another_system(write_prompt):
    ways = {}, {"score": "options"}, {"score": "options", "normalise_length": True}
    prompts = (choose(write_prompt("{text} {choices}", **keys)) for keys in ways)
    assert len({str(prompt.card("m", {}, Model()).identity) for prompt in prompts}) == 3


def test_the_question_is_cut_and_never_an_option(local, llama, write_prompt):
    system = local(llama, TASK, prompt=write_prompt("{text}\n{choices}"), max_length=80)
    long = Item(("x" * 200, *TWO.texts[1:]))
    assert "x\nA. owl\nB. mouse</s>" in system.render(long)
    assert next(system.predict([long])).truncated
    with pytest.raises(InputError, match="the options and the answer leave no room"):
        system.render(Item(("Which?", "x" * 200, "y", "")))


def test_the_second_question_lists_only_the_items_letters(ask, server):
    assert ask(TASK, TWO.texts, "C", "mouse").label == "B"
    assert server.requests[1]["body"]["messages"][2]["content"].endswith(" A, B.")


def test_a_schema_allows_only_the_items_letters(server):
    def last_allowed(_, body):
        schema = body["response_format"]["json_schema"]["schema"]
        return json.dumps({"answer": schema["properties"]["answer"]["enum"][-1]})

    server.respond = last_allowed
    system = ServerLLM(Model("m", base_url=server.url, answer="json"), TASK)
    assert {p.item: p.label for p in system.predict([THREE, TWO])} == {THREE: "C", TWO: "B"}


def test_a_benchmarks_own_prompt_and_tag_are_the_default(ask):
    asking = replace(TASK.asking, prompt="{text}\n{choices}\nUse <pick>.", answer_tag="pick")
    prompt = choose(task=replace(TASK, asking=asking))
    assert prompt.fill(TWO.texts) == "Which one flies?\nA. owl\nB. mouse\nUse <pick>."
    assert ask(prompt.task, TWO.texts, "Answer: A? <pick>mouse</pick>").label == "B"
