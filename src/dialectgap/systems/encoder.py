"""A Hugging Face sequence classifier as a system: with its own labels, or zero-shot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import quoted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.model_folder import training_of
from dialectgap.systems.head import ENTAILMENT, Head, nli_head
from dialectgap.systems.hypotheses import Hypotheses
from dialectgap.systems.model import Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item

if TYPE_CHECKING:
    from dialectgap.systems.classifier import Classifier, Encoded

# Zero-shot answers are saved after this many passes, so it bounds what an interruption loses.
_PAIRS_AT_ONCE = 2048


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
            probabilities = self._head.probabilities(_softmax(logits))
            label = max(probabilities, key=probabilities.__getitem__)
            faults = {"truncated": encoded.truncated, "unreadable": encoded.unreadable}
            yield Prediction.of(encoded.item, label, probabilities=probabilities, **faults)

    @cached_property
    def _classifier(self) -> "Classifier":
        from dialectgap.systems.classifier import Classifier

        return Classifier(self._checkpoint, self._options)


class ZeroShot(Encoder):
    """An NLI model on a label or choice task: the best entailed hypothesis wins.

    Raises InputError, before any weight is read, if the head has no entailment output.
    """

    def __init__(self, options: Model, checkpoint: Checkpoint, hypotheses: Hypotheses) -> None:
        super().__init__(options, checkpoint, nli_head(checkpoint, options))
        self._hypotheses = hypotheses
        identity = {**self.card.identity, **hypotheses.identity()}
        self.card = replace(self.card, name=f"{self.card.name} + zero-shot", identity=identity)

    def match(self, benchmark: Benchmark) -> Benchmark:
        template = quoted(self._hypotheses.template, 200)
        note = f"Zero-shot, with the hypothesis {template}. Another wording can change the scores."
        return super().match(replace(benchmark, notes=(*benchmark.notes, note)))

    def render(self, item: Item) -> str:
        """Return an item's premise, and each answer's hypothesis."""
        pairs = self._hypotheses.pairs(item.texts)
        premise = {f"Premise: {premise}\n" for premise, _ in pairs.values()}
        return "".join([*premise, *(f"{answer}: {pair[1]}\n" for answer, pair in pairs.items())])

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        step = max(1, _PAIRS_AT_ONCE // len(self._hypotheses.task.labels))
        for start in range(0, len(items), step):
            yield from self._predict_together(items[start : start + step])

    def _predict_together(self, items: Sequence[Item]) -> Iterator[Prediction]:
        ask = self._hypotheses.pairs
        pairs = {item: {a: Item(pair) for a, pair in ask(item.texts).items()} for item in items}
        distinct = list(dict.fromkeys(pair for own in pairs.values() for pair in own.values()))
        entailment = self._head.labels.index(ENTAILMENT)
        classified = self._classifier.classify(distinct)
        judged = {encoded.item: (encoded, logits[entailment]) for encoded, logits in classified}
        for item, own in pairs.items():
            yield _choose(item, {answer: judged[pair] for answer, pair in own.items()})


def _choose(item: Item, judged: dict[str, tuple["Encoded", float]]) -> Prediction:
    if not judged:  # A translator has left every option empty.
        return Prediction.of(item, None)
    inputs, logits = zip(*judged.values(), strict=True)
    probabilities = dict(zip(judged, _softmax(logits), strict=True))
    return Prediction.of(
        item,
        max(probabilities, key=probabilities.__getitem__),
        probabilities=probabilities,
        truncated=any(each.truncated for each in inputs),
        unreadable=any(each.unreadable for each in inputs),
    )


def _softmax(logits: Sequence[float]) -> list[float]:
    """Return the probabilities that these logits stand for."""
    highest = max(logits)
    weights = [math.exp(logit - highest) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]
