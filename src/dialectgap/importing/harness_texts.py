"""Find the fields of a harness's documents that are the items' texts.

The prompt itself will not do. It has examples and a chat template in it, so the runs of two models
would not share their items. It only shows which fields are asked, rather than kept for reference.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from dialectgap.importing.log import as_text

_NEARLY_ALL = 0.9
_WORD_LENGTH, _SENTENCE_LENGTH = 8, 20
_REFERENCE = re.compile(r"(.*[._])?(id|idx|index|link|url)", re.IGNORECASE)


def text_fields(lines: Sequence[Mapping[str, Any]], order: tuple[str, ...]) -> tuple[str, ...]:
    """Return the dotted names of the fields that hold text and that the prompts show.

    `order` is that of another log, which is kept if these are the same fields.
    """
    values: dict[str, list[str]] = defaultdict(list)
    shown: dict[str, list[bool]] = defaultdict(list)
    is_gold: dict[str, list[bool]] = defaultdict(list)
    for line in lines:
        prompt = _letters(" ".join(strings_in(line.get("arguments"))))
        for name, text in _fields(line.get("doc"), ""):
            # A task may fill a blank, number the options, or change case and punctuation.
            probe = max(map(_letters, re.split("[\n_]", text)), key=len)
            values[name].append(text)
            shown[name].append(probe in prompt)
            is_gold[name].append(as_text(text) == as_text(line.get("target")))
    texts = [n for n in values if _is_text(values[n]) and fmean(is_gold[n]) < _NEARLY_ALL]
    texts = [name for name in texts if not _REFERENCE.fullmatch(name)]
    texts = [name for name in texts if fmean(shown[name]) >= _NEARLY_ALL] or texts
    # One prompt may have a short word by chance, and another not.
    texts = [name for name in texts if fmean(map(len, values[name])) >= _WORD_LENGTH] or texts
    return order if set(order) == set(texts) else tuple(texts)


def strings_in(value: object) -> Iterator[str]:
    """Yield each string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def _fields(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{name}.{key}" if name else key)
    elif name and (text := "\n".join(strings_in(value)).strip()):
        yield name, text


def _is_text(values: Sequence[str]) -> bool:
    """Tell texts from numbers, fixed instructions and the names of classes or subjects."""
    distinct = set(values)
    if len(distinct) == 1 < len(values) or not any(c.isalpha() for text in distinct for c in text):
        return False
    return 2 * len(distinct) > len(values) or fmean(map(len, distinct)) >= _SENTENCE_LENGTH


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
