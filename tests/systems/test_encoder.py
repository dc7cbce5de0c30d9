import json
import shutil

import pandas as pd
import pytest

import dialectgap
from dialectgap import InputError, Model, read_benchmark
from dialectgap.systems.model import DEFAULT_MODEL
from dialectgap.systems.opening import open_system
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI

pytestmark = pytest.mark.slow

ITEMS = [("a cat", "an animal"), ("it rained " * 12, "the street is wet"), ("no", "yes")]


def probabilities(model, items=ITEMS):
    system = open_system(model, NLI)
    found = {p.texts: p.probabilities for p in system.predict([*map(Item, items)])}
    return [found[item][label] for item in items for label in NLI.labels]


def edited(source, folder, edit):
    from transformers import AutoModelForSequenceClassification

    shutil.copytree(source, folder)
    model = AutoModelForSequenceClassification.from_pretrained(source).requires_grad_(False)
    edit(model)
    model.save_pretrained(folder)
    return folder


def test_a_permuted_head_scores_the_same(tiny_encoder, tmp_path):
    def permute(model):
        for weights in model.classifier.parameters():
            weights.copy_(weights[[2, 0, 1]])
        model.config.id2label = {0: "CONTRADICTION", 1: "Entailment", 2: "neutral"}

    permuted = edited(tiny_encoder, tmp_path / "permuted", permute)
    assert probabilities(permuted) == pytest.approx(probabilities(tiny_encoder), abs=1e-6)


@pytest.mark.parametrize("names", [("LABEL_0", "LABEL_1", "LABEL_2"), ("0", "1", "2")])
def test_an_unnamed_head_demands_model_labels(make_encoder, tiny_encoder, tmp_path, names):
    unnamed = make_encoder(tmp_path / "unnamed", names)
    with pytest.raises(InputError, match="--model-labels"):
        open_system(unnamed, NLI)
    named = probabilities(Model(str(unnamed), labels=NLI.labels))
    assert named == pytest.approx(probabilities(tiny_encoder), abs=1e-6)


def test_a_two_label_head_is_refused(make_encoder, tmp_path):
    with pytest.raises(InputError, match=r"has 2 outputs.*the task has 3 labels"):
        open_system(make_encoder(tmp_path / "two", ("entailment", "not_entailment")), NLI)


def test_an_item_scores_the_same_alone_and_padded(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "left")
    settings = folder / "tokenizer_config.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "padding_side": "left"}))
    alone = probabilities(Model(str(tiny_encoder), batch_size=1))
    assert probabilities(folder) == pytest.approx(alone, abs=1e-5)


def test_the_premise_is_cut_and_cuts_are_counted_for_each_side(tiny_encoder, write_table):
    header, hypothesis = ("premise", "hypothesis", "label"), "h" * 12
    benchmark = read_benchmark(
        write_table("s.tsv", header, ("p" * 5, hypothesis, "neutral")),
        write_table("v.tsv", header, ("p" * 30, hypothesis, "neutral")),
    )
    results = dialectgap.evaluate(benchmark, Model(str(tiny_encoder), max_length=5 + 12 + 3))
    assert results[0].truncated == {"standard": 0, "variant": 1}
    assert "0 standard and 1 variant inputs" in results[0].warnings[0]
    [pair] = results.pairs().itertuples()
    assert pair.variant_p_gold == pytest.approx(pair.standard_p_gold, abs=1e-6)


def test_texts_past_the_models_positions_are_cut_even_if_the_hypothesis_is_one(tiny_encoder):
    items = [Item(("a " * 400, "b")), Item(("a", "b " * 400))]
    assert [p.truncated for p in open_system(tiny_encoder, NLI).predict(items)] == [True, True]


def test_a_special_token_in_a_text_stays_text(tiny_encoder):
    written, spaced = [("a [SEP] b", "c")], [("a [ sep ] b", "c")]
    assert probabilities(tiny_encoder, written) == probabilities(tiny_encoder, spaced)


def test_half_precision_weights_run_in_float32_on_a_cpu(tiny_encoder, tmp_path):
    half = edited(tiny_encoder, tmp_path / "half", lambda model: model.half())
    assert open_system(Model(str(half), device="cpu"), NLI).load()["dtype"] == "float32"


def test_nan_logits_are_an_error(tiny_encoder, tmp_path):
    broken = edited(tiny_encoder, tmp_path / "nan", lambda m: m.classifier.bias.fill_(float("nan")))
    with pytest.raises(InputError, match="NaN"):
        probabilities(broken)


def test_a_checkpoint_without_its_head_or_tokenizer_is_refused(tiny_encoder, tmp_path):
    headless = edited(tiny_encoder, tmp_path / "headless", lambda m: delattr(m, "classifier"))
    with pytest.raises(InputError, match="no weights for classifier"):
        probabilities(headless)
    mute = shutil.copytree(tiny_encoder, tmp_path / "mute", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(InputError, match="no tokenizer"):
        probabilities(mute)


def test_pickled_weights_load_only_on_request(tiny_encoder, tmp_path):
    import torch
    from safetensors.torch import load_file

    folder = shutil.copytree(tiny_encoder, tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match="--allow-pickle"):
        probabilities(folder)
    unpickled = probabilities(Model(str(folder), allow_pickle=True))
    assert unpickled == pytest.approx(probabilities(tiny_encoder), abs=1e-6)


def test_new_weights_in_the_same_folder_are_another_system(make_encoder, tmp_path):
    first = dialectgap.evaluate("sample", make_encoder(tmp_path / "m"), limit=2)
    make_encoder(tmp_path / "m", seed=1)
    with pytest.raises(InputError, match=r"another system.*weights"):
        dialectgap.evaluate("sample", tmp_path / "m", limit=2, out=first.folder)
    assert dialectgap.evaluate("sample", tmp_path / "m", limit=2).folder != first.folder


def test_an_llms_option_is_refused_rather_than_ignored(tiny_encoder):
    with pytest.raises(InputError, match="--prompt does not apply"):
        open_system(Model(str(tiny_encoder), prompt="chain"), NLI)


@pytest.mark.parametrize("length", [3, 16, 17, 60])
def test_trimming_debertas_positions_changes_nothing(length):
    import torch
    from transformers import DebertaV2Config, DebertaV2Model

    from dialectgap.backends.shortcuts import project_positions_once, trim_relative_positions

    torch.manual_seed(0)
    size = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 16,
    }
    relative = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
    relative |= {"share_att_key": True, "norm_rel_ebd": "layer_norm"}
    model = DebertaV2Model(DebertaV2Config(vocab_size=9, initializer_range=1.0, **size, **relative))
    tokens = torch.randint(1, 9, (2, length))
    whole = model.eval()(tokens).last_hidden_state
    trim_relative_positions(model)
    torch.testing.assert_close(model(tokens).last_hidden_state, whole)
    assert model.encoder.layer[0].attention.self.pos_ebd_size == min(length, 16)
    project_positions_once(model)
    projected = []
    model.encoder.layer[0].attention.self.key_proj.register_forward_hook(
        lambda *_: projected.append(1)
    )
    torch.testing.assert_close(model(tokens).last_hidden_state, whole, atol=1e-4, rtol=0)
    assert len(projected) == 1


@pytest.mark.parametrize("kind", ["bert", "deberta-v2", "roberta", "xlm-roberta"])
def test_finishing_only_the_first_token_changes_no_logit(kind):
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification

    from dialectgap.backends.shortcuts import finish_only_the_first_token

    torch.manual_seed(0)
    size = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = AutoConfig.for_model(
        kind, vocab_size=9, num_hidden_layers=2, initializer_range=0.5, **size
    )
    model = AutoModelForSequenceClassification.from_config(config).eval()
    tokens = torch.randint(2, 9, (2, 7))
    whole = model(tokens).logits
    finish_only_the_first_token(model)
    torch.testing.assert_close(model(tokens).logits, whole, atol=1e-4, rtol=0)
    assert model.base_model(tokens).last_hidden_state.shape[1] == 1


def test_the_default_model_gives_the_reference_probabilities(reference):
    rows = pd.read_csv(reference, sep="\t")[::40]
    expected = rows[[f"p_{label}" for label in NLI.labels]].to_numpy().ravel()
    items = list(zip(rows.premise, rows.hypothesis, strict=True))
    assert probabilities(DEFAULT_MODEL, items) == pytest.approx(expected, abs=1e-3)


def test_characters_that_the_tokenizer_loses_are_counted_for_each_side(tiny_encoder, write_table):
    header = ("premise", "hypothesis", "label")
    standard = write_table("s.tsv", header, ("strasse", "h", "neutral"))
    benchmark = read_benchmark(standard, write_table("v.tsv", header, ("straße", "h", "neutral")))
    [warning] = dialectgap.evaluate(benchmark, tiny_encoder)[0].warnings
    assert "characters of 0 standard and 1 variant inputs" in warning
