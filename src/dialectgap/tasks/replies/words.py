"""Split a text in any script into the units that an answer must match whole."""

import unicodedata
from functools import cache
from typing import NamedTuple

import regex

UNSPACED = r"[\p{L}\p{M}&&[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Line_Break=SA}]]"
"""A letter of a script in which a word need not end at a space, such as Chinese, Korean or Thai."""
SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"
"""Any other letter, with its combining marks, or a digit."""

_NUMBER = rf"""
    (?: (?<!{SPACED}) [-+] \p{{Sc}}? )?  (?: \d+ | (?<![\w.]) \.\d+ )
    (?: [.,:'^⁄] \d+                 # decimals, groups of thousands, times and powers
      | [ ] \d{{3}} (?!\d)
      | (?: e | [ ]? [-+*×/~] [ ]? ) [-+]? \d+    # exponents, ranges, fractions and sums
    )*
    (?: {SPACED} | \P{{Numeric_Type=None}} | [ ]?% | [ ] (?:hundred|thousand|[mb]illion) )*
    (?: [ ]and[ ]a[ ]half )?
"""
_WORD = regex.compile(
    rf"""(?P<number> {_NUMBER} )
    | {SPACED}+ (?: (?<=\d) [.,] \d+ )*
    | (?P<gap> [^\S\n]+ | (?<=[^\W_]) [_-]+ (?=[^\W_]) )
    | \X""",
    regex.VERBOSE | regex.V1,
)
_UNSEEN = regex.compile(
    r"[\p{Cf}\p{Variation_Selector}\u0640\u064b-\u0652\u05b0-\u05c2--\u05be]|(?<=i)\u0307", regex.V1
)
"""Invisible characters, optional Arabic and Hebrew vowels, and the dot that lower-casing İ adds."""
_USUAL = str.maketrans(
    {**dict.fromkeys("−‐‒–", "-"), "’": "'", "٫": ".", "٬": ",", "٪": "%", "ß": "ss", "ẞ": "SS"}
)
_ALIKE = str.maketrans("ıёيك", "iеیک")


class Word(NamedTuple):
    """A word, a whole number with its sign, a symbol, or one character of an unspaced script."""

    key: str
    start: int
    end: int
    is_number: bool


def normalise(text: str) -> str:
    """Return a text with full-width forms, other digits and other dashes in their usual form."""
    # Left alone, since they would become digits: 7² is not 72.
    text = regex.sub(r"\P{No}+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
    text = regex.sub(r"(?V1)[\d--0-9]", lambda digit: str(unicodedata.digit(digit[0], "?")), text)
    text = regex.sub(r"(?<=\d)(?:\{,\}|\\,|,\\!)(?=\d)", ",", text)  # Thousands in LaTeX
    return _UNSEEN.sub("", text).translate(_USUAL)


def fold(text: str) -> str:
    """Return a normalised text without letter case. Each character keeps its position."""
    return "".join(map(_fold, text))


@cache
def _fold(character: str) -> str:
    if regex.match(r"\p{Greek}", character):  # Greek capitals are written without accents.
        character = unicodedata.normalize("NFD", character)[0]
    return character.casefold()[0].translate(_ALIKE)  # In Turkish, I is the capital of ı.


def words(folded: str) -> list[Word]:
    """Return a folded text's words. Spaces, and hyphens or underscores between words, are none."""
    return [
        Word(_value(m[0]) if m["number"] else m[0], m.start(), m.end(), bool(m["number"]))
        for m in _WORD.finditer(folded)
        if not m["gap"]
    ]


def _value(number: str) -> str:
    """Return the form in which `+1,200.0` equals `1200`, and `0,50` equals `.5`."""
    number = number.removeprefix("+").replace(" ", "")
    if regex.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number):
        number = number.replace(",", "")
    # Three digits after the mark may be thousands, so 12.000 is not taken for 12.
    if short := regex.fullmatch(r"(-?)(\d*)[.,](\d{1,2})", number):
        return f"{short[1]}{short[2] or 0}.{short[3]}".rstrip("0").rstrip(".")
    return number
