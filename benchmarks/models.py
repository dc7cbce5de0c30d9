"""The flags by which the scripts beside this file choose a model, a device and a precision.

`--shape` makes a model with random weights in a published model's sizes. It needs no download, and
computes as much for each token as the real one. Its answers mean nothing.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from statistics import median
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from dialectgap.backends.weights import choose_device
from dialectgap.errors import InputError
from dialectgap.tasks.label import NLI

LANGUAGE_MODELS = {
    "llama-3.1-8b": {
        "model_type": "llama",
        "vocab_size": 128_256,
        "hidden_size": 4096,
        "intermediate_size": 14_336,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "max_position_embeddings": 131_072,
    },
    "qwen3.5-0.8b": {
        "model_type": "qwen3_5_text",
        "vocab_size": 248_320,
        "hidden_size": 1024,
        "intermediate_size": 3584,
        "num_hidden_layers": 24,
        "num_attention_heads": 8,
        "num_key_value_heads": 2,
        "head_dim": 256,
        "linear_num_value_heads": 16,
        "tie_word_embeddings": True,
    },
}
ENCODERS = {
    "xlm-r-large": {
        "model_type": "xlm-roberta",
        "vocab_size": 250_002,
        "hidden_size": 1024,
        "intermediate_size": 4096,
        "num_hidden_layers": 24,
        "num_attention_heads": 16,
        "max_position_embeddings": 514,
        "id2label": dict(enumerate(NLI.labels)),
    },
}
_WORD_PIECES = 2000
"""Few enough that the made-up tokenizer splits words, as a real one does."""


class Chosen(NamedTuple):
    """A model's name or folder, and how to run it."""

    name: str
    device: str
    dtype: str
    title: str


def add_model_flags(parser: argparse.ArgumentParser, model: str, shapes: Iterable[str]) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--model", default=model, help="a name or a folder")
    either.add_argument("--shape", choices=shapes, help="random weights in this model's sizes")
    parser.add_argument("--layers", type=int, help="cut a shape to so many (Qwen: 4 or more)")
    parser.add_argument("--device", default="cpu", help="cpu, cuda, cuda:N or mps")
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16", "float16"])


@contextmanager
def chosen_model(arguments: argparse.Namespace, texts: list[str]) -> Iterator[Chosen]:
    """Yield the model that the flags ask for. A shape's tokenizer is learned from `texts`."""
    try:
        choose_device(arguments.device)
    except InputError as error:
        sys.exit(str(error))
    placed = arguments.device, arguments.dtype
    if not arguments.shape:
        yield Chosen(arguments.model, *placed, ", ".join((arguments.model, *placed)))
        return
    cut = f" cut to {arguments.layers} layers" if arguments.layers else ""
    with tempfile.TemporaryDirectory() as folder:
        title = ", ".join((f"Random weights in the shape of {arguments.shape}{cut}", *placed))
        chosen = Chosen(folder, *placed, title)
        alone(_save_random, chosen, arguments.shape, arguments.layers, texts)
        yield chosen


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process, so that its memory is its own and is given back."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def median_rate(
    run: Callable[[list[Any]], Any],
    items: list[Any],
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, Any]:
    """Return the median items a second over three rounds, and what the last one returned."""
    seconds = []
    for _ in range(3):
        started = clock()
        results = run(items)
        seconds.append(clock() - started)
    return len(items) / median(seconds), results


def peak_memory(device: str) -> float:
    """Return the most GB that this process has held: on a CUDA device, or else in main memory."""
    if device.startswith("cuda"):
        return torch.cuda.max_memory_allocated(device) / 1e9
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def _save_random(chosen: Chosen, shape: str, layers: int | None, texts: list[str]) -> None:
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(texts, _WORD_PIECES, 2, False, list(special.values()))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, **special)
    tokenizer.save_pretrained(chosen.name)
    settings = (LANGUAGE_MODELS | ENCODERS)[shape] | {
        f"{name}_id": number for number, name in enumerate(special)
    }
    settings |= {"num_hidden_layers": layers} if layers else {}
    kind = "AutoModelForSequenceClassification" if shape in ENCODERS else "AutoModelForCausalLM"
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    with torch.device(chosen.device):
        config = transformers.AutoConfig.for_model(**settings)
        model = getattr(transformers, kind).from_config(config, dtype=chosen.dtype)
    model.save_pretrained(chosen.name)
