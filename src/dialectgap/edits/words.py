"""Split a text in any script into words."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Chinese and Japanese have no spaces, so each of their characters stands for a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_APOSTROPHES = "'’"
_LETTERS = rf"[^\s{_APOSTROPHES}{_UNSPACED}]+"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTERS}(?:[{_APOSTROPHES}]{_LETTERS})*")
_ACCENTS = re.compile("[\u0300-\u036f]")


class PlacedWord(NamedTuple):
    """A word's place in its text, and the forms in which it is compared."""

    start: int
    end: int
    folded: str
    bare: str
    """Folded and without accents, which hardly tell whether two words are the same."""


def words(text: str) -> list[str]:
    """Return a text's words as the alignment compares them."""
    return [word.folded for word in find_words(text)]


def fold(text: str) -> str:
    """Return a text in lower case and NFC, with straight apostrophes."""
    return unicodedata.normalize("NFC", text.lower()).replace("’", "'")


def find_words(text: str) -> list[PlacedWord]:
    """Return the words of a text with their positions, without punctuation."""
    marks = (c for c in set(text) if unicodedata.category(c)[0] == "P" and c not in _APOSTROPHES)
    spaced = text.translate(dict.fromkeys(map(ord, marks), " "))
    return [PlacedWord(*found.span(), *_forms(found[0])) for found in _WORD.finditer(spaced)]


@lru_cache(maxsize=2**15)
def _forms(word: str) -> tuple[str, str]:
    folded = fold(word)
    return folded, _ACCENTS.sub("", unicodedata.normalize("NFD", folded))
