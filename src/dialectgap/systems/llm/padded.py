"""Continue many prompts together, a token at a time, as rows of one padded batch.

transformers' `generate` computes every row until the longest reply ends, and reads all prompts in
one pass. Here a row leaves the batch when its reply ends, and prompts are read in short passes.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch

from dialectgap.backends.batching import pad
from dialectgap.systems.llm.tokens import Tokens


class PaddedBatch:
    """Has a row of `logits` for the next token of each prompt, once the prompts are read."""

    logits: torch.Tensor

    def __init__(self, model: Any, prompts: Sequence[Tokens]) -> None:
        self._model, self._causal = model, not model.config.is_encoder_decoder
        self._arguments = inspect.signature(model.forward).parameters
        padded = pad(prompts, "left" if self._causal else "right", -1).to(model.device)
        self._prompts, self._mask = padded.clamp(min=0), (padded >= 0).long()
        self.cache: Any = None

    def read(self, tokens_a_pass: int) -> None:
        """Compute the prompts, in passes of about so many tokens."""
        rows, width = self._prompts.shape
        if self._causal:
            columns = max(1, tokens_a_pass // rows)
            for start in range(0, width, columns):
                end = start + columns
                self._continue(self._prompts[:, start:end], self._mask[:, :end])
        else:
            encoder, settings = self._model.get_encoder(), self._model.generation_config
            self._encoded = encoder(input_ids=self._prompts, attention_mask=self._mask)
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

    def _continue(self, tokens: torch.Tensor, mask: torch.Tensor) -> None:
        if self._causal:
            positions = (mask.cumsum(dim=1)[:, -tokens.shape[1] :] - 1).clamp(min=0)
            optional = {"position_ids": positions, "logits_to_keep": 1}
            inputs = {"input_ids": tokens} | {
                name: value for name, value in optional.items() if name in self._arguments
            }
        else:
            inputs = {"decoder_input_ids": tokens, "encoder_outputs": self._encoded}
        output = self._model(**inputs, attention_mask=mask, cache=self.cache, use_cache=True)
        self.cache, self.logits = output.cache, output.logits[:, -1].float()
