import inspect
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from transformers import pipeline

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.cli import train as command
from dialectgap.errors import InputError
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.model_folder import LEARNED, read_learned, sentence_hash
from dialectgap.systems.opening import open_system
from dialectgap.tasks.label import NLI
from dialectgap.training.finetune import train
from dialectgap.training.options import Training

pytestmark = pytest.mark.slow


def weights(folder):
    return load_file(Path(folder) / "model.safetensors")


def test_evaluate_loads_a_model_that_has_learned_the_task(
    cli, flags, options, make_encoder, tmp_path, write_table, nli_rows
):
    permuted = make_encoder(tmp_path / "base", labels=("neutral", "contradiction", "entailment"))
    trained = cli(*flags(options(model=str(permuted), epochs=10), "out"), "--json").json
    assert (trained["train_rows"], trained["dev_rows"], trained["steps"]) == (96, 24, 60)
    test = write_table("test.tsv", *nli_rows(20, seed=1))
    result = cli("evaluate", "--standard", test, "--model", "out", "--json").json["results"][0]
    assert result["standard"]["correct"] >= 57
    assert not Path("out/checkpoints").exists()


def test_a_one_text_task_gives_an_ordinary_model_with_its_own_labels(options, write_table):
    rows = [(f"{word} {n}", word) for n in range(50) for word in ("good", "bad")]
    train(options(data=str(write_table("s.csv", ("text", "label"), *rows)), epochs=6), "out")
    assert "Warning" not in Path("out/README.md").read_text()
    answers = pipeline("text-classification", "out")(["bad 77", "good 77"])
    assert [answer["label"] for answer in answers] == ["bad", "good"]


def test_the_best_checkpoint_is_kept_and_not_the_last(options, write_table, nli_rows):
    # Development labels that contradict the training labels get worse as the model learns.
    header, *rows = nli_rows(10, seed=1)
    wrong = [(p, h, rows[n - 1][2]) for n, (p, h, _) in enumerate(rows)]
    dev = write_table("dev.tsv", header, *wrong)
    result = train(options(dev=str(dev), epochs=8, eval_every=2), "out")
    answers = pipeline("text-classification", "out")(
        [{"text": p, "text_pair": h} for p, h, _ in wrong]
    )
    right = sum(a["label"] == row[2] for a, row in zip(answers, wrong, strict=True))
    assert 0 < 100 * right / 30 == result.dev_accuracy
    assert result.best_step < result.steps
    assert "| 64 | 0.0% |" in Path("out/README.md").read_text()


def test_frozen_embeddings_do_not_move(options, tiny_encoder):
    train(options(freeze_embeddings=True), "out")
    before, after = weights(tiny_encoder), weights("out")
    same = [name for name in before if torch.equal(before[name], after[name])]
    assert same == ["bert.embeddings.word_embeddings.weight"]


def test_the_same_training_has_one_identity_and_the_seed_and_noise_change_it(options):
    changes = {"a": {}, "b": {}, "seed": {"seed": 0}, "noise": {"noise": 0.5}}
    for name, change in changes.items():
        train(options(**change), name)
    a, b, seed, noise = (find_checkpoint(name).identity()["weights"] for name in changes)
    assert a == b
    assert len({a, seed, noise}) == 3


def test_the_card_records_data_settings_and_strategy_but_no_path(options, data, tmp_path):
    named = data.rename("my_<b>|set.tsv").resolve()
    train(options(data=str(named), strategy="translate-train", noise=0.1), "out")
    card = ModelCard.load("out/README.md")
    assert card.data.pipeline_tag == "text-classification"
    assert r"96 rows of my\_\<b\>\|set.tsv" in card.text
    assert "| Strategy | translate-train" in card.text
    assert "**Warning.** tiny-encoder was already fine-tuned" in card.text
    assert "| noise | 0.1 |" in card.text
    stored = b"".join(file.read_bytes() for file in Path("out").iterdir())
    assert str(tmp_path.parent).encode() not in stored


def test_a_model_that_predicts_one_label_is_flagged_on_its_card_and_on_reuse(
    cli, flags, options, write_table
):
    rows = [(f"text {n}", "rare" if n == 0 else "usual") for n in range(60)]
    data = write_table("s.csv", ("text", "label"), *rows)
    dev = write_table("d.csv", ("text", "label"), *((f"{n}", "usual") for n in range(9)), rows[0])
    arguments = flags(options(data=str(data), dev=str(dev), eval_every=99), "out")
    for _ in range(2):
        assert "warning: THE MODEL PREDICTS ONE LABEL" in cli(*arguments).err
    assert "**Warning.** THE MODEL PREDICTS ONE LABEL" in Path("out/README.md").read_text()


def test_a_loss_that_is_not_a_number_fails_and_leaves_no_model(options):
    with pytest.raises(InputError, match="loss is not a number"):
        train(options(learning_rate=1e30), "out")
    assert not Path("out/model.safetensors").exists()
    assert train(options(), "out").steps == 6


def test_a_finished_training_returns_without_torch(options):
    result = train(options(), "out")
    program = (
        "import sys; from dialectgap.training.finetune import Training, train;"
        "result = train(Training.model_validate_json(sys.argv[1]), 'out');"
        "print(result.dev_accuracy, 'torch' in sys.modules)"
    )
    arguments = [sys.executable, "-c", program, options().model_dump_json()]
    assert subprocess.check_output(arguments, text=True) == f"{result.dev_accuracy} False\n"


def test_a_finished_training_is_still_checked_against_a_new_test_set(options, data):
    first = train(options(), "out")
    again = train(options(benchmarks=[str(data)], strategy="in-language", device="cpu"), "out")
    assert again.warnings[:-1] == first.warnings
    assert "the premise of 120 training or development rows" in again.warnings[-1]
    with pytest.raises(InputError, match="no such file"):
        train(options(benchmarks=["absent.tsv"]), "out")


def test_another_trainings_folder_is_refused_and_left_alone(
    options, write_table, nli_rows, make_encoder, tmp_path
):
    train(options(), "out")
    before = {file: file.read_bytes() for file in Path("out").iterdir()}
    for change, message in [
        ({"seed": 0}, "--seed 23, not 0"),
        ({"max_rows": 50}, "--max-rows unset, not 50"),
        ({"data": str(write_table("other.tsv", *nli_rows(41)))}, "other data"),
        ({"model": str(make_encoder(tmp_path / "other", seed=1))}, "another --model"),
    ]:
        with pytest.raises(InputError, match=message):
            train(options(**change), "out")
    assert {file: file.read_bytes() for file in Path("out").iterdir()} == before


def test_a_folder_that_is_not_free_is_refused(options, tiny_encoder, data):
    with pytest.raises(InputError, match="holds other files"):
        train(options(), tiny_encoder)
    with pytest.raises(InputError, match="is a file"):
        train(options(), data)
    Path("out").mkdir()
    with OutputFolder(Path("out")).locked(), pytest.raises(InputError, match="Another process"):
        train(options(), "out")
    Path("out/training.toml").write_text("format = 2")
    with pytest.raises(InputError, match="Upgrade dialectgap"):
        train(options(), "out")


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("--noise", "15", "--noise must be at most 1, not 15.0"),
        ("--epochs", "0", "--epochs must be at least 1"),
        ("--learning-rate", "nan", "--learning-rate must be a finite number"),
        ("--strategy", "x", "not one of 'model-transfer'"),
        ("--dtype", "float16", "needs a GPU"),
        ("--max-length", "300", "Use at most 256"),
    ],
)
def test_a_wrong_option_is_named(cli, flags, options, flag, value, message):
    outcome = cli(*flags(options(device="cpu"), "out"), flag, value)
    assert outcome.code == 2
    assert message in outcome.err


def test_the_command_and_the_library_have_the_papers_defaults():
    parameters = inspect.signature(command.train).parameters
    texts = ("model", "data", "side")  # The command passes on only the texts that it is given.
    defaults = Training(model="m", data="x").model_dump(exclude={*texts, "benchmarks"})
    assert {name: parameters[f"training_{name}"].default for name in defaults} == defaults
    paper = {"epochs": 10, "learning_rate": 1e-5, "batch_size": 32, "max_length": 128, "seed": 23}
    assert paper.items() <= defaults.items()


def test_a_model_records_the_premises_that_it_and_its_base_have_seen(
    cli, flags, options, write_table, nli_rows
):
    def premises(*tables):
        return {sentence_hash(row[0]) for rows in tables for row in rows[1:]}

    train(options(), "base")
    assert read_learned(Path("base", LEARNED)) == premises(nli_rows(40))
    tables = [nli_rows(5, seed=seed) for seed in (1, 2, 3)]
    first, second, dev = (write_table(f"{n}.tsv", *rows) for n, rows in enumerate(tables))
    command = flags(options(model="base", data=first, dev=dev), "out")
    assert cli(*command, "--data", second, "--json").json["train_rows"] == 30
    assert read_learned(Path("out", LEARNED)) == premises(nli_rows(40), *tables)
    assert "30 rows of 0.tsv and 1.tsv" in Path("out/README.md").read_text()


def test_a_finished_model_without_hashes_is_named_and_its_edited_card_is_kept(options, caplog):
    train(options(), "out")
    Path("out", LEARNED).unlink()
    Path("out/README.md").write_text("My card")
    train(options(), "out")
    open_system("out", NLI)
    assert f"has no {LEARNED}" in caplog.text
    assert Path("out/README.md").read_text() == "My card"


def test_the_card_quotes_no_sentence_of_the_data(options, data, nli_rows):
    assert train(options(benchmarks=[str(data)]), "out").warnings
    published = Path("out/README.md").read_text() + Path("out/training.toml").read_text()
    assert not [premise for premise, *_ in nli_rows(40)[1:] if premise in published]
