import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from dialectgap.backends import weights
from dialectgap.errors import InputError
from dialectgap.systems.llm.generating import Draft
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI, LabelTask

pytestmark = pytest.mark.slow

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ITEMS = [
    Item(("Euria ari du gaur.", "Kalea bustita dago.")),
    Item(("Euria ari du gaur.", "Ez.")),
    Item(("Llegó tarde, como siempre, y no pidió perdón a nadie.", "Llegó.")),
]


@pytest.fixture
def harness(need):
    """Return lm-evaluation-harness's log-likelihoods for pairs of texts."""
    need(importlib.util.find_spec("lm_eval"), "lm-eval, of the bench extra")
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    def score(name, pairs):
        requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        model = HFLM(str(name), device="cpu", dtype="float32")
        return [value for value, _ in model.loglikelihood(requests, disable_tqdm=True)]

    return score


@pytest.mark.parametrize(
    ("model", "prompt", "answer"),
    [
        ("llama", "nli-zero", "{}"),
        ("llama", "paper:nli-zero", "<{}>"),
        ("gemma2", "nli-zero", "{}"),
        ("gemma2", "paper:nli-zero", "<{}>"),
        (SMOL, "paper:nli-zero", "<{}>"),
        ("google-t5/t5-small", "nli-zero", " {}"),
    ],
)
def test_log_likelihoods_equal_lm_evaluation_harnesss(
    local, make_llm, harness, release, model, prompt, answer
):
    name = model if "/" in model else make_llm(model, sliding_window=16)
    scored = list(local(name, prompt=prompt, answer="score").log_likelihoods(ITEMS[:2]))
    pairs = [(question.text, answer.format(x)) for question, _ in scored for x in NLI.labels]
    ours = [scores[label] for _, scores in scored for label in NLI.labels]
    assert len(ours) == 6
    assert ours == pytest.approx(harness(name, pairs), abs=1e-3)


def test_the_likeliest_answer_wins_and_all_probabilities_are_kept(local, llama):
    system = local(llama)
    scored = {question.item.texts: scores for question, scores in system.log_likelihoods(ITEMS)}
    predictions = list(system.predict(ITEMS))
    assert sorted(prediction.texts for prediction in predictions) == sorted(i.texts for i in ITEMS)
    for prediction in predictions:
        expected = torch.tensor([scored[prediction.texts][x] for x in NLI.labels]).softmax(0)
        assert list(prediction.probabilities.values()) == pytest.approx(expected.tolist(), 1e-4)
        assert prediction.label == NLI.labels[expected.argmax()]


def test_a_real_models_reply_equals_transformers_own_and_is_parsed(local, write_prompt):
    template = "Is the sky {text}? Reply with one word, yes or no."
    task = LabelTask(("text",), ("yes", "no"))
    system = local(SMOL, task, prompt=write_prompt(template), answer="generate", max_new_tokens=4)
    [prediction] = system.predict([Item(("blue",))])

    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    turn = {"role": "user", "content": template.format(text="blue")}
    inputs = tokenizer.apply_chat_template([turn], add_generation_prompt=True, return_tensors="pt")
    model = AutoModelForCausalLM.from_pretrained(SMOL, dtype="float32")
    written = model.generate(**inputs, max_new_tokens=4)[0, inputs.input_ids.shape[1] :]
    assert prediction.reply == tokenizer.decode(written, skip_special_tokens=True)
    assert prediction.out_of_tokens == (written[-1] != tokenizer.eos_token_id)
    assert prediction.label == "yes"


def test_a_reply_without_a_label_is_unanswered_and_kept(local, llama):
    [prediction] = local(llama, answer="generate", max_new_tokens=3).predict(ITEMS[:1])
    assert (prediction.label, prediction.out_of_tokens) == (None, True)
    assert prediction.reply
    assert prediction.second_reply


@pytest.fixture
def scripted(monkeypatch):
    """Make a local model write these texts in turn, and return the prompts that it then gets."""

    def script(folder, *replies):
        tokenizer, extend, seen = AutoTokenizer.from_pretrained(folder), Draft.extend, []

        def write(draft, _):
            if not draft.tokens:
                seen.append(draft.question.text)
            tokens = tokenizer.encode(replies[len(seen) - 1], add_special_tokens=False)
            extend(draft, tokens[len(draft.tokens)])

        monkeypatch.setattr(Draft, "extend", write)
        return seen

    return script


@pytest.mark.parametrize(
    ("kind", "chat", "turns"),
    [
        ("llama", True, "<turn>assistant\nHard to say.</s><turn>user\nGive your final answer"),
        ("llama", False, "Label:Hard to say.\n\nGive your final answer"),
        ("t5", False, "Label:Hard to say.\n\nGive your final answer"),
    ],
)
def test_an_unclear_reply_gets_a_second_question(local, make_llm, scripted, kind, chat, turns):
    folder = make_llm(kind)
    seen = scripted(folder, "Hard to say.</s>", "neutral</s>")
    [prediction] = local(folder, answer="generate", chat_template=chat).predict(ITEMS[:1])
    assert (prediction.reply, prediction.second_reply) == ("Hard to say.", "neutral")
    assert prediction.label == "neutral"
    assert turns in seen[1]


def test_the_chat_templates_end_of_turn_ends_a_reply_though_it_is_no_eos(local, make_llm, scripted):
    folder = make_llm(template="{% for m in messages %}{{ m.content }}<turn>\n{% endfor %}")
    scripted(folder, "neutral<turn>\nentailment</s>")
    [prediction] = local(folder, answer="generate").predict(ITEMS[:1])
    assert (prediction.reply, prediction.out_of_tokens) == ("neutral", False)


@pytest.mark.parametrize(
    ("text", "label"), [(" neutral\n", "neutral"), (" Who knows?\nPremise: A.\n", "entailment")]
)
def test_a_base_model_is_stopped_once_it_has_answered_or_invents_an_item(
    local, make_llm, scripted, text, label
):
    folder = make_llm(template=None)
    seen = scripted(folder, text + "Label: contradiction" * 9, " entailment\nMore" * 9)
    [prediction] = local(folder, answer="generate").predict(ITEMS[:1])
    assert (prediction.reply, prediction.label) == (text, label)
    assert "Premise: A." not in seen[-1]


def test_a_thinking_model_has_more_room_by_default(local, make_llm, scripted, monkeypatch):
    monkeypatch.setattr("dialectgap.systems.llm.local._REPLY_TOKENS", 20)
    folder = make_llm(template="{{ messages[0].content }}<think>")
    scripted(folder, "?" * 30 + "</think>neutral</s>")
    [prediction] = local(folder, answer="generate").predict(ITEMS[:1])
    assert (prediction.label, prediction.second_reply) == ("neutral", None)


def test_a_reply_that_fills_the_context_is_cut_before_the_item_is(local, llama, scripted):
    seen = scripted(llama, "?" * 400, "neutral</s>")
    [prediction] = local(llama, answer="generate", max_length=320).predict(ITEMS[:1])
    assert (prediction.label, prediction.out_of_tokens) == ("neutral", True)
    assert ITEMS[0].texts[0] in seen[1]
    assert not prediction.truncated


@pytest.mark.parametrize("answer", ["score", "generate"])
def test_an_item_past_the_models_length_is_cut_and_marked(local, make_llm, answer):
    system = local(make_llm("gpt2", max_position_embeddings=256), answer=answer)
    items = [Item(("long " * 200, "b")), Item(("a", "b"))]
    cut = {p.texts: p.truncated for p in system.predict(items)}
    assert cut == {("long " * 200, "b"): True, ("a", "b"): False}


@pytest.mark.parametrize("answer", ["score", "generate"])
def test_nan_is_an_error_not_the_first_label(local, make_llm, answer):
    folder = make_llm()
    model = AutoModelForCausalLM.from_pretrained(folder)
    model.lm_head.weight.data[5] = torch.nan
    model.save_pretrained(folder)
    with pytest.raises(InputError, match="NaN"):
        list(local(folder, answer=answer).predict(ITEMS))


def test_a_device_map_and_half_precision_are_used(local, llama):
    def scores(system):
        return [value for _, found in system.log_likelihoods(ITEMS) for value in found.values()]

    expected = scores(local(llama))
    assert scores(local(llama, device_map="auto")) == pytest.approx(expected, abs=1e-3)
    half = local(llama, dtype="bfloat16")
    assert half.load()["dtype"] == "bfloat16"
    assert scores(half) == pytest.approx(expected, rel=0.05)


def test_weights_are_loaded_once_for_several_prompts_and_anew_for_others(
    local, make_llm, monkeypatch
):
    loads, load = [], weights.load_weights
    monkeypatch.setattr(weights, "load_weights", lambda *a, **k: loads.append(a) or load(*a, **k))
    first, second = make_llm(seed=1), make_llm(seed=2)
    local(first).render(ITEMS[0])
    assert len(loads) == 0
    local(first, prompt="chain").load()
    local(first, prompt="reason").load()
    assert len(loads) == 1
    (second / "model.safetensors").replace(first / "model.safetensors")
    local(first).load()
    assert len(loads) == 2


def test_the_card_names_what_decides_the_answers_and_reopens_the_system(local, llama, write_prompt):
    card = local(llama, prompt=write_prompt(), answer="generate", batch_size=2).card
    assert card.name == "llama + mine"
    decoding = ["temperature", "seed", "parser"]
    assert list(card.identity) == ["weights", "prompt", "answer", *decoding]
    assert card.recipe["prompt"] == str(Path("mine.toml").resolve())
    assert local(**json.loads(json.dumps(card.recipe))).card == card


def test_opening_a_model_imports_neither_torch_nor_transformers(llama):
    script = f"""
import sys
from dialectgap.tasks.label import NLI
from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.systems.llm import local, server
from dialectgap.systems.model import Model
local.LocalLLM(Model(), find_checkpoint({str(llama)!r}), NLI).card
server.ServerLLM(Model("m", base_url="http://127.0.0.1/v1"), NLI).card
print({{"torch", "transformers", "openai"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_an_encoder_without_a_head_is_sent_to_train(local, tmp_path):
    (tmp_path / "config.json").write_text('{"architectures": ["XLMRobertaForMaskedLM"]}')
    with pytest.raises(InputError, match=r"no classification head.*dialectgap train"):
        local(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ("a", "b")}, "--model-labels does not apply"),
        ({"concurrency": 2}, "--concurrency does not apply"),
        ({"max_length": 2000}, "reads 1024 tokens"),
        ({"chat_template": True}, "has none"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(local, make_llm, options, message):
    with pytest.raises(InputError, match=message):
        local(make_llm(template=None), **options).load()


def test_show_prompt_prints_the_text_in_the_chat_template(cli, llama):
    shown = cli("evaluate", "--model", llama, "--prompt", "chain", "--show-prompt")
    assert shown.out.startswith("<s><turn>user\nThis is a natural language inference task.")
    assert "Answer:</s><turn>assistant\n" in shown.out


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_a_task_with_one_text_and_its_own_labels_needs_no_prompt(cli, make_llm, write_table, kind):
    rows = [("text", "label"), ("Where is it?", "card"), ("It is gone.", "card_lost")]
    table = write_table("intents.tsv", *rows)
    [result] = cli("evaluate", "--standard", table, "--model", make_llm(kind), "--json").json[
        "results"
    ]
    assert (result["standard"]["n"], result["standard"]["unanswered"]) == (2, 0)


def test_a_reply_ends_at_the_last_position_of_a_decoder(local, make_llm, write_prompt):
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "decoder_attention_heads": 4}
    bart = make_llm("bart", template=None, max_position_embeddings=128, **sizes)
    system = local(bart, prompt=write_prompt(), answer="generate", max_new_tokens=500)
    [prediction] = system.predict(ITEMS[1:2])
    assert prediction.out_of_tokens
