"""Small language models: of the letters in a word, and of the words in a standard sentence."""

from collections import Counter
from collections.abc import Iterable
from math import log

from dialectgap.rewriters.normaliser.model import Counts

_ORDER = 4
_CONTEXT = 4.0


class LetterModel:
    """Letter n-grams of a list of words, with Witten-Bell smoothing."""

    def __init__(self, words: Iterable[str], order: int) -> None:
        self._order = order
        grams = Counter(gram for word in words for gram in self._grams(word))
        self._counts: Counter[str] = Counter()
        for gram, count in grams.items():
            for start in range(order):
                self._counts[gram[start:]] += count
        self._contexts: dict[str, tuple[int, int]] = {}
        for gram, count in self._counts.items():
            total, kinds = self._contexts.get(gram[:-1], (0, 0))
            self._contexts[gram[:-1]] = total + count, kinds + 1
        self._seen = {gram: self._smoothed(gram) for gram in grams}

    def score(self, word: str) -> float:
        """Return the log probability of a spelling."""
        return sum(self._seen.get(gram) or self._smoothed(gram) for gram in self._grams(word))

    def _grams(self, word: str) -> list[str]:
        padded = "^" * (self._order - 1) + word + "$"
        return [padded[i : i + self._order] for i in range(len(word) + 1)]

    def _smoothed(self, gram: str) -> float:
        probability = 0.001
        for start in reversed(range(self._order)):
            if not (context := self._contexts.get(gram[start:-1])):
                break
            total, kinds = context[0], context[1] * 2
            probability = (self._counts.get(gram[start:], 0) + kinds * probability) / (
                total + kinds
            )
        return log(probability)


class StandardModel:
    """The words of the standard language, and which of them follow each other."""

    def __init__(self, bigrams: Counts) -> None:
        self._bigrams = bigrams
        self._counts = {word: sum(following.values()) for word, following in bigrams.items()}
        self._total = sum(self._counts.values())
        self.words = {word: count for word, count in self._counts.items() if word}
        self.letters = LetterModel(self.words, _ORDER)

    def affinity(self, first: str, second: str) -> float:
        """Return log P(second | first) / P(second), which is 0 if either word is unknown."""
        following = self._bigrams.get(first)
        if not following or second not in self._counts:
            return 0.0
        unseen = _CONTEXT * len(following)
        lift = following.get(second, 0) * self._total / self._counts[second]
        return log((lift + unseen) / (self._counts[first] + unseen))
