"""Fixtures that tests of several packages share."""

import csv
import json
import logging
import os
import random
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import dialectgap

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
    """The folder with xnlivar/, reference/ and corpora/, as docs/contributing.md describes."""
    folder = os.environ.get("DIALECTGAP_TEST_DATA")
    need(folder, "DIALECTGAP_TEST_DATA; see docs/contributing.md")
    return Path(folder).resolve()


@pytest.fixture
def release(outside_data, monkeypatch):
    """Make the built-in benchmarks read a local copy of the XNLIvar release."""
    monkeypatch.setenv("DIALECTGAP_XNLIVAR", str(outside_data / "xnlivar"))
    return outside_data / "xnlivar"


@pytest.fixture
def catalogue(outside_data, monkeypatch):
    """Make the other built-in benchmarks read local copies of their sources."""
    monkeypatch.setenv("DIALECTGAP_DATA", str(outside_data / "catalogue"))
    return outside_data / "catalogue"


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
    monkeypatch.delenv("DIALECTGAP_DATA", raising=False)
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


class FakeServer(ThreadingHTTPServer):
    """Answers with `respond(prompt, body)`: a reply's text, or a status and a body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = lambda prompt, body: "neutral"
        self.headers = {"Retry-After-Ms": "1"}
        self.extra = {}
        """Further keys of each completion, such as the model's name."""
        self.requests = []

    @property
    def prompts(self):
        return [request["prompt"] for request in self.requests]

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"] if "messages" in body else body["prompt"]
        self.server.requests.append(
            {"path": self.path, "headers": self.headers, "body": body, "prompt": prompt}
        )
        answer = self.server.respond(prompt, body)
        if not isinstance(answer, tuple):
            choice = {"message": {"content": answer}} if "messages" in body else {"text": answer}
            usage = {"prompt_tokens": 11, "completion_tokens": 2}
            completion = {"choices": [choice | {"finish_reason": "stop"}], "usage": usage}
            answer = 200, completion | self.server.extra
        status, content = answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (self.server.headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def start_server():
    started = []

    def start():
        started.append(FakeServer())
        threading.Thread(target=started[-1].serve_forever, args=(0.01,), daemon=True).start()
        return started[-1]

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def sentences():
    """Distinct sentences of invented words. Their variants end each word in "h"."""
    choose = random.Random(0)

    def word():
        return "".join(choose.choice("bdgklmnprst") + choose.choice("aeiou") for _ in range(3))

    return [" ".join(word() for _ in range(choose.randint(3, 9))) for _ in range(1000)]


@pytest.fixture
def write_set(write_table, sentences):
    """Write s.csv and v.csv with these gold labels, and return the rows of v.csv."""

    def write(labels, change=lambda rows: rows, **columns):
        standard = [[n, sentences[n], label] for n, label in enumerate(labels)]
        write_table("s.csv", ("id", "text", "label"), *standard)
        rows = [
            [n, text.replace(" ", "h ") + "h", label, *(cells[n] for cells in columns.values())]
            for n, text, label in standard
        ]
        write_table("v.csv", ("id", "text", "label", *columns), *change(rows))
        return rows

    return write


@pytest.fixture
def write_answers(write_table, sentences):
    """Write p.csv with the answers to the standard sentences and to their variants."""

    def write(standard, variant):
        rows = [*zip(sentences, standard, strict=False)]
        rows += [(t.replace(" ", "h ") + "h", a) for t, a in zip(sentences, variant, strict=False)]
        return dialectgap.Predictions(write_table("p.csv", ("text", "prediction"), *rows))

    return write


@pytest.fixture
def evaluate_files(cli):
    """Run `evaluate --json` on s.csv, v.csv and p.csv."""

    def run(*flags):
        files = "--standard", "s.csv", "--variant", "v.csv", "--predictions", "p.csv"
        return cli("evaluate", *files, "--json", *flags)

    return run
