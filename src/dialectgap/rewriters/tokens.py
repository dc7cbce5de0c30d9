"""Rewrite a text of tokens, and keep track of what became of each token."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dialectgap.rewriters.protocol import E

Edit = tuple[int, int, str]
"""The start and the end of some characters, and their replacement."""
_TOKEN = re.compile(r"\S+")


def with_edits(example: E, edits: Iterable[Edit]) -> E:
    """Return an example with its one text rewritten, and with its `token_map`."""
    [text], new, done = example.texts, "", 0
    # For each old character, where the text that stands for it starts and ends.
    places: list[tuple[int, int]] = []
    for start, end, replacement in (*_word_by_word(text, edits), (len(text), len(text), "")):
        places += [(at, at + 1) for at in range(len(new), len(new) + start - done)]
        new += text[done:start]
        places += [(len(new), len(new) + len(replacement))] * (end - start)
        new, done = new + replacement, end
    if new == text or not new.split():
        return replace(example, translation=example.texts)
    starts, ends = zip(*(token.span() for token in _TOKEN.finditer(new)), strict=True)
    token_map = tuple(
        (bisect_right(ends, places[old.start()][0]), bisect_left(starts, places[old.end() - 1][1]))
        for old in _TOKEN.finditer(text)
    )
    return replace(example, translation=(" ".join(new.split()),), token_map=token_map)


def _word_by_word(text: str, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Split each edit that keeps the number of tokens, since a span may end inside it."""
    for start, end, replacement in edits:
        old, new = list(_TOKEN.finditer(text, start, end)), replacement.split()
        if len(old) == len(new) > 1:
            yield from ((*token.span(), word) for token, word in zip(old, new, strict=True))
        else:
            yield start, end, replacement
