"""Learn a normaliser without pairs, by guessing which standard word each dialect word stands for.

A standard word appears in dialect messages about as often as in standard text, beside the same
words, and in a spelling that differs by edits of single letters. Expectation-maximisation learns
how likely each edit is. The guesses then take the place of aligned words.
"""

import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, pairwise, zip_longest
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from dialectgap.edits.words import Token, is_unspaced, sentences
from dialectgap.errors import InputError, counted
from dialectgap.rewriters.normaliser.alignment import Phrases
from dialectgap.rewriters.normaliser.learning import (
    StandardText,
    foreign_words,
    from_phrases,
    listed_share,
    listed_words,
    read_standard,
)
from dialectgap.rewriters.normaliser.lexicon import SHORT, SLIGHT
from dialectgap.rewriters.normaliser.model import LetterModel, StandardModel, context_word
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import MAX_DIALECTS, usable_text

Floats = NDArray[np.float64]

MIN_TEXTS = 50
"""Of standard sentences, and of messages that look like dialect."""
_MOST_WORDS = 20_000  # Only the commonest words of each side are matched, which bounds the work.
_BLOCK = 200  # Words that are compared with all candidates at a time.

# A message is dialect if it has more unknown words than a standard one would.
_UNKNOWN_IN_STANDARD = 0.04  # At least this share, for typing errors and titles.
_MORE_IN_DIALECT = 0.15
# A message is foreign if another language's share of its words, plus its lead over the standard's
# share, is so high.
_FOREIGN = 1.0
_SAME_LANGUAGE = 0.4  # A dialect has at least this share of its words in its standard's list.

_NEAREST, _NEAREST_LISTED = 40, 4  # Candidates from the standard text, and from the list.
_LEAST_LISTED = 1e-5  # A rarer word of the list is no candidate.
_FREQUENT_FIRST = 0.07  # What a unit of log frequency adds to a candidate's similarity.
_LISTED = 0.3  # The weight of the list, against the standard text, for a word's frequency.
_ROUNDS, _ROUNDS_WITHOUT_CONTEXT = 6, 2
_SPELLING = 0.55  # The weight of the edits, which are not independent as the model assumes.
_PRIOR_LETTERS = 5  # `_usual_chance` counts for as much as seeing a letter so often.
_FREE = 0.03  # The share of a standard word's uses that is left, however many other words claim.
_OWN, _NEW = 1.0, 0.03  # Weights for a word of the dialect's own, and an unknown standard one.
_NEIGHBOURS = 30  # The commonest neighbours that a word is judged by,
_PLAUSIBLE = 8.0  # for the readings that are within these log odds of its best.
_SURE = 0.5  # The probability that a guess needs.
_OFTEN, _CLOSE = 4, 0.7  # A word that is seen less often must be spelled so like its guess.
_MAY_NEGATE = 0.001  # A word stays if it is a negation with this probability.
# If the messages lack so many negations, a word with this share of their number may be one of
# them, and changes only slightly. Any other word must then be close to its guess, too.
_MANY_MISSING, _OF_MISSING = 20, 0.15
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

    Their order makes no difference. Raises InputError for too little or too much text.
    """
    texts = usable_text(standard_text)
    distinct = {name: usable_text(own, "dialect text") for name, own in sorted(messages.items())}
    if len(texts) < MIN_TEXTS or len(distinct) > MAX_DIALECTS:
        raise InputError(
            f"Found {counted(len(texts), 'distinct standard sentence')} and "
            f"{counted(len(distinct), 'dialect')}. Learning without pairs takes at least "
            f"{MIN_TEXTS} sentences, and at most {MAX_DIALECTS} dialects."
        )
    standard, in_dialect = _Standard(read_standard(texts)), 0
    phrases: dict[str, Phrases] = {}
    unplaced: Counter[str] = Counter()
    for name, own in distinct.items():
        if _are_swapped(standard.text, read_standard(own)):
            raise InputError(
                "The standard text has far more unknown words than the dialect messages. Check "
                "whether --dialect-text and --standard-text are swapped."
            )
        chosen = standard.dialect_among(sorted(own))
        if len(chosen) < MIN_TEXTS:
            raise InputError(
                f"Of {counted(len(own), 'distinct message')}{name and f' in {name}'}, "
                f"{len(chosen):,} look like dialect, and at least {MIN_TEXTS} must. A few hundred "
                "work well."
            )
        in_dialect += len(chosen)
        words = _Words(chosen)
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


class _Words:
    """The plain words of some messages, with their neighbours."""

    def __init__(self, messages: Iterable[str]) -> None:
        self.counts: Counter[str] = Counter()
        self.neighbours: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        """For each word, how often it had each other one "before" or "after" it."""
        inside: Counter[str] = Counter()
        for sentence in chain.from_iterable(map(sentences, messages)):
            words = [token for token in sentence if token.is_plain]
            self.counts.update(token.folded for token in words)
            for token in words[1:]:
                inside[token.folded] += 1 if token.has_capital else -1
            for left, right in pairwise(["", *map(context_word, sentence), ""]):
                self.neighbours[left]["after", right] += 1
                self.neighbours[right]["before", left] += 1
        self.capitalised = set(+inside)
        self.total = self.counts.total()


class _Standard:
    """How frequent each word is in the standard, by the user's text and the published list."""

    def __init__(self, text: StandardText) -> None:
        self.text, self.model = text, StandardModel(text.bigrams, 4)
        self._listed = listed_words(text.code)
        self._total = max(text.words.total(), 1)

    def share(self, word: str) -> float:
        weight = _LISTED if self._listed else 0
        own = self.text.words[word] / self._total
        return (1 - weight) * own + weight * self._listed.get(word.casefold(), 0)

    def may_be_dialect(self, word: str, words: _Words) -> bool:
        """Tell whether a word of the messages is neither a standard word nor a known name."""
        if expected := self._listed.get(word.casefold(), 0) * words.total:
            is_frequent = words.counts[word] > 1 + _DIALECT_ODDS * expected
            return is_frequent and word not in words.capitalised and word not in self.text.words
        return word not in self.text.words

    def count_of_a_negation(self, words: _Words) -> float:
        """Return how frequent a word must be to account for negations that the messages lack."""
        negations = self.text.negations
        expected = sum(self.text.words[word] for word in negations) * words.total / self._total
        missing = expected - sum(words.counts[word] for word in negations)
        return _OF_MISSING * missing if missing >= max(_MANY_MISSING, expected / 4) else inf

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
            is_foreign = elsewhere > known and 2 * elsewhere - known >= _FOREIGN * len(words)
            if words and not is_foreign:
                counts[message] = known, len(words) - known
        if not counts:
            return []
        known_words, unknown = np.array(list(counts.values())).T
        once = (w for w, n in self.text.words.items() if n == 1 and w not in self.text.capitals)
        usual = sum(word.casefold() not in self._listed for word in once) / self._total
        usual, chance = min(usual + _UNKNOWN_IN_STANDARD, 0.8), np.full(len(counts), 0.5)
        for _ in range(5 * _ROUNDS):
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
        pools = {
            _NEAREST: set(self.text.words),
            _NEAREST_LISTED: set(listed) - set(self.text.words),
        }
        rows = [[word, *negations] for word in words]
        for most, members in pools.items():
            pool = sorted(members - {*negations}, key=lambda w: (-self.share(w), w))[:_MOST_WORDS]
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


def _guess(words: _Words, standard: _Standard) -> tuple[dict[str, str], set[str]]:
    """Return the safe guesses, and the words that must stay as they are."""
    common = [w for w, _ in words.counts.most_common(_MOST_WORDS) if not is_unspaced(w)]
    if not common:
        raise InputError("Learning without pairs needs a script that has spaces between words.")
    rows, negations = standard.candidates(common), standard.text.negations
    chances = _chances(rows, words, standard)
    negating = chances[:, 1 : 1 + len(negations)].sum(axis=1)
    guesses, kept, frequent = {}, set(), standard.count_of_a_negation(words)
    for at, (word, row) in enumerate(zip(common, rows, strict=True)):
        best = row[chances[at].argmax()] if chances[at].max() > _SURE else ""
        alike, seen = Indel.normalized_similarity(word, best), words.counts[word]
        may_negate = negating[at] > _MAY_NEGATE or (seen >= frequent and alike < SLIGHT)
        is_risky = may_negate if negations else len(word) <= SHORT
        is_clear = alike >= _CLOSE or (seen >= _OFTEN and frequent == inf)
        is_name = word in words.capitalised and best not in standard.text.capitals
        if is_risky or best == word or not standard.may_be_dialect(word, words):
            kept.add(word)
        elif best and is_clear and not is_name:
            guesses[word] = best
    return guesses, kept


def _chances(rows: list[list[str]], words: _Words, standard: _Standard) -> Floats:
    """Return the probability of each candidate. The rest is for a word of the dialect's own."""
    common, edits = [row[0] for row in rows], _Edits(rows)
    numbers: dict[str, int] = defaultdict(count().__next__)
    candidate = np.array([[numbers[word] for word in row] for row in rows])
    expected = np.array(list(map(standard.share, numbers)))[candidate] * words.total
    seen = np.array([[words.counts[word]] for word in common])
    rarity = log(len(common)) - np.log(seen * (seen + 1.0))[:, 0]  # By Zipf's law.
    letters = np.array(list(map(LetterModel(common, 2).score, common)))
    as_own = log(_OWN) + letters + rarity
    as_new = log(_NEW) + np.array(list(map(standard.model.letters.score, common))) + rarity
    is_repeated = (candidate == candidate[:, :1]) & (np.arange(candidate.shape[1]) > 0)
    negations = slice(1, 1 + len(standard.text.negations))

    chances = np.zeros(candidate.shape)
    for done in range(_ROUNDS):
        spelling = _SPELLING * edits.scores(chances)
        # A dialect's negation may be spelled in any way.
        spelling[:, negations] = np.logaddexp(spelling[:, negations], letters[:, None])
        uses = chances * seen
        claimed = np.bincount(candidate.ravel(), uses.ravel())[candidate] - uses
        left = np.maximum(expected - claimed, _FREE * expected) + 1e-12
        # The count is geometric, since the two texts need not be on the same topics.
        scores = spelling + seen * np.log(left) - (seen + 1) * np.log1p(left)
        scores[is_repeated] = -np.inf
        scores[:, 0] = np.logaddexp(scores[:, 0], as_new + spelling[:, 0])
        if done >= _ROUNDS_WITHOUT_CONTEXT:
            sure = {rows[i][0]: rows[i][j] for i, j in np.argwhere(chances > _SURE).tolist()}
            least = np.maximum(scores.max(axis=1), as_own)[:, None] - _PLAUSIBLE
            plausible = scores > least
            plausible[:, negations] = True
            _add_context(scores, plausible, rows, sure, words, standard.model)
        total = np.logaddexp(np.logaddexp.reduce(scores, axis=1), as_own)
        chances = np.exp(scores - total[:, None])
    return chances


def _add_context(
    scores: Floats,
    plausible: NDArray[np.bool_],
    rows: list[list[str]],
    sure: Mapping[str, str],
    words: _Words,
    model: StandardModel,
) -> None:
    """Add to each plausible candidate's score how well it fits its word's neighbours."""
    for at, row in enumerate(rows):
        around = words.neighbours[row[0]].most_common(_NEIGHBOURS)
        known = [(side, sure.get(word, word), sqrt(n)) for (side, word), n in around]
        for column in np.flatnonzero(plausible[at]).tolist():
            if (own := row[column]) in model.words:
                scores[at, column] += sum(
                    weight * model.affinity(*((own, word) if side == "after" else (word, own)))
                    for side, word, weight in known
                )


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
