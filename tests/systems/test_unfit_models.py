"""A model that cannot work gives one message, and no remedy leads to a meaningless number."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers

import dialectgap
from dialectgap import InputError, Model, Training

pytestmark = pytest.mark.slow

MPS = "MPS backend out of memory (MPS allocated: 9.01 GB, other allocations: 1.20 GB)."
CPU = "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8589934592 bytes."
FULL = [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError(MPS), RuntimeError(CPU)]


def refusal(outcome):
    """Return the one error of a command that ended with exit code 2."""
    [_, message] = outcome.err.split("error:")
    assert outcome.code == 2
    return " ".join(message.split())


def saved_probabilities(results):
    lines = (results.folder / "predictions.jsonl").read_text().splitlines()
    return {tuple(row["texts"]): row["probabilities"] for row in map(json.loads, lines)}


@pytest.fixture
def commands(write_table):
    rows = ((f"t{n}", "h", ("entailment", "neutral")[n % 2]) for n in range(20))
    data = write_table("data.tsv", ("premise", "hypothesis", "label"), *rows)
    return {
        "evaluate": ("evaluate", "--limit", 2, "--model"),
        "train": ("train", "--data", data, "--epochs", 1, "--out", "out", "--model"),
    }


def rebuilt(source, auto=transformers.AutoModelForSequenceClassification, **changes):
    folder = shutil.copytree(source, "rebuilt")
    auto.from_config(transformers.AutoConfig.from_pretrained(source, **changes)).save_pretrained(
        folder
    )
    return folder


@pytest.mark.parametrize("command", ["evaluate", "train"])
@pytest.mark.parametrize(
    ("change", "layer"),
    [
        ({"type_vocab_size": 1}, "token_type_embeddings has 1"),
        ({"vocab_size": 9}, "embeddings has 9"),
    ],
)
def test_a_model_that_does_not_fit_its_tokenizer(
    command, change, layer, commands, tiny_encoder, cli
):
    message = refusal(cli(*commands[command], rebuilt(tiny_encoder, **change)))
    assert "does not fit its tokenizer" in message
    assert layer in message


def test_an_llm_that_does_not_fit_its_tokenizer(tiny_encoder, cli):
    auto, changes = transformers.AutoModelForCausalLM, {"max_position_embeddings": 2048}
    folder = rebuilt(tiny_encoder, auto, vocab_size=9, is_decoder=True, **changes)
    assert "does not fit its tokenizer" in refusal(cli("evaluate", "--limit", 1, "--model", folder))


def test_a_config_with_a_wrong_type_is_one_message(tiny_encoder, cli):
    file = Path(shutil.copytree(tiny_encoder, "odd"), "config.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"hidden_size": "wide"}))
    assert "hidden_size" in refusal(cli("evaluate", "--model", "odd"))


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize("command", ["evaluate", "train"])
@pytest.mark.parametrize("error", FULL)
def test_no_room_for_the_weights(command, error, commands, tiny_encoder, cli, monkeypatch):
    # `evaluate` loads straight onto the device, and a trainer moves the model there.
    method = {"evaluate": "_load_pretrained_model", "train": "to"}[command]
    monkeypatch.setattr(transformers.BertForSequenceClassification, method, failing(error))
    assert "ran out of memory" in refusal(cli(*commands[command], tiny_encoder))


@pytest.mark.parametrize("error", FULL[1:])
def test_no_room_for_a_training_batch(error, commands, tiny_encoder, cli, monkeypatch):
    monkeypatch.setattr(transformers.BertModel, "forward", failing(error))
    message = refusal(cli(*commands["train"], tiny_encoder, "--batch-size", 4))
    assert "ran out of memory" in message
    assert "--batch-size" in message


@pytest.mark.parametrize("error", FULL)
def test_no_room_for_one_item(error, tiny_encoder, cli, monkeypatch):
    monkeypatch.setattr(transformers.BertModel, "forward", failing(error))
    message = refusal(cli("evaluate", "--model", tiny_encoder))
    assert "ran out of memory" in message
    assert "single item" in message


def test_zero_epochs_are_an_input_error():
    with pytest.raises(InputError, match="--epochs must be at least 1"):
        Training(model="m", data="d.tsv", epochs=0)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("x.joblib", "--function MODULE:NAME"),
        ("absent.pkl", "--function MODULE:NAME"),
        ("fasttext.ftz", "--function MODULE:NAME"),
        ("sklearn", "--function MODULE:NAME"),
        ("tiny/model.safetensors", "Name its folder, tiny"),
        ("./tinny", "is not a folder. Check the path"),
    ],
)
def test_a_path_is_not_looked_for_on_the_hub(name, remedy, tiny_encoder, cli):
    shutil.copytree(tiny_encoder, "tiny")
    Path("sklearn").mkdir()
    for file in ("x.joblib", "fasttext.ftz", "sklearn/model.pkl"):
        Path(file).write_bytes(b"\x80\x04")
    message = refusal(cli("evaluate", "--model", name))
    assert remedy in message
    assert "hf auth" not in message


@pytest.fixture
def intents(write_table):
    rows = [("wake me", "alarm"), ("play jazz", "music"), ("will it rain", "weather")]
    return write_table("intents.tsv", ("text", "label"), *rows)


@pytest.mark.parametrize("flags", [(), ("--model-labels", "alarm,music,weather")])
def test_the_default_model_is_never_scored_as_an_intent_model(flags, intents, cli):
    message = refusal(cli("evaluate", "--standard", intents, *flags))
    assert "is an NLI model" in message
    assert "--model-labels" not in message


def test_renaming_named_outputs_is_said_beside_the_result(intents, make_encoder, cli):
    command = "evaluate", "--standard", intents, "--model", make_encoder("m", ("bad", "ok", "good"))
    assert "alarm,music" not in refusal(cli(*command))
    done = cli(*command, "--model-labels", "alarm,music,weather", "--json")
    assert "bad as alarm, ok as music, good as weather" in done.json["results"][0]["notes"][-1]
    assert "warning: --model-labels renames" in done.err


def test_no_order_is_guessed_for_unnamed_outputs(intents, make_encoder, cli):
    command = "evaluate", "--standard", intents, "--model", make_encoder("m", "012")
    assert "alarm,music" not in refusal(cli(*command))
    assert "warning: --model" not in cli(*command, "--model-labels", "music,alarm,weather").err


@pytest.mark.parametrize(
    ("yes", "no", "flag"),
    [
        ("entailment", "not_entailment", None),
        ("entailment", "non-entailment", None),
        ("entailment", "not_entailment", "entailment,not_entailment,not_entailment"),
        ("true", "false", "true,false,false"),
    ],
)
def test_a_three_way_head_is_folded_onto_a_two_way_set(yes, no, flag, tiny_encoder, write_table):
    def benchmark(name, labels):
        rows = [(f"{'ab c' * n} {n}", f"h{n % 7}", labels[n % 2]) for n in range(40)]
        return dialectgap.read_benchmark(
            write_table(name, ("premise", "hypothesis", "label"), *rows)
        )

    three = dialectgap.evaluate(benchmark("3.tsv", ("entailment", "neutral")), tiny_encoder)
    two_way = benchmark("2.tsv", (yes, no))
    two = dialectgap.evaluate(two_way, Model(str(tiny_encoder), labels=flag))
    entailed = {texts: p["entailment"] for texts, p in saved_probabilities(three).items()}
    for texts, folded in saved_probabilities(two).items():
        assert folded == pytest.approx({yes: entailed[texts], no: 1 - entailed[texts]}, abs=1e-5)
    right = sum((entailed[e.texts] > 0.5) == (e.label == yes) for e in two_way.standard)
    assert two[0].standard.correct == right
    assert f"neutral as {no}, contradiction as {no}" in two[0].notes[-1]
