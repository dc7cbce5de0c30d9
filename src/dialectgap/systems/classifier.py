"""Run a sequence classifier with torch: tokenise, cut what is too long, and batch by length."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.weights import (
    finish_only_the_first_token,
    has_unknown_token,
    load_tokenizer,
    load_weights,
    placement,
    running,
    trim_relative_positions,
)
from dialectgap.errors import InputError, quoted
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item

# A CPU is fastest while a batch's activations stay in its cache; an accelerator wants more.
_BATCH_TOKENS_ON_CPU, _BATCH_TOKENS = 768, 16_384
_SORTED_AT_ONCE = 8192
_LEAST_FILLED = 0.85  # A shorter item starts a new batch rather than be padded.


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
        self._prepare(model, tokenizer)
        self._max_length = min(options.max_length or 10**6, _longest_input(model, tokenizer))
        # A decoder finds its last token by the padding's id, so both must know the same one.
        pads = {tokenizer.pad_token_id, getattr(model.config, "pad_token_id", None)}
        self._batch_size = options.batch_size if len(pads) == 1 and None not in pads else 1
        self._batch_tokens = _BATCH_TOKENS_ON_CPU if model.device.type == "cpu" else _BATCH_TOKENS
        batch = str(self._batch_size or f"{self._batch_tokens} tokens")
        self.settings = {**placement(model), "batch_size": batch}

    def _prepare(self, model: Any, tokenizer: Any) -> None:
        finish_only_the_first_token(model)
        # Left padding shifts absolute positions. XLNet has none, and reads its last token.
        tokenizer.padding_side = "left" if model.config.model_type == "xlnet" else "right"
        tokenizer.truncation_side = "right"

    def classify(self, items: Sequence[Item]) -> Iterator[tuple[Encoded, list[float]]]:
        """Yield each item with its logits, in the order of the head's outputs."""
        for start in range(0, len(items), _SORTED_AT_ONCE):
            encoded = map(self._encode, items[start : start + _SORTED_AT_ONCE])
            yield from ((each, logits.tolist()) for each, logits in self._in_batches(encoded))

    def _in_batches(self, encoded: Iterable[Encoded]) -> Iterator[tuple[Encoded, torch.Tensor]]:
        # Longest first, so that too large a batch fails at once.
        queue = sorted(encoded, key=lambda item: item.length, reverse=True)
        while queue:
            size = self._batch_size or self._next_size(queue)
            batch, queue = queue[:size], queue[size:]
            yield from zip(batch, self._logits(batch), strict=True)

    def _next_size(self, queue: list[Encoded]) -> int:
        longest = queue[0].length
        fitting = queue[: max(1, self._batch_tokens // longest)]
        return sum(item.length >= _LEAST_FILLED * longest for item in fitting)

    def _encode(self, item: Item) -> Encoded:
        def tokenise(*parts: str, **limits: Any) -> dict[str, list[int]]:
            # A "[SEP]" that a user wrote is text, not the separator.
            return dict(self._tokenizer(*parts, split_special_tokens=True, **limits))

        texts, inputs = item.texts, tokenise(*item.texts)
        whole = Encoded(item, inputs, has_unknown_token(self._tokenizer, inputs["input_ids"]))
        excess = whole.length - self._max_length
        if excess <= 0:
            return whole
        first = len(tokenise(texts[0], add_special_tokens=False)["input_ids"])
        cut = "only_first" if first > excess else "longest_first"
        inputs = tokenise(*texts, truncation=cut, max_length=self._max_length)
        return whole._replace(inputs=inputs, truncated=True)

    @torch.inference_mode()
    def _logits(self, batch: list[Encoded]) -> torch.Tensor:
        inputs = [item.inputs for item in batch]
        padded = self._tokenizer.pad(inputs, padding=len(batch) > 1, return_tensors="pt")
        with running(self._name, f"a --batch-size below {len(batch)}" if batch[1:] else None):
            logits: torch.Tensor = self._model(**padded.to(self._model.device)).logits.float().cpu()
        for (item, *_), finite in zip(batch, logits.isfinite().flatten(1).all(1), strict=True):
            if not finite:
                raise InputError(
                    f"{self._name} gave NaN or infinite logits for {quoted(item.texts[0])} in "
                    f"{self.settings['dtype']}. If float32 does too, its weights are damaged."
                )
        return logits


def _longest_input(model: Any, tokenizer: Any) -> int:
    limits = [tokenizer.model_max_length]
    if (positions := getattr(model.config, "max_position_embeddings", None) or 0) > 0:
        embeddings = getattr(model.base_model, "embeddings", None)
        # RoBERTa's positions start after the padding's.
        reserved = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        limits.append(positions if reserved is None else positions - reserved - 1)
    return int(min(limits))
