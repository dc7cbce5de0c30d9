"""Compare an open answer with a gold one: as a number, as an exact text, or by token F1."""

import math
from collections import Counter
from typing import Literal

import regex

from dialectgap.tasks.numbers import DecimalMark, normal_form, read_number, written

Match = Literal["number", "exact", "f1"]

_EDGE = r"(?:[\s`[\p{P}--[-#%‰@&/\\′()\[\]]]]|-(?= )|(?<= )-)"
"""Punctuation, but for the marks that change an answer, as in `C#`, `A-`, `-5` and `5%`."""
_EDGES = regex.compile(rf"^(?:(?!\.\d){_EDGE})+|(?<!{_EDGE}){_EDGE}++$", regex.V1)
_IN_BRACKETS = regex.compile(r"^(?!\P{L}*,\P{L}*$)[(\[]?([^()\[\]]+)[)\]]$")
"""The brackets around a whole answer. Those of an interval such as `[0, 1)` have a meaning."""
_SAME_NUMBER = 2e-6

# Runs store answers, and their F1 is computed each time that they are opened. So any change to
# the tokens below changes figures that users have published.
_UNSPACED = r"[\p{L}\p{M}&&[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Line_Break=SA}]]"
_SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_F1_TOKEN = regex.compile(
    rf"""(?P<quantity>
        (?: (?<!{_SPACED}) [-+] \p{{Sc}}? )?  (?: \d+ | (?<![\w.]) \.\d+ )
        (?: [.,:'^⁄] \d+ | [ ] \d{{3}} (?!\d) | (?: e | [ ]? [-+*×/~] [ ]? ) [-+]? \d+ )*
        (?: {_SPACED} | \P{{Numeric_Type=None}} | [ ]?% | [ ](?:hundred|thousand|[mb]illion) )*
        (?: [ ]and[ ]a[ ]half )?
    )
    | {_SPACED}+ (?: (?<=\d) [.,] \d+ )*
    | [^\S\n]+ | (?<=[^\W_]) [_-]+ (?=[^\W_])
    | \X""",
    regex.VERBOSE | regex.V1,
)


def stored_form(raw: str, match: Match, decimal: DecimalMark | None) -> str | None:
    """Return an answer in the form in which it is stored and compared.

    It is None for an empty text or, where numbers are matched, for one that is not one number.
    `decimal` is None if the benchmark's decimal mark is not known.
    """
    if match == "number":
        number = read_number(raw, decimal)
        return None if number is None else written(number, decimal or ".")
    text = " ".join(normal_form(raw).casefold().split())
    bare = _EDGES.sub("", _IN_BRACKETS.sub(r"\1", _EDGES.sub("", text)))
    return regex.sub(r"\p{Pd}", "-", bare) or text or None


def similarity(answer: str, gold: str, match: Match, decimal: DecimalMark) -> float:
    """Return how well an answer matches a gold one, from 0 to 1. Both are in their stored form."""
    if answer == gold or match == "exact":
        return float(answer == gold)
    if match == "f1":
        ours, theirs = _tokens(answer), _tokens(gold)
        return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
    a, b = read_number(answer, decimal), read_number(gold, decimal)
    # Only a fraction can have been rounded, as 1/3 is to 0.333333.
    if a is None or b is None or 1 in (a.denominator, b.denominator):
        return 0.0
    return float(math.isclose(a, b, rel_tol=_SAME_NUMBER) and "/" in answer + gold)


def _tokens(text: str) -> Counter[str]:
    """Return the words and whole quantities. In scripts without spaces, a character is a word."""
    found = (
        _quantity_key(token[0]) if token["quantity"] else token[0]
        for token in _F1_TOKEN.finditer(text)
    )
    return Counter(token for token in found if any(map(str.isalnum, token)))


def _quantity_key(quantity: str) -> str:
    """Return the form in which `+1,200.0` equals `1200`, and `0,50` equals `.5`."""
    quantity = quantity.removeprefix("+").replace(" ", "")
    if regex.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", quantity):
        quantity = quantity.replace(",", "")
    # Three digits after the mark may be thousands, so 12.000 is not taken for 12.
    if short := regex.fullmatch(r"(-?)(\d*)[.,](\d{1,2})", quantity):
        return f"{short[1]}{short[2] or 0}.{short[3]}".rstrip("0").rstrip(".")
    return quantity
