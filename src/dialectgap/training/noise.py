"""Character-level noise, after Aepli and Sennrich (2022): a stand-in for unseen spellings."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from random import Random


class Noise:
    """Inserts, deletes or replaces one letter in a share of the words.

    New letters are drawn by their frequency in `texts`, so they suit its language and script.
    """

    def __init__(self, rate: float, texts: Iterable[str]) -> None:
        counts = Counter(character for text in texts for character in text.lower())
        self._rate = rate
        self._letters = sorted(filter(str.isalpha, counts))
        self._weights = list(accumulate(counts[letter] for letter in self._letters))

    def apply(self, text: str, random: Random) -> str:
        """Return the text with noise. Its spaces, digits and punctuation stay as they are."""
        return re.sub(r"\S+", lambda word: self._misspell(word[0], random), text)

    def _misspell(self, word: str, random: Random) -> str:
        if random.random() >= self._rate:
            return word
        positions = [at for at, character in enumerate(word) if character.isalpha()]
        if not positions:
            return word
        at = random.choice(positions)
        old, new = word[at], random.choices(self._letters, cum_weights=self._weights)[0]
        edits = [random.choice([new + old, old + new])]
        if new != old.lower():
            edits.append(new.upper() if old.isupper() else new)
        if len(positions) > 1:
            edits.append("")
        return word[:at] + random.choice(edits) + word[at + 1 :]
