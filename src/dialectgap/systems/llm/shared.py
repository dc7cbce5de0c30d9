"""Score and generate with a causal model, computing what prompts have in common once."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from dialectgap.systems.llm.draft import Draft
from dialectgap.systems.llm.tokens import Question, Tokens, shared_length
from dialectgap.systems.llm.tree import TokenTree

# New tokens in a pass, on a CPU and on an accelerator. More make the matrix products efficient,
# but their results no longer fit the processor's cache, and their logits take more memory.
_SCORING_TOKENS = (512, 2048)
_GENERATING_TOKENS = (640, 2048)
_MOST_ITEMS = 64


class SharedPrefixes:
    """A model for which `can_share` holds."""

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
