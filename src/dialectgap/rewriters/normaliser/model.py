"""What a normaliser has learned, and the small language models that are built from it.

`LearnedModel` is the contents of normaliser.json. Words are folded, and a phrase is words joined by
spaces, as `edits.words` defines them.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import exp, log
from typing import Annotated
from zlib import crc32

from pydantic import Field, PositiveInt

from dialectgap.edits.words import Token

FORMAT = 2

Counts = dict[str, dict[str, PositiveInt]]
Rules = dict[str, dict[str, Annotated[float, Field(le=0, ge=-100)]]]
"""For letters of a dialect, the standard letters behind them, with log P(dialect | standard)."""
Frequencies = dict[Annotated[int, Field(ge=0, le=99)], str]
"""Under each n, the words that make up 10 ** (-n / 10) of a language's text, between spaces."""

_UNSEEN_LETTER = 0.001  # The probability of a letter that no word has.
# Witten-Bell smoothing keeps this many counts, for each kind that was seen, for kinds that were
# not. The usual 1 trusts a few hundred sentences too much.
_NEW_LETTERS, NEW_NEIGHBOURS = 2, 4
_TRIED_WORDS = 4_000  # Enough to compare two orders.
_ORDERS = (2, 4)  # Letters in an n-gram. With very few words, long ones find every new word odd.


@dataclass(frozen=True)
class Dialect:
    """What was learned about one dialect."""

    phrases: Counts
    """How often each phrase stood for each standard phrase, or for no clear one, written ""."""
    rules: Rules
    regular_rules: Rules
    """The rules that hold so often that they may spell a standard word that was never seen."""
    sharing: dict[str, Annotated[float, Field(ge=0, le=1)]]
    """How much each dialect's counts weigh for this one."""


@dataclass(frozen=True)
class Languages:
    """What published word lists add to the pairs. Format 1 has none of it."""

    code: str = ""
    """The standard language, if there is a list of it. Else its words and negations are empty."""
    negations: tuple[str, ...] = ()
    standard: Frequencies = field(default_factory=dict)
    foreign: dict[str, Frequencies] = field(default_factory=dict)
    """The commonest words of each other language in the same script."""
    credit: str = ""


@dataclass(frozen=True)
class LearnedModel:
    """The dialects, and the standard language that they are rewritten in."""

    format: int
    dialects: dict[str, Dialect]
    bigrams: Counts
    """How often each standard word was followed by each other, as `context_word` writes them."""
    paired_words: dict[str, PositiveInt]
    """How often each standard word occurred in the pairs, without further standard text."""
    capitals: dict[str, str]
    """How a standard word is written inside a sentence, if that is mostly with a capital."""
    languages: Languages = field(default_factory=Languages)

    def __post_init__(self) -> None:
        names = self.dialects.keys()
        if not names or any(one.sharing.keys() != names for one in self.dialects.values()):
            raise ValueError("Each dialect must have a weight for every dialect.")

    def cased(self, words: str) -> str:
        """Return a phrase with the capitals that it has inside a standard sentence."""
        return " ".join(self.capitals.get(word, word) for word in words.split())

    def negates(self, words: str) -> bool:
        """Tell whether a phrase has a negation of the standard language."""
        return any(word in self.languages.negations for word in words.split())

    def may_lose_negation(self, old: str, new: str) -> bool:
        """Tell whether a replacement has no negation, though what it replaces may have one."""
        may_negate = not self.negation_forms.isdisjoint([old, *old.split()])
        return may_negate and new != old and not self.negates(new)

    @cached_property
    def negation_forms(self) -> frozenset[str]:
        """The standard's negations, and each phrase that ever stood for one in a dialect."""
        phrases = (item for one in self.dialects.values() for item in one.phrases.items())
        in_dialects = (old for old, counts in phrases if any(map(self.negates, counts)))
        return frozenset((*self.languages.negations, *in_dialects))


def context_word(token: Token) -> str:
    """Return what a token is to its neighbours: a plain word, "0" for a number, or else nothing."""
    return token.folded if token.is_plain else "0" if token.text[0].isdigit() else ""


def probabilities(frequencies: Frequencies) -> dict[str, float]:
    """Return the share of a language's text that each word of its list makes up."""
    shares = {10 ** (-n / 10): words for n, words in frequencies.items()}
    return {word: share for share, words in shares.items() for word in words.split()}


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
        self.total = sum(counts.values()) + 2
        # The chance of a new word. Good-Turing's estimate is too low where sentences repeat, and
        # Witten-Bell's where few words do.
        good_turing = (sum(count == 1 for count in counts.values()) + 1) / self.total
        self._new = max(good_turing, len(counts) / (len(counts) + self.total))

    def probability(self, word: str) -> float:
        """Return the probability that the variety's next word is this one."""
        seen = self.counts.get(word, 0) / self.total
        return (1 - self._new) * seen + self._new * exp(self.letters.score(word))


class StandardModel:
    """The words of the standard language, and which of them follow each other."""

    def __init__(self, bigrams: Counts, order: int) -> None:
        self._bigrams = bigrams
        self._counts = {word: sum(after.values()) for word, after in bigrams.items() if after}
        self._total = sum(self._counts.values())
        self.words = {word: count for word, count in self._counts.items() if word not in ("", "0")}
        self.letters = LetterModel(self.words, order)

    def affinity(self, first: str, second: str) -> float:
        """Return log P(second | first) / P(second), which is 0 if either word is unknown."""
        following = self._bigrams.get(first)
        if not following or second not in self._counts:
            return 0.0
        reserved = NEW_NEIGHBOURS * len(following)
        lift = following.get(second, 0) * self._total / self._counts[second]
        return log((lift + reserved) / (self._counts[first] + reserved))
