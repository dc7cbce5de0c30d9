"""Find the number or short text that a reply gives as its answer, or find that it gives none.

The gold answer plays no part in this, so a reply that holds it among other things gains nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.replies import cues
from dialectgap.tasks.replies.mentions import Announcement, announcement_of
from dialectgap.tasks.replies.place import AnswerPlace, find_answers, json_answer
from dialectgap.tasks.replies.reader import before_explanation, only
from dialectgap.tasks.replies.thinking import without_thinking
from dialectgap.tasks.replies.words import fold, normalise

_BOXED = regex.compile(r"\\boxed *(?P<group>\{(?P<answer>(?:[^{}]++|(?&group))*+)\})")
_AS_IN_GSM8K = regex.compile(r"#### *(?P<answer>[-\p{Sc}]{0,2}\d(?:[\d,./]*\d)?)\.? *$", regex.M)
_LATEX_TEXT = regex.compile(r"\\(?:text|math)(?:bf|rm|it)?\{([^{}]*)\}")
_NUMBER_FIRST = regex.compile(r"[^\w\n]*(?:\\[a-z]+\W*)?\d")
_LIST_ITEM = regex.compile(r"\n *\d+[.)] \W{0,4}\w")
_LEAD = regex.compile(r"[\s:*]*")
# A full stop after a short capitalised word, as in "St. Louis", ends no sentence.
_SENTENCE_END = regex.compile(
    r"\n|(?<=[。।!?]|\.(?<!\b\p{Lu}\p{Ll}?\.(?= \p{Lu})))[*\"”]* |(?<=。)"
)
_HEADING = regex.compile("conclusi|verdict")
"""These announce a label as well as "Answer:" does, but may head a sentence of the reasoning."""
_LETTERED = regex.compile(r"\(?(\w)[.):] +(.+)")


class _Statement(NamedTuple):
    """A place where a reply says what its answer is."""

    start: int
    strength: Announcement
    answer: str | None


def read_open_answer(
    reply: str,
    task: AnswerTask,
    place: AnswerPlace | None = None,
    next_item: str = "",
    asked: str = "",
    *,
    cut_off: bool = False,
) -> str | None:
    """Return the answer as the task stores it, or None if the reply has none or several.

    `next_item` is the text with which the prompt opens an item, and `asked` the text that follows
    it there. `cut_off` means that the reply ran out of tokens.
    """
    answer = _find(without_thinking(reply), task, place, next_item, asked, cut_off)
    # An item may list lettered options in its own text, and a reply may quote one whole.
    if answer and (lettered := _LETTERED.fullmatch(answer)):
        letter, option = map(regex.escape, lettered.groups())
        if regex.search(rf"(?i)\b{letter}[.):]\s+{option}", normalise(asked)):
            return lettered[1]
    return answer


def _find(
    text: str,
    task: AnswerTask,
    place: AnswerPlace | None,
    next_item: str,
    asked: str,
    cut_off: bool,
) -> str | None:
    if opening := regex.escape(next_item.strip()):
        # A model may repeat the item before it answers, and invent another one afterwards.
        invented = rf"\S\s*?\K\n *{opening}(?!\s*{regex.escape(asked[:40]) or '(?!)'})"
        if found := regex.search(invented, text):
            text, cut_off = text[: found.start()], False
    place = place or AnswerPlace("answer")
    tag = regex.escape(place.tag or "")
    if not place.pattern:
        if (value := json_answer(text)) is not None:
            text, cut_off = value if value != "null" else "", False
        # T5 has no token for "<".
        text = regex.sub(rf"<unk> ?(?=/?{tag}>)", "<", text)
    if (passages := find_answers(text, place, cut_off=cut_off)) or place.pattern:
        return only({None if p.cut_off else _value(p.text, task) for p in passages})
    text = regex.sub(rf"(?i)<{tag}>\s*</{tag}>", "", text)
    if regex.search(rf"(?i)<{tag}>", text):
        return None  # The tag was opened, and the answer in it never finished.
    return _in_free_text(normalise(text).strip(" "), task, cut_off)


def _in_free_text(text: str, task: AnswerTask, cut_off: bool) -> str | None:
    folded = fold(text)
    if cut_off and cues.MUSING.match(folded):  # A thought whose markers were left out.
        return None
    statements = list(_statements(text, folded, task, cut_off))
    if not statements:
        lead = before_explanation(text)
        return None if cut_off and lead == text else _unannounced(lead.strip(), task)
    last = len(text) if cut_off else max(statement.start for statement in statements)
    turn = max((m.start() for m in cues.SECOND_THOUGHT.finditer(folded, 0, last)), default=0)
    kept = [statement for statement in statements if statement.start >= turn]
    weakest = Announcement.PLAIN if cut_off else Announcement.TENTATIVE
    strongest = max([weakest, *(statement.strength for statement in kept)])
    return only({statement.answer for statement in kept if statement.strength is strongest})


def _statements(text: str, folded: str, task: AnswerTask, cut_off: bool) -> Iterator[_Statement]:
    for found in (*_BOXED.finditer(text), *_AS_IN_GSM8K.finditer(text)):
        if found["answer"].strip():
            unfinished = cut_off and found.end("answer") == len(text)
            answer = None if unfinished else _value(found["answer"], task)
            yield _Statement(found.start(), Announcement.FINAL, answer)
    for found in cues.ANNOUNCER.finditer(folded):
        lead = _LEAD.match(text, found.end())
        start = lead.end() if lead else found.end()
        end = _SENTENCE_END.search(text, start + 1)
        said = text[start : end.start() if end else None]
        strength = Announcement.TENTATIVE if _HEADING.match(found[0]) else announcement_of(found)
        if found[0].startswith(("<", "\\")) or cues.ANNOUNCER.search(fold(said)):
            continue  # The answer has a marker of its own.
        if task.match == "number":
            if not _NUMBER_FIRST.match(said) or _LIST_ITEM.match(text, start - 1):
                # "Answer:" may open the reasoning, and "the answer is right" states none.
                if strength is not Announcement.FINAL:
                    continue
                said = text[start:]
            said = said.partition(" (")[0]
        reason = cues.REASON.search(fold(said))
        # Without its comma, "as" or "since" may be a part of a title or a name.
        if reason and (task.match == "number" or reason[0].startswith(",")):
            said = said[: reason.start()]
        elif cut_off and not end:
            said = ""
        yield _Statement(found.start(), strength, _value(said, task))


def _unannounced(text: str, task: AnswerTask) -> str | None:
    """Return the answer in a reply that is nothing else, or that closes by concluding a number."""
    if task.match != "number":
        return None if "\n" in text else _value(text, task)
    *earlier, last = [part for part in _SENTENCE_END.split(text) if part.strip()] or [""]
    alone = not any(map(str.isalpha, last))
    concludes = alone or cues.CONCLUSION.match(fold(last))
    # A closing sentence may also repeat the result of the last sum.
    _, equals, result = (earlier or [""])[-1].rpartition("=")
    repeats = equals and _value(result, task) == _value(last, task)
    if last.endswith("?") or (earlier and not (concludes or repeats)):
        return None
    if alone and earlier and not any(map(str.isalpha, earlier[-1])):
        return _value(text, task)  # A list of numbers, unless they are all the same.
    return _value(last, task)


def _value(said: str, task: AnswerTask) -> str | None:
    if boxed := [found["answer"] for found in _BOXED.finditer(said)]:
        return only({_value(answer, task) for answer in boxed})
    said = _LATEX_TEXT.sub(r" \1 ", said)
    if task.match != "number":
        return task.by_name(said)
    if cues.NEGATION.search(fold(normalise(said))):
        return None
    said = said.rpartition("=")[2] if said.count("=") == 1 else said  # The result of a sum.
    return task.by_name(regex.sub(r"\^\{?\\circ\}?", "", said))
