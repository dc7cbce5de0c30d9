"""Compare an open answer with a gold one: as a number, as an exact text, or by token F1."""

import math
from collections import Counter
from typing import Literal

import regex

from dialectgap.tasks.numbers import DecimalMark, numbers_in, written
from dialectgap.tasks.replies.words import normalise, words

Match = Literal["number", "exact", "f1"]

_EDGE = r"""[\s\p{Terminal_Punctuation}\p{Quotation_Mark}¿¡…*`]"""
_EDGES = regex.compile(rf"^(?:(?!\.\d){_EDGE})+|(?<!{_EDGE}){_EDGE}++$")
_IN_BRACKETS = regex.compile(r"^[(\[]?([^()\[\],]+)[)\]]$")
_SAME_NUMBER = 2e-6


def stored_form(raw: str, match: Match, decimal: DecimalMark) -> str | None:
    """Return an answer in the form in which it is stored and compared.

    It is None for an empty text or, where numbers are matched, for one that is not one number.
    """
    if match != "number":
        text = " ".join(normalise(raw).casefold().split())
        bare = _EDGES.sub("", text)
        return _IN_BRACKETS.sub(r"\1", bare) or text or None
    found = set(numbers_in(raw, decimal))
    number = found.pop() if len(found) == 1 else None
    return None if number is None else written(number, decimal)


def similarity(answer: str, gold: str, match: Match, decimal: DecimalMark) -> float:
    """Return how well an answer matches a gold one, from 0 to 1. Both are in their stored form."""
    if answer == gold or match == "exact":
        return float(answer == gold)
    if match == "f1":
        ours, theirs = _tokens(answer), _tokens(gold)
        return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
    a, b = (next(iter(numbers_in(text, decimal)), None) for text in (answer, gold))
    # Only a fraction can have been rounded, as 1/3 is to 0.333333.
    if a is None or b is None or 1 in (a.denominator, b.denominator):
        return 0.0
    return float(math.isclose(a, b, rel_tol=_SAME_NUMBER) and "/" in answer + gold)


def _tokens(text: str) -> Counter[str]:
    return Counter(word.key for word in words(text) if any(map(str.isalnum, word.key)))
