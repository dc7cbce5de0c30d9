"""Split a text in any script into words."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

# Chinese, Japanese, Thai and their like have no spaces, so each character stands for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}"
_APOSTROPHES = "'’"
_LETTERS = rf"[^\s\p{{P}}{_UNSPACED}]+"
_SPACED = rf"[{_APOSTROPHES}]?{_LETTERS}(?:[{_APOSTROPHES}]{_LETTERS})*[{_APOSTROPHES}]?"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|{_SPACED}")
_ACCENTS = regex.compile("[\u0300-\u036f]")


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
    """Return the words of a text with their positions, without punctuation.

    An apostrophe at either end, as in `workin'`, is within a word's place but not its forms.
    """
    return [PlacedWord(*found.span(), *_forms(found[0])) for found in _WORD.finditer(text)]


@lru_cache(maxsize=2**15)
def _forms(word: str) -> tuple[str, str]:
    folded = fold(word.strip(_APOSTROPHES))
    return folded, _ACCENTS.sub("", unicodedata.normalize("NFD", folded))
