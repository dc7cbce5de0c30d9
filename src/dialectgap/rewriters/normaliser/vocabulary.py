"""The words of dialect messages and those of the standard, and how the two compare."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import chain, pairwise
from math import log

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist, extract

from dialectgap.edits.words import Token, sentences
from dialectgap.rewriters.normaliser.contexts import Floats
from dialectgap.rewriters.normaliser.learning import foreign_words, listed_words, read_standard

MOST_WORDS = 20_000
"""Only the commonest words of each side are matched, which bounds the work."""
_USUAL_WORDS = 4_000  # With more running words, a word's frequency is its count in so many.
_STEM, _LONG = 4, 7  # Letters.
_IN_NAMES = 0.45  # A word that stands beside another capital so often is a name, and no noun.
_LISTED = 0.3  # The weight of the list, against the standard text, for a word's frequency.
_DIALECT_ODDS = 10  # A listed word is guessed at only if the messages have it this much more often.

# A message is dialect if it has more unknown words than a standard one would.
_UNKNOWN_IN_STANDARD = 0.04  # At least this share, for typing errors and titles.
MORE_IN_DIALECT = 0.15
_ROUNDS = 30  # Of fitting the mixture in `dialect_among`.

_NEAREST, _NEAREST_LISTED = 40, 4  # Candidates from the standard text, and from the list.
_LEAST_LISTED = 1e-5  # A rarer word of the list is no candidate.
_FREQUENT_FIRST = 0.07  # What a unit of log frequency adds to a candidate's similarity.
_BLOCK = 200  # Words that are compared with all candidates at a time.


class Words:
    """The plain words of some messages."""

    def __init__(self, messages: Sequence[str]) -> None:
        self.texts, self.counts = messages, Counter[str]()
        inside, beside = Counter[str](), Counter[str]()
        bigrams: set[tuple[str, str]] = set()
        for sentence in chain.from_iterable(map(sentences, messages)):
            words = [token for token in sentence if token.is_plain]
            self.counts.update(token.folded for token in words)
            bigrams.update(pairwise(token.folded for token in words))
            for token in words[1:]:
                inside[token.folded] += 1 if token.has_capital else -1
            for left, right in pairwise(sentence[1:]):
                if left.has_capital and right.has_capital:
                    beside.update([left.folded, right.folded])
        self.capitalised, self.total = set(+inside), self.counts.total()
        self.names = {word for word, n in beside.items() if n > _IN_NAMES * self.counts[word]}
        self.uses = Counter(a for a, _ in bigrams) | Counter(b for _, b in bigrams)
        """How many different neighbours a word has on one side, so a set phrase counts once."""

    def frequencies(self, words: Sequence[str]) -> Floats:
        """Return each word's count, per 4,000 words if the text is longer, and at least 1."""
        scale = min(1, _USUAL_WORDS / self.total)
        return np.array([max(scale * self.counts[word], 1.0) for word in words])


class Vocabulary:
    """How frequent each word is in the standard, by the user's text and the published list."""

    def __init__(self, texts: Set[str]) -> None:
        self.lines, self.text = sorted(texts), read_standard(texts)
        self._listed = listed_words(self.text.code)
        self._total = max(self.text.words.total(), 1)
        self._by_bare_letters: dict[str, list[str]] = {}
        for word in self._listed:
            self._by_bare_letters.setdefault(_bare(word), []).append(word)
        once = (w for w, n in self.text.words.items() if n == 1 and w not in self.text.capitals)
        self._unknown = sum(word.casefold() not in self._listed for word in once) / self._total
        """The share of other standard text that neither would have, by Good-Turing."""

    def in_list(self, word: str) -> float:
        """Return the share of standard text that a word makes up, by the list alone."""
        return self._listed.get(word.casefold(), 0)

    def share(self, word: str) -> float:
        """Return the share of standard text that a word makes up, by the text and the list."""
        own = self.text.words[word] / self._total
        return (1 - _LISTED) * own + _LISTED * self.in_list(word)

    def may_be_dialect(self, word: str, words: Words) -> bool:
        """Tell whether a word of the messages is neither a standard word nor a known name."""
        if expected := self.in_list(word) * words.total:
            is_frequent = words.counts[word] > 1 + _DIALECT_ODDS * expected
            return is_frequent and word not in words.capitalised and word not in self.text.words
        return word not in self.text.words

    def has_nearer(self, word: str, guess: str) -> bool:
        """Tell whether a listed word of another stem is spelled more like a word than its guess.

        A short word is near some listed word by chance, so for it only accents may differ.
        """
        nearer = self._by_bare_letters.get(_bare(word), [])
        if len(word) >= _LONG and (most := Levenshtein.distance(word, guess) - 1) > 0:
            listed, distance = self._listed.keys(), Levenshtein.distance
            found = extract(word, listed, scorer=distance, score_cutoff=most, limit=None)
            nearer = [other for other, _, _ in found]
        elif _bare(word) == _bare(guess):
            return False
        return any(not same_stem(other, guess.casefold()) for other in nearer if other != word)

    def rare_among(self, words: Words) -> float:
        """Return the share of the messages' unknown words that standard text would have too."""
        ordinary = words.counts.keys() - words.capitalised
        unknown = sum(words.counts[word] for word in ordinary if not self.share(word))
        return self._unknown * words.total / max(unknown, 1)

    def dialect_among(self, messages: Sequence[str]) -> list[str]:
        """Return the messages that look like dialect, by a mixture of two binomial distributions.

        What it counts is the words that neither the standard text nor its list has.
        """
        foreign = foreign_words(self.text.code)
        counts = {}
        for message in messages:
            words = [w for sentence in sentences(message) for w in _ordinary_words(sentence)]
            known = sum(self.share(word) > 0 for word in words)
            elsewhere = max(sum(word in listed for word in words) for listed in foreign)
            # Another language knows more of its words, by at least as many as it lacks.
            is_foreign = elsewhere > known and elsewhere - known >= len(words) - elsewhere
            if words and not is_foreign:
                counts[message] = known, len(words) - known
        if not counts:
            return []
        known_words, unknown = np.array(list(counts.values())).T
        usual, chance = min(self._unknown + _UNKNOWN_IN_STANDARD, 0.8), np.full(len(counts), 0.5)
        for _ in range(_ROUNDS):
            rate = chance @ unknown / (chance @ (known_words + unknown) + 1)
            rate = min(max(rate, usual + MORE_IN_DIALECT), 0.99)
            odds = unknown * log(rate / usual) + known_words * log((1 - rate) / (1 - usual))
            odds += log((chance.sum() + 1) / ((1 - chance).sum() + 1))
            chance = np.exp(-np.logaddexp(0, -odds))
        return [message for message, p in zip(counts, chance, strict=True) if p > 0.5]

    def candidates(self, words: Sequence[str]) -> list[list[str]]:
        """Return for each word: itself, the negations, and the standard words most like it."""
        negations = self.text.negations
        own = set(self.text.words)
        # The list is case-folded, so it has ss for ß, and σ at the end of a word.
        further = self._listed.keys() - map(str.casefold, own)
        listed = {
            re.sub("σ$", "ς", w)
            for w in further
            if self._listed[w] >= _LEAST_LISTED and w.isalpha()
        }
        rows = [[word, *negations] for word in words]
        for most, members in (_NEAREST, own), (_NEAREST_LISTED, listed):
            pool = sorted(members - {*negations}, key=lambda w: (-self.share(w), w))[:MOST_WORDS]
            bonus = _FREQUENT_FIRST * np.log([self.share(word) for word in pool])
            for at in range(0, len(words), _BLOCK) if pool else ():
                alike = cdist(words[at : at + _BLOCK], pool, scorer=Indel.normalized_similarity)
                nearest = np.argpartition(-(alike + bonus), min(most, len(pool)) - 1)[:, :most]
                for row, columns in zip(rows[at : at + _BLOCK], nearest.tolist(), strict=True):
                    row += (pool[column] for column in columns)
        return rows


def same_stem(first: str, second: str) -> bool:
    """Tell whether two words may be forms of one."""
    return first.startswith(second[:_STEM]) or second.startswith(first[:_STEM])


def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _ordinary_words(sentence: Sequence[Token]) -> Iterator[str]:
    """Yield the words of a sentence, except those that may be names."""
    words = [token for token in sentence if token.is_plain]
    cased = not all(token.has_capital for token in words)
    return (t.folded for at, t in enumerate(words) if not (cased and at and t.has_capital))
