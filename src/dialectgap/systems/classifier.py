"""Run a sequence classifier with torch: tokenise, cut what is too long, and batch by length."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification

from dialectgap.backends.batching import Batcher, padded_sizes, pass_tokens
from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.shortcuts import (
    finish_only_the_first_token,
    project_positions_once,
    trim_relative_positions,
)
from dialectgap.backends.weights import (
    has_unknown_token,
    load_tokenizer,
    load_weights,
    loading,
    placement,
    running,
)
from dialectgap.errors import InputError, quoted
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item

_SORTED_AT_ONCE = 8192


class Encoded(NamedTuple):
    """An item as tokens, and what was lost on the way."""

    item: Item
    inputs: dict[str, list[int]]
    unreadable: bool
    truncated: bool = False

    @property
    def length(self) -> int:
        return len(self.inputs["input_ids"])


class Classifier:
    """A loaded model with its tokenizer. Raises InputError if either cannot be loaded."""

    auto_class: Any = AutoModelForSequenceClassification

    def __init__(self, checkpoint: Checkpoint, options: Model) -> None:
        self._name = checkpoint.name
        self._tokenizer = tokenizer = load_tokenizer(checkpoint)
        self._model = model = load_weights(
            self.auto_class,
            checkpoint,
            options,
            options.dtype or "float32",
            options.device_map,
        )
        trim_relative_positions(model)
        with loading(checkpoint.name):
            project_positions_once(model)
        self._prepare(model, tokenizer)
        self._max_length = min(options.max_length or 10**6, _longest_input(model, tokenizer))
        # A decoder finds its last token by the padding's id, so both must know the same one.
        pads = {tokenizer.pad_token_id, getattr(model.config, "pad_token_id", None)}
        batch_size = options.batch_size if len(pads) == 1 and None not in pads else 1
        self._batcher = Batcher(batch_size, pass_tokens(model))
        self.settings = {**placement(model), "batch_size": str(self._batcher)}

    def _prepare(self, model: Any, tokenizer: Any) -> None:
        finish_only_the_first_token(model)
        # Left padding shifts absolute positions. XLNet has none, and reads its last token.
        tokenizer.padding_side = "left" if model.config.model_type == "xlnet" else "right"
        tokenizer.truncation_side = "right"

    def classify(self, items: Sequence[Item]) -> Iterator[tuple[Encoded, list[float]]]:
        """Yield each item with its logits, in the order of the head's outputs."""
        for start in range(0, len(items), _SORTED_AT_ONCE):
            encoded = self._encode(items[start : start + _SORTED_AT_ONCE])
            yield from ((each, logits.tolist()) for each, logits in self._in_batches(encoded))

    def _encode(self, items: Sequence[Item]) -> Iterator[Encoded]:
        # A "[SEP]" that a user wrote is text, not the separator.
        tokenise = partial(self._tokenizer, split_special_tokens=True)
        columns = tokenise(*map(list, zip(*(item.texts for item in items), strict=True)))
        for item, *row in zip(items, *columns.values(), strict=True):
            inputs = dict(zip(columns, row, strict=True))
            whole = Encoded(item, inputs, has_unknown_token(self._tokenizer, inputs["input_ids"]))
            if (excess := whole.length - self._max_length) > 0:
                first = len(tokenise(item.texts[0], add_special_tokens=False)["input_ids"])
                cut = "only_first" if first > excess else "longest_first"
                inputs = dict(tokenise(*item.texts, truncation=cut, max_length=self._max_length))
            yield whole._replace(inputs=inputs, truncated=excess > 0)

    def _in_batches(self, encoded: Iterable[Encoded]) -> Iterator[tuple[Encoded, torch.Tensor]]:
        def sizes(waiting: Sequence[Encoded]) -> Iterator[int]:
            return padded_sizes(self._model, (each.length for each in waiting))

        # Longest first, so that an item too large for the memory fails at once.
        ordered = sorted(encoded, key=lambda each: each.length, reverse=True)
        earlier: Iterable[tuple[Encoded, torch.Tensor]] = ()
        with running(self._name):
            for batch, logits in self._batcher.run(ordered, sizes, self._start):
                yield from earlier  # These are read and saved while a GPU computes the batch.
                earlier = self._fetch(batch, logits)
        yield from earlier

    @torch.inference_mode()
    def _start(self, batch: Sequence[Encoded]) -> Iterator[tuple[Sequence[Encoded], torch.Tensor]]:
        inputs = [each.inputs for each in batch]
        padded = self._tokenizer.pad(inputs, padding=len(batch) > 1, return_tensors="np")
        device = self._model.device
        tensors = {name: torch.from_numpy(rows).to(device) for name, rows in padded.items()}
        yield batch, self._model(**tensors).logits

    def _fetch(
        self, batch: Sequence[Encoded], on_device: torch.Tensor
    ) -> Iterator[tuple[Encoded, torch.Tensor]]:
        logits = on_device.cpu().float()
        for each, finite in zip(batch, logits.isfinite().flatten(1).all(1).tolist(), strict=True):
            if not finite:
                raise InputError(
                    f"{self._name} gave NaN or infinite logits for {quoted(each.item.texts[0])} in "
                    f"{self.settings['dtype']}. If float32 does too, its weights are damaged."
                )
        return zip(batch, logits, strict=True)


def _longest_input(model: Any, tokenizer: Any) -> int:
    limits = [tokenizer.model_max_length]
    if (positions := getattr(model.config, "max_position_embeddings", None) or 0) > 0:
        embeddings = getattr(model.base_model, "embeddings", None)
        # RoBERTa's positions start after the padding's.
        reserved = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        limits.append(positions if reserved is None else positions - reserved - 1)
    return int(min(limits))
