"""Score answers in batches: with shared prefixes where a model allows it, or whole prompts."""

import inspect
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import Any

import torch

from dialectgap.backends.batching import Batcher, pad, padded_sizes, pass_tokens
from dialectgap.systems.llm.tokens import Question
from dialectgap.systems.llm.tree import TokenTree, new_tokens

NOT_A_NUMBER = "The model's scores are not numbers (NaN). Try --dtype float32, or other weights."
_MOST_ITEMS = 64
"""In one pass through a tree, since each brings the logits for every token of its answers."""

Scored = Iterator[tuple[Question, list[float]]]


class SharedPrefixes:
    """Runs a model for which `can_share` holds, computing what prompts have in common once."""

    def __init__(self, model: Any, batch_size: int | None) -> None:
        self._tree = TokenTree(model)
        self._batcher = Batcher(batch_size, self._tree.most_new_nodes, _MOST_ITEMS)

    def score(self, questions: Sequence[Question]) -> Scored:
        """Yield each question with the total log-likelihood of each of its answers."""
        ordered = sorted(questions, key=lambda question: question.context)
        return self._batcher.run(ordered, self._sizes, self._score)

    def _sizes(self, questions: Sequence[Question]) -> Iterator[int]:
        answers = 0
        for question, size in zip(questions, new_tokens(q.context for q in questions), strict=True):
            answers += sum(len(answer) - 1 for answer in question.answers)
            yield size + answers

    def _score(self, batch: Sequence[Question]) -> Scored:
        tree = self._tree.starting_with(batch[0].context)
        nodes: list[int] = []
        targets: list[int] = []
        for question in batch:
            end = tree.add(question.context)[-1]
            for answer in question.answers:
                nodes += [end, *tree.add(answer[:-1], after=end)]
                targets += answer
        row = {node: row for row, node in enumerate(dict.fromkeys(nodes))}
        rows, logits = [row[node] for node in nodes], tree.logits(list(row))
        # A few rows at a time, since a second copy of all the logits is slow to allocate.
        totals = torch.cat([part.logsumexp(dim=-1) for part in logits.split(4)])
        scores = iter((logits[rows, targets] - totals[rows]).tolist())
        self._tree = tree
        for question in batch:
            yield question, [sum(next(scores) for _ in answer) for answer in question.answers]


class WholePrompts:
    """Runs any model that generates, such as an encoder-decoder, on whole prompts."""

    def __init__(self, model: Any, batch_size: int | None) -> None:
        self._model, self._causal = model, not model.config.is_encoder_decoder
        self._batcher = Batcher(batch_size, pass_tokens(model))

    def score(self, questions: Sequence[Question]) -> Scored:
        """Yield each question with the total log-likelihood of each of its answers."""
        ordered = sorted(questions, key=lambda question: len(question.context), reverse=True)
        return self._batcher.run(ordered, self._sizes, self._score)

    def _sizes(self, questions: Sequence[Question]) -> Iterator[int]:
        if not self._causal:
            return padded_sizes(self._model, (len(question.context) for question in questions))
        # With prompts of one length, logits are needed only for the last few positions.
        alike = takewhile(lambda q: len(q.context) == len(questions[0].context), questions)
        return accumulate(len(question.context) * len(question.answers) for question in alike)

    def _score(self, batch: Sequence[Question]) -> Scored:
        scores = iter(self._log_likelihoods(batch))
        for question in batch:
            yield question, [next(scores) for _ in question.answers]

    @torch.inference_mode()
    def _log_likelihoods(self, batch: Sequence[Question]) -> list[float]:
        device = self._model.device
        targets, counted = pad([a for q in batch for a in q.answers], "right", device)
        if self._causal:
            # Padding comes last, where no token that counts can see it.
            wholes = [q.context + answer[:-1] for q in batch for answer in q.answers]
            rows, _ = pad(wholes, "right", device)
            trims = "logits_to_keep" in inspect.signature(self._model.forward).parameters
            trim = {"logits_to_keep": targets.shape[1]} if trims else {}
            logits = self._model(input_ids=rows, use_cache=False, **trim).logits
        else:
            contexts, mask = pad([question.context for question in batch], "right", device)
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
