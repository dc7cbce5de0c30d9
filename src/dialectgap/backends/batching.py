"""Cut a model's work into batches that suit its device, and halve them when memory runs out."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any, Literal, TypeVar

import numpy as np
import psutil
import torch

from dialectgap.backends.weights import is_out_of_memory

log = logging.getLogger(__name__)

Work = TypeVar("Work")
Result = TypeVar("Result")

_PASS_TOKENS_ON_CPU, _PASS_TOKENS = 1024, 16_384
_LEAST_FILLED_ON_CPU, _LEAST_FILLED = 0.95, 0.75
"""The share of a pass that must not be padding. On a GPU, small batches cost more."""
_LEAST_CACHE_BYTES, _MOST_CACHE_BYTES_ON_CPU = 2**30, 8 * 2**30
"""A job may get only a part of a large machine's memory, and Linux kills it if it takes more."""


class Batcher:
    """Makes batches of at most `tokens` tokens and `items` items, or of the user's `batch_size`."""

    def __init__(self, batch_size: int | None, tokens: int, items: int | None = None) -> None:
        self._tokens = sys.maxsize if batch_size else tokens
        self._items = batch_size or items
        self.halvings = 0

    def __str__(self) -> str:
        return str(self._items or f"{self._tokens} tokens")

    def run(
        self,
        todo: Sequence[Work],
        sizes: Callable[[Sequence[Work]], Iterable[int]],
        compute: Callable[[Sequence[Work]], Iterable[Result]],
    ) -> Iterator[Result]:
        """Yield what `compute` yields for each batch, in order.

        `sizes` gives the tokens in a batch of the first one, two, three and more items, and ends
        at an item that must not join them. A batch that fills the memory is computed again in
        parts, and later ones stay that small. If one item fills it, torch's error is raised.
        """
        while todo:
            offered = islice(sizes(todo), self._items)
            fitting = list(takewhile(lambda size: size <= self._tokens, offered))
            batch = todo[: max(len(fitting), 1)]
            try:
                yield from compute(batch)
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self._tokens, self.halvings = fitting[-1] // 2, self.halvings + 1
                log.info(f"{len(batch)} items at a time filled the memory, so batches are halved.")
            else:
                todo = todo[len(batch) :]


def padded_sizes(model: Any, lengths: Iterable[int]) -> Iterator[int]:
    """Yield the size of a padded batch as items join it, until too much of it would be padding."""
    filled = _LEAST_FILLED if is_accelerated(model) else _LEAST_FILLED_ON_CPU
    own = width = 0
    for count, length in enumerate(lengths, 1):
        own, width = own + length, max(width, length)
        if own < filled * count * width:
            return
        yield count * width


def pad(
    rows: Sequence[Sequence[int]], side: Literal["left", "right"], device: torch.device
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return rows of tokens as one tensor, and the mask that tells them from the padding."""
    padded = np.full((len(rows), max(map(len, rows))), -1, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        start = len(target) - len(row) if side == "left" else 0
        target[start : start + len(row)] = row
    tokens = torch.from_numpy(padded).to(device)
    return tokens.clamp(min=0), (tokens >= 0).long()


def is_accelerated(model: Any) -> bool:
    """Tell whether a model runs on a GPU or the like, which wants far larger batches."""
    return bool(model.device.type != "cpu")


def pass_tokens(model: Any) -> int:
    """Return the tokens for a forward pass. A CPU is fastest while their states fit its cache."""
    return _PASS_TOKENS if is_accelerated(model) else _PASS_TOKENS_ON_CPU


def cached_tokens(model: Any) -> int:
    """Return how many tokens' keys and values fit in half the memory that the weights leave.

    It goes by the devices' whole memory, not by what is free, so a repeated run has equal batches.
    """
    devices = {parameter.device for parameter in model.parameters()}
    spare = (sum(map(_memory_of, devices)) - model.get_memory_footprint()) // 2
    if not is_accelerated(model):
        spare = min(spare, _MOST_CACHE_BYTES_ON_CPU)
    config = model.config.get_text_config(decoder=True)
    heads = getattr(config, "num_attention_heads", 1)
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    hidden = model.get_input_embeddings().weight.shape[-1]
    # The stored settings, since asking a config for a size that differs by layer is an error.
    head = config.to_dict().get("head_dim") or hidden / heads
    for_a_token = 2 * config.num_hidden_layers * key_heads * head * model.dtype.itemsize
    return int(max(spare, _LEAST_CACHE_BYTES) / for_a_token)


def _memory_of(device: torch.device) -> int:
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    return int(psutil.virtual_memory().total) if device.type == "cpu" else 0
