"""Align a standard text with its variant word by word: what was respelled, and what reworded.

Case and punctuation are ignored. A word that moved is a deletion and an insertion.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise, product
from math import ceil
from typing import Literal, get_args

from rapidfuzz.distance import Levenshtein

from dialectgap.edits.words import WORD, PlacedWord, WordPattern, find_words, words

EditKind = Literal["respelling", "replacement", "insertion", "deletion"]
KINDS: tuple[EditKind, ...] = get_args(EditKind)
Span = tuple[int, int]
_Matches = tuple[tuple[int, int, int, int], ...]

_SHAPES = (1, 1), (2, 1), (1, 2), (3, 1), (1, 3)
"""How many standard and variant words a respelling may join."""
# Matching is quadratic in the words of a stretch and in the letters of a word.
_LONGEST_STRETCH, _LONGEST_WORD = 40, 100
_SHORT_WORD = 4
_unlikeness = Levenshtein.normalized_distance


@dataclass(frozen=True, slots=True)
class Edit:
    """Words of the standard text and what the variant has in their place.

    Spans are `(start, end)` in characters. An insertion's `standard` is empty, and so is a
    deletion's `variant`.
    """

    kind: EditKind
    standard: str
    variant: str
    standard_span: Span
    variant_span: Span


@lru_cache(maxsize=1024)  # Neighbouring items often share a premise.
def align(standard: str, variant: str, word: WordPattern = WORD) -> tuple[Edit, ...]:
    """Return the edits that turn a standard text into its variant, in reading order.

    A word is respelled if over half of its letters stay, or two thirds where words are joined or
    split. Half is enough if it is short, or if it only loses or gains letters. Other changes are
    replacements, insertions and deletions.
    """
    if standard == variant:
        return ()
    old, new = find_words(standard, word), find_words(variant, word)
    edits = []
    for kind, (i, i_end), (j, j_end) in _changes(old, new):
        before, after = _span(old, i, i_end), _span(new, j, j_end)
        edits.append(Edit(kind, standard[slice(*before)], variant[slice(*after)], before, after))
    return tuple(edits)


def put_back(edit: Edit, standard: str, variant: str, word: WordPattern = WORD) -> str:
    """Return the variant with one edit, taken from `align(standard, variant)`, undone."""
    before, after = edit.standard_span, edit.variant_span
    if edit.kind in ("insertion", "deletion"):
        # Words come and go with the spaces and commas around them.
        before = _up_to_neighbours(find_words(standard, word), before, len(standard))
        after = _up_to_neighbours(find_words(variant, word), after, len(variant))
    return variant[: after[0]] + standard[slice(*before)] + variant[after[1] :]


def _span(side: Sequence[PlacedWord], first: int, end: int) -> Span:
    if first < end:
        return side[first].start, side[end - 1].end
    place = side[first - 1].end if first else 0
    return place, place


def _up_to_neighbours(found: Sequence[PlacedWord], span: Span, length: int) -> Span:
    return (
        max((word.end for word in found if word.end <= span[0]), default=0),
        min((word.start for word in found if word.start >= span[1]), default=length),
    )


def changed_stretches(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[Span, Span]]:
    """Yield the positions, in both sequences, of each stretch in which they differ."""
    for same, group in groupby(Levenshtein.opcodes(old, new), lambda step: step.tag == "equal"):
        if not same:
            steps = list(group)
            yield (steps[0].src_start, steps[-1].src_end), (steps[0].dest_start, steps[-1].dest_end)


def _changes(old: list[PlacedWord], new: list[PlacedWord]) -> Iterator[tuple[EditKind, Span, Span]]:
    """Yield each edit's kind and its positions among the words of both sides."""
    old_words, new_words = [w.folded for w in old], [w.folded for w in new]
    for (i, i_end), (j, j_end) in changed_stretches(old_words, new_words):
        for before, after in _matches(old, new, (i, i_end), (j, j_end)):
            yield from _rewordings((i, before[0]), (j, after[0]))
            if old_words[slice(*before)] != new_words[slice(*after)]:
                yield _kind(old[slice(*before)], new[slice(*after)]), before, after
            i, j = before[1], after[1]
        yield from _rewordings((i, i_end), (j, j_end))


def _kind(old_words: list[PlacedWord], new_words: list[PlacedWord]) -> EditKind:
    """Tell a respelling from longer words that share half of their letters by chance."""
    old, new = ("".join(word.bare for word in side) for side in (old_words, new_words))
    changed = Levenshtein.distance(old, new)
    by_chance = 2 * changed == max(len(old), len(new)) > _SHORT_WORD
    return "replacement" if by_chance and changed > abs(len(old) - len(new)) else "respelling"


def _rewordings(before: Span, after: Span) -> Iterator[tuple[EditKind, Span, Span]]:
    lost, gained = range(*before), range(*after)
    if len(lost) == len(gained):
        for i, j in zip(lost, gained, strict=True):
            yield "replacement", (i, i + 1), (j, j + 1)
    else:
        yield "insertion" if not lost else "replacement" if gained else "deletion", before, after


def _matches(
    old: list[PlacedWord], new: list[PlacedWord], before: Span, after: Span
) -> Iterator[tuple[Span, Span]]:
    """Yield the words of a changed stretch that are alike, taking a long one in pieces."""
    pieces = ceil(max(before[1] - before[0], after[1] - after[0]) / _LONGEST_STRETCH)
    cuts = (
        [start + (end - start) * n // pieces for n in range(pieces + 1)]
        for start, end in (before, after)
    )
    for (i, i_end), (j, j_end) in zip(*map(pairwise, cuts), strict=True):
        for a, a_end, b, b_end in _most_alike(old[i:i_end], new[j:j_end]):
            yield (i + a, i + a_end), (j + b, j + b_end)


def _most_alike(old: list[PlacedWord], new: list[PlacedWord]) -> _Matches:
    """Return the matches, in order on both sides, whose likeness adds up to the most."""
    joined_old, joined_new = _joined(old), _joined(new)
    nothing: tuple[float, _Matches] = (0, ())
    best = [[nothing] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, j in product(range(1, len(old) + 1), range(1, len(new) + 1)):
        here = max(best[i - 1][j], best[i][j - 1])
        for a, b in _SHAPES:
            # Most words are nothing alike, which is much quicker to tell.
            if a > i or b > j or _unlikeness(joined_old[i, a], joined_new[j, b]) > 0.5:
                continue
            if gain := _likeness(joined_old[i, a], joined_new[j, b], a + b):
                total, matches = best[i - a][j - b]
                if total + gain > here[0]:
                    here = total + gain, (*matches, (i - a, i, j - b, j))
        best[i][j] = here
    return best[-1][-1][1]


def _joined(stretch: list[PlacedWord]) -> dict[tuple[int, int], str]:
    """Join every one, two or three neighbouring words. The key is their end and their number."""
    return {
        (end, count): "".join(w.bare for w in stretch[end - count : end])[: _LONGEST_WORD + 1]
        for count in (1, 2, 3)
        for end in range(count, len(stretch) + 1)
    }


def _likeness(old: str, new: str, count: int) -> float:
    """Return how alike two spellings of `count` words in all are, or 0 if too much differs.

    Each letter that stays counts 1, and each that changes counts -0.5.
    """
    longest = max(len(old), len(new))
    if longest > _LONGEST_WORD:
        return 0
    changed = Levenshtein.distance(old, new)
    # Joined words get more chances to look alike, so they must be closer.
    if changed > longest / (2 if count == 2 else 3):
        return 0
    # Each further word costs a little, so that it joins only where it brings letters.
    return max(0, longest - 1.5 * changed - 0.25 * (count - 2))


def patterns(edit: Edit) -> list[str]:
    """Return the changes of letters in a respelling, such as `s→h`; none for another kind.

    Letters lost or gained are shown with their neighbours (`ado→ao`) or, at either end of a
    word, against nothing (`…s→Ø`, `Ø→h…`). A space is `_`.
    """
    if edit.kind != "respelling":
        return []
    old, new = "_".join(words(edit.standard)), "_".join(words(edit.variant))
    found = []
    for (i, i_end), (j, j_end) in changed_stretches(old, new):
        lost, gained = old[i:i_end], new[j:j_end]
        if not (lost and gained):
            if i == 0 or i_end == len(old):
                shape = "{}…" if i == 0 else "…{}"
                lost, gained = (shape.format(part) if part else "Ø" for part in (lost, gained))
            else:
                lost, gained = old[i - 1 : i_end + 1], new[j - 1 : j_end + 1]
        found.append(f"{lost}→{gained}")
    return found
