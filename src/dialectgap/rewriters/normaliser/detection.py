"""Tell whether a sentence is in one of the dialects, in the standard language, or in neither."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import exp, log

from dialectgap.rewriters.normaliser.language import LetterModel, StandardModel
from dialectgap.rewriters.normaliser.model import Model

STANDARD, FOREIGN = 0, 1
_MARGIN = 1.0
_FOREIGN_MARGIN = 0.0
_SWITCH = 6.0
_BORROW = 0.2
_FLAT = 0.5
_ORDER = 3
_FORDER = 1
_FKNOWN = 0.1
_FLOOR = 0.001


class _WordModel:
    """The frequencies of one variety's words, with a letter model for those not seen."""

    def __init__(self, counts: Mapping[str, int], order: int) -> None:
        self._counts, self._total = counts, sum(counts.values()) + len(counts) + 1
        self._letters = LetterModel(counts, order)

    def probability(self, word: str) -> float:
        unseen = (len(self._counts) + 1) * exp(self._letters.score(word))
        return (self._counts.get(word, 0) + unseen) / self._total


class Detector:
    """A naive Bayes classifier over words."""

    def __init__(self, model: Model, standard: StandardModel) -> None:
        self._names = list(model.dialects)
        counts = [
            {old: sum(new.values()) for old, new in dialect.phrases.items() if " " not in old}
            for dialect in model.dialects.values()
        ]
        self._dialects = [_WordModel(words, _ORDER) for words in counts]
        self._standard = _WordModel(model.paired_words, _ORDER)
        self._vocabulary, self._total = standard.words, sum(standard.words.values()) + 1
        self._foreign = LetterModel(set(model.paired_words).union(*counts), _FORDER)
        self._scores = lru_cache(maxsize=50_000)(self._score)

    def detect(self, sentences: Sequence[Sequence[str]]) -> list[str | int]:
        """Return the variety of each sentence."""
        prior = (_MARGIN, _FOREIGN_MARGIN, *(0.0 for _ in self._names))
        scores = [
            list(map(sum, zip((0.0,) * len(prior), *map(self._scores, words), strict=True)))
            for words in sentences
        ]
        overall = list(map(sum, zip(prior, *scores, strict=True)))
        main = overall.index(max(overall))
        varieties: list[str | int] = [STANDARD, FOREIGN, *self._names]
        found = []
        for score in scores:
            score[main] += _SWITCH
            found.append(varieties[score.index(max(score))])
        return found

    def _score(self, word: str) -> tuple[float, ...]:
        standard = (
            self._standard.probability(word) + self._vocabulary.get(word, 0) / self._total
        ) / 2
        own = [dialect.probability(word) for dialect in self._dialects]
        mean = sum(own) / len(own)
        dialects = [(1 - _BORROW) * (0.9 * p + 0.1 * mean) + _BORROW * standard for p in own]
        foreign = (1 - _FKNOWN) * exp(self._foreign.score(word)) + _FKNOWN * (mean + standard) / 2
        floor = _FLOOR * max(standard, foreign, *dialects) + 1e-300
        return tuple(log(p + floor) for p in (standard, foreign, *dialects))
