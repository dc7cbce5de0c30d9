"""Find where the answer stands in a reply: in a tag, in a pattern's group, or in JSON."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

_KEY = "answer"
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class Passage(NamedTuple):
    """The part of a reply that holds an answer."""

    text: str
    cut_off: bool
    """The reply ran out of tokens here, so the answer may be incomplete."""


@dataclass(frozen=True)
class AnswerPlace:
    """Where a prompt asks for the answer: in `<tag>…</tag>`, or in a pattern's only group."""

    tag: str | None = None
    pattern: str | None = None


def find_answers(text: str, place: AnswerPlace | None, *, cut_off: bool = False) -> list[Passage]:
    """Return each passage that stands where the answer should, in a reply without its thinking.

    Without a place, that is the answer in a JSON object, or else the whole text.
    """
    if place is None:
        value = json_answer(text)
        return [Passage(text, cut_off) if value is None else Passage(value, cut_off=False)]
    if place.tag:
        found = _in_tags(text, place.tag, cut_off)
    else:
        # A no-break space looks like a space, whether pasted into the pattern or in a reply.
        pattern, text = (each.replace("\xa0", " ") for each in (place.pattern or "", text))
        matches = re.finditer(pattern, text, re.MULTILINE)
        found = [Passage(m[1] or "", cut_off and m.end(1) == len(text)) for m in matches]
    return [passage for passage in found if passage.text.strip()]


def as_listed(answer: str) -> str:
    """Return an answer as a prompt lists it: without the space and full stop that scoring needs."""
    return answer.strip().removesuffix(".") or answer.strip()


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
    """Return the answer in a text that is one JSON object, or None if it is not or has none."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        value = json.loads(fenced[1] if fenced else text, parse_int=str, parse_float=str)[_KEY]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _in_tags(text: str, tag: str, cut_off: bool) -> list[Passage]:
    opens, closes = (re.compile(rf"<{end}{re.escape(tag)}\s*>", re.IGNORECASE) for end in ("", "/"))
    *closed, rest = (opens.split(part) for part in closes.split(text))
    # The prompt may have opened the first tag, and a stop sequence may have taken the last.
    found = [parts[-1] for n, parts in enumerate(closed) if len(parts) > 1 or n == 0]
    if not found and len(rest) > 1 and not cut_off:
        found.append(rest[-1])
    return [Passage(each, cut_off=False) for each in found]
