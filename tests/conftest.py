"""Fixtures that tests of several packages share."""

import csv
import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """Skip a test for a user who lacks something. In CI that is a failure."""

    def check(present, reason):
        if not present:
            strict = os.environ.get("DIALECTGAP_TEST_STRICT")
            (pytest.fail if strict else pytest.skip)(f"needs {reason}")

    return check


@pytest.fixture(scope="session")
def outside_data(need):
    """The folder with xnlivar/, reference/ and corpora/, as docs/development.md describes."""
    folder = os.environ.get("DIALECTGAP_TEST_DATA")
    need(folder, "DIALECTGAP_TEST_DATA; see docs/development.md")
    return Path(folder).resolve()


@pytest.fixture
def release(outside_data, monkeypatch):
    """Make the built-in benchmarks read a local copy of the XNLIvar release."""
    monkeypatch.setenv("DIALECTGAP_XNLIVAR", str(outside_data / "xnlivar"))
    return outside_data / "xnlivar"


@pytest.fixture
def reference(release, outside_data):
    """The default model's predictions for xnlivar-eu, from plain transformers."""
    return outside_data / "reference" / "mdeberta-basque.tsv"


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Run each test in its own folder, with its own cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIALECTGAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("DIALECTGAP_XNLIVAR", raising=False)
    # The command line takes the log over; give it back to caplog.
    monkeypatch.setattr(logging.getLogger("dialectgap"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("dialectgap"), "handlers", [])


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from dialectgap.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def write_table(tmp_path):
    """Write rows, the header first, as a CSV-quoted TSV or CSV file."""

    def write(name, *rows):
        path = tmp_path / name
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
        return path

    return write


@pytest.fixture(scope="session")
def make_encoder():
    """Save a tiny, seeded BERT classifier that reads single characters."""

    def make(folder, labels=("entailment", "neutral", "contradiction"), seed=0, positions=256):
        import torch
        from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

        letters = list("abcdefghijklmnopqrstuvwxyz0123456789")
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,?!", *letters]
        words += [f"##{letter}" for letter in letters]
        config = BertConfig(
            vocab_size=len(words),
            hidden_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=64,
            max_position_embeddings=positions,
            initializer_range=0.5,
            id2label=dict(enumerate(labels)),
        )
        torch.manual_seed(seed)
        BertForSequenceClassification(config).save_pretrained(folder)
        BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def tiny_encoder(make_encoder, tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("models") / "tiny-encoder")
