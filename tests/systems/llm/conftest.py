"""Tiny language models, prompt files, and one item put to a server."""

import pytest
import tomli_w

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.systems.llm.local import LocalLLM
from dialectgap.systems.llm.server import ServerLLM
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI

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
def ask(server):
    """Return the prediction for an item from a server that gives these replies in turn."""

    def predict(task, texts, *replies, **options):
        waiting = list(replies)
        server.respond = lambda *_: waiting.pop(0)
        system = ServerLLM(Model("m", base_url=server.url, **options), task)
        [prediction] = system.predict([Item(texts)])
        assert not waiting
        return prediction

    return predict


@pytest.fixture
def write_prompt(tmp_path):
    def write(template="{premise} So: {hypothesis}?", name="mine.toml", **keys):
        (tmp_path / name).write_text(tomli_w.dumps({"template": template, **keys}), "utf-8")
        return name

    return write
