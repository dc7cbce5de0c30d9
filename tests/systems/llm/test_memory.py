"""A device with little memory, imitated by an error from the middle of a model's forward pass."""

import gc
import logging
import weakref
from types import SimpleNamespace

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch.nn.modules.module import register_module_forward_pre_hook

from dialectgap.backends.batching import cached_tokens
from dialectgap.backends.decoding import Decoding
from dialectgap.systems.llm.generating import Draft, Generator
from dialectgap.systems.llm.tokens import Question
from dialectgap.systems.model import Model
from dialectgap.systems.opening import open_system
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI
from dialectgap.tasks.retrieval import RetrievalTask

pytestmark = pytest.mark.slow

ITEMS = [Item((f"premise number {n}", f"hypothesis {n * 7}")) for n in range(10, 26)]


def answers(options, task=NLI, items=ITEMS):
    predictions = list(open_system(options, task).predict(items))
    assert len(predictions) == len(items)
    return {
        (p.texts, p.label, p.reply, p.second_reply): max((p.probabilities or {"": 1}).values())
        for p in predictions
    }


def with_little_memory(is_too_much, run):
    """Return what `run` gives if layers fail on the inputs for which `is_too_much` holds."""
    failed = []

    def fail(layer, inputs):
        if isinstance(layer, torch.nn.Linear) and is_too_much(layer, inputs[0]):
            failed.append(layer)
            raise torch.OutOfMemoryError("CUDA out of memory.")

    with register_module_forward_pre_hook(fail):
        return run(), len(failed)


def over(tokens):
    # Only a widening layer fails, so that attention has already added to the cache.
    return lambda layer, x: layer.out_features > x.shape[-1] and x.shape[:-1].numel() > tokens


@pytest.mark.parametrize("batch_size", [None, 16])
def test_a_classifier_halves_its_batches_and_keeps_them_small(tiny_encoder, batch_size, caplog):
    options = Model(str(tiny_encoder), batch_size=batch_size)
    caplog.set_level(logging.INFO, "dialectgap")
    found, failures = with_little_memory(over(140), lambda: answers(options))
    assert found == pytest.approx(answers(options), abs=1e-4)
    assert failures == caplog.text.count("batches are halved") == 2


def test_an_embedding_model_halves_its_batches():
    texts = tuple(f"I have {n} apples{' and pears' * (n % 3)}" for n in range(16))
    job = Model("sentence-transformers/all-MiniLM-L6-v2"), RetrievalTask(texts)
    items = [Item((text,)) for text in texts]
    found, failures = with_little_memory(over(20), lambda: answers(*job, items))
    assert failures
    assert [(text, label) for (text,), label, *_ in found] == [(text, text) for text in texts]


@pytest.mark.parametrize("kind", ["llama", "bloom", "t5"])
@pytest.mark.parametrize("answer", ["score", "generate"])
def test_a_language_model_halves_its_batches(make_llm, write_prompt, kind, answer):
    limit = {"max_new_tokens": 4} if answer == "generate" else {}
    options = Model(str(make_llm(kind)), prompt=write_prompt(), answer=answer, **limit)
    found, failures = with_little_memory(over(250), lambda: answers(options))
    assert failures
    assert found == pytest.approx(answers(options), abs=1e-4)


def test_sampled_replies_are_the_same_if_memory_runs_out_halfway(llama):
    model, steps = transformers.AutoModelForCausalLM.from_pretrained(llama), []

    def replies():
        drafts = [
            Draft(Question(ITEMS[n], str(n), (5, 9 + n), (), False), Decoding(n + 1, 1.0), ())
            for n in range(8)
        ]
        return sorted(draft.tokens for draft in Generator(model, None).generate(drafts))

    def at_the_fourth_token(layer, _):
        steps.append(layer is model.lm_head)
        return steps[-1] and sum(steps) == 4

    assert with_little_memory(at_the_fourth_token, replies) == (replies(), 1)


@pytest.mark.parametrize("kind", ["llama", "bloom"])
def test_a_failed_batch_is_freed_before_the_next_is_tried(make_llm, write_prompt, kind):
    failed, alive = [], []

    def is_too_much(layer, x):
        alive.extend(each for each in failed if each() is not None)
        if too_much := over(250)(layer, x):
            failed.append(weakref.ref(x))
        return too_much

    options = Model(str(make_llm(kind)), prompt=write_prompt(), answer="generate", max_new_tokens=2)
    gc.disable()
    try:
        with_little_memory(is_too_much, lambda: answers(options))
    finally:
        gc.enable()
    assert failed
    assert not alive


def test_batches_grow_with_the_memory_of_the_gpus(monkeypatch):
    config = transformers.LlamaConfig(
        vocab_size=128_256, intermediate_size=14_336, num_key_value_heads=8
    )
    with torch.device("meta"):
        llama_8b = transformers.AutoModelForCausalLM.from_config(config, dtype="bfloat16")

    def tokens_on(*sizes):
        monkeypatch.setattr(
            torch.cuda,
            "get_device_properties",
            lambda device: SimpleNamespace(total_memory=sizes[device.index] * 10**9),
        )
        parts = [SimpleNamespace(device=torch.device("cuda", n)) for n in range(len(sizes))]
        weights = sum(2 * each.numel() for _, each in llama_8b.named_parameters())
        monkeypatch.setattr(llama_8b, "get_memory_footprint", lambda: weights)
        monkeypatch.setattr(llama_8b, "parameters", lambda: iter(parts))
        monkeypatch.setattr(type(llama_8b), "dtype", torch.bfloat16)
        return cached_tokens(llama_8b)

    # The weights take 16 GB, and a token's keys and values 128 KiB.
    assert tokens_on(80) == tokens_on(40, 40) == pytest.approx(32e9 / 2**17, rel=0.01)
    assert tokens_on(24) == pytest.approx(4e9 / 2**17, rel=0.01)
    llama_8b.config.head_dim = 256  # Not every model's heads add up to its hidden size.
    assert tokens_on(24) == pytest.approx(4e9 / 2**18, rel=0.01)


def test_expanding_quantised_weights_is_said(make_llm, local, caplog):
    folder = make_llm()
    local(folder).load()
    assert not caplog.text
    weights = load_file(folder / "model.safetensors")
    for name in [name for name in weights if name.endswith("_proj.weight")]:
        weights[f"{name}_scale_inv"] = torch.ones([size // 8 for size in weights[name].shape])
        weights[name] = weights[name].to(torch.float8_e4m3fn)
    save_file(weights, folder / "model.safetensors")
    config = transformers.AutoConfig.from_pretrained(folder)
    config.quantization_config = {"quant_method": "fp8", "weight_block_size": [8, 8]}
    config.save_pretrained(folder)
    local(folder, device="cpu").load()
    assert "expanded to float32" in caplog.text
