"""Find the traces that a wrong encoding leaves in a text."""

import re
from contextlib import suppress

from dialectgap.errors import quoted

_AS_BYTES = {ord(c): b for b in range(128, 160) if (c := bytes([b]).decode("cp1252", "ignore"))}
_SECOND_BYTE = re.escape("".join(map(chr, _AS_BYTES))) + "\x80-\xbf"
_LOST_LETTERS = re.compile(
    "[\x80-\x9f\ufffd]"  # Windows-1252 that was read as Latin-1 or as UTF-8.
    r"|(?<=[a-z])\?(?=[a-z]+(?:[\s.,]|$))"  # A letter that an encoding could not hold.
    r"|^[^\w?]*\?{2,}[\s\d]+\?{2,}[\W\d]*$"  # A whole script that it could not hold.
    f"|(?<=[a-z])[ÂÃ][{_SECOND_BYTE}]|â€|ï»¿"  # Some UTF-8 that was read as Windows-1252.
)
_NOT_ASCII = re.compile("[^\0-\x7f]")
_CAPITAL_BEFORE_A_MARK = re.compile("(?<![^\\s A-Z])[Â-Þ][»”’…\xa0]")


def garbled(text: str) -> str | None:
    """Return the words around the first trace of a wrong encoding, if there is one."""
    found = _LOST_LETTERS.search(text) or _misread_utf8(text)
    return quoted(text[max(found.start() - 15, 0) : found.end() + 15]) if found else None


def _misread_utf8(text: str) -> re.Match[str] | None:
    """Return the first character outside ASCII if the text's Windows-1252 bytes are valid UTF-8."""
    if text.isascii():
        return None
    with suppress(UnicodeError):
        text.translate(_AS_BYTES).encode("latin-1").decode()
        # Real text has such bytes too, as in "IRMÃ»".
        return _NOT_ASCII.search(_CAPITAL_BEFORE_A_MARK.sub("  ", text))
    return None
