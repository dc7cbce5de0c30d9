"""A Hugging Face sequence classifier as a system."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.model_folder import training_of
from dialectgap.systems.head import Head
from dialectgap.systems.model import Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item

if TYPE_CHECKING:
    from dialectgap.systems.classifier import Classifier


class Encoder(System):
    """Answers with the label of the head's most probable output."""

    def __init__(self, options: Model, checkpoint: Checkpoint, head: Head) -> None:
        self._options, self._checkpoint, self._head = options, checkpoint, head
        identity: dict[str, Any] = checkpoint.identity()
        if self._head.labels != self._head.names:
            identity["labels"] = ",".join(self._head.labels)
        if options.max_length:
            identity["max_length"] = options.max_length
        recipe = replace(options, name=checkpoint.location, revision=checkpoint.revision)
        self.card = SystemCard(checkpoint.name, identity, asdict(recipe))

    def load(self) -> Mapping[str, str]:
        # With these, a leaderboard finds the seeds of one training even after its models are gone.
        training = {} if self._checkpoint.revision else training_of(Path(self._checkpoint.location))
        return {**self._classifier.settings, **training}

    def match(self, benchmark: Benchmark) -> Benchmark:
        return replace(benchmark, notes=(*benchmark.notes, *self._head.notes))

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for encoded, logits in self._classifier.classify(items):
            probabilities = self._head.probabilities(softmax(logits))
            label = max(probabilities, key=probabilities.__getitem__)
            faults = {"truncated": encoded.truncated, "unreadable": encoded.unreadable}
            yield Prediction.of(encoded.item, label, probabilities=probabilities, **faults)

    @cached_property
    def _classifier(self) -> "Classifier":
        from dialectgap.systems.classifier import Classifier

        return Classifier(self._checkpoint, self._options)


def softmax(logits: Sequence[float]) -> list[float]:
    """Return the probabilities that these logits stand for."""
    highest = max(logits)
    weights = [math.exp(logit - highest) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]
