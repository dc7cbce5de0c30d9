"""Find each place where a text names an answer, and judge how firmly it does so.

No rule looks at which answer is named, so that no label is read more readily than another. Where
one answer needs care, as `A` and `no` do, all the answers of its prompt get the same care.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import pairwise

import regex

from dialectgap.tasks.replies import cues
from dialectgap.tasks.replies.words import Word, fold, normalise, words

_WRAPPING = " \t\r\n<>[](){}*_`\"'“”«».,:;!。「」"
_EVERYDAY = regex.compile(r"\p{L}\p{M}*|\p{Hiragana}+")
_BULLETS = ("-", "+", "*")


def answer_key(answer: str) -> str:
    """Return the form in which ` <Card_lost>` equals `card lost`. No two answers may share one."""
    core = unicodedata.normalize("NFC", answer).casefold().strip(_WRAPPING) or answer.strip()
    return regex.sub(r"(?<=\w)[ _-]+(?=\w)", " ", core)


class Announcement(IntEnum):
    """What introduces a mention, from the weakest to the strongest."""

    NONE = 0
    TENTATIVE = 1
    """`The answer would be`"""
    PLAIN = 2
    """`Answer:`, or `is correct` after it"""
    FINAL = 3
    """`Final answer:`"""


@dataclass(frozen=True)
class Mention:
    """An answer's words in a text."""

    label: str | None
    """None for a number that is no answer, or a spelling that fits two answers."""
    start: int
    end: int
    spelled: str
    announcement: Announcement
    asserted: bool
    """Not denied, asked, listed among others, or part of a longer word."""
    denied: bool
    doubtful: bool
    """It may be an ordinary word, as in `a storm`."""


class Answers:
    """The answer strings of one prompt, by label."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        self._spellings: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        self._numeric = False
        for label, answer in answers.items():
            text = normalise(answer)
            if core := _core(words(fold(text))):
                key = tuple(word.key for word in core)
                self._spellings[key][label] = text[core[0].start : core[-1].end]
                self._numeric |= len(core) == 1 and core[0].is_number
        # The longest comes first, so that "very good" is not read as "good".
        self._lengths = sorted({len(key) for key in self._spellings}, reverse=True)
        self._joined = joined = sorted("".join(key) for key in self._spellings)
        self._nested = any(second.startswith(first) for first, second in pairwise(joined))
        self._has_negation = any(map(cues.NEGATION.fullmatch, joined))
        self._ordinary_after = None
        if any(each in _BULLETS for each in joined):
            self._ordinary_after = cues.RUNS_ON
        elif self._has_negation or any(map(_EVERYDAY.fullmatch, joined)):
            self._ordinary_after = cues.ORDINARY_AFTER

    def mentions(self, text: str, *, cut_off: bool) -> tuple[list[Mention], str]:
        """Return the mentions in a normalised text, and the folded text with them blanked out."""
        folded = fold(text)
        found = list(self._find(text, folded))
        # Blanked out, the answer "no" does not deny what follows it, since "yes" would not.
        letters = list(folded)
        for _, start, end in found:
            letters[start:end] = "x" * (end - start)
        blanked = "".join(letters)
        stretches = (*cues.DENIED_FROM.finditer(blanked), *cues.DENIED_UP_TO.finditer(blanked))
        denied = {position for stretch in stretches for position in range(*stretch.span())}
        mentions = [
            self._judge(text, folded, blanked, denied, label, start, end)
            for label, start, end in found
            if not cues.SPEAKS.match(blanked, end)  # "I think" names no option.
        ]
        unsure = {m for pair in pairwise(mentions) if _is_list(folded, *pair) for m in pair}
        if cut_off:
            unsure.update(m for m in mentions if self._may_go_on(m, blanked))
        return [replace(m, asserted=False) if m in unsure else m for m in mentions], blanked

    def replaced(self, text: str, replacements: Mapping[str, str], *, cut_off: bool) -> str:
        """Return a normalised text with each answer in it replaced by a string for its label."""
        for label, start, end in reversed(list(self._find(text, fold(text)))):
            if label and not (cut_off and self._nested and end == len(text)):
                text = text[:start] + replacements[label] + text[end:]
        return text

    def _may_go_on(self, mention: Mention, blanked: str) -> bool:
        """Return whether a reply was cut off in a longer answer, or in a list, that starts here."""
        if mention.end == len(blanked):
            return self._nested  # "1" may be the start of "10".
        if self._numeric and cues.NUMBERS_A_LIST.match(blanked, mention.end):
            return bool(cues.LINE_START.match(blanked, 0, mention.start))
        listing = cues.LIST_CUT_OFF.match(blanked, mention.end)
        return bool(listing and any(each.startswith(listing["begun"]) for each in self._joined))

    def _find(self, text: str, folded: str) -> Iterator[tuple[str | None, int, int]]:
        found = words(folded)
        keys = [word.key for word in found]
        done = 0
        for position, word in enumerate(found):
            if position < done:
                continue
            runs = (tuple(keys[position : position + length]) for length in self._lengths)
            if key := next((run for run in runs if run in self._spellings), None):
                done = position + len(key)
                end = found[done - 1].end
                yield _spelled(self._spellings[key], text[word.start : end]), word.start, end
            elif word.is_number and self._numeric:
                yield None, word.start, word.end

    def _judge(
        self,
        text: str,
        folded: str,
        blanked: str,
        denied: set[int],
        label: str | None,
        start: int,
        end: int,
    ) -> Mention:
        announcer = cues.ANNOUNCED.match(folded, 0, start)
        in_sentence = bool(announcer and announcer["verb"] and ":" not in announcer[0])
        # "Answer: Entailment needs more" announces a sentence, not its first word.
        announced = announcer if in_sentence or not cues.RUNS_ON.match(blanked, end) else None
        spelled = text[start:end]
        doubtful = label is None and not announced
        # After "the answer is" or "option", a capital is no ordinary word.
        introduced = in_sentence or cues.OPTION.match(folded, 0, start)
        if self._ordinary_after and not (introduced and spelled.isupper()):
            doubtful |= bool(self._ordinary_after.match(blanked, end))
            doubtful |= not announced and bool(
                cues.INSIDE_WORD.match(folded, start)
                or (self._has_negation and cues.MID_CLAUSE.match(blanked, 0, start))
            )
        refuted = end - 1 in denied or bool(cues.DENIED_AFTER.match(blanked, end))
        asserted = not (
            refuted
            or cues.ASKED.match(blanked, end)
            or cues.JOINED_BEFORE.match(folded, start)
            or cues.JOINED_AFTER.match(blanked, end)
            or (self._numeric and cues.ALTERS_NUMBER.match(blanked, 0, start))
        )
        strength = announcement_of(announced)
        if cues.CONFIRMED.match(blanked, end):
            strength = max(strength, Announcement.PLAIN)
        return Mention(label, start, end, spelled, strength, asserted, refuted, doubtful)


def _core(answer: list[Word]) -> list[Word]:
    """Return an answer's words without the punctuation around them, unless that is all."""
    inner = [n for n, word in enumerate(answer) if word.key.strip(_WRAPPING)]
    return answer[inner[0] : inner[-1] + 1] if inner else answer


def _spelled(answers: Mapping[str, str], spelled: str) -> str | None:
    """Return the label among answers that fold alike, as Turkish `kır` and `kir` do."""
    fitting = [
        label
        for label, answer in answers.items()
        if len(answers) == 1
        or spelled in (answer, answer.lower(), answer.capitalize(), answer.upper())
    ]
    return fitting[0] if len(fitting) == 1 else None


def announcement_of(announcer: regex.Match[str] | None) -> Announcement:
    """Return how strongly a match of `cues.ANNOUNCER` introduces an answer."""
    if announcer is None:
        return Announcement.NONE
    if announcer["final"]:
        return Announcement.FINAL
    return Announcement.TENTATIVE if announcer["tentative"] else Announcement.PLAIN


def _is_list(folded: str, first: Mention, second: Mention) -> bool:
    if first.label == second.label:
        return False
    between = folded[first.end : second.start]
    ordinary = any(mention.doubtful and mention.label for mention in (first, second))
    return bool(
        cues.ALTERNATIVES.fullmatch(between) or (not ordinary and cues.LISTED.fullmatch(between))
    )
