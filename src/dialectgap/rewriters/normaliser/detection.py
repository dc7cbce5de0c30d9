"""Tell whether a sentence is in one of the dialects, in the standard language, or in neither."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from math import exp, log

from dialectgap.rewriters.normaliser.language import (
    LetterModel,
    StandardModel,
    WordModel,
)
from dialectgap.rewriters.normaliser.model import Model
from dialectgap.rewriters.normaliser.tokens import Token, is_unspaced

CACHED_WORDS = 50_000  # This bounds the memory of a long-running process.

_STANDARD_PRIOR, _FOREIGN_PRIOR = 2.0, -1.0  # Log odds against a dialect, before any word is read.
_SWITCH = 6.0  # The log odds that a sentence needs to differ from the rest of its text.
_STANDARD_IN_DIALECT = 0.1  # The share of dialect text that may be any standard word.
_OTHER_DIALECTS = 0.1  # The share that may be a word of any dialect.
# Short words such as "a" and "in" are as frequent in other languages. Each further letter makes
# it so much less likely that a foreign language has the word too.
_SHARED_LENGTH = 2
_SHARED_PER_LETTER = 0.3
_STRAY = 0.01  # Any variety may quote another, which limits the weight of one word.
_NAME_WEIGHT = 0.3  # A capitalised word may be a name, which says little about its sentence.
_BORROWED = 10  # A dialect word seen so often is rewritten in a standard sentence too.


class Detector:
    """A naive Bayes classifier over words. Scores are for standard, foreign, and each dialect."""

    def __init__(self, model: Model, standard: StandardModel, order: int) -> None:
        self.dialects = {
            name: WordModel(
                {w: sum(c.values()) for w, c in one.phrases.items() if " " not in w}, order
            )
            for name, one in model.dialects.items()
        }
        self._paired = WordModel(model.paired_words, order)
        self._vocabulary, self._total = standard.words, sum(standard.words.values()) + 1
        words = set(model.paired_words).union(*(one.counts for one in self.dialects.values()))
        # A foreign language shares only the shorter runs of letters with these.
        self._foreign = LetterModel(words, order // 2)
        self._word_scores = lru_cache(CACHED_WORDS)(self._score_word)

    def detect(self, sentences: Sequence[Sequence[Token]]) -> list[list[str | None]]:
        """Return the dialect of each token of a text, or None where it is standard or foreign."""
        varieties = [None, None, *self.dialects]
        prior = [_STANDARD_PRIOR, _FOREIGN_PRIOR, *(0.0 for _ in self.dialects)]
        evidence = [list(self._score_words(sentence)) for sentence in sentences]
        overall = _added([prior, *chain.from_iterable(evidence)])
        prior[overall.index(max(overall))] += _SWITCH
        found: list[list[str | None]] = []
        for sentence, words in zip(sentences, evidence, strict=True):
            scores = _added([prior, *words])
            if best := scores.index(max(scores)):
                found.append([varieties[best]] * len(sentence))
            else:
                found.append([self._borrowed_from(token.folded) for token in sentence])
        return found

    def _borrowed_from(self, word: str) -> str | None:
        """Return the dialect of a word that is clearly dialect even in a standard sentence."""
        if word in self._vocabulary or _shared_with_foreign(word) == 1:
            return None
        count, name = max((one.counts.get(word, 0), name) for name, one in self.dialects.items())
        return name if count >= _BORROWED else None

    def _score_words(self, sentence: Sequence[Token]) -> Iterable[Sequence[float]]:
        words = [token for token in sentence if token.is_word]
        cased = not all(token.has_capital for token in words)
        for position, token in enumerate(words):
            scores = self._word_scores(token.folded)
            maybe_name = cased and position and token.has_capital
            yield [_NAME_WEIGHT * score for score in scores] if maybe_name else scores

    def _score_word(self, word: str) -> tuple[float, ...]:
        # The pairs compare the varieties on the same sentences. Further text knows more words.
        standard = _mix(
            self._paired.probability(word), self._vocabulary.get(word, 0) / self._total, 0.5
        )
        own = [dialect.probability(word) for dialect in self.dialects.values()]
        mean = sum(own) / len(own)
        dialects = [
            _mix(_mix(p, mean, _OTHER_DIALECTS), standard, _STANDARD_IN_DIALECT) for p in own
        ]
        foreign = (
            exp(self._foreign.score(word)) + _shared_with_foreign(word) * (mean + standard) / 2
        )
        floor = _STRAY * max(standard, foreign, *dialects) or 1.0
        return tuple(log(p + floor) for p in (standard, foreign, *dialects))


def _shared_with_foreign(word: str) -> float:
    if is_unspaced(word):  # One letter, but as telling as a long word.
        return 0.0
    return _SHARED_PER_LETTER ** max(0, len(word) - _SHARED_LENGTH)


def _mix(first: float, second: float, share_of_second: float) -> float:
    return (1 - share_of_second) * first + share_of_second * second


def _added(rows: Iterable[Sequence[float]]) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]
