"""Find how probable it is that a dialect word stands for each word of the standard.

A dialect word respells a standard word, replaces a frequent one by a word of its own, or has no
counterpart that can be found. It appears about as often as its standard word, and in the same
contexts. Expectation-maximisation learns the edits of single letters, and what the neighbours mean.
"""

import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_array

from dialectgap.edits.words import sentences
from dialectgap.rewriters.normaliser.contexts import Contexts, Floats
from dialectgap.rewriters.normaliser.learning import StandardText
from dialectgap.rewriters.normaliser.model import LetterModel

MOST_WORDS = 20_000
"""Only the commonest words of each side are matched, which bounds the work."""
_REPLACEABLE = 100  # So many frequent standard words, and the negations, may have any spelling.
_ROUNDS, _ROUNDS_WITHOUT_CONTEXT = 8, 2
# A standard word keeps this share of its expected count, however many dialect words match it.
_FREE = 0.03
_UNKNOWN = 1e-4  # The uses that are expected of a word which neither the text nor the list has.
_NEGLIGIBLE = 1e-7  # Smaller probabilities are not kept.
_PRIOR_LETTERS = 5  # `_usual_chance` counts for as much as seeing a letter so often.
# Intercepts and weights of a candidate's log odds, relative to having no counterpart. They were
# fitted on development pairs.
_RESPELLED, _EDITS_WEIGHT, _LETTERS_WEIGHT = -3.4, 0.55, 0.6
_REPLACED, _FREQUENCY_WEIGHT = -6.8, 1.5
_REPETITION_WEIGHT = 0.25
_USUAL_WORDS = 4_000  # With more running words, a word's frequency is its count in so many.


class Words:
    """The plain words of some messages."""

    def __init__(self, messages: Sequence[str]) -> None:
        self.texts, self.counts = messages, Counter[str]()
        inside: Counter[str] = Counter()
        bigrams: set[tuple[str, str]] = set()
        for sentence in chain.from_iterable(map(sentences, messages)):
            words = [token for token in sentence if token.is_plain]
            self.counts.update(token.folded for token in words)
            bigrams.update(pairwise(token.folded for token in words))
            for token in words[1:]:
                inside[token.folded] += 1 if token.has_capital else -1
        self.capitalised = set(+inside)
        self.total = self.counts.total()
        self.uses = Counter(a for a, _ in bigrams) | Counter(b for _, b in bigrams)
        """How many different neighbours a word has on one side, so a set phrase counts once."""

    def frequencies(self, words: Sequence[str]) -> Floats:
        """Return each word's count, per 4,000 words if the text is longer, and at least 1."""
        scale = min(1, _USUAL_WORDS / self.total)
        return np.array([max(scale * self.counts[word], 1.0) for word in words])


class Matches(NamedTuple):
    """Probabilities, with a row for each word of the messages and a column for each reading."""

    readings: list[str]
    chances: csr_array
    as_respellings: csr_array
    """By spelling and frequency alone, without the contexts."""


def match(
    rows: list[list[str]],
    messages: Words,
    standard_lines: Sequence[str],
    standard: StandardText,
    share: Callable[[str], float],
) -> Matches:
    """Return how probable it is that each row's word stands for each standard word.

    A row is a word of the messages, and then the standard words that it may respell. `share` gives
    the share of standard text that a word makes up.
    """
    words, edits = [row[0] for row in rows], _Edits(rows)
    frequent = sorted(standard.words.keys() - standard.negations)
    frequent.sort(key=lambda word: -standard.words[word])
    replaceable = [*standard.negations, *frequent[:_REPLACEABLE]]
    readings = list(dict.fromkeys(chain(frequent[:MOST_WORDS], *rows)))
    numbers = {word: at for at, word in enumerate(readings)}
    candidate = np.array([[numbers[word] for word in (*row, *replaceable)] for row in rows])
    respelled, replaced = slice(len(rows[0])), slice(len(rows[0]), None)
    # The word itself is in column 0, so any later copy is masked.
    is_repeated = (candidate == candidate[:, :1]) & (np.arange(candidate.shape[1]) > 0)

    contexts = Contexts(messages.texts, words, standard_lines, readings)
    expected = np.array(list(map(share, numbers)))[candidate] * messages.total
    seen = np.array([[messages.counts[word]] for word in words])
    letters = np.array(list(map(LetterModel(words, 2).score, words)))[:, None]
    as_respelled = _RESPELLED - _LETTERS_WEIGHT * letters
    as_replaced = _REPLACED + _FREQUENCY_WEIGHT * np.log(messages.frequencies(words))[:, None]

    # Each repetition of a word speaks against a rare standard word, as if its count were geometric.
    repetitions = -_REPETITION_WEIGHT * (seen - 1) * np.log1p(1 / (expected + _UNKNOWN))

    chances = np.zeros(candidate.shape)
    for done in range(_ROUNDS):
        # The words compete for the uses that are expected of each standard word.
        uses = chances * seen
        claimed = np.bincount(candidate.ravel(), uses.ravel())[candidate] - uses
        left = np.maximum(expected - claimed, _FREE * expected)
        scores = np.log(np.minimum(left, seen) + _UNKNOWN) + repetitions
        scores[:, respelled] += as_respelled + _EDITS_WEIGHT * edits.scores(chances[:, respelled])
        scores[:, replaced] += as_replaced
        scores[is_repeated] = -np.inf
        in_context = done >= _ROUNDS_WITHOUT_CONTEXT
        new = _chances(scores + contexts.scores(candidate, chances) if in_context else scores)
        # With whole steps, two words would take and give up the same standard word in turn.
        chances = (chances + new) / 2 if done > _ROUNDS_WITHOUT_CONTEXT else new

    def by_reading(found: Floats) -> csr_array:
        # A word that is both a respelling and a replacement gets the sum.
        row, column = np.nonzero(found > _NEGLIGIBLE)
        return csr_array((found[row, column], (row, candidate[row, column])), shape)

    shape = len(rows), len(readings)
    return Matches(readings, by_reading(chances), by_reading(_chances(scores)[:, respelled]))


def _chances(odds: Floats) -> Floats:
    """Return each row's probabilities from its log odds against having no counterpart."""
    return np.asarray(np.exp(odds - np.logaddexp.reduce(odds, axis=1, initial=0, keepdims=True)))


class _Edits:
    """The letters of each candidate, paired with those of its word. "" is no letter."""

    def __init__(self, rows: list[list[str]]) -> None:
        kinds: dict[tuple[str, str], int] = defaultdict(count().__next__)
        found, lengths = array("i"), array("i")
        for row in rows:
            for candidate in row:
                before = len(found)
                for _, i, i_end, j, j_end in Levenshtein.opcodes(candidate, row[0]).as_list():
                    letters = zip_longest(candidate[i:i_end], row[0][j:j_end], fillvalue="")
                    found.extend(map(kinds.__getitem__, letters))
                lengths.append(len(found) - before)
        self._kinds, self._lengths = np.array(found), np.array(lengths)
        self._usual = np.array([_usual_chance(*kind) for kind in kinds])
        self._adds = np.array([not letter for letter, _ in kinds])
        self._letter = np.unique([letter for letter, _ in kinds], return_inverse=True)[1]

    def scores(self, chances: Floats) -> Floats:
        """Return each candidate's log probability of being spelled so, given those chances."""
        counts = np.bincount(self._kinds, np.repeat(chances.ravel(), self._lengths))
        of = np.where(self._adds, counts.sum(), np.bincount(self._letter, counts)[self._letter])
        each = np.log((counts + _PRIOR_LETTERS * self._usual) / (of + _PRIOR_LETTERS))
        starts = np.cumsum(self._lengths) - self._lengths
        return np.add.reduceat(each[self._kinds], starts).reshape(chances.shape)


def _usual_chance(standard: str, variant: str) -> float:
    """Return the probability of an edit before anything is learned. Vowels change most."""
    if standard == variant:
        return 0.8
    if not variant:
        return 0.04
    bare = unicodedata.normalize("NFD", standard)[:1], unicodedata.normalize("NFD", variant)[:1]
    return 0.02 if all(letter in "aeiouyæøıаеиоуыэяαεηιουω" for letter in bare) else 0.004
