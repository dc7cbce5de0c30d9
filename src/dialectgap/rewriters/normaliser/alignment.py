"""Align pairs word by word, and count what each dialect word stands for.

One word may stand for two, and two for one.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.distance.Indel import normalized_similarity as similarity
from rapidfuzz.process import cpdist

from dialectgap.edits.words import Token, is_plain, is_unspaced, phrase, tokenise
from dialectgap.rewriters.normaliser.pairs import Pair
from dialectgap.rewriters.normaliser.spelling import drops_letters

Tokens = Sequence[Token]
Links = dict[int, int]
"""For each linked position in a variant, the position in its standard text."""
Phrases = Counter[tuple[str, str]]
"""How often each (variant phrase, standard phrase) was seen. "" is no clear standard phrase."""

_BAND = 10  # A word is looked for this far from its expected place, which keeps time linear.
_ROUNDS = 5  # More change little.
_PASSES = 5  # Of messages between the two sides, in each round.
_LINK_ODDS = 100.0  # For linking two equal words that each occur once, in the same place.
_SPELLING = 7.0  # The log odds fall by this as similarity falls from 1 to 0,
_UNLIKE = 0.25  # but no further below this similarity, which any two words may have.
_DISTANCE = 0.2  # They fall by this for each token between a word and its expected place.
_NEIGHBOURS = 4.0  # A linked pair of neighbours adds so many times the odds.
_SURE = 0.5  # The probability that a link needs. From a half up, a token has at most one.

_BLOCK = 500_000  # Characters that are aligned at a time, which bounds the memory.
_ALIKE_SPLIT, _ALIKE_JOINED = 0.5, 0.7  # How alike one word and two must be spelled.
_LONGEST_UNSPACED = 4  # Letters in a word of a script without spaces.
_NOISE = 0.1  # A replacement with this share of a word's most frequent one is taken for an error.
_REPEATED = 2  # A replacement that is risky, or has a pattern, must be seen this often.


class _Aligned(NamedTuple):
    standard: Sequence[Token]
    variant: Sequence[Token]
    links: Links


def count_phrases(pairs: Sequence[Pair], negations: Container[str]) -> Phrases:
    """Return what each word of the variants stood for, and each longer phrase that changed."""
    counts: Phrases = Counter()
    blocks = min(len(pairs), ceil(sum(len(pair.variant) for pair in pairs) / _BLOCK))
    for block in range(blocks):
        tokens = [(tokenise(p.standard), tokenise(p.variant)) for p in pairs[block::blocks]]
        aligned = [
            _Aligned(*pair, links) for pair, links in zip(tokens, _link(tokens), strict=True)
        ]
        usual = _usual_splits(aligned)
        for pair in aligned:
            found = [*_phrases(pair, usual), *_unspaced_phrases(pair)]
            counts.update(_without_lost_negations(found, pair.standard, negations))
    return _with_unchanged(_without_noise(counts, negations), pairs)


def _link(pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Links]:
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


def _widened(tokens: Sequence[Token], at: int, linked: Container[int]) -> Iterator[str]:
    """Yield the phrases that join a linked word to an unlinked neighbour."""
    for other in (at - 1, at + 1):
        if 0 <= other < len(tokens) and other not in linked and tokens[other].is_word:
            yield phrase(tokens[min(at, other) : max(at, other) + 1])


def _pattern(old: str, word: str, words: str) -> tuple[str, str]:
    """Return a split without its stem, if it has one: (`et*`, `ez *`) for `etzuten`, `ez zuten`."""
    stem = word if word in old else ""
    return (old.replace(stem, "*", 1), words.replace(stem, "*", 1)) if stem else (old, words)


def _usual_splits(aligned: list[_Aligned]) -> set[tuple[str, str]]:
    """Return the patterns in which a word, or an affix, mostly comes with a second word."""
    seen: Counter[str] = Counter()
    splits: Phrases = Counter()
    for standard, variant, links in aligned:
        linked = set(links.values())
        for i, j in links.items():
            old, new = variant[i].folded, standard[j].folded
            seen[_pattern(old, new, new)[0]] += 1
            splits.update(_pattern(old, new, words) for words in _widened(standard, j, linked))
    return {key for key, count in splits.items() if count >= _REPEATED and 2 * count > seen[key[0]]}


def _phrases(pair: _Aligned, usual: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the phrases of one pair. An unlinked word joins a link whose spelling it explains."""
    standard, variant, links = pair
    linked = set(links.values())
    # If the standard has "5 pm" for "5pm", a link to "pm" alone would lose the number.
    numbers = {t.folded for t in standard if t.text[0].isdigit()} - {t.folded for t in variant}
    for i, token in enumerate(variant):
        if not token.is_word:
            continue
        may_be_number = numbers and any(map(str.isdigit, token.text))
        if i not in links or not standard[links[i]].is_word or may_be_number:
            yield token.folded, ""
            continue
        old, new = token.folded, standard[links[i]].folded
        if old == new:
            yield old, new
            continue
        splits = list(_widened(standard, links[i], linked))
        options = [(old, words) for words in splits if _pattern(old, new, words) in usual] or [
            *((old, words) for words in splits if _explains(words, new, old, _ALIKE_SPLIT)),
            *(
                (w, new)
                for w in _widened(variant, i, links)
                if _explains(w, old, new, _ALIKE_JOINED)
            ),
        ]
        best = max(options, key=lambda option: similarity(*option), default=(old, new))
        yield best
        if best[0] != old:
            yield old, ""


def _explains(words: str, word: str, other: str, alike: float) -> bool:
    """Tell whether two words account for the letters of the other side better than one of them."""
    joined = words.replace(" ", "")
    gained = LCSseq.similarity(joined, other) - LCSseq.similarity(word, other)
    half_is_there = 2 * gained >= len(joined) - len(word)
    would_be_lost = gained > 0 and drops_letters(other, word)
    return (half_is_there or would_be_lost) and similarity(joined, other) >= alike


def _unspaced_phrases(pair: _Aligned) -> Iterator[tuple[str, str]]:
    """Yield short changes between unchanged tokens, in scripts whose words span several tokens."""
    standard, variant, links = pair
    same = [(i, j) for i, j in links.items() if variant[i].folded == standard[j].folded]
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *same, (len(variant), len(standard))]):
        if 2 <= next_i - i - 1 <= _LONGEST_UNSPACED and 1 <= next_j - j - 1 <= _LONGEST_UNSPACED:
            old, new = variant[i + 1 : next_i], standard[j + 1 : next_j]
            if all(token.is_word and is_unspaced(token.folded) for token in (*old, *new)):
                yield phrase(old), phrase(new)


def _without_lost_negations(
    found: list[tuple[str, str]], standard: Tokens, negations: Container[str]
) -> list[tuple[str, str]]:
    """Count a pair's changes as unclear if any of them may hold a negation that has no link."""
    linked = sum(word in negations for _, new in found for word in new.split())
    if linked >= sum(token.folded in negations for token in standard):
        return found
    return [(old, new if new == old or _negates(new, negations) else "") for old, new in found]


def _negates(words: str, negations: Container[str]) -> bool:
    return any(word in negations for word in words.split())


def _without_noise(counts: Phrases, negations: Container[str]) -> Phrases:
    """Count as unclear the replacements that are rare for their word, or risky and seen once."""
    most: Counter[str] = Counter()
    for (old, new), count in counts.items():
        most[old] = max(most[old], count if new else 0)
    kept: Phrases = Counter()
    for (old, new), count in counts.items():
        shortened = similarity(old, new) >= _ALIKE_SPLIT and drops_letters(old, new)
        has_digit = any(map(str.isdigit, old + new))
        risky = count < _REPEATED and (shortened or has_digit or is_unspaced(old))
        is_noise = risky or count <= _NOISE * most[old]
        if new and (new == old or _negates(new, negations) or not is_noise):
            kept[old, new] += count
        elif " " not in old:
            kept[old, ""] += count
    # A code or a compound that never changes says nothing about the dialect, and may be private.
    changed = {old for old, new in kept if new not in ("", old)}
    return Counter({key: n for key, n in kept.items() if key[0] in changed or is_plain(key[0])})


def _with_unchanged(counts: Phrases, pairs: Iterable[Pair]) -> Phrases:
    """Add how often each phrase of several words occurred without being replaced as a whole."""
    rest: Counter[str] = Counter()
    for (old, _), count in counts.items():
        if " " in old:
            rest[old] -= count
    sizes = {old.count(" ") + 1 for old in rest}
    for pair in pairs:
        words = [token.folded for token in tokenise(pair.variant)]
        runs = (" ".join(words[at : at + n]) for n in sizes for at in range(len(words) - n + 1))
        rest.update(run for run in runs if run in rest)
    return counts + Counter({(old, ""): count for old, count in rest.items() if count > 0})
