import json
import random
import shutil
from pathlib import Path

import pytest
import transformers
from huggingface_hub import ModelCard
from hypothesis import assume, given
from hypothesis import strategies as st

from dialectgap.errors import InputError
from dialectgap.storage.model_folder import LEARNED, read_learned, save_learned
from dialectgap.systems.model import Model
from dialectgap.training.distil import check_teacher, distil, weighted_rows
from dialectgap.training.finetune import train

pytestmark = pytest.mark.slow

RESPELLING = str.maketrans("enc", "xyz")
CLUES = {"good": "eee", "fair": "nnn", "bad": "ccc"}


def sentences(count, seed):
    """Return texts with their labels. The last word decides, and the dialect respells it."""
    draw = random.Random(seed)
    labels = [draw.choice(list(CLUES)) for _ in range(count)]
    return [(f"{''.join(draw.choices('abdfg', k=4))} {CLUES[label]}", label) for label in labels]


def respelt(count=40):
    return [((text,), (text.translate(RESPELLING),)) for text, _ in sentences(count, seed=1)]


def stored(folder):
    files = (file for file in Path(folder).iterdir() if file.name != ".lock")
    return {file.name: file.read_bytes() for file in files}


@pytest.fixture
def teacher(tiny_encoder):
    return Model(tiny_encoder)


def test_the_student_learns_a_planted_respelling_and_keeps_the_standard(cli, options, write_table):
    table = write_table("t.tsv", ("text", "label"), *sentences(200, seed=0))
    train(options(data=table, epochs=5), "teacher")
    distil(Model("teacher"), respelt(300), Path("student"), learned=())

    seen = {text for text, _ in sentences(200, seed=0) + sentences(300, seed=1)}
    test = [row for row in sentences(100, seed=2) if row[0] not in seen]
    dialect = [(text.translate(RESPELLING), label) for text, label in test]

    def accuracy(folder, rows):
        answers = transformers.pipeline("text-classification", folder)([t for t, _ in rows])
        return sum(a["label"] == y for a, (_, y) in zip(answers, rows, strict=True)) / len(rows)

    assert accuracy("teacher", dialect) < 0.7
    assert accuracy("student", dialect) > 0.95
    assert accuracy("student", test) >= accuracy("teacher", test) > 0.95
    both = write_table("both.tsv", ("text", "label"), *sentences(200, seed=0), *test)
    [result] = cli("evaluate", "--standard", both, "--model", "student", "--json").json["results"]
    assert result["learned"]["standard"] == 200  # The teacher's rows.
    assert result["standard"]["correct"] == round(accuracy("student", test) * len(test))


def test_a_deberta_learns_from_text_pairs_and_keeps_its_head(tiny_encoder):
    shutil.copytree(tiny_encoder, "deberta")
    sizes = {"hidden_size": 32, "pooler_hidden_size": 32, "intermediate_size": 64}
    config = transformers.DebertaV2Config(
        vocab_size=81,
        num_hidden_layers=2,
        num_attention_heads=2,
        relative_attention=True,
        position_buckets=16,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        initializer_range=0.2,
        id2label={0: "Contradiction", 1: "Entailment"},
        **sizes,
    )
    transformers.set_seed(0)
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained("deberta")
    pairs = [((*standard, "a b"), (*variant, "a b")) for standard, variant in respelt()]
    distil(Model("deberta", device="cpu"), pairs, Path("student"), learned=(), epochs=6)

    def logits(folder, side):
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        assert model.config.id2label == config.id2label
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        return model(**tokenizer([pair[side] for pair in pairs], return_tensors="pt")).logits

    target = logits("deberta", 0)
    before, after = ((logits(name, 1) - target).square().mean() for name in ("deberta", "student"))
    assert after < before / 2


def test_an_interrupted_distillation_ends_as_an_unbroken_one(teacher, ctrl_c, caplog):
    caplog.set_level("INFO", "dialectgap")
    distil(teacher, respelt(), Path("whole"), learned=(), epochs=2.5)
    with ctrl_c(after=6):
        distil(teacher, respelt(), Path("out"), learned=(), epochs=2.5)
    with pytest.raises(InputError, match=r"--epochs 2\.5, not 3"):
        distil(teacher, respelt(), Path("out"), learned=(), epochs=3)
    distil(teacher, respelt()[::-1], Path("out"), learned=(), epochs=2.5)
    assert "Resuming after step 4 of 13" in caplog.text
    assert stored("out") == stored("whole")


def test_the_folder_records_its_data_and_serves_only_this_distillation(tiny_encoder, options):
    teacher = Model(shutil.copytree(tiny_encoder, "teacher"), max_length=8)
    save_learned(Path("teacher"), ["a" * 16])
    keys = {"learned": ["b" * 16], "credit": "From *Town*, under CC BY 4.0.", "epochs": 0.5}
    distil(teacher, respelt(), Path("out"), **keys)
    assert read_learned(Path("out", LEARNED)) == {"a" * 16, "b" * 16}
    card = ModelCard.load("out/README.md")
    assert card.data.pipeline_tag == "text-classification"
    assert keys["credit"] in card.text
    assert "| max length | 8 |" in card.text

    before, written = stored("out"), Path("out/model.safetensors").stat().st_mtime_ns
    distil(teacher, respelt(), Path("out"), **keys)
    with pytest.raises(InputError, match="other data"):
        distil(teacher, respelt(39), Path("out"), **keys)
    with pytest.raises(InputError, match="--seed 0, not 1"):
        distil(teacher, respelt(), Path("out"), **keys, seed=1)
    with pytest.raises(InputError, match="distillation, not fine-tuning"):
        train(options(), "out")
    with pytest.raises(InputError, match="holds other files"):
        distil(teacher, respelt(), Path("teacher"), **keys)
    assert (stored("out"), Path("out/model.safetensors").stat().st_mtime_ns) == (before, written)


@pytest.mark.parametrize(
    ("pairs", "epochs", "message"),
    [
        ([], None, "nothing to distil"),
        ([(("a",), ("a",))], None, "nothing to distil"),
        ([(("a", "b"), ("c",))], None, "the same number of texts"),
        ([(("a",), ("b",))], 0, "--epochs must be above 0"),
    ],
)
def test_what_cannot_be_distilled_is_refused(teacher, pairs, epochs, message):
    with pytest.raises(InputError, match=message):
        distil(teacher, pairs, Path("out"), learned=(), epochs=epochs)
    assert not Path("out").exists()


def test_only_a_whole_encoder_classifier_can_teach(teacher, server):
    def folder(name, file="config.json", **keys):
        Path(name).mkdir()
        Path(name, file).write_text(json.dumps(keys))
        return Model(name)

    def model(kind, architecture):
        return folder(architecture, model_type=kind, architectures=[architecture])

    check_teacher(teacher)
    check_teacher(model("deberta-v2", "DebertaV2ForSequenceClassification"))  # It has no weights.
    for unfit, message in [
        (Model("m", base_url=server.url), "a server does not give them"),
        (Model(teacher.name, zero_shot=True), "--zero-shot"),
        (model("llama", "LlamaForCausalLM"), "is no classifier"),
        (model("llama", "LlamaForSequenceClassification"), "has a decoder"),
        (model("bart", "BartForSequenceClassification"), "has a decoder"),
        (folder("lora", "adapter_config.json", base_model_name_or_path=teacher.name), "Merge it"),
    ]:
        with pytest.raises(InputError, match=message):
            check_teacher(unfit)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 60)), max_size=80))
def test_standard_items_keep_their_own_answers_and_a_third_of_the_weight(drawn):
    standard = {(str(own),) for own, _ in drawn}
    pairs = [((str(own),), (str(variant),)) for own, variant in drawn]
    assume(any(variant not in standard for _, variant in pairs))
    rows = weighted_rows(pairs)
    kept = [row for row in rows if row.texts in standard]
    assert sorted((row.texts, row.standard) for row in kept) == sorted((s, s) for s in standard)
    assert sum(row.weight for row in rows) == pytest.approx(len(rows))
    assert sum(row.weight for row in kept) >= len(rows) / 3 - 1e-9
