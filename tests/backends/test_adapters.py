"""PEFT adapters and multimodal models, against what peft and transformers compute themselves."""

import json
import shutil
from pathlib import Path

import peft
import pytest
import torch
import transformers

import dialectgap
from dialectgap import InputError, Model
from dialectgap.systems.llm.generating import Generator

pytestmark = pytest.mark.slow

LABELS = ("entailment", "neutral", "contradiction")
PAIR = ("a cat sat", "it rained")
SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 2, "initializer_range": 0.3}
TEXT = {**SIZES, "num_key_value_heads": 2, "head_dim": 16, "vocab_size": 96}


@pytest.fixture
def one_pair(write_table):
    header = ("premise", "hypothesis", "label")
    Path("short.toml").write_text(
        'template = "{premise} {hypothesis}"\n'
        'answers = { entailment = " a", neutral = " b", contradiction = " c" }'
    )
    return dialectgap.read_benchmark(write_table("one.tsv", header, (*PAIR, "entailment")))


@pytest.fixture
def measured(one_pair):
    """Return the probabilities that a run stores for the pair."""

    def measure(model, **options):
        folder = dialectgap.evaluate(one_pair, Model(str(model), **options)).folder
        stored = json.loads((folder / "predictions.jsonl").read_text())["probabilities"]
        return pytest.approx([stored[label] for label in LABELS], abs=1e-4)

    return measure


@pytest.fixture
def tokenizer(tiny_encoder):
    return transformers.AutoTokenizer.from_pretrained(tiny_encoder)


def adapt(model, folder, config):
    """Save an adapter whose weights, its head's included, have all moved from their start."""
    torch.manual_seed(1)
    adapted = peft.get_peft_model(model, config).eval()
    with torch.no_grad():
        for weights in filter(lambda each: each.requires_grad, adapted.parameters()):
            weights += 0.2 * torch.randn_like(weights)
    adapted.save_pretrained(folder)
    return adapted


def classifier(folder, **settings):
    return transformers.AutoModelForSequenceClassification.from_pretrained(folder, **settings)


def classified(model, tokenizer):
    return model(**tokenizer(*PAIR, return_tensors="pt")).logits.softmax(-1)[0].tolist()


def prompted(model, tokenizer):
    ids = tokenizer(" ".join(PAIR), add_special_tokens=False, return_tensors="pt").input_ids
    logits = model(input_ids=ids).logits[0, -1]
    return logits[tokenizer.convert_tokens_to_ids(["a", "b", "c"])].softmax(-1).tolist()


def saved(folder, tokenizer, auto, config):
    torch.manual_seed(0)
    auto.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return auto.from_pretrained(folder)


def lora(task="SEQ_CLS", **settings):
    return peft.LoraConfig(task_type=task, **settings)


KINDS = {
    "lora": lora,
    "dora": lambda: lora(use_dora=True),
    "adalora": lambda: peft.AdaLoraConfig(task_type="SEQ_CLS", total_step=10),
    "ia3": lambda: peft.IA3Config(task_type="SEQ_CLS"),
    "loha": lambda: peft.LoHaConfig(task_type="SEQ_CLS", target_modules=["value"]),
    "lokr": lambda: peft.LoKrConfig(task_type="SEQ_CLS", target_modules=["value"]),
    "oft": lambda: peft.OFTConfig(task_type="SEQ_CLS", target_modules=["value"], oft_block_size=8),
    "vera": lambda: peft.VeraConfig(task_type="SEQ_CLS", r=4),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_adapter_alone_is_applied_to_its_base(kind, tiny_encoder, tokenizer, measured):
    adapted = adapt(classifier(tiny_encoder), "adapter", KINDS[kind]())
    assert measured("adapter") == classified(adapted, tokenizer) != measured(tiny_encoder)


def test_an_adapter_changes_the_layers_that_are_shortened_for_speed(tokenizer, measured):
    config = transformers.DebertaV2Config(
        **SIZES,
        **{"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "share_att_key": True},
        **{"vocab_size": 96, "pooler_hidden_size": 32, "id2label": dict(enumerate(LABELS))},
    )
    model = saved("base", tokenizer, transformers.AutoModelForSequenceClassification, config)
    adapted = adapt(model, "adapter", lora(target_modules="all-linear"))
    tokenizer = transformers.AutoTokenizer.from_pretrained("base")
    assert measured("adapter") == classified(adapted, tokenizer) != measured("base")


def test_an_adapter_beside_whole_weights_is_refused(tiny_encoder, one_pair):
    shutil.copytree(tiny_encoder, "both")
    adapt(classifier(tiny_encoder), "both", lora())
    with pytest.raises(InputError, match="separate folders"):
        dialectgap.evaluate(one_pair, "both")


def test_another_base_or_adapter_is_another_system(make_encoder, one_pair):
    adapt(classifier(make_encoder("base")), "adapter", lora())
    first = dialectgap.evaluate(one_pair, "adapter")
    assert "those of its base model are assumed" in first[0].notes[-1]
    make_encoder("base", seed=1)
    with pytest.raises(InputError, match=r"differs in: base_weights\)"):
        dialectgap.evaluate(one_pair, "adapter", out=first.folder)
    adapt(classifier(make_encoder("base")), "adapter", lora(r=2))
    with pytest.raises(InputError, match=r"differs in: weights\)"):
        dialectgap.evaluate(one_pair, "adapter", out=first.folder)


@pytest.mark.parametrize("base_labels", [None, ("bad", "good")])
def test_an_adapter_brings_its_own_head(base_labels, make_encoder, tokenizer, measured):
    make_encoder("base", base_labels or LABELS)
    if not base_labels:
        transformers.AutoModel.from_pretrained("base").save_pretrained("base")
        config = json.loads(Path("base/config.json").read_text())
        Path("base/config.json").write_text(json.dumps({**config, "id2label": None}))
    model = classifier("base", num_labels=3, ignore_mismatched_sizes=True)
    expected = classified(adapt(model, "adapter", lora()), tokenizer)
    with pytest.raises(InputError, match=r"has 3 outputs \(LABEL_0.*--model-labels"):
        measured("adapter")
    assert measured("adapter", labels=LABELS) == expected
    Path("adapter/config.json").write_text(json.dumps({"id2label": dict(enumerate(LABELS))}))
    assert measured("adapter") == expected


@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
@pytest.mark.parametrize("added", [[], ["rained"]])
def test_an_llms_adapter_is_applied_with_its_own_tokenizer(added, tokenizer, measured):
    config = transformers.LlamaConfig(**TEXT | {"vocab_size": len(tokenizer)})
    model = saved("base", tokenizer, transformers.AutoModelForCausalLM, config)
    if added:
        tokenizer.add_tokens(added)
        tokenizer.save_pretrained("adapter")
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    expected = prompted(adapt(model, "adapter", lora("CAUSAL_LM")), tokenizer)
    assert measured("adapter", prompt="short.toml") == expected
    assert measured("base", prompt="short.toml") != expected


@pytest.fixture
def cached(tiny_encoder, monkeypatch, tmp_path):
    """Return the folder of a Hub model in the cache, which has lab/base. The Hub is not asked."""

    def snapshot(name, commit):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True)
        (repository / "refs/main").write_text(commit * 40)
        return repository / "snapshots" / (commit * 40)

    shutil.copytree(tiny_encoder, snapshot("lab/base", "b"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return snapshot


@pytest.mark.usefixtures("cached")
def test_looking_for_an_adapter_does_not_wait_for_a_hub_that_is_down(one_pair, server, monkeypatch):
    def unavailable(handler):
        server.requests.append(handler.path)
        handler.send_error(503)

    first = dialectgap.evaluate(one_pair, "lab/base")
    monkeypatch.setattr(server.RequestHandlerClass, "do_HEAD", unavailable, raising=False)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    assert dialectgap.evaluate(one_pair, "lab/base").folder == first.folder
    assert len(server.requests) == 1


@pytest.mark.filterwarnings("ignore:Unable to fetch", "ignore:Could not find a config")
def test_an_adapter_and_its_base_may_be_on_the_hub(cached, tokenizer, measured, one_pair):
    adapted = adapt(classifier("lab/base"), cached("lab/tuned", "a"), lora())
    assert measured("lab/tuned") == classified(adapted, tokenizer)
    assert (
        "model:lab/tuned | revision:aaaaaaaa | adapter:lora | base_model:lab/base | "
        "base_revision:bbbbbbbb"
    ) in dialectgap.evaluate(one_pair, "lab/tuned")[0].signature


def test_a_pickled_adapter_loads_only_on_request(tiny_encoder, tokenizer, measured):
    adapted = adapt(classifier(tiny_encoder), "safe", lora())
    adapted.save_pretrained("adapter", safe_serialization=False)
    with pytest.raises(InputError, match="--allow-pickle"):
        measured("adapter")
    assert measured("adapter", allow_pickle=True) == classified(adapted, tokenizer)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"base_model_name_or_path": "/gone/base"}, "/gone/base. is not a folder.*Correct base"),
        ({"base_model_name_or_path": "adapter"}, "is an adapter too"),
        ({"target_modules": ["query"]}, "unexpected adapter keys"),
        ({"target_modules": ["query", "key", "value"]}, "missing adapter keys"),
        ({"r": 4}, "size mismatch"),
        ({"peft_type": "PROMPT_TUNING"}, "of type PROMPT_TUNING"),
        ({"task_type": "TOKEN_CLS"}, "is a token classifier"),
    ],
)
def test_an_adapter_that_cannot_be_applied_is_refused(change, message, tiny_encoder, measured):
    adapt(classifier(tiny_encoder), "adapter", lora())
    file = Path("adapter/adapter_config.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        measured("adapter")


def test_weights_that_neither_adapter_nor_base_has_are_refused(tiny_encoder, measured):
    shutil.copytree(tiny_encoder, "base")
    transformers.BertForMaskedLM.from_pretrained("base").save_pretrained("base")
    adapt(classifier("base"), "adapter", lora())
    with pytest.raises(InputError, match=r"no weights for bert\.pooler"):
        measured("adapter")


def test_training_does_not_start_from_an_adapter(tiny_encoder, cli, write_table):
    adapt(classifier(tiny_encoder), "adapter", lora())
    data = write_table("d.tsv", ("text", "label"), *((f"t{n}", "ab"[n % 2]) for n in range(20)))
    done = cli("train", "--model", "adapter", "--data", data, "--out", "out")
    assert (done.code, "merge_and_unload" in done.err) == (2, True)


VISION = {"hidden_size": 16, "intermediate_size": 16}
VIT = {
    **VISION,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "image_size": 28,
    "patch_size": 14,
}
QWEN_VIT = {**VISION, "depth": 1, "num_heads": 2, "out_hidden_size": 32}
MROPE = {"rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]}}
WRAPPERS = {
    "mistral3": ({"model_type": "mistral"}, {**VIT, "model_type": "pixtral"}),
    "qwen2_5_vl": (MROPE, QWEN_VIT),
    "qwen3_vl": (MROPE, {**QWEN_VIT, "deepstack_visual_indexes": [0]}),
    "gemma3": ({}, VIT),
    "llava": ({"model_type": "llama"}, {**VIT, "model_type": "clip_vision_model"}),
    "qwen3_5": ({"layer_types": ["full_attention"] * 2}, QWEN_VIT),
}


@pytest.mark.parametrize("kind", WRAPPERS)
def test_the_text_side_of_a_multimodal_model_is_prompted(kind, tokenizer, measured, one_pair):
    text, vision = WRAPPERS[kind]
    config = transformers.AutoConfig.for_model(kind, text_config=TEXT | text, vision_config=vision)
    model = saved(kind, tokenizer, transformers.AutoModelForImageTextToText, config)
    tokenizer = transformers.AutoTokenizer.from_pretrained(kind)  # A type may impose its class.
    assert measured(kind, prompt="short.toml") == prompted(model, tokenizer)

    ids = tokenizer(" ".join(PAIR), add_special_tokens=False, return_tensors="pt").input_ids
    written = model.generate(input_ids=ids, max_new_tokens=3, do_sample=False, eos_token_id=None)
    options = Model(kind, prompt="short.toml", answer="generate", max_new_tokens=3)
    stored = (dialectgap.evaluate(one_pair, options).folder / "predictions.jsonl").read_text()
    assert json.loads(stored)["reply"] == tokenizer.decode(written[0, -3:])
    assert Generator(model.eval(), None).pads

    adapted = adapt(model, "adapter", lora("CAUSAL_LM", target_modules=["q_proj", "v_proj"]))
    assert measured("adapter", prompt="short.toml") == prompted(adapted, tokenizer)
