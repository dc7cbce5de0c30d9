"""Corpus chrF and BLEU. sacreBLEU counts each item's n-grams, and signs the settings.

Its formulas are repeated here for whole arrays, since an interval needs thousands of figures.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from dialectgap.stats.intervals import Floats
from dialectgap.tasks.example import Example
from dialectgap.tasks.metric import Metric


@dataclass(frozen=True)
class TextMetric(Metric):
    """One of sacreBLEU's metrics. An unanswered item counts as an empty text."""

    counter: Any = field(compare=False, repr=False)
    signature: str
    _known: dict[tuple[str, ...], list[int]] = field(
        default_factory=dict, compare=False, repr=False
    )

    def statistics(self, reference: Example, answer: str | None) -> Sequence[float]:
        key = answer or "", reference.label, *reference.alternatives
        if key not in self._known:  # Growing samples and several analyses ask for the same ones.
            references = [[gold] for gold in key[1:]]
            [self._known[key]] = self.counter._extract_corpus_statistics(key[:1], references)
        return self._known[key]


class ChrF(TextMetric):
    """The statistics are the reply's, the reference's and their shared n-grams, for each order."""

    def aggregate(self, sums: Floats) -> Floats:
        written, expected, shared = (sums[..., start::3] for start in range(3))
        used = (written > 0) & (expected > 0)
        precision, recall = (
            _ratio(_ratio(shared * used, total).sum(axis=-1), used.sum(axis=-1))
            for total in (written, expected)
        )
        weight = CHRF.BETA**2
        return _ratio((1 + weight) * precision * recall, weight * precision + recall)


class Bleu(TextMetric):
    """The statistics are the two lengths, then the matched n-grams, and then all of the reply's."""

    def aggregate(self, sums: Floats) -> Floats:
        length, expected = sums[..., 0], sums[..., 1]
        matched, written = np.split(sums[..., 2:], 2, axis=-1)
        # Each order without a match counts half as much as the last such one.
        smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched <= 0, axis=-1))
        mean = _ratio(smoothed, written).prod(axis=-1) ** (1 / matched.shape[-1])
        brevity = np.exp(np.minimum(0, 1 - _ratio(expected, length)))
        return np.where(matched.any(axis=-1), brevity * mean, 0)


def text_metric(name: str, references: int, tokeniser: str) -> TextMetric:
    """Return `chrf` or `bleu` with sacreBLEU's defaults. `references` is 0 if it varies."""
    is_bleu = name == "bleu"
    counter = BLEU(tokenize=tokeniser, force=True) if is_bleu else CHRF()
    counter.num_refs = references or -1
    signature = counter.get_signature().format()
    return Bleu("BLEU", counter, signature) if is_bleu else ChrF("chrF", counter, signature)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)
