"""Continue many prompts together, a token at a time, as rows of one padded batch.

transformers' `generate` computes every row until the longest reply ends, and reads all prompts in
one pass. Here a row leaves the batch when its reply ends, and prompts are read in short passes.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.cache_utils import DynamicCache, LinearAttentionCacheLayerMixin

from dialectgap.backends.batching import pad
from dialectgap.systems.llm.tokens import Tokens


class PaddedBatch:
    """Has a row of `logits` for the next token of each prompt, once the prompts are read."""

    logits: torch.Tensor

    def __init__(self, model: Any, prompts: Sequence[Tokens]) -> None:
        self._model, self._causal = model, not model.config.is_encoder_decoder
        self._arguments = inspect.signature(model.forward).parameters
        self._prompts, self._mask = pad(prompts, "left" if self._causal else "right", model.device)
        self.cache: Any = None

    def read(self, tokens_a_pass: int) -> None:
        """Compute the prompts, in passes of about so many tokens."""
        rows, width = self._prompts.shape
        if self._causal:
            # Some recurrent layers forget their state if they get several more tokens at once.
            columns = width if _is_recurrent(self._model) else max(1, tokens_a_pass // rows)
            for start in range(0, width, columns):
                end = start + columns
                self._continue(self._prompts[:, start:end], self._mask[:, :end])
        else:
            self._encode(max(1, tokens_a_pass // width))
            settings = self._model.generation_config
            start = settings.decoder_start_token_id
            first = settings.bos_token_id if start is None else start
            self._continue(self._prompts.new_full((rows, 1), first), self._mask)

    def advance(self, tokens: dict[int, int]) -> None:
        """Add a token to each of these rows, and drop the others."""
        device = self._mask.device
        if len(tokens) < len(self._mask):
            kept = torch.tensor(list(tokens), device=device)
            self.cache.reorder_cache(kept)
            self._mask = self._mask[kept]
            if not self._causal:
                self._encoded.last_hidden_state = self._encoded.last_hidden_state[list(tokens)]
        if self._causal:
            self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        self._continue(torch.tensor(list(tokens.values()), device=device)[:, None], self._mask)

    def _encode(self, rows: int) -> None:
        """Encode so many prompts at a time, without the padding that all of those have."""
        encoder, parts = self._model.get_encoder(), []
        for prompts, mask in zip(self._prompts.split(rows), self._mask.split(rows), strict=True):
            width = int(mask.sum(dim=1).max())
            self._encoded = encoder(input_ids=prompts[:, :width], attention_mask=mask[:, :width])
            parts += self._encoded.last_hidden_state.unbind()
        # The last output holds them all, since a model expects its own encoder's type of output.
        self._encoded.last_hidden_state = pad_sequence(parts, batch_first=True)

    def _continue(self, tokens: torch.Tensor, mask: torch.Tensor) -> None:
        if self._causal:
            positions = (mask.cumsum(dim=1)[:, -tokens.shape[1] :] - 1).clamp(min=0)
            if self.cache is not None and all(self.cache.is_linear):
                mask = mask[:, -tokens.shape[1] :]  # A recurrent model never sees the past again.
            optional = {"position_ids": positions, "logits_to_keep": 1}
            inputs = {"input_ids": tokens} | {
                name: value for name, value in optional.items() if name in self._arguments
            }
        else:
            inputs = {"decoder_input_ids": tokens, "encoder_outputs": self._encoded}
        output = self._model(**inputs, attention_mask=mask, cache=self.cache, use_cache=True)
        self.cache, self.logits = output.cache, output.logits[:, -1].float()


def _is_recurrent(model: Any) -> bool:
    layers = DynamicCache(config=model.config).layers
    return any(isinstance(layer, LinearAttentionCacheLayerMixin) for layer in layers)
