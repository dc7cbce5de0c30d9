"""Compare two spellings sound by sound, and learn which sounds a dialect changes.

A sound is a run of vowels, or a consonant that may be doubled or spelled with an h. So it is one
change when "eu" becomes "oi", "tt" becomes "d", or "s" becomes "sch". "" is no sound.
"""

import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count, zip_longest

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from dialectgap.rewriters.normaliser.contexts import Floats

_VOWELS = "aeiouæøıаеиоуыэяαεηιουω"  # A y may be a consonant, so it joins no run.
_SOUND = re.compile(rf"[{_VOWELS}]+|sch|(.)\1*h?")
_CLOSE = f"{_VOWELS}y", "bp", "fvw", "bvw", "dt", "gkcq", "szc", "mn", "lr", "jiy", "uvw"
_UNUSUAL = 0.004  # The probability of a change between sounds that are not close.
_PRIOR = 5  # `_usual_chance` counts for as much as seeing a sound so often.
_RECURRING = 3  # An unusual change is believed if its words have so many uses between them.
# The similarity that a word needs if it has such a change, and if its first letter is unlike.
_ALIKE, _ALIKE_INSIDE = 0.35, 0.7
_CACHED_WORDS = 50_000


class SoundChanges:
    """The sounds of each candidate in some rows, paired with those of the row's first word."""

    def __init__(self, rows: list[list[str]]) -> None:
        kinds: dict[tuple[str, str], int] = defaultdict(count().__next__)
        found, lengths = array("i"), array("i")
        for row in rows:
            for candidate in row:
                before = len(found)
                found.extend(map(kinds.__getitem__, _paired(candidate, row[0])))
                lengths.append(len(found) - before)
        self._kinds, self._lengths = np.array(found), np.array(lengths)
        self._usual = np.array([_usual_chance(*kind) for kind in kinds])
        self._adds = np.array([not sound for sound, _ in kinds])
        self._sound = np.unique([sound for sound, _ in kinds], return_inverse=True)[1]

    def scores(self, chances: Floats) -> Floats:
        """Return each candidate's log probability of being spelled so, given those chances."""
        counts = np.bincount(self._kinds, np.repeat(chances.ravel(), self._lengths))
        of = np.where(self._adds, counts.sum(), np.bincount(self._sound, counts)[self._sound])
        each = np.log((counts + _PRIOR * self._usual) / (of + _PRIOR))
        starts = np.cumsum(self._lengths) - self._lengths
        return np.add.reduceat(each[self._kinds], starts).reshape(chances.shape)


def respellings_among(guesses: Mapping[str, str], uses: Counter[str]) -> set[str]:
    """Return the words that respell their guess.

    An unusual change must recur. With one, or with an unlike first letter, the two words must also
    be alike. A word must not be its guess with a prefix, since that may mean "not".
    """
    unusual = {
        word: {pair for pair in _paired(guess, word) if _usual_chance(*pair) <= _UNUSUAL}
        for word, guess in guesses.items()
    }
    support = Counter[tuple[str, str]]()
    for word, pairs in unusual.items():
        support.update(dict.fromkeys(pairs, uses[word]))

    def is_supported(word: str, guess: str) -> bool:
        if Levenshtein.distance(word[2:], guess) == Levenshtein.distance(word, guess) - 2:
            return False
        begins_unlike = _usual_chance(guess[0], word[0]) <= _UNUSUAL
        least = _ALIKE_INSIDE if begins_unlike else _ALIKE if unusual[word] else 0
        recurs = all(support[pair] >= _RECURRING for pair in unusual[word])
        return recurs and Indel.normalized_similarity(word, guess) >= least

    return {word for word, guess in guesses.items() if is_supported(word, guess)}


def _paired(standard: str, variant: str) -> Iterator[tuple[str, str]]:
    """Yield each sound of a standard word with what it became. Close sounds are paired first."""
    (old, old_kinds), (new, new_kinds) = _sounds(standard), _sounds(variant)
    for _, i, i_end, j, j_end in Levenshtein.opcodes(old_kinds, new_kinds).as_list():
        yield from zip_longest(old[i:i_end], new[j:j_end], fillvalue="")


@lru_cache(_CACHED_WORDS)
def _sounds(word: str) -> tuple[list[str], str]:
    """Return a word's sounds, and for each the first letter of its first group in `_CLOSE`."""
    found = _SOUND.finditer("".join(_base(c) if _base(c) in _VOWELS else c for c in word))
    sounds = [word[slice(*one.span())] for one in found]
    kinds = (next((group[0] for group in _CLOSE if _base(s) in group), s[0]) for s in sounds)
    return sounds, "".join(kinds)


def _usual_chance(standard: str, variant: str) -> float:
    """Return the probability of a change before anything is learned."""
    old, new, letters = _base(standard), _base(variant), len({*standard, *variant})
    if standard == variant:
        return 0.8
    if variant in ("", "'"):  # An apostrophe stands for whatever was dropped.
        return 0.04 if len(set(standard)) <= 1 else 0.01
    if old == new and letters == 1:  # A letter is doubled, or no longer.
        return 0.15
    if old == new:  # Only an accent differs, or what follows the first letter.
        return 0.05 if len(standard + variant) == 2 else 0.02
    groups = _CLOSE if old else _CLOSE[:1]  # Of added sounds, only a vowel is usual.
    if any(old in group and new in group for group in groups):
        # It is less probable if several letters change and none stays.
        return 0.008 if letters > 2 and set(standard).isdisjoint(variant) else 0.02
    return _UNUSUAL


def _base(sound: str) -> str:
    """Return the first letter, without its accent."""
    return unicodedata.normalize("NFD", sound)[:1]
