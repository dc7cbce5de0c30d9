"""Find out which words of a variant stand for which words of its standard text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance.Indel import normalized_similarity as similarity
from rapidfuzz.process import cpdist

from dialectgap.rewriters.normaliser.tokens import Token, is_unspaced, phrase

Tokens = Sequence[Token]
Links = dict[int, int]
"""For each linked position in a variant, the position in its standard text."""

_BAND = 10  # A word is looked for this far from its expected place, which keeps time linear.
_ROUNDS = 8
_SPELLING = 7.0
_DISTANCE = 0.2
_NEIGHBOURS = 8.0
_LINK_ODDS = 300.0
_SURE = 0.5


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
    spelling = np.exp(_SPELLING * (np.maximum(alike, 0.25) - 1))[word_pair]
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
    """Scale odds to probabilities that add up to less than one for each token (Sinkhorn)."""
    by_standard = np.ones(odds.shape)
    for _ in range(5):
        by_variant = odds / (1 + (odds * by_standard).sum(axis=1, keepdims=True))
        by_standard = 1 / (1 + np.bincount(place.ravel(), by_variant.ravel()))[place]
    return np.asarray(by_variant * by_standard)


def count_phrases(pairs: Sequence[tuple[Tokens, Tokens]]) -> Counter[tuple[str, str]]:
    """Count each (variant phrase, standard phrase). An unlinked word has the standard phrase ""."""
    links = link(pairs)
    seen = Counter(token.folded for _, variant in pairs for token in variant)
    beside = Counter(
        (variant[i].folded, phrase(standard[span]))
        for (standard, variant), found in zip(pairs, links, strict=True)
        for taken in [set(found.values())]
        for i, j in found.items()
        for span in _widened(standard, j, taken)
    )
    usual = {key for key, count in beside.items() if count >= 2 and count > seen[key[0]] / 2}
    counts: Counter[tuple[str, str]] = Counter()
    for (standard, variant), found in zip(pairs, links, strict=True):
        counts.update(_phrases(standard, variant, found, usual))
        counts.update(_unspaced_phrases(standard, variant, found))
    return counts


def _widened(tokens: Tokens, at: int, taken: Links | set[int]) -> Iterator[slice]:
    """Yield the spans of two words that join a linked word to an unlinked neighbour."""
    for other in (at - 1, at + 1):
        if 0 <= other < len(tokens) and other not in taken and tokens[other].is_word:
            yield slice(min(at, other), max(at, other) + 1)


def _phrases(
    standard: Tokens, variant: Tokens, links: Links, usual: set[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """Yield the phrases of one pair. An unlinked word joins a link whose spelling it explains."""
    taken = set(links.values())
    for i, token in enumerate(variant):
        if not token.is_word:
            continue
        if i not in links or not standard[links[i]].is_word:
            yield token.folded, ""
            continue
        old, new = token.folded, standard[links[i]].folded
        options = [(old, new)]
        if old != new:
            options += [(old, phrase(standard[s])) for s in _widened(standard, links[i], taken)]
            options += [(phrase(variant[s]), new) for s in _widened(variant, i, links)]
        best = max(options, key=lambda option: (option in usual, _fit(*option)))
        yield best
        if best[0] != old:
            yield old, ""


def _fit(variant: str, standard: str) -> float:
    alike = similarity(variant.replace(" ", ""), standard.replace(" ", ""))
    if " " not in variant + standard:
        return alike
    return alike - 0.01 if alike >= (0.7 if " " in variant else 0.5) else 0


def _unspaced_phrases(standard: Tokens, variant: Tokens, links: Links) -> Iterator[tuple[str, str]]:
    """Yield short changes between unchanged tokens, in scripts whose words span several tokens."""
    same = [(i, j) for i, j in links.items() if variant[i].folded == standard[j].folded]
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *same, (len(variant), len(standard))]):
        if 2 <= next_i - i - 1 <= 4 and 1 <= next_j - j - 1 <= 4:
            old, new = variant[i + 1 : next_i], standard[j + 1 : next_j]
            if all(token.is_word and is_unspaced(token.folded) for token in (*old, *new)):
                yield phrase(old), phrase(new)
