"""Small language models: of the letters in a word, of a variety's words, and of word order."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from math import exp, log
from zlib import crc32

from dialectgap.rewriters.normaliser.model import Counts

_UNSEEN_LETTER = 0.001  # The probability of a letter that no word has.
# Witten-Bell smoothing keeps this many counts, for each kind that was seen, for kinds that were
# not. The usual 1 trusts a few hundred sentences too much.
_NEW_LETTERS, _NEW_NEIGHBOURS = 2, 4
_TRIED_WORDS = 4_000  # Enough to compare two orders.
_ORDERS = (2, 4)  # Letters in an n-gram. With very few words, long ones find every new word odd.


class LetterModel:
    """Letter n-grams of a list of words."""

    def __init__(self, words: Iterable[str], order: int) -> None:
        self._order = order
        grams = Counter(gram for word in words for gram in self._grams(word))
        self._scores: dict[str, float] = {"": log(_UNSEEN_LETTER)}
        self._back_off: dict[str, float] = {}
        by_length = [grams]
        while len(by_length) < order:
            shorter: Counter[str] = Counter()
            for gram, count in by_length[-1].items():
                shorter[gram[1:]] += count
            by_length.append(shorter)
        for counts in reversed(by_length):
            self._smooth(counts)

    def _smooth(self, counts: Counter[str]) -> None:
        """Score the n-grams of one length, once the shorter ones have their scores."""
        reserved = {c: _NEW_LETTERS * n for c, n in Counter(gram[:-1] for gram in counts).items()}
        totals = dict(reserved)
        for gram, count in counts.items():
            totals[gram[:-1]] += count
        for gram, count in counts.items():
            shorter = reserved[gram[:-1]] * exp(self._scores[gram[1:]])
            self._scores[gram] = log((count + shorter) / totals[gram[:-1]])
        self._back_off |= {context: log(reserved[context] / totals[context]) for context in totals}

    def score(self, word: str) -> float:
        """Return the log probability of a spelling."""
        total, scores = 0.0, self._scores
        for gram in self._grams(word):
            while gram not in scores:
                total += self._back_off.get(gram[:-1], 0.0)
                gram = gram[1:]
            total += scores[gram]
        return total

    def _grams(self, word: str) -> list[str]:
        padded = "^" * (self._order - 1) + word + "$"
        return [padded[i : i + self._order] for i in range(len(word) + 1)]


def best_order(words: Collection[str]) -> int:
    """Return the order of the letter model that best predicts words which it has not seen."""
    sample = sorted(words, key=lambda word: crc32(word.encode()))[:_TRIED_WORDS]
    held_out = len(sample) // 5

    def fit(order: int) -> float:
        return sum(map(LetterModel(sample[held_out:], order).score, sample[:held_out]))

    return max(_ORDERS, key=fit)


class WordModel:
    """The frequencies of one variety's words, with a letter model for those not seen."""

    def __init__(self, counts: Mapping[str, int], order: int) -> None:
        self.counts = counts
        self.letters = LetterModel(counts, order)
        self._total = sum(counts.values()) + 2
        # The chance of a new word. Good-Turing's estimate is too low where sentences repeat, and
        # Witten-Bell's where few words do.
        good_turing = (sum(count == 1 for count in counts.values()) + 1) / self._total
        self._new = max(good_turing, len(counts) / (len(counts) + self._total))

    def probability(self, word: str) -> float:
        """Return the probability that the variety's next word is this one."""
        seen = self.counts.get(word, 0) / self._total
        return (1 - self._new) * seen + self._new * exp(self.letters.score(word))


class StandardModel:
    """The words of the standard language, and which of them follow each other."""

    def __init__(self, bigrams: Counts, order: int) -> None:
        self._bigrams = bigrams
        self._counts = {word: sum(after.values()) for word, after in bigrams.items() if after}
        self._total = sum(self._counts.values())
        self.words = {word: count for word, count in self._counts.items() if word[:1].isalpha()}
        self.letters = LetterModel(self.words, order)

    def affinity(self, first: str, second: str) -> float:
        """Return log P(second | first) / P(second), which is 0 if either word is unknown."""
        following = self._bigrams.get(first)
        if not following or second not in self._counts:
            return 0.0
        reserved = _NEW_NEIGHBOURS * len(following)
        lift = following.get(second, 0) * self._total / self._counts[second]
        return log((lift + reserved) / (self._counts[first] + reserved))
