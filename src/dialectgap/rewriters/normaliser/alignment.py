"""Find out which words of a variant stand for which words of its standard text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance.Indel import normalized_similarity as similarity
from rapidfuzz.process import cpdist

from dialectgap.rewriters.normaliser.tokens import Token

Tokens = Sequence[Token]
Links = dict[int, int]
"""For each linked position in a variant, the position in its standard text."""

_BAND = 10  # A word is looked for this far from its expected place, which keeps time linear.
_ROUNDS = 5  # More change little.
_PASSES = 5  # Of messages between the two sides, in each round.
_LINK_ODDS = 100.0  # For linking two equal words that each occur once, in the same place.
_SPELLING = 7.0  # The log odds fall by this as similarity falls from 1 to 0,
_UNLIKE = 0.25  # but no further below this similarity, which any two words may have.
_DISTANCE = 0.2  # They fall by this for each token between a word and its expected place.
_NEIGHBOURS = 4.0  # A linked pair of neighbours adds so many times the odds.
_SURE = 0.5  # The probability that a link needs. From a half up, a token has at most one.


def link(pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Links]:
    """Link the tokens of (standard, variant) pairs one to one, by expectation-maximisation.

    Two tokens are likely to be linked if they are spelled alike, if they are linked in other
    pairs, if they stand in about the same place, and if their neighbours are linked.
    """
    standard, standard_words, standard_starts = _number([pair[0] for pair in pairs])
    variant, variant_words, variant_starts = _number([pair[1] for pair in pairs])
    # The arrays below have a row for each variant token, and a column for each place in its band.
    owner = np.repeat(np.arange(len(pairs)), np.diff(variant_starts))
    position = np.arange(len(variant)) - variant_starts[owner]
    stretch = (np.diff(standard_starts) - 1) / (np.diff(variant_starts) - 1)
    centre = standard_starts[owner] + np.rint(position * stretch[owner]).astype(int)
    offsets = np.arange(-_BAND, _BAND + 1)
    place = centre[:, None] + offsets
    inside = (place >= standard_starts[owner, None]) & (place < standard_starts[owner + 1, None])
    place = np.where(inside, place, centre[:, None])

    size = len(standard_words)
    keys, word_pair = np.unique(variant[:, None] * size + standard[place], return_inverse=True)
    alike = cpdist(variant_words[keys // size], standard_words[keys % size], scorer=similarity)
    spelling = np.exp(_SPELLING * (np.maximum(alike, _UNLIKE) - 1))[word_pair]
    prior = _LINK_ODDS * inside * np.exp(-_DISTANCE * abs(offsets))
    prior /= np.sqrt(np.bincount(variant)[variant, None] * np.bincount(standard)[standard][place])

    linked = np.zeros(place.shape)
    for _ in range(_ROUNDS):
        # Without its own share, so that a word seen once cannot confirm its own link.
        elsewhere = np.bincount(word_pair.ravel(), linked.ravel())[word_pair] - linked
        odds = prior * (elsewhere + spelling) * _support(linked, np.diff(centre))
        linked = _one_to_one(odds, place)

    links: list[Links] = [{} for _ in pairs]
    rows, columns = np.nonzero(linked > _SURE)
    targets = place[rows, columns] - standard_starts[owner[rows]]
    for pair, i, j in np.column_stack([owner[rows], position[rows] - 1, targets - 1]).tolist():
        if 0 <= i < len(pairs[pair][1]) and 0 <= j < len(pairs[pair][0]):
            links[pair][i] = j
    return links


def _number(texts: list[Tokens]) -> tuple[NDArray[np.int_], NDArray[np.object_], NDArray[np.int_]]:
    """Return all tokens as numbers, the token of each number, and where each text starts."""
    numbers: dict[str, int] = {}
    # The marks at both ends link with each other, and so support their neighbours.
    padded = (word for text in texts for word in ("\2", *(t.folded for t in text), "\3"))
    tokens = np.array([numbers.setdefault(word, len(numbers)) for word in padded])
    starts = np.cumsum([0, *(len(text) + 2 for text in texts)])
    return tokens, np.array(list(numbers), dtype=object), starts


def _support(linked: NDArray[np.float64], steps: NDArray[np.int_]) -> NDArray[np.float64]:
    """Return a factor that favours a link if the two tokens before it, or after it, are linked."""
    padded = np.pad(linked, ((0, 0), (1, 1)))
    columns, shift = np.arange(1, linked.shape[1] + 1), steps[:, None] - 1
    before = np.take_along_axis(padded[:-1], (columns + shift).clip(0, 2 * _BAND + 2), axis=1)
    after = np.take_along_axis(padded[1:], (columns - shift).clip(0, 2 * _BAND + 2), axis=1)
    factor = np.ones(linked.shape)
    factor[1:] *= 1 + _NEIGHBOURS * before
    factor[:-1] *= 1 + _NEIGHBOURS * after
    return factor


def _one_to_one(odds: NDArray[np.float64], place: NDArray[np.int_]) -> NDArray[np.float64]:
    """Turn odds into probabilities by belief propagation. A token has at most one link."""
    offered = odds
    for _ in range(_PASSES):
        wanted = odds / (1 + (offered.sum(axis=1, keepdims=True) - offered))
        offered = odds / (1 + (np.bincount(place.ravel(), wanted.ravel())[place] - wanted))
    return np.asarray(offered / (1 + offered.sum(axis=1, keepdims=True)))
