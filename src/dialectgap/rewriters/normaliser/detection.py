"""Tell whether a sentence is in one of the dialects, in the standard language, or in neither."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import exp, log
from typing import NamedTuple

from dialectgap.edits.words import Token, is_unspaced
from dialectgap.rewriters.normaliser.model import (
    LearnedModel,
    LetterModel,
    StandardModel,
    WordModel,
    probabilities,
)

CACHED_WORDS = 30_000  # This bounds the memory of a long-running process.

# Log odds against a dialect, before any word is read. When unsure, a text is left as it is.
_STANDARD_PRIOR, _FOREIGN_PRIOR = 12.0, -1.0
# Less is enough if the dialects change most words, and a list tells which words are standard.
_STANDARD_PRIOR_IF_FAR = 6.0
# With such a list, this is enough for rewriting the words that the standard does not have.
_STANDARD_PRIOR_FOR_OWN_WORDS = 5.0
_QUOTATION = 6.0  # Log odds against a run of foreign words in a sentence, such as a title.
_SWITCH = 6.0  # The log odds that a sentence needs to differ from the rest of its text.
_LISTED = 0.3  # The weight of the published list, against the pairs, for the standard's words.
_UNLISTED = 1.7  # A factor for any word in a language without a list, to favour leaving it alone.
_UNCOMMON = 0.5  # The share of foreign text that is not among its language's commonest words.
_STANDARD_IN_DIALECT = 0.1  # The share of dialect text that may be any standard word.
_OTHER_DIALECTS = 0.1  # The share that may be a word of any dialect.
# Short words such as "a" and "in" are as frequent in a language of which there is no list. Each
# further letter makes it so much less likely that such a language has the word too.
_SHARED_LENGTH = 2
_SHARED_PER_LETTER = 0.3
_STRAY = 0.01  # Any variety may quote another, which limits the weight of one word.
_NAME_WEIGHT = 0.3  # A capitalised word may be a name, which says little about its sentence.
# The standard's list has dialect words too. They are at least so much more frequent in a dialect.
_DIALECT_ODDS = 10
_ABSENCE = 2.0  # Log odds against the standard, each time that its texts should have had a word.
# How often the standard texts should have had a word, for their lack of it to show that it is none
# of theirs: if the standard's list does not have it either, and if it does.
_MISSED, _MISSED_IF_LISTED = 1.5, 3.0
_MOST_IF_UNSURE = 2 / 3  # What may be a name or an abbreviation offsets this share of the prior.


class Reading(NamedTuple):
    """What a sentence is taken for."""

    dialect: str | None
    """None for a standard or a foreign sentence."""
    is_sure: bool = False
    """Otherwise it may also be standard, so a word that the standard has must stay."""
    quoted: Sequence[Token] = ()
    """Its run of foreign words, if it has one."""


class Detector:
    """A naive Bayes classifier over words, for the standard, each foreign language and dialect."""

    def __init__(self, model: LearnedModel, standard: StandardModel, order: int) -> None:
        self.dialects = {
            name: WordModel(
                {w: sum(c.values()) for w, c in one.phrases.items() if " " not in w}, order
            )
            for name, one in model.dialects.items()
        }
        self._in_dialects = sum((Counter(one.counts) for one in self.dialects.values()), Counter())
        self._dialect_total = self._in_dialects.total() + 1
        self._paired = WordModel(model.paired_words, order)
        self._vocabulary, self._total = standard.words, sum(standard.words.values()) + 1
        self._listed = probabilities(model.languages.standard)
        self._prior = _STANDARD_PRIOR_IF_FAR if self._listed and _is_far(model) else _STANDARD_PRIOR
        self._foreign = [probabilities(words) for words in model.languages.foreign.values()]
        # A row of scores has the standard, the unlisted languages, these, and the dialects.
        self._columns = {code: at for at, code in enumerate(model.languages.foreign, 2)}
        words = {*model.paired_words, *self._in_dialects}
        # A foreign language shares only the shorter runs of letters with these.
        self._foreign_letters = LetterModel(words, order // 2)
        self._word_scores = lru_cache(CACHED_WORDS)(self._score_word)

    def detect(self, sentences: Sequence[Sequence[Token]]) -> list[Reading]:
        """Return what each sentence of a text is taken for."""
        foreign = 1 + len(self._foreign)
        varieties = [None, *[None] * foreign, *self.dialects]
        least = _STANDARD_PRIOR_FOR_OWN_WORDS if self._listed else self._prior
        prior = [least, *[_FOREIGN_PRIOR] * foreign, *[0.0] * len(self.dialects)]
        evidence = [self._score_sentence(sentence, len(prior)) for sentence in sentences]
        usual = _best(_added([prior, *(scores for scores, _ in evidence)]))
        found = []
        for own, quoted in evidence:
            scores = _added([prior, own])
            is_sure = max(scores) > own[0] + self._prior
            # The rest of the text may speak for another dialect or for none, but never for dialect.
            if varieties[_best(scores)] is not None:
                scores[usual] += _SWITCH
            found.append(Reading(varieties[best := _best(scores)], is_sure, quoted[best]))
        return found

    def is_surely_dialect(self, word: str) -> bool:
        """Tell whether a word would be dialect even in a sentence that is otherwise standard."""
        needed = _MISSED_IF_LISTED if self.standard_share(word) else _MISSED
        return (self._times_missed(word) or 0) >= needed

    def standard_share(self, word: str) -> float:
        """Return the share of standard text that a word makes up, by the published list, or 0."""
        return self._listed.get(word.casefold(), 0)

    def is_listed(self, word: str) -> bool:
        """Tell whether a published list has a word, in the standard or in a foreign language."""
        return any(word.casefold() in words for words in (self._listed, *self._foreign))

    def _score_sentence(
        self, sentence: Sequence[Token], varieties: int
    ) -> tuple[list[float], list[list[Token]]]:
        """Return each variety's log probability, and the foreign words that it would quote."""
        words, against_standard = {}, 0.0
        for token, (standard, *others) in self._score_words(sentence):
            if self.is_surely_dialect(token.folded):  # It cannot be explained away as a quotation.
                against_standard += self._absence(token)
            else:
                standard -= self._absence(token)
            words[token] = standard, *others
        plain = _added([[-against_standard, *[0.0] * (varieties - 1)], *words.values()])
        scores, quoted = plain.copy(), [list[Token]() for _ in plain]
        # A title is mostly in English, or else in the language that it makes the sentence seem.
        sources = [at for code, at in self._columns.items() if code == "en" or at == _best(plain)]
        for source, at in product(sources, range(varieties)):
            gain, run = _best_run([row[source] - row[at] for row in words.values()])
            if (score := plain[at] + gain - _QUOTATION) > scores[at]:
                scores[at], quoted[at] = score, list(words)[run]
        return scores, quoted

    def _score_words(self, sentence: Sequence[Token]) -> Iterable[tuple[Token, Sequence[float]]]:
        words = [token for token in sentence if token.is_word]
        cased = not all(token.has_capital for token in words)
        for position, token in enumerate(words):
            if token.is_plain or token.folded in self._in_dialects:
                weight = _NAME_WEIGHT if cased and position and token.has_capital else 1
                yield token, [weight * score for score in self._word_scores(token.folded)]

    def _times_missed(self, word: str) -> float | None:
        """Return how often the standard texts would have had a word, were it as frequent there as
        in the dialects. Return None for a standard word.
        """
        share = self._in_dialects[word] / self._dialect_total
        if word in self._vocabulary or share < _DIALECT_ODDS * self.standard_share(word):
            return None
        return share * self._paired.total

    def _absence(self, token: Token) -> float:
        """Return the log odds against the standard for a word that only the dialects have.

        A word that was seen once may be a rare standard word.
        """
        word = token.folded
        if (missed := self._times_missed(word)) is None:
            return 0.0
        if not missed:  # A new word, which only a list can show not to be standard.
            return _ABSENCE if self._listed and not token.has_capital else 0.0
        odds = _ABSENCE * (missed + (not self.standard_share(word)))
        is_short = len(word) <= _SHARED_LENGTH and not is_unspaced(word)
        may_be_name = token.has_capital and self.is_listed(word)
        return min(odds, _MOST_IF_UNSURE * self._prior) if is_short or may_be_name else odds

    def _score_word(self, word: str) -> tuple[float, ...]:
        # The pairs compare the varieties on the same sentences. Further text knows more words.
        standard = _mix(
            self._paired.probability(word), self._vocabulary.get(word, 0) / self._total, 0.5
        )
        if self._listed:
            standard = _mix(standard, self.standard_share(word), _LISTED)
        own = [dialect.probability(word) for dialect in self.dialects.values()]
        mean = sum(own) / len(own)
        dialects = [
            _mix(_mix(p, mean, _OTHER_DIALECTS), standard, _STANDARD_IN_DIALECT) for p in own
        ]
        spelling, shared = exp(self._foreign_letters.score(word)), (mean + standard) / 2
        unlisted = _UNLISTED * spelling + _shared_with_foreign(word) * shared
        # A word that a language has too says little against it, however frequent the pairs make it.
        in_lists = (words.get(word.casefold()) for words in self._foreign)
        foreign = [_UNCOMMON * spelling + (max(p, shared) if p else 0) for p in in_lists]
        every = (standard, unlisted, *foreign, *dialects)
        floor = _STRAY * max(every) or 1.0
        return tuple(log(p + floor) for p in every)


def _is_far(model: LearnedModel) -> bool:
    """Tell whether the dialects change most of the words that have a standard counterpart."""
    phrases = (item for one in model.dialects.values() for item in one.phrases.items())
    linked = ((new != old, n) for old, counts in phrases for new, n in counts.items() if new)
    return sum(n if is_changed else -n for is_changed, n in linked) > 0


def _shared_with_foreign(word: str) -> float:
    if is_unspaced(word):  # One letter, but as telling as a long word.
        return 0.0
    return _SHARED_PER_LETTER ** max(0, len(word) - _SHARED_LENGTH)


def _mix(first: float, second: float, share_of_second: float) -> float:
    return (1 - share_of_second) * first + share_of_second * second


def _best(scores: Sequence[float]) -> int:
    return scores.index(max(scores))


def _best_run(gains: Sequence[float]) -> tuple[float, slice]:
    """Return the highest sum of neighbouring gains, and where they are."""
    best, run, total, start = 0.0, slice(0), 0.0, 0
    for at, gain in enumerate(gains):
        if (total := total + gain) <= 0:
            total, start = 0.0, at + 1
        elif total > best:
            best, run = total, slice(start, at + 1)
    return best, run


def _added(rows: Iterable[Sequence[float]]) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]
