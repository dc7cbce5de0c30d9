"""Score and generate in batches: with shared prefixes where a model allows it, or whole prompts."""

import inspect
import random
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from dialectgap.backends.decoding import Decoding
from dialectgap.errors import InputError
from dialectgap.systems.llm.tokens import Question, Tokens, shared_length
from dialectgap.systems.llm.tree import TokenTree

NOT_A_NUMBER = "The model's scores are not numbers (NaN). Try --dtype float32, or other weights."

# New tokens in a pass, on a CPU and on an accelerator. More make the matrix products efficient,
# but their results no longer fit the processor's cache, and their logits take more memory.
_SCORING_TOKENS = (512, 2048)
_GENERATING_TOKENS = (640, 2048)
_MOST_ITEMS = 64
_WHOLE_PROMPT_TOKENS = (1024, 8192)
"""Prompt tokens in a batch of whole prompts, on a CPU and on an accelerator."""


class Draft:
    """The reply to one question. It has its own random numbers, so batching cannot change it.

    It ends before a token in `stops`, or as soon as `is_complete` holds for its tokens.
    """

    def __init__(
        self,
        question: Question,
        decoding: Decoding,
        stops: Collection[int],
        is_complete: Callable[[list[int]], bool] | None = None,
    ) -> None:
        self.question = question
        self.tokens: list[int] = []
        self.stopped = False
        self.decoding, self._stops, self._is_complete = decoding, stops, is_complete
        self._random = random.Random(decoding.seed_for(question.text))

    @property
    def done(self) -> bool:
        """Whether the model has ended the reply, or has run out of tokens."""
        return self.stopped or len(self.tokens) == self.decoding.max_new_tokens

    def extend(self, logits: torch.Tensor) -> int:
        """Choose the next token and return it. Raises InputError if the logits are NaN."""
        best, token = logits.max(dim=0)
        if not best.isfinite():
            raise InputError(NOT_A_NUMBER)
        if temperature := self.decoding.temperature:
            mass = ((logits - best).cpu().double() / temperature).exp().cumsum(dim=0)
            token = torch.searchsorted(mass, mass[-1] * self._random.random(), right=True)
        self.stopped = int(token) in self._stops
        if not self.stopped:
            self.tokens.append(int(token))
            self.stopped = bool(self._is_complete and self._is_complete(self.tokens))
        return int(token)


class SharedPrefixes:
    """Runs a model for which `can_share` holds, computing what prompts have in common once."""

    def __init__(self, model: Any, batch_size: int | None) -> None:
        self._tree = TokenTree(model)
        self._batch_size = batch_size
        self._accelerated = model.device.type != "cpu"

    def score(self, questions: Sequence[Question]) -> Iterator[tuple[Question, list[float]]]:
        """Yield each question with the total log-likelihood of each of its answers."""
        for positions in self._batches(questions, _SCORING_TOKENS[self._accelerated]):
            batch = [questions[position] for position in positions]
            nodes: list[int] = []
            targets: list[int] = []
            for question in batch:
                end = self._tree.add(question.context)[-1]
                for answer in question.answers:
                    nodes += [end, *self._tree.add(answer[:-1], after=end)]
                    targets += answer
            scores = iter(self._log_probabilities(nodes, targets))
            for question in batch:
                yield question, [sum(next(scores) for _ in answer) for answer in question.answers]

    def generate(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        """Write each draft to its end, and yield it then."""
        questions = [draft.question for draft in drafts]
        for positions in self._batches(questions, _GENERATING_TOKENS[self._accelerated]):
            ends = {drafts[n]: self._tree.add(questions[n].context)[-1] for n in positions}
            while ends:
                logits = self._tree.logits(list(ends.values()))
                for draft, row in zip(list(ends), logits, strict=True):
                    token = draft.extend(row)
                    if draft.done:
                        del ends[draft]
                        yield draft
                    else:
                        ends[draft] = self._tree.grow(token, after=ends[draft])

    def _log_probabilities(self, nodes: Sequence[int], targets: Sequence[int]) -> list[float]:
        """Return the log-probability of each target token after its node."""
        row = {node: row for row, node in enumerate(dict.fromkeys(nodes))}
        rows, logits = [row[node] for node in nodes], self._tree.logits(list(row))
        # A few rows at a time, since a second copy of all the logits is slow to allocate.
        totals = torch.cat([part.logsumexp(dim=-1) for part in logits.split(4)])
        return list((logits[rows, list(targets)] - totals[rows]).tolist())

    def _batches(self, questions: Sequence[Question], budget: int) -> Iterator[list[int]]:
        """Yield the positions of questions that begin alike, with the tree cleared for them."""
        for batch in self._pack(questions, budget):
            # Logits are not cached, so every context must end in a new token. As they are
            # sorted, none is a part of the first.
            self._tree.keep_only(questions[batch[0]].context[:-1])
            yield batch

    def _pack(self, questions: Sequence[Question], budget: int) -> Iterator[list[int]]:
        batch: list[int] = []
        previous: Tokens = ()
        tokens = 0
        for position in sorted(range(len(questions)), key=lambda n: questions[n].context):
            question = questions[position]
            batch.append(position)
            tokens += len(question.context) - shared_length(previous, question.context)
            tokens += sum(len(answer) - 1 for answer in question.answers)
            previous = question.context
            full = tokens >= budget or len(batch) == _MOST_ITEMS
            if len(batch) == self._batch_size if self._batch_size else full:
                yield batch
                batch, tokens = [], 0
        if batch:
            yield batch


class WholePrompts:
    """Runs any model that generates, such as an encoder-decoder, on whole prompts."""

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
                max_new_tokens=max(draft.decoding.max_new_tokens or 0 for draft in batch),
                logits_processor=[choose],
                stopping_criteria=[finished],
            )
        finally:
            self._model.generation_config = own

    def _batches(self, questions: Sequence[Question]) -> Iterator[list[int]]:
        def length(position: int) -> int:
            return len(questions[position].context)

        budget = _WHOLE_PROMPT_TOKENS[self._model.device.type != "cpu"]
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
