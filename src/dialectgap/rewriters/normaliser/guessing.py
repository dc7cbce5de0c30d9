"""Learn a normaliser without pairs, by guessing which standard word each dialect word stands for.

This module chooses the messages that look like dialect, has `matching` guess their words, and keeps
the safe guesses. They are then used as the aligned words of pairs would be.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from math import log
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from dialectgap.edits.words import Token, is_unspaced, sentences
from dialectgap.errors import InputError, counted, quoted
from dialectgap.rewriters.normaliser.alignment import Phrases
from dialectgap.rewriters.normaliser.learning import (
    StandardText,
    foreign_words,
    from_phrases,
    listed_share,
    listed_words,
    read_standard,
)
from dialectgap.rewriters.normaliser.lexicon import ALIKE, COMMON, SLIGHT
from dialectgap.rewriters.normaliser.matching import MOST_WORDS, Words, match
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import MAX_DIALECTS, usable_text

MIN_TEXTS = 50
"""Of standard sentences, and of messages that look like dialect."""
_BLOCK = 200  # Words that are compared with all candidates at a time.

# A message is dialect if it has more unknown words than a standard one would.
_UNKNOWN_IN_STANDARD = 0.04  # At least this share, for typing errors and titles.
_MORE_IN_DIALECT = 0.15
_ROUNDS = 30  # Of fitting the mixture in `dialect_among`.
_SAME_LANGUAGE = 0.4  # A dialect has at least this share of its words in its standard's list.

_NEAREST, _NEAREST_LISTED = 40, 4  # Candidates from the standard text, and from the list.
_LEAST_LISTED = 1e-5  # A rarer word of the list is no candidate.
_FREQUENT_FIRST = 0.07  # What a unit of log frequency adds to a candidate's similarity.
_LISTED = 0.3  # The weight of the list, against the standard text, for a word's frequency.
_SURE = 0.5  # The probability needed to accept a guess, or to call a message dialect.
# A word is left alone if its probability of being a negation is over 0.03% times its frequency, or
# over 2%. The bar is lower for a rare word, since every standard word is improbable for it.
_MAY_NEGATE, _MOST_NEGATING = 0.0003, 0.02
# In trials, up to 4 unlike words shared a guess if the topics matched, and 29 or more if not.
_MOST_FOR_ONE = 15
_DIALECT_ODDS = 10  # A listed word is guessed at only if the messages have it this much more often.


class Guessed(NamedTuple):
    """A normaliser, and what it found in the messages."""

    normaliser: Normaliser
    in_dialect: int
    """How many messages look like dialect."""
    unplaced: Counter[str]
    """How often those have each word that is not standard, and for which there is no guess."""


def learn_unpaired(messages: Mapping[str, Iterable[str]], standard_text: Iterable[str]) -> Guessed:
    """Return a normaliser for each dialect's messages, some of which may be standard or foreign.

    Their order makes no difference. Raises InputError for too little or too much text, and for
    texts from which the guesses would do harm.
    """
    texts = usable_text(standard_text)
    distinct = {name: usable_text(own, "dialect text") for name, own in sorted(messages.items())}
    if len(texts) < MIN_TEXTS or len(distinct) > MAX_DIALECTS:
        raise InputError(
            f"Found {counted(len(texts), 'distinct standard sentence')} and "
            f"{counted(len(distinct), 'dialect')}. Learning without pairs takes at least "
            f"{MIN_TEXTS} sentences, and at most {MAX_DIALECTS} dialects."
        )
    standard, in_dialect = _Standard(texts), 0
    phrases: dict[str, Phrases] = {}
    unplaced: Counter[str] = Counter()
    for name, own in distinct.items():
        if _are_swapped(standard.text, read_standard(own)):
            raise InputError(
                "The standard text has far more unknown words than the dialect messages. Check "
                "whether --dialect-text and --standard-text are swapped."
            )
        if not standard.text.code:
            raise InputError(
                "The standard text is in no language that has a published word list here, so its "
                "rarer words would be taken for dialect and rewritten. Learn the fix from pairs."
            )
        chosen = standard.dialect_among(sorted(own))
        if len(chosen) < MIN_TEXTS:
            raise InputError(
                f"Of {counted(len(own), 'distinct message')}{name and f' in {name}'}, "
                f"{len(chosen):,} look like dialect, and at least {MIN_TEXTS} must. Add messages. "
                "A dialect that is close to the standard may take thousands."
            )
        in_dialect += len(chosen)
        words = Words(chosen)
        guesses, kept = _guess(words, standard)
        phrases[name] = Counter(
            {(w, guesses.get(w, w if w in kept else "")): n for w, n in words.counts.items()}
        )
        unknown = (w for w in words.counts.keys() - guesses if standard.may_be_dialect(w, words))
        unplaced.update({word: words.counts[word] for word in sorted(unknown)})
    return Guessed(from_phrases(phrases, standard.text), in_dialect, unplaced)


def _are_swapped(standard: StandardText, messages: StandardText) -> bool:
    """Tell whether the standard text is in the messages' language, with far more unlisted words."""
    code = standard.code or messages.code
    in_standard, in_messages = (listed_share(each.words, code) for each in (standard, messages))
    return _SAME_LANGUAGE < in_standard < in_messages - _MORE_IN_DIALECT


class _Standard:
    """How frequent each word is in the standard, by the user's text and the published list."""

    def __init__(self, texts: Set[str]) -> None:
        self.lines, self.text = sorted(texts), read_standard(texts)
        self._listed = listed_words(self.text.code)
        self._total = max(self.text.words.total(), 1)

    def is_common(self, word: str) -> bool:
        return self._listed.get(word.casefold(), 0) >= COMMON

    def share(self, word: str) -> float:
        own = self.text.words[word] / self._total
        return (1 - _LISTED) * own + _LISTED * self._listed.get(word.casefold(), 0)

    def may_be_dialect(self, word: str, words: Words) -> bool:
        """Tell whether a word of the messages is neither a standard word nor a known name."""
        if expected := self._listed.get(word.casefold(), 0) * words.total:
            is_frequent = words.counts[word] > 1 + _DIALECT_ODDS * expected
            return is_frequent and word not in words.capitalised and word not in self.text.words
        return word not in self.text.words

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
        once = (w for w, n in self.text.words.items() if n == 1 and w not in self.text.capitals)
        usual = sum(word.casefold() not in self._listed for word in once) / self._total
        usual, chance = min(usual + _UNKNOWN_IN_STANDARD, 0.8), np.full(len(counts), 0.5)
        for _ in range(_ROUNDS):
            rate = chance @ unknown / (chance @ (known_words + unknown) + 1)
            rate = min(max(rate, usual + _MORE_IN_DIALECT), 0.99)
            odds = unknown * log(rate / usual) + known_words * log((1 - rate) / (1 - usual))
            odds += log((chance.sum() + 1) / ((1 - chance).sum() + 1))
            chance = np.exp(-np.logaddexp(0, -odds))
        return [message for message, p in zip(counts, chance, strict=True) if p > _SURE]

    def candidates(self, words: Sequence[str]) -> list[list[str]]:
        """Return for each word: itself, the negations, and the standard words most like it."""
        negations = self.text.negations
        listed = (w for w, p in self._listed.items() if p >= _LEAST_LISTED and w.isalpha())
        own = set(self.text.words)
        rows = [[word, *negations] for word in words]
        for most, members in (_NEAREST, own), (_NEAREST_LISTED, set(listed) - own):
            pool = sorted(members - {*negations}, key=lambda w: (-self.share(w), w))[:MOST_WORDS]
            bonus = _FREQUENT_FIRST * np.log([self.share(word) for word in pool])
            for at in range(0, len(words), _BLOCK) if pool else ():
                alike = cdist(words[at : at + _BLOCK], pool, scorer=Indel.normalized_similarity)
                nearest = np.argpartition(-(alike + bonus), min(most, len(pool)) - 1)[:, :most]
                for row, columns in zip(rows[at : at + _BLOCK], nearest.tolist(), strict=True):
                    row += (pool[column] for column in columns)
        return rows


def _ordinary_words(sentence: Sequence[Token]) -> Iterator[str]:
    """Yield the words of a sentence, except those that may be names."""
    words = [token for token in sentence if token.is_plain]
    cased = not all(token.has_capital for token in words)
    return (t.folded for at, t in enumerate(words) if not (cased and at and t.has_capital))


def _guess(words: Words, standard: _Standard) -> tuple[dict[str, str], set[str]]:
    """Return the safe guesses, and the words that must stay as they are."""
    common = [w for w, _ in words.counts.most_common(MOST_WORDS) if not is_unspaced(w)]
    if not common:
        raise InputError("Learning without pairs needs a script that has spaces between words.")
    rows, negations = standard.candidates(common), standard.text.negations
    chances, readings = match(rows, words, standard.lines, standard.text, standard.share)
    negating = chances @ np.array([reading in negations for reading in readings])
    may_negate = negating > np.minimum(_MAY_NEGATE * words.frequencies(common), _MOST_NEGATING)
    sure = {int(row): readings[at] for row, at in zip(*(chances > _SURE).nonzero(), strict=True)}
    guesses, kept = {}, set()
    for at, word in enumerate(common):
        best = sure.get(at, "")
        alike = Indel.normalized_similarity(word, best)
        # A common standard word may mean what it says, so it is only ever respelled slightly.
        is_risky = may_negate[at] or (standard.is_common(word) and alike < SLIGHT)
        # A name is at most respelled: another name would fit its places just as well.
        is_name = word in words.capitalised and not (
            best in standard.text.capitals and alike >= ALIKE
        )
        if is_risky or best == word or not standard.may_be_dialect(word, words):
            kept.add(word)
        elif best and not is_name:
            guesses[word] = best
    _refuse_collapse(guesses)
    return guesses, kept


def _refuse_collapse(guesses: Mapping[str, str]) -> None:
    """Raise InputError if many different words have one guess, as when the topics differ."""
    unlike = (b for a, b in guesses.items() if Indel.normalized_similarity(a, b) < ALIKE)
    for guess, words in Counter(unlike).most_common(1):
        if words > _MOST_FOR_ONE:
            raise InputError(
                f"{words} different words of the messages would all become {quoted(guess)}, so the "
                "guesses cannot be trusted. Give standard text on the same topics as the messages."
            )
