"""An NLI model as a system for a label or choice task: the best entailed hypothesis wins."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import quoted
from dialectgap.runs.records import Prediction
from dialectgap.systems.encoder import Encoder, softmax
from dialectgap.systems.head import ENTAILMENT, nli_head
from dialectgap.systems.hypotheses import Hypotheses
from dialectgap.systems.model import Model
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item

if TYPE_CHECKING:
    from dialectgap.systems.classifier import Encoded

# Answers are saved after this many passes, so it bounds what an interruption loses.
_PAIRS_AT_ONCE = 2048


class ZeroShot(Encoder):
    """Raises InputError, before any weight is read, if the head has no entailment output."""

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
    probabilities = dict(zip(judged, softmax(logits), strict=True))
    return Prediction.of(
        item,
        max(probabilities, key=probabilities.__getitem__),
        probabilities=probabilities,
        truncated=any(each.truncated for each in inputs),
        unreadable=any(each.unreadable for each in inputs),
    )
