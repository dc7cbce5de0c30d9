"""Open answers: a number or a short text, compared with one or several gold answers."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar, Literal

import regex

from dialectgap.errors import quoted
from dialectgap.tasks.asking import USUAL_ASKING, Asking
from dialectgap.tasks.example import Example
from dialectgap.tasks.numbers import DecimalMark, numbers_in, written
from dialectgap.tasks.replies.words import normalise, words

Match = Literal["number", "exact", "f1"]

_EDGE = r"""[\s\p{Terminal_Punctuation}\p{Quotation_Mark}¿¡…*`]"""
_EDGES = regex.compile(rf"^(?:(?!\.\d){_EDGE})+|(?<!{_EDGE}){_EDGE}++$")
_IN_BRACKETS = regex.compile(r"^[(\[]?([^()\[\],]+)[)\]]$")
_SAME_NUMBER = 2e-6


@dataclass(frozen=True)
class AnswerTask:
    """The names of an item's texts, and how an answer is compared with a gold one."""

    kind: ClassVar[str] = "answer"
    convention: ClassVar[None] = None
    labels: ClassVar[tuple[str, ...]] = ()

    fields: tuple[str, ...]
    match: Match
    decimal: DecimalMark = "."
    asking: Asking = USUAL_ASKING

    def by_name(self, raw: str) -> str | None:
        """Return an answer in the form in which it is stored and compared.

        It is None for an empty text or, where numbers are matched, one without exactly one number.
        """
        if self.match != "number":
            text = " ".join(normalise(raw).casefold().split())
            bare = _EDGES.sub("", text)
            return _IN_BRACKETS.sub(r"\1", bare) or text or None
        found = set(numbers_in(raw, self.decimal))
        number = found.pop() if len(found) == 1 else None
        return None if number is None else written(number, self.decimal)

    def score(self, example: Example, answer: str | None) -> float:
        """Return how well an answer, as `by_name` gives it, matches the nearest gold answer."""
        golds = example.label, *example.alternatives
        return 0.0 if answer is None else max(self._compare(answer, gold) for gold in golds)

    def _compare(self, answer: str, gold: str) -> float:
        if answer == gold or self.match == "exact":
            return float(answer == gold)
        if self.match == "f1":
            ours, theirs = _tokens(answer), _tokens(gold)
            return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
        a, b = (next(iter(numbers_in(text, self.decimal)), None) for text in (answer, gold))
        # Only a fraction can have been rounded, as 1/3 is to 0.333333.
        if a is None or b is None or 1 in (a.denominator, b.denominator):
            return 0.0
        return float(math.isclose(a, b, rel_tol=_SAME_NUMBER) and "/" in answer + gold)

    def unknown_label(self, raw: str) -> str:
        """Return the message for a gold answer that cannot be read."""
        if self.match != "number":
            return f"the answer {quoted(raw)} lists no text. Name its field, as in answers.value."
        return (
            f"the answer {quoted(raw)} is not one number. Correct it or, to compare answers as "
            'text, set match = "exact" or "f1".'
        )


def _tokens(text: str) -> Counter[str]:
    return Counter(word.key for word in words(text) if any(map(str.isalnum, word.key)))
