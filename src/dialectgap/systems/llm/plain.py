"""Score and generate with whole prompts: for encoder-decoders, and for any other causal model."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from dialectgap.systems.llm.draft import Draft
from dialectgap.systems.llm.tokens import Question, Tokens

_TOKENS = (1024, 8192)
"""Prompt tokens in a batch, on a CPU and on an accelerator."""


class WholePrompts:
    """Any model that generates."""

    def __init__(self, model: Any, batch_size: int | None) -> None:
        self._model, self._batch_size = model, batch_size
        self._causal = not model.config.is_encoder_decoder

    def score(self, questions: Sequence[Question]) -> Iterator[tuple[Question, list[float]]]:
        """Yield each question with the total log-likelihood of each of its answers."""
        for positions in self._batches(questions):
            batch = [questions[position] for position in positions]
            scores = iter(self._score(batch))
            for question in batch:
                yield question, [next(scores) for _ in question.answers]

    def generate(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Write each draft to its end, and yield it then."""
        for positions in self._batches([draft.question for draft in drafts]):
            batch = [drafts[position] for position in positions]
            self._generate(batch)
            yield from batch

    @torch.inference_mode()
    def _score(self, batch: Sequence[Question]) -> list[float]:
        targets, counted = self._pad([answer for q in batch for answer in q.answers])
        if self._causal:
            # Padding comes last, where no token that counts can see it.
            rows, _ = self._pad([q.context + answer[:-1] for q in batch for answer in q.answers])
            trims = "logits_to_keep" in inspect.signature(self._model.forward).parameters
            trim = {"logits_to_keep": targets.shape[1]} if trims else {}
            logits = self._model(input_ids=rows, use_cache=False, **trim).logits
        else:
            contexts, mask = self._pad([question.context for question in batch])
            encoded = self._model.get_encoder()(input_ids=contexts, attention_mask=mask)
            labels = torch.tensor([len(q.answers) for q in batch], device=mask.device)
            states = encoded.last_hidden_state
            encoded.last_hidden_state = states.repeat_interleave(labels.to(states.device), dim=0)
            logits = self._model(
                encoder_outputs=encoded,
                attention_mask=mask.repeat_interleave(labels, dim=0),
                labels=targets,  # The model shifts them into the decoder's input in its own way.
                use_cache=False,
            ).logits
        predicted = logits[:, -targets.shape[1] :].float().log_softmax(dim=-1)
        scores = predicted.to(targets.device).gather(-1, targets[..., None])[..., 0]
        return list(scores.where(counted.bool(), 0).sum(dim=-1).tolist())

    def _generate(self, batch: Sequence[Draft]) -> None:
        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            pairs = zip(batch, logits, strict=True)
            tokens = [0 if draft.done else draft.extend(row) for draft, row in pairs]
            forced = torch.full_like(logits, -torch.inf)
            forced[range(len(batch)), tokens] = 0
            return forced

        def finished(rows: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            return torch.tensor([draft.done for draft in batch], device=rows.device)

        rows, mask = self._pad([draft.question.context for draft in batch])
        own = self._model.generation_config
        # The checkpoint's own settings, such as a repetition penalty, would apply unseen.
        self._model.generation_config = GenerationConfig(
            bos_token_id=own.bos_token_id, decoder_start_token_id=own.decoder_start_token_id
        )
        try:
            self._model.generate(
                input_ids=rows,
                attention_mask=mask,
                max_new_tokens=batch[0].decoding.max_new_tokens,
                logits_processor=[choose],
                stopping_criteria=[finished],
            )
        finally:
            self._model.generation_config = own

    def _batches(self, questions: Sequence[Question]) -> Iterator[list[int]]:
        def length(position: int) -> int:
            return len(questions[position].context)

        budget = _TOKENS[self._model.device.type != "cpu"]
        longest_first = sorted(range(len(questions)), key=length, reverse=True)
        # A recurrent model may not ignore padding, so a causal batch has prompts of one length.
        for _, group in groupby(longest_first, key=lambda n: self._causal and length(n)):
            waiting = list(group)
            while waiting:
                rows = max(1, len(questions[waiting[0]].answers) if self._causal else 1)
                size = self._batch_size or max(1, budget // (rows * length(waiting[0])))
                yield waiting[:size]
                waiting = waiting[size:]

    def _pad(self, rows: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """Return rows padded on the right, and the mask of their own tokens."""
        padded = pad_sequence([torch.tensor(row) for row in rows], True, padding_value=-1)
        padded = padded.to(self._model.device)
        return padded.clamp(min=0), (padded >= 0).long()
