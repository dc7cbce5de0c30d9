"""A reply that a local model is writing, token by token."""

import random
from collections.abc import Collection

import torch

from dialectgap.backends.decoding import Decoding
from dialectgap.errors import InputError
from dialectgap.systems.llm.tokens import Question

NOT_A_NUMBER = "The model's scores are not numbers (NaN). Try --dtype float32, or other weights."


class Draft:
    """The reply to one question. It has its own random numbers, so batching cannot change it."""

    def __init__(self, question: Question, decoding: Decoding, stops: Collection[int]) -> None:
        self.question = question
        self.tokens: list[int] = []
        self.stopped = False
        self.decoding, self._stops = decoding, stops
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
        return int(token)
