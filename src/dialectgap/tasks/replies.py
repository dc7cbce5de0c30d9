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
    r"(?:\b(?:not|no|non|never|neither|nor|cannot|without|insufficient|lacks?|if|whether"
    r"|rather than|instead of)|n['’]t)"
    r"(?: (?!so\b|but\b|therefore\b|thus\b|hence\b)[\w'’]+)*-?[ _*`\"'“<\[]*\Z"
)
"""Denied or only supposed, earlier in the same clause."""
_ANNOUNCED = re.compile(
    rf"(?<![^\W_])(?P<final>final )?(?:answer|label|conclusion|verdict)"
    rf"(?:[*_\"' ]*[:=>]| is\b| (?P<tentative>would|should) be\b){_MARKS}\Z"
)
_DENIED = re.compile(r"[>\])*_`\"'”]*(?: (?:is|does|can)(?: ?not|n?['’]t)\b|[:?][ *_]*no\b(?! \w))")
_LISTED = re.compile(r"[ ,;/|<>\[\]*_`\"'“”]*(?:(?:or|and)[^\w\n.]+)?")
_THOUGHT_OPENS = re.compile(r"<think(?:ing)?>|\[think]")
_THOUGHT_CLOSES = re.compile(r"</think(?:ing)?>|\[/think]")
_LATEX = re.compile(r"\\(?:boxed|text(?:bf)?)\b")
_CONTEXT = 120
"""How many characters around a label can announce or negate it."""
_SHORT_LEAD = 4
"""After more words than this, a label in a reply that was cut off was still part of a thought."""

VERSION = 1
"""Part of a run's identity, so that no run mixes two ways of reading replies."""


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
    tentative: bool
    final: bool
    alone: bool
    """Nothing else is on its line."""


class ReplyParser:
    """Reads replies to a prompt that has these answer strings, by label.

    `next_item` is the text with which the prompt opens an item, such as `Premise:`.
    """

    def __init__(self, answers: Mapping[str, str], next_item: str = "") -> None:
        opening = re.escape(_fold(next_item.strip())) if next_item.strip() else "(?!)"
        self._next_item = re.compile(rf"\n *{opening}")
        keys = {label: answer_key(answer) for label, answer in answers.items()}
        # The longest comes first, so that "very good" is not read as "good".
        self._labels = sorted(keys, key=lambda label: -len(keys[label]))
        groups = "|".join(f"({_pattern(keys[label])})" for label in self._labels)
        self._pattern = re.compile(rf"(?<![^\W_])(?:{groups})(?![^\W_])")

    def label(self, reply: str, *, cut_off: bool = False) -> str | None:
        """Return the label that the reply states as its answer, or the only one that it names."""
        text = _THOUGHT_OPENS.split(_THOUGHT_CLOSES.split(_LATEX.sub("", _fold(reply)))[-1])[0]
        # A model that has answered may go on to invent another item, and answer that too.
        if (first := self._pattern.search(text)) and (
            invented := self._next_item.search(text, first.end())
        ):
            text = text[: invented.start()]
        mentions = self._mentions(text)
        asserted = [mention for mention in mentions if mention.asserted]
        if final := [mention.label for mention in asserted if mention.final]:
            return final[-1]
        alone = {mention.label for mention in asserted if mention.alone}
        announced = sorted((m for m in asserted if m.announced), key=lambda m: not m.tentative)
        stated = {mention.label for mention in announced[-1:]}
        if len(alone) == 1:  # Several lines of one label each are a list of the options.
            stated |= alone
        if stated:
            return stated.pop() if len(stated) == 1 else None
        if cut_off and first and len(text[: first.start()].split()) > _SHORT_LEAD:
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
                    tentative=bool(announcement and announcement["tentative"]),
                    final=bool(announcement and announcement["final"]),
                    alone=not re.search(r"[^\W_]|[:?]", rest_of_line),
                )
            )
        return mentions


def _pattern(key: str) -> str:
    if key in ("a", "i", "no"):  # As an answer, not as the English word before a noun.
        return rf"{key}(?! +\w)"
    return _JOINER.join(re.escape(word) for word in key.split(" "))
