"""Read what stands in a reply's place for the answer. It must be one answer and no more."""

import unicodedata
from collections.abc import Mapping

import regex

from dialectgap.tasks.numbers import normal_form

_WRAPPING = " \t\r\n<>[](){}*_`\"'“”„«».,:;!。।「」【】"
_OPENING = regex.compile(rf"^(?:(?![.,<>]\d)[{regex.escape(_WRAPPING)}])+")
"""The marks before an answer, unless they change a number, as in `.5` and `<5`."""
_MARKUP = regex.compile(
    r"""(?| [\s*`]+ (.+) | (.*[^\s*`]) [\s*`]+ \.?
        | \$+ ((?:[^$]|\\\$)+) \$+ \.? | \\[(\[] (.+) \\[)\]] \.?
        | \\(?:boxed|(?:text|math)(?:bf|rm|it)?) \{ (.+) \} \.?
    )""",
    regex.VERBOSE | regex.DOTALL,
)
_DEEPEST_MARKUP = 12
_LETTER_AND_TEXT = regex.compile(r"[(\[]?(\w+)[*_]*(?:[.):\]]+[*_]* +| [-—] | (?=\())(.+)")


def as_listed(answer: str) -> str:
    """Return an answer as a prompt lists it: without the space and full stop that scoring needs."""
    return answer.strip().removesuffix(".") or answer.strip()


def answer_key(answer: str) -> str:
    """Return the form in which ` <Card_lost>` equals `card lost`. No two answers may share one."""
    folded = unicodedata.normalize("NFC", answer).casefold()
    core = _OPENING.sub("", folded).rstrip(_WRAPPING) or answer.strip()
    return regex.sub(r"(?<=\w)[ _-]+(?=\w)", " ", core)


def without_markup(text: str) -> str:
    """Return a text without the Markdown emphasis and the LaTeX that enclose all of it."""
    for _ in range(_DEEPEST_MARKUP):
        if not (enclosed := _MARKUP.fullmatch(text)):
            break
        text = enclosed[1]
    return text


def label_stated(stated: str, answers: Mapping[str, str], options: Mapping[str, str]) -> str | None:
    """Return the label that this is, as its answer string, its option's text, or both."""
    # Where an option's text is itself one of the letters, a reply means the letter.
    letters = set(map(answer_key, answers.values()))
    texts = [(label, text) for label, text in options.items() if answer_key(text) not in letters]
    if label := _label_named(stated, [*answers.items(), *texts]):
        return label
    if not options:
        return None
    stated = regex.sub(r"(?i)^(?:option|choice) ", "", without_markup(stated))
    both = _LETTER_AND_TEXT.fullmatch(stated)
    label = _label_named(both[1] if both else stated, [*answers.items()])
    return _label_named(both[2], [(label, options[label])]) if both and label else label


def _label_named(stated: str, names: list[tuple[str, str]]) -> str | None:
    """Return the only label with this name, by the strictest comparison that finds any."""
    bare = without_markup(stated)
    comparisons = [(stated, as_listed), (bare, as_listed)]
    if not bare.endswith(":"):  # That would be a heading, under which the label is discussed.
        comparisons += [(bare, answer_key), (bare, _loose_key)]
    for text, key in comparisons:
        wanted = key(text)
        if labels := {label for label, name in names if key(name) == wanted}:
            return labels.pop() if len(labels) == 1 else None
    return None


def _loose_key(answer: str) -> str:
    # In capitals, Turkish ı and i are the same.
    return normal_form(answer_key(normal_form(answer).upper()))


def open_answer_stated(stated: str, item: str) -> str | None:
    """Return the open answer that this is, for the item with this text."""
    answer = without_markup(stated).strip()
    # An item may list lettered options in its own text, and a reply may quote one whole.
    if (both := _LETTER_AND_TEXT.fullmatch(answer)) and len(both[1]) == 1:
        letter, option = regex.escape(both[1]), regex.escape(as_listed(both[2]))
        if regex.search(rf"(?i)\b{letter}[.):]\s+{option}", item):
            return both[1]
    return answer or None


def answer_in_tag(given: str, tag: str | None) -> str:
    """Return what a function's or a file's answer has in this tag, or all of it without the tag.

    Tags that disagree give an empty text, which is no answer.
    """
    name = regex.escape(tag or "")
    tagged = regex.findall(rf"(?is)<{name}>((?:(?!<{name}>).)*?)</{name}>", given) if tag else []
    found = {without_markup(text) for text in tagged if text.strip()} if tagged else {given}
    return found.pop() if len(found) == 1 else ""
