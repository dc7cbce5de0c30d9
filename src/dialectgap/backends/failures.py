"""Turn the ways in which a model fails to load or run into one message. This imports torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from dialectgap.errors import IncompleteError, InputError

_SMALLER = "a smaller model or another --device"


def is_out_of_memory(error: Exception) -> bool:
    """Tell whether memory ran out. On MPS and on a CPU, torch says so only in words."""
    said = str(error).casefold()
    words = ("out of memory", "allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(w in said for w in words)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Raise InputError for any failure inside: damaged files cause errors of every type."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise InputError(
                f"The device ran out of memory while {name} was loaded. Use {_SMALLER}. `evaluate` "
                "can also load its model with --dtype bfloat16 or --device-map auto."
            ) from error
        pickled = isinstance(error, OSError) and "safetensors" in _reason(error)
        hint = " If you trust its pickled weights, pass --allow-pickle." if pickled else ""
        raise InputError(f"{name} could not be loaded: {_reason(error)}{hint}") from error


@contextmanager
def running(name: str, smaller_batch: str | None = None) -> Iterator[None]:
    """Raise InputError if a model cannot compute its answers.

    `smaller_batch` names the option that would need less memory. If there is one, a full CUDA
    device raises IncompleteError instead.
    """
    try:
        yield
    except (RuntimeError, IndexError, ValueError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise InputError(
                f"{name} failed on its input: {_reason(error)} Check that its weights, config and "
                "tokenizer belong together."
            ) from error
        resumable = smaller_batch and isinstance(error, torch.OutOfMemoryError)
        raise (IncompleteError if resumable else InputError)(
            f"The device ran out of memory while {name} ran. What was done is saved. Repeat the "
            f"command with {smaller_batch or _SMALLER}."
        ) from error


def check_lookups(model: Any, name: str) -> None:
    """Make a model raise InputError when it is given an id that it has no embedding for.

    On a GPU, that would corrupt the process or give arbitrary numbers. Comparing sizes beforehand
    would refuse sound models, whose tokenizers often list a few tokens that no text produces.
    """
    try:
        words = model.get_input_embeddings()
    except NotImplementedError:  # A model that reads characters, such as CANINE.
        words = None
    for layer, module in model.named_modules():
        # Other subclasses of Embedding may take token ids only to learn their shape.
        if module is words or type(module) is torch.nn.Embedding:
            module.register_forward_pre_hook(partial(_check_ids, name, layer))


def _check_ids(name: str, layer: str, embedding: Any, arguments: tuple[Any, ...]) -> None:
    highest = int(arguments[0].max()) if arguments and arguments[0].numel() else 0
    if highest >= (size := embedding.weight.shape[0]):
        raise InputError(
            f"{name} does not fit its tokenizer: {layer} has {size:,} entries, and an input needs "
            f"{highest + 1:,}. Save the model with the tokenizer that it was trained with."
        )


def _reason(error: Exception) -> str:
    """Return an error's first line, or its first two if the first only announces the second."""
    first, second, *_ = [*map(str.strip, str(error).strip().splitlines()), "", ""]
    reason = f"{first} {second}" if first.endswith(":") else first or type(error).__name__
    return f"{reason[:399]}…" if len(reason) > 400 else f"{reason.rstrip('.')}."
