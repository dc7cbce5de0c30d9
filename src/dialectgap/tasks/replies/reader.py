"""Find the place where a reply gives its answer, and have the task read what stands there.

Running text is never interpreted, so no words for denial or retraction are needed in any language.
Whatever is doubtful makes the reply unclear, and the model is then asked for the bare answer.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from dialectgap.edits.words import words
from dialectgap.tasks.example import Texts
from dialectgap.tasks.numbers import normal_form, read_number
from dialectgap.tasks.replies.stated import as_listed, without_markup
from dialectgap.tasks.replies.thinking import without_thinking
from dialectgap.tasks.task import Task

_KEY = "answer"
_AS_PAIRS = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str)
_FENCED = regex.compile(r"(?s)```(?:json)?(.*)```")
_RUNS_ON = r"[^\w\n\p{Sentence_Terminal}]*+\w"
"""A word that follows in the same sentence. It may change a value, as "million" does."""
_BOX = regex.compile(r"[-−]?\\boxed *(?P<braces>\{(?:[^{}]++|(?&braces))*+\})" + f"(?:{_RUNS_ON})?")
# A statement must begin its sentence, or "I doubt that the answer is C" would be one.
_STATEMENT = regex.compile(
    r"""(?: ^ | (?<=\p{Sentence_Terminal}[*_]?[*_]?[ ]) | (?<=,[ ])(?=so[ ]) ) [ \t*_\#]*+
    (?: (?: (?:so|thus|therefore|hence),?[ ] )? (?: (?:the|my)[ ] )? [*_]*+
        (?: (?P<final>final)[ ] | correct[ ] )? (?:answer|label) [*_]*+
        (?: [ ]is\b [*_]*+ :? | [ ]?[:：] ) [\s*]*+
    )++ (?= (?P<text>.*) )
    | ^ (?P<final>\#{4}) [ ]* (?= (?P<text>[-\p{Sc}]{0,2}\d[\d,./]*) \s*?$ )  # As in GSM8K
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.MULTILINE,
)
_LINE = regex.compile(r"(?m)^(?!```\w*\s*$).*\S.*")
_NUMERAL = regex.compile(r"(?:(?<!\w)[-−])?\d+(?:[.,]\d+)*")
_BREAK = regex.compile(
    r"""[\p{Terminal_Punctuation}--,] \p{P}*+ \s+ \S | [。，：；！？]\w | ,[ ]\p{Ll}
    | \S[ ][(\p{Pd}] | \n | [:：?？؟]$""",
    regex.VERBOSE | regex.V1,
)


class _Place(NamedTuple):
    """A part of a reply that is meant for the answer."""

    text: str
    """Empty if the reply ran out of tokens here."""
    start: int
    end: int


@dataclass(frozen=True)
class Reader:
    """Reads the replies to one item. `answers` has the prompt's wording of each of its labels."""

    task: Task
    texts: Texts
    answers: Mapping[str, str]
    tag: str | None = None
    pattern: str | None = None

    def read(self, reply: str, *, cut_off: bool = False, second: bool = False) -> str | None:
        """Return the answer as the task stores it, or None if the reply is unclear.

        `cut_off` means that the reply ran out of tokens, and `second` that the bare answer was
        asked for.
        """
        text = without_thinking(reply)
        if self.pattern:
            matches = list(_pattern_places(text, self.pattern, cut_off))
            if matches or not second:
                return self._agreed(matches)
        # A label may itself look like a marker, as <thought> does, or have several lines.
        if self.answers and not cut_off and (label := self._answer(json_answer(reply) or reply)):
            return label
        lines = self._answer_lines(text, cut_off)
        if marked := _marked_places(text, self.tag or _KEY, cut_off):
            first_line = [line for line in lines if not text[: line.start].strip()]
            places = [line for line in first_line if line.end <= marked[0].start] + marked
        else:
            places = lines
        if (answer := self._agreed(places)) is None:
            return None
        rest = text[places[-1].end :]
        if self._names_another(rest, answer):
            return None
        is_open_text = not self.answers and regex.search(r"\p{L}", answer)
        is_prose = _is_prose(places[-1].text, is_marked=bool(marked)) or regex.search(r"\w", rest)
        return None if is_open_text and is_prose and not second else answer

    def read_start(self, reply: str) -> str | None:
        """Return the label with which a reply begins, whatever follows it."""
        start = _bare_words(without_thinking(reply))
        for label, answer in self.answers.items():
            if start[: len(name := _bare_words(answer))] == name:
                return label
        return None

    def _answer(self, stated: str) -> str | None:
        return self.task.read_stated(stated, self.texts, self.answers)

    def _agreed(self, places: Iterable[_Place]) -> str | None:
        answers = {self._answer(place.text) for place in places}
        return answers.pop() if len(answers) == 1 else None

    def _answer_lines(self, text: str, cut_off: bool) -> list[_Place]:
        """Return the lines that are just an answer, if the first or last line is one."""
        lines = [_place(line, 0, cut_off) for line in _LINE.finditer(text)]
        # Any line could be an open answer, so among several lines only a number counts.
        any_line = self.answers or (len(lines) == 1 and not cut_off)
        found = [
            line
            for line in lines
            if (any_line or read_number(without_markup(line.text)) is not None)
            and self._answer(line.text)
        ]
        # After a colon, the last line only ends what the line before it began.
        ends = lines[:1] if regex.search(r"[:：][*\s]*\n.*\s*\Z", text) else lines[:1] + lines[-1:]
        return found if any(line in found for line in ends) else []

    def _names_another(self, rest: str, answer: str) -> bool:
        """Tell whether another label or number follows the answer, as in a correction."""
        if not self.answers:
            others = (self._answer(numeral) != answer for numeral in _NUMERAL.findall(rest))
            return bool(_NUMERAL.search(answer) and (regex.match(_RUNS_ON, rest) or any(others)))
        said = f" {' '.join(_bare_words(rest))} "
        for label, name in (*self.answers.items(), *self.task.options_of(self.texts).items()):
            if label == answer:
                continue
            # A letter counts only in its own case, so that the word "a" is not option A.
            if len(as_listed(name)) == 1 and as_listed(name).isupper():
                if regex.search(rf"\b{regex.escape(as_listed(name))}\b", rest):
                    return True
            elif (key := " ".join(_bare_words(name))) and f" {key} " in said:
                return True
        return False


def answer_schema(answers: Iterable[str]) -> dict[str, Any]:
    """Return the JSON schema of an object that holds one of these answers, or any if none."""
    allowed = [as_listed(answer) for answer in answers]
    return {
        "type": "object",
        "properties": {_KEY: {"type": "string", **({"enum": allowed} if allowed else {})}},
        "required": [_KEY],
        "additionalProperties": False,
    }


def json_answer(text: str) -> str | None:
    """Return the `answer` or `label` of a text that is one JSON object, or None if it has none.

    A value that is no text or number, such as null, gives an empty text, and so do two values.
    """
    fenced = _FENCED.fullmatch(text.strip())
    try:
        found = _AS_PAIRS.decode(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        return None
    pairs = found if isinstance(found, tuple) else ()
    key = _KEY if _KEY in dict(pairs) else "label"
    values = {str(v) if isinstance(v, str | bool) else "" for k, v in pairs if k == key}
    return "" if len(values) > 1 else next(iter(values), None)


def _marked_places(text: str, tag: str, cut_off: bool) -> list[_Place]:
    """Return the places of the first kind that a text has: JSON, tags, boxes or statements.

    A final answer overrules other statements, which may be steps of the reasoning.
    """
    if (value := json_answer(text)) is not None:
        return [_Place(value, 0, len(text))]
    statements = list(_STATEMENT.finditer(text))
    final = [statement for statement in statements if statement["final"]]
    return (
        list(_tag_places(text, tag, cut_off))
        or [_Place(box[0], *box.span()) for box in _BOX.finditer(text) if box["braces"] != "{}"]
        or [_place(statement, "text", cut_off) for statement in final or statements]
    )


def _tag_places(text: str, tag: str, cut_off: bool) -> Iterator[_Place]:
    bracket = r"(?:<|<unk> ?)"  # T5 has no token for "<".
    opens, closes = (rf"{bracket}{slash}{regex.escape(tag)}\s*>" for slash in ("", "/"))
    inside = rf"(?P<text>(?:(?!{opens}|{closes}).)*+)"
    closed = regex.finditer(
        rf"(?is)(?:{opens}|\A){inside}{closes}", text
    )  # The prompt may open it.
    for found in closed:
        if found["text"].strip():
            yield _Place(found["text"], *found.span())
    # A server's stop sequence may have taken the last closing tag.
    if unclosed := regex.search(rf"(?is){opens}{inside}\Z", text):
        yield _place(unclosed, "text", cut_off)


def _pattern_places(text: str, pattern: str, cut_off: bool) -> Iterator[_Place]:
    # A no-break space looks like a space, whether pasted into the pattern or in a reply.
    pattern, text = (each.replace("\xa0", " ") for each in (pattern, text))
    for found in re.finditer(pattern, text, re.MULTILINE):
        if (found[1] or "").strip():
            yield _place(found, 1, cut_off)


def _place(found: regex.Match[str] | re.Match[str], group: int | str, cut_off: bool) -> _Place:
    unfinished = cut_off and found.end(group) == len(found.string)
    return _Place("" if unfinished else found[group], *found.span(group))


def _is_prose(stated: str, *, is_marked: bool) -> bool:
    """Tell whether an open answer has a break in it, or has several words and may be a sentence."""
    text = without_markup(stated)
    ends_a_sentence = regex.search(r"\p{Sentence_Terminal}$", stated.rstrip())
    is_sentence = len(words(text)) > 1 and (ends_a_sentence or not is_marked)
    return bool(is_sentence or _BREAK.search(text))


def _bare_words(text: str) -> list[str]:
    """Return a text's words, without the symbols of tags and markup that may cling to them."""
    return words(regex.sub(r"<unk>|[<>`$|]", " ", normal_form(text)))
