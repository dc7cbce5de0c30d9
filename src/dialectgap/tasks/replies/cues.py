"""Patterns for what stands around an answer, built from the words in cues.toml.

They match folded text. Those that start with `(?r)` match backwards, from where a label starts.
"""

import tomllib
from pathlib import Path

import regex

from dialectgap.tasks.replies.words import SPACED, UNSPACED, fold, normalise

_LANGUAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values()
_EDGE = rf"(?:(?<!{SPACED})|(?!{SPACED}))"


def _any(*kinds: str) -> str:
    """Return a pattern for these kinds of word, in every language."""
    listed = "|".join(each[kind] for each in _LANGUAGES for kind in kinds if kind in each)
    # Folding would turn \S into \s.
    folded = regex.sub(r"(\\.)|[^\\]+", lambda m: m[1] or fold(normalise(m[0])), listed)
    return rf"(?:{_EDGE}(?:{folded}){_EDGE})"


def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.V1)


_QUOTES = r"""[*_`"'<>\[\]{}$\p{Pi}\p{Pf}„「」『』【】]"""
_CLOSING = rf"(?:{_QUOTES}|\)){{0,8}}"
_MARKS = r"[\W_]{0,40}"
_IN_CLAUSE = rf"(?:(?!{_any('so', 'but', 'because')})(?:[\w ]|{_QUOTES}|-(?! )))"
_FINAL = rf"(?P<final>{_any('final')})"
_ANNOUNCER = (
    rf"(?:(?:{_FINAL}[ _]?)?{_any('answer')}(?: {_FINAL})?[*_\"' ]{{0,8}}"
    rf"(?:[:=]|(?P<verb>{_any('is')}|(?P<tentative>would|should) be\b))"
    r"|(?P<final><answer>|\\boxed\b)|<label>)"
)
_ANNOUNCED = rf"{_ANNOUNCER}(?:{_MARKS}(?:option|choice|\\text(?:bf)?))?{_MARKS}"

# Stretches of text
DENIED_FROM = _compile(rf"{_any('not')}{_IN_CLAUSE}*+")
DENIED_UP_TO = _compile(rf"(?r){_IN_CLAUSE}*+{_any('not_after')}")
ANNOUNCER = _compile(_ANNOUNCER)
SECOND_THOUGHT = _compile(rf"[.!?。।\n][ *_(]{{0,8}}(?:(?:no|oh|but),? )?{_any('wait')}")
OBJECTION = _compile(rf"[.!?。।\n,] ?{_any('but')}")
NEGATION = _compile(_any("not", "not_after"))
REASON = _compile(rf",? {_any('because')}")
CONCLUSION = _compile(rf"{_MARKS}{_any('so')}")
MUSING = _compile(rf"\s*{_any('musing')}")

# Before a label
ANNOUNCED = _compile(rf"(?r){_ANNOUNCED}")
CONCLUDED = _compile(rf"(?r){_any('so')}(?:,? ?(?:\w+ ){{0,2}}{_ANNOUNCED}|{_MARKS})")
INSTEAD = _compile(rf"(?r){_any('so', 'but')}{_MARKS}")
OPTION = _compile(r"(?r)\b(?:option|choice) ")
MID_CLAUSE = _compile(rf"(?r)\w (?<!{_any('is', 'so', 'but', 'precedes')} )")
LINE_START = _compile(r"(?r)(?:\A|\n)[[\W_]--[\n:?]]{0,40}")
REPLY_START = _compile(r"(?r)\A[\W_]*")
SENTENCE_START = _compile(rf"(?r)[.!。।\n]{_MARKS}")
SHORT_LEAD = _compile(
    rf"(?r)\A[\W_]*(?:(?:{SPACED}+ ){{0,3}}|{UNSPACED}{{1,8}}){_any('is')}(?: an?)?{_MARKS}"
)
"""The start of a reply such as `The relation is neutral`."""
ALTERS_NUMBER = _compile(
    rf"(?r)(?<!\w ?)(?:- |[-—][*_]*)|(?:{_any('minus')}|[±√^]|\\sqrt\{{|\bstep) ?"
)

# Where a label starts
JOINED_BEFORE = _compile(rf"(?<={SPACED}[_-])|(?<=\p{{Hangul}})\p{{Hangul}}")
INSIDE_WORD = _compile(
    rf"(?<={UNSPACED}){UNSPACED}|(?<={SPACED}'|°)|\p{{L}}\.\p{{L}}\.|(?<=\b\p{{L}}\.)\p{{L}}\."
)
"""A letter of a longer word, or of an abbreviation such as `e.g.`"""

# After a label
DENIED_AFTER = _compile(rf"{_CLOSING}(?::[ *_]*no\b(?! \w)| ?{_any('doubted')})")
CONFIRMED = _compile(rf"{_CLOSING} {_any('confirmed')}(?=[.,;!\n]|\Z| {_any('because')})")
ASKED = _compile(rf"{_CLOSING} ?[?؟]")
SPEAKS = _compile(rf" {_any('speaks')}")
NUMBERS_A_LIST = _compile(r"[.)] \W{0,4}\w")
LIST_CUT_OFF = _compile(
    rf"(?:{_QUOTES}| )*+(?:,? ?(?:/|{_any('or')})|[,、،])(?:{_QUOTES}| )*+(?P<begun>\w*)\Z"
)
JOINED_AFTER = _compile(rf"[_-]{SPACED}")
LINE_END = _compile(r"[[\W_]--[\n:?]]{0,40}(?:\n|\Z)")
SENTENCE_END = _compile(rf"{_CLOSING}(?:[.!。।\n]|\Z)")
RUNS_ON = _compile(rf"(?! *{_any('because', 'ending')})(?: +|')?[\p{{L}}\p{{N}}]")
"""More words follow, and they do not just give a reason."""
ORDINARY_AFTER = _compile(
    rf"(?! *{_any('because', 'ending', 'follows')})(?: +{_QUOTES}*|')?[\p{{L}}\p{{N}}]"
)
"""What follows would also follow the ordinary words `a` and `no`."""

# Between two labels
_SEPARATORS = rf"(?:{_QUOTES}|[ ,;/|、،&])*+"
LISTED = _compile(_SEPARATORS)
ALTERNATIVES = _compile(
    rf"(?:{_QUOTES}|[ ,;()])*+(?:/|{_any('and')}|{_any('or')}(?:,? {SPACED}+){{0,2}})[^\w\n.]*+"
)
