"""Find the label that a generated reply gives, or find that it gives none."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

_WRAPPING = " \t\r\n<>[](){}*_`\"'“”«».,:;!"
_JOINER = r"[ _-]+"
_MARKS = r"[\W_]*"
_NEGATED = re.compile(
    r"(?:\b(?:not|no|non|never|neither|nor|cannot|rather than|instead of)|n['’]t)"
    r"(?: \w+){0,3}[ \-_*`\"'“<\[(]*\Z"
)
_ANNOUNCED = re.compile(
    rf"(?<![^\W_])(?P<final>final )?(?:answer|label|conclusion|verdict)"
    rf"(?:[*_\"' ]*[:=]| (?:is|would be|should be)\b){_MARKS}\Z"
)
_DENIED = re.compile(r"[>\])*_`\"'”]* (?:is|does|can)(?: ?not|n?['’]t)\b")
_LISTED = re.compile(r"[^\w\n.]*(?:(?:or|and)[^\w\n.]+)?")
_CONTEXT = 60
"""How many characters before a label can announce or negate it."""
_SHORT_REPLY = 20
"""Past this many words, a reply that was cut off was still on the way to its answer."""


def answer_key(answer: str) -> str:
    """Return the form in which ` <Card_lost>` equals `card lost`."""
    core = _fold(answer).strip(_WRAPPING) or answer.strip()
    return re.sub(rf"(?<=\w){_JOINER}(?=\w)", " ", core)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


@dataclass(frozen=True)
class _Mention:
    label: str
    asserted: bool
    """Neither negated, nor one of a list of labels."""
    announced: bool
    final: bool
    alone: bool
    """Nothing else is on its line."""


class ReplyParser:
    """Reads replies to a prompt that has these answer strings, by label."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        keys = {label: answer_key(answer) for label, answer in answers.items()}
        # The longest comes first, so that "very good" is not read as "good".
        self._labels = sorted(keys, key=lambda label: -len(keys[label]))
        groups = "|".join(f"({_pattern(keys[label])})" for label in self._labels)
        self._pattern = re.compile(rf"(?<![^\W_])(?:{groups})(?![^\W_])")

    def label(self, reply: str, *, cut_off: bool = False) -> str | None:
        """Return the label that the reply states as its answer, or the only one that it names."""
        text = _fold(reply).rpartition("</think>")[2].partition("<think>")[0]
        mentions = self._mentions(text)
        asserted = [mention for mention in mentions if mention.asserted]
        if final := [mention.label for mention in asserted if mention.final]:
            return final[-1]
        alone = {mention.label for mention in asserted if mention.alone}
        stated = {*[mention.label for mention in asserted if mention.announced][-1:]}
        if len(alone) == 1:  # Several lines of one label each are a list of the options.
            stated |= alone
        if stated:
            return stated.pop() if len(stated) == 1 else None
        if cut_off and len(text.split()) > _SHORT_REPLY:
            return None
        named = {mention.label for mention in mentions}
        return named.pop() if len(named) == 1 and len(asserted) == len(mentions) else None

    def _mentions(self, text: str) -> list[_Mention]:
        found = list(self._pattern.finditer(text))
        listed = set()
        for first, second in pairwise(found):
            joined = _LISTED.fullmatch(text, first.end(), second.start())
            if joined and first.lastindex != second.lastindex:
                listed |= {first, second}
        mentions = []
        for match in found:
            before = text[max(0, match.start() - _CONTEXT) : match.start()]
            after = text[match.end() : match.end() + _CONTEXT]
            rest_of_line = before.rpartition("\n")[2] + after.partition("\n")[0]
            negated = _NEGATED.search(before) or _DENIED.match(after)
            announcement = _ANNOUNCED.search(before)
            mentions.append(
                _Mention(
                    self._labels[(match.lastindex or 0) - 1],
                    asserted=match not in listed and not negated,
                    announced=bool(announcement),
                    final=bool(announcement and announcement["final"]),
                    alone=not re.search(r"[^\W_]|[:?]", rest_of_line),
                )
            )
        return mentions


def _pattern(key: str) -> str:
    if key in ("a", "i"):  # As an option's letter, not as the English word.
        return rf"{key}(?! +\w)"
    return _JOINER.join(re.escape(word) for word in key.split(" "))
