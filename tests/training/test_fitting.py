"""Trainings that are interrupted, and trainings in several processes."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from dialectgap.errors import IncompleteError, InputError
from dialectgap.training.finetune import train

pytestmark = pytest.mark.slow

KILLED_AT_STEP_11 = """
import contextlib, itertools, os, signal, sys
from dialectgap import progress
from dialectgap.training.finetune import Training, train

steps = itertools.count(1)
def advance(_):
    if next(steps) == 11:
        os.kill(os.getpid(), signal.SIGKILL)
progress.display.set(lambda *_: contextlib.nullcontext(advance))
train(Training.model_validate_json(sys.argv[1]), "out")
"""


def stored(folder):
    return {name: Path(folder, name).read_bytes() for name in ("model.safetensors", "README.md")}


@pytest.fixture
def interrupt(ctrl_c):
    """Train, and press Ctrl-C after some steps."""

    def run(options, out, after):
        with ctrl_c(after):
            train(options, out)

    return run


def test_a_killed_training_ends_with_the_weights_of_an_unbroken_one(cli, flags, options):
    noisy = options(epochs=4, eval_every=4, noise=0.2)
    assert train(noisy, "whole").best_step > 10
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STEP_11, noisy.model_dump_json()])
    assert killed.returncode == -signal.SIGKILL
    assert "Resuming after step 10 of 24" in cli(*flags(noisy, "out")).err
    assert stored("out") == stored("whole")


def test_resuming_twice_from_a_moved_folder_with_a_torn_checkpoint_changes_nothing(
    interrupt, options
):
    noisy = options(epochs=4, noise=0.2, warmup=0.2, freeze_embeddings=True)
    assert train(noisy, "whole").best_step > 12
    interrupt(noisy, "out", after=8)
    interrupt(noisy, "out", after=8)
    Path("out/checkpoints/checkpoint-18").mkdir()
    Path("out/checkpoints/checkpoint-18/model.safetensors").write_bytes(b"torn")
    train(noisy, Path("out").rename("moved"))
    assert stored("moved") == stored("whole")


def test_a_training_can_go_on_with_low_memory_to_the_same_weights(interrupt, options):
    assert train(options(epochs=3), "whole").best_step > 6
    interrupt(options(epochs=3), "out", after=8)
    train(options(epochs=3, low_memory=True), "out")
    assert stored("out") == stored("whole")


def test_a_model_with_old_weight_names_resumes_exactly(interrupt, options, make_encoder, tmp_path):
    file = make_encoder(tmp_path / "old") / "model.safetensors"
    renamed = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value.clone()
        for name, value in load_file(file).items()
    }
    save_file(renamed, file)
    old = options(model=str(file.parent), epochs=4)
    assert train(old, "whole").best_step > 6
    interrupt(old, "out", after=8)
    train(old, "out")
    assert stored("out") == stored("whole")


def test_only_the_last_and_best_checkpoints_stay_and_frozen_weights_have_no_optimiser_state(
    interrupt, options, tiny_encoder
):
    interrupt(options(eval_every=1, freeze_embeddings=True), "out", after=6)
    assert len(list(Path("out/checkpoints").iterdir())) <= 2
    state = torch.load("out/checkpoints/checkpoint-5/optimizer.pt")["state"]
    assert len(state) == len(load_file(tiny_encoder / "model.safetensors")) - 1


@pytest.mark.parametrize("name", ["README.md", "tokenizer_config.json"])
def test_a_file_that_was_put_into_an_unfinished_training_is_not_replaced(interrupt, options, name):
    train(options(), "whole")
    interrupt(options(), "out", after=3)
    Path("out", name).write_text("Mine")
    with pytest.raises(InputError, match=name):
        train(options(), "out")
    assert Path("out", name).read_text() == "Mine"
    Path("out", name).unlink()
    train(options(), "out")
    assert stored("out") == stored("whole")


def test_a_copied_checkpoint_and_an_edited_record_outlive_the_training(interrupt, options):
    interrupt(options(), "out", after=3)
    copy = shutil.copytree("out/checkpoints/checkpoint-2", Path("out/checkpoints/checkpoint-early"))
    with Path("out/training.toml").open("a") as record:
        record.write("# Started on the laptop")
    Path("out/.dialectgap-files").unlink()  # As in a folder of release 0.1.0.
    for _ in range(2):
        assert train(options(), "out").steps == 6
    assert list(Path("out/checkpoints").iterdir()) == [copy]
    [aside] = Path("out/set-aside").glob("*/training.toml")
    assert "on the laptop" in aside.read_text()


def test_an_unfinished_training_resumes_only_as_itself(interrupt, options):
    interrupt(options(), "out", after=3)
    with pytest.raises(InputError, match="--epochs 1, not 2"):
        train(options(epochs=2), "out")
    interrupt(options(seed=1), "other", after=5)
    shutil.copytree("other/checkpoints/checkpoint-4", "out/checkpoints/checkpoint-4")
    with pytest.raises(InputError, match="checkpoint-4 comes from another training"):
        train(options(), "out")


@pytest.mark.parametrize("room", [20_000, 120_000], ids=["weights", "optimiser"])
def test_a_full_disk_leaves_a_training_that_resumes(options, room):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(IncompleteError, match="make room"):
            train(options(), "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert train(options(), "out").steps == 6


def test_two_processes_share_each_batch_and_give_the_model_that_one_does(
    cli, flags, options, data, make_encoder, tmp_path
):
    config = make_encoder(tmp_path / "base") / "config.json"
    no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    config.write_text(json.dumps(json.loads(config.read_text()) | no_dropout))
    steady = options(model=str(config.parent), epochs=4)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "dialectgap"]
    loopback = {**os.environ, "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    done = subprocess.run(
        [*launcher, *flags(steady, "out")], env=loopback, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("of 24, with an accuracy of") == 1
    train(steady, "alone")
    shared, alone = (Path(folder, "README.md").read_text() for folder in ("out", "alone"))
    assert shared == alone.replace("processes: 1", "processes: 2")  # Each accuracy and loss.
    Path("out/learned.hashes").unlink()  # So that it may be scored on its own rows.
    result = cli("evaluate", "--standard", data, "--model", "out", "--json").json["results"][0]
    assert result["standard"]["correct"] >= 114
