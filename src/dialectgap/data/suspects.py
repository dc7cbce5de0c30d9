"""Find texts that look garbled, and rewrites that seem to be paired with the wrong source."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rapidfuzz import fuzz, process

from dialectgap.errors import quoted

# Similarities run from 0 to 100. In real Basque and Spanish data, unrelated sentences score about
# 40 and rewrites 44 or more. No rewrite there is over 5 nearer to another source than to its own.
_UNRELATED, _DOUBTFUL, _NEARER_BY = 40, 60, 20
_NEIGHBOURS = 250  # Sources tried on each side, so that time stays linear in the rows.

_SECOND_BYTE = re.escape(bytes(range(0x80, 0xC0)).decode("cp1252", errors="ignore"))
_GARBLED = re.compile(
    f"[ÂÃÄÅÐ][{_SECOND_BYTE}]|â€|ï»¿"  # UTF-8 that was read as Windows-1252.
    "|[\x80-\x9f\ufffd]"  # Windows-1252 that was read as Latin-1 or as UTF-8.
    r"|(?<=[a-z])\?(?=[a-z]+(?:[\s.,]|$))"  # A letter that an encoding could not hold.
)


def garbled(text: str) -> str | None:
    """Return the words around the first trace of a wrong encoding, if there is one."""
    found = _GARBLED.search(text)
    return quoted(text[max(found.start() - 15, 0) : found.end() + 15]) if found else None


class Misfit(NamedTuple):
    """A rewrite that may not belong to its source."""

    message: str
    fits_another: bool


def misfits(sources: Iterable[str], rewrites: Mapping[str, tuple[str, str]]) -> list[Misfit]:
    """Return the rewrites that are far from their source.

    `sources` are in file order. `rewrites` has each source and its rewrite, by file and row.
    """
    ordered = list(dict.fromkeys([*sources, *(source for source, _ in rewrites.values())]))
    folded = [source.casefold() for source in ordered]
    positions = {source: position for position, source in enumerate(ordered)}
    found = []
    for place, (source, rewrite) in rewrites.items():
        at = positions[source]
        similarity = fuzz.ratio(folded[at], rewrite.casefold())
        if similarity >= _DOUBTFUL:
            continue
        first = max(at - _NEIGHBOURS, 0)
        nearer = process.extractOne(
            rewrite.casefold(),
            folded[first : at + _NEIGHBOURS],
            scorer=fuzz.ratio,
            score_cutoff=max(similarity + _NEARER_BY, _DOUBTFUL),
        )
        far = f"{place}: {quoted(rewrite)} is far from its source, {quoted(source)}"
        if nearer:
            other = quoted(ordered[first + nearer[2]])
            found.append(Misfit(f"{far}, and near {other}.", fits_another=True))
        elif similarity < _UNRELATED:
            found.append(Misfit(f"{far}.", fits_another=False))
    return found
