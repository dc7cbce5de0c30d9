"""A server on loopback that misbehaves to order, and tiny language models."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tomli_w

from dialectgap.data.benchmark import NLI
from dialectgap.systems.checkpoint import find_checkpoint
from dialectgap.systems.llm.local import LocalLLM
from dialectgap.systems.model import Model


class FakeServer(ThreadingHTTPServer):
    """Answers with `respond(prompt, body)`: a reply's text, or a status and a body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = lambda prompt, body: "neutral"
        self.headers = {"Retry-After-Ms": "1"}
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
            answer = 200, {"choices": [choice | {"finish_reason": "stop"}], "usage": usage}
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


TURNS = (
    "{{ bos_token }}{% for m in messages %}"
    "{% if m.role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}"
    "<turn>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 1024,
    "initializer_range": 0.3,
}
T5_SIZES = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "decoder_start_token_id": 0}


def train_tokenizer(template):
    """Return a byte-level BPE that, like Llama's and Gemma's, adds BOS."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=330,
        special_tokens=["<pad>", "<s>", "</s>", "<turn>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    words = "Label: the relation between premise and hypothesis <entailment> neutral contradiction"
    core.train_from_iterator([words], trainer)
    core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    return PreTrainedTokenizerFast(tokenizer_object=core, chat_template=template, **special)


@pytest.fixture(scope="session")
def make_llm(tmp_path_factory):
    """Save a tiny, seeded language model of any architecture, and return its folder."""

    def make(kind="llama", template=TURNS, seed=0, **settings):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

        tokenizer = train_tokenizer(template)
        ids = {"vocab_size": len(tokenizer), "pad_token_id": 0, "bos_token_id": 1}
        sizes = T5_SIZES if kind == "t5" else SIZES
        config = AutoConfig.for_model(kind, eos_token_id=2, **ids, **(sizes | settings))
        torch.manual_seed(seed)
        folder = tmp_path_factory.mktemp("llm") / kind
        auto = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        auto.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def llama(make_llm):
    return make_llm()


@pytest.fixture
def local():
    """Open a model's folder or name as a system."""

    def open_local(name, task=NLI, **options):
        return LocalLLM(Model(str(name), **options), find_checkpoint(str(name)), task)

    return open_local


@pytest.fixture
def write_prompt(tmp_path):
    def write(template="{premise} So: {hypothesis}?", name="mine.toml", **keys):
        (tmp_path / name).write_text(tomli_w.dumps({"template": template, **keys}), "utf-8")
        return name

    return write
