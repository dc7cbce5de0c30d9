"""Find how probable it is that a dialect word stands for each word of the standard.

A dialect word respells a standard word, replaces a frequent one by a word of its own, or has no
counterpart that can be found. It appears about as often as its standard word, and in the same
contexts. Expectation-maximisation learns how sounds change, and what the neighbours mean.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dialectgap.rewriters.normaliser.contexts import Contexts, Floats, Integers
from dialectgap.rewriters.normaliser.model import LetterModel
from dialectgap.rewriters.normaliser.sounds import SoundChanges, respellings_among
from dialectgap.rewriters.normaliser.vocabulary import MOST_WORDS, Vocabulary, Words, same_stem

_REPLACEABLE = 100  # So many frequent standard words, and the negations, may have any spelling.
_ROUNDS, _ROUNDS_WITHOUT_CONTEXT = 12, 2
# A standard word keeps this share of its expected count, however many dialect words match it.
_FREE = 0.03
_UNKNOWN = 1e-4  # The uses that are expected of a word which neither the text nor the list has.
# Intercepts and weights of a candidate's log odds, relative to having no counterpart. They were
# fitted on development pairs.
_RESPELLED, _CHANGES_WEIGHT, _LETTERS_WEIGHT = -3.4, 0.55, 0.6
_REPLACED, _FREQUENCY_WEIGHT = -6.8, 1.5
_REPETITION_WEIGHT = 0.25
_SURE, _SURER = 0.5, 0.7  # The probability that a guess needs, and that a respelling does.
_FREQUENT_SPELLING = 2  # The weight of a candidate's log frequency, against 1 for its sounds.
# Contexts alone prove nothing for a word below this share of the messages, or with a smaller lead.
_FREQUENT, _LEAD = 0.0025, 2.0
_MOST_USES = 2 / 3  # Nor if other words of the messages stand for a third of the guess's uses.


class Match(NamedTuple):
    """What is known of a word of the messages."""

    guess: str
    """The standard word that it more likely than not stands for, or ""."""
    negating: float
    """The probability that it is a negation, averaged over the later rounds."""
    by_spelling: bool = False
    """Whether it respells the guess, and spelling and frequency prefer that to other stems."""
    by_context: bool = False
    """Whether it is the messages' word for the guess, and no other stem fits half as well."""


def match(words: list[str], messages: Words, standard: Vocabulary) -> Iterator[Match]:
    """Yield what is known of each of the words, which must begin with the commonest."""
    rows, text = standard.candidates(words), standard.text
    frequent = sorted(text.words.keys() - text.negations, key=lambda w: (-text.words[w], w))
    replaceable, changes = [*text.negations, *frequent[:_REPLACEABLE]], SoundChanges(rows)
    readings = list(dict.fromkeys(chain(frequent[:MOST_WORDS], *rows)))
    numbers = {word: at for at, word in enumerate(readings)}
    candidate = np.array([[numbers[word] for word in (*row, *replaceable)] for row in rows])
    respelled, replaced = slice(len(rows[0])), slice(len(rows[0]), None)
    # The word itself is in column 0, so any later copy is masked.
    is_repeated = (candidate == candidate[:, :1]) & (np.arange(candidate.shape[1]) > 0)

    contexts = Contexts(messages.texts, words, standard.lines, readings)
    expected = np.array(list(map(standard.share, readings)))[candidate] * messages.total
    seen = np.array([[messages.counts[word]] for word in words])
    letters = np.array(list(map(LetterModel(words, 2).score, words)))[:, None]
    as_respelled = _RESPELLED - _LETTERS_WEIGHT * letters
    as_replaced = _REPLACED + _FREQUENCY_WEIGHT * np.log(messages.frequencies(words))[:, None]

    # Each repetition of a word speaks against a rare standard word, as if its count were geometric.
    repetitions = -_REPETITION_WEIGHT * (seen - 1) * np.log1p(1 / (expected + _UNKNOWN))

    is_negation = np.array([reading in text.negations for reading in readings])[candidate]
    chances, by_round = np.zeros(candidate.shape), []
    for done in range(_ROUNDS):
        scores = _log_unclaimed(candidate, chances * seen, expected, seen) + repetitions
        as_spelled = _CHANGES_WEIGHT * changes.scores(chances[:, respelled])
        scores[:, respelled] += as_respelled + as_spelled
        scores[:, replaced] += as_replaced
        scores[is_repeated] = -np.inf
        if done >= _ROUNDS_WITHOUT_CONTEXT:
            neighbours = contexts.read_as(candidate, chances)
            scores += contexts.scores(candidate, neighbours)
        new = np.exp(scores - np.logaddexp.reduce(scores, axis=1, initial=0, keepdims=True))
        # With whole steps, two words would take and give up the same standard word in turn.
        chances = (chances + new) / 2 if done > _ROUNDS_WITHOUT_CONTEXT else new
        by_round.append(chances.sum(axis=1, where=is_negation))

    spellings = changes.scores(chances[:, respelled])
    spellings += _FREQUENT_SPELLING * np.log(expected[:, respelled] + _UNKNOWN)
    spellings[candidate[:, respelled] == candidate[:, :1]] = -np.inf
    # A word that is both a respelling and a replacement gets the sum.
    cells = np.indices(candidate.shape)[0].ravel(), candidate.ravel()
    summed = csr_array((chances.ravel(), cells), (len(rows), len(readings)))
    guesses = {int(row): readings[at] for row, at in zip(*(summed > _SURE).nonzero(), strict=True)}
    surer = (summed > _SURER).nonzero()[0].tolist()
    by_candidate = {words[at]: guesses[at] for at in surer if guesses[at] in rows[at]}
    respellings = respellings_among(by_candidate, messages.uses)
    # Two words may compete for a negation for several rounds. The loser is in doubt too.
    negating = np.mean(by_round[_ROUNDS // 2 :], axis=0)
    all_uses = seen.ravel() @ summed
    often = int((seen >= _FREQUENT * messages.total).sum())
    fits = contexts.scores(np.tile(np.arange(len(readings)), (often, 1)), neighbours)
    for at, row in enumerate(rows):
        if (guess := guesses.get(at)) is None:
            yield Match("", negating[at])
            continue
        spelling, other_spelling = _against_others(guess, row, spellings[at])
        fit, other_fit = _against_others(guess, readings, fits[at]) if at < often else (0, 0)
        by_context = fit >= max(2 * other_fit, other_fit + _LEAD) and (
            messages.counts[row[0]] > _MOST_USES * all_uses[numbers[guess]]
        )
        by_spelling = row[0] in respellings and spelling > other_spelling
        yield Match(guess, negating[at], by_spelling, by_context)


def _log_unclaimed(candidate: Integers, uses: Floats, expected: Floats, seen: Integers) -> Floats:
    """Return the log of each candidate's expected uses that other words leave, up to `seen`."""
    claimed = np.bincount(candidate.ravel(), uses.ravel())[candidate] - uses
    left = np.maximum(expected - claimed, _FREE * expected)
    return np.log(np.minimum(left, seen) + _UNKNOWN)


def _against_others(guess: str, words: Sequence[str], scores: Floats) -> tuple[float, float]:
    """Return the score of a guess, and the best score of a word with another stem."""
    scored = dict(zip(words, scores.tolist(), strict=True))
    others = (score for word, score in scored.items() if not same_stem(word, guess))
    return scored.get(guess, -np.inf), max(others, default=-np.inf)
