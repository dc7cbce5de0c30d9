"""Count what the words of a dialect stand for, where one word may be two, and two one."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from rapidfuzz.distance import LCSseq
from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.rewriters.normaliser.alignment import Links, link
from dialectgap.rewriters.normaliser.pairs import Pair
from dialectgap.rewriters.normaliser.spelling import drops_letters
from dialectgap.rewriters.normaliser.tokens import Token, is_unspaced, phrase, tokenise

Phrases = Counter[tuple[str, str]]
"""How often each (variant phrase, standard phrase) was seen. "" is no clear standard phrase."""

_BLOCK = 500_000  # Characters that are aligned at a time, which bounds the memory.
_ALIKE_SPLIT, _ALIKE_JOINED = 0.5, 0.7  # How alike one word and two must be spelled.
_LONGEST_UNSPACED = 4  # Letters in a word of a script without spaces.
_NOISE = 0.1  # A replacement with this share of a word's most frequent one is taken for an error.
_REPEATED = 2  # A replacement that is risky, or has a pattern, must be seen this often.


class _Aligned(NamedTuple):
    standard: Sequence[Token]
    variant: Sequence[Token]
    links: Links


def count_phrases(pairs: Sequence[Pair]) -> Phrases:
    """Return what each word of the variants stood for, and each longer phrase that changed."""
    counts: Phrases = Counter()
    blocks = min(len(pairs), ceil(sum(len(pair.variant) for pair in pairs) / _BLOCK))
    for block in range(blocks):
        tokens = [(tokenise(p.standard), tokenise(p.variant)) for p in pairs[block::blocks]]
        aligned = [_Aligned(*pair, links) for pair, links in zip(tokens, link(tokens), strict=True)]
        usual = _usual_splits(aligned)
        for pair in aligned:
            counts.update(_phrases(pair, usual))
            counts.update(_unspaced_phrases(pair))
    return _with_unchanged(_without_noise(counts), pairs)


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
    for i, token in enumerate(variant):
        if not token.is_word:
            continue
        if i not in links or not standard[links[i]].is_word:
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


def _without_noise(counts: Phrases) -> Phrases:
    """Count as unclear the replacements that are rare for their word, or risky and seen once."""
    most: Counter[str] = Counter()
    for (old, new), count in counts.items():
        most[old] = max(most[old], count if new else 0)
    kept: Phrases = Counter()
    for (old, new), count in counts.items():
        shortened = similarity(old, new) >= _ALIKE_SPLIT and drops_letters(old, new)
        risky = count < _REPEATED and (shortened or is_unspaced(old))
        if new == old or not (risky or count <= _NOISE * most[old]):
            kept[old, new] += count
        elif " " not in old:
            kept[old, ""] += count
    return kept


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
