"""Find the traces that a wrong encoding leaves in a text."""

import re
from contextlib import suppress

from dialectgap.errors import quoted

_AS_BYTES = {ord(c): b for b in range(128, 160) if (c := bytes([b]).decode("cp1252", "ignore"))}
_SECOND_BYTE = re.escape("".join(map(chr, _AS_BYTES))) + "\x80-\xbf"
_TRACES = re.compile(
    "[\x80-\x9f\ufffd]"  # Windows-1252 that was read as Latin-1 or as UTF-8.
    r"|(?<=[a-z])\?(?=[a-z]+(?:[\s.,]|$))"  # A letter that an encoding could not hold.
    r"|^[^\w?]*\?{2,}[\s\d]+\?{2,}[\W\d]*$"  # A whole script that it could not hold.
    f"|(?<=[a-z])[ÂÃ][{_SECOND_BYTE}]|â€|ï»¿"  # Some UTF-8 that was read as Windows-1252.
    r"|(?!.(.)\1\1)[À-ÿ]{5}"  # Cyrillic, Greek or Arabic bytes that were read as Latin letters.
)
_CODE_PAGES = "latin-1", "cp1251", "cp1250", "mac-roman", "cp437", "cp1256", "gbk"
_NOT_ASCII = re.compile("[^\0-\x7f]")
_LATIN_WORD = re.compile("[a-z][À-ž]|[À-ž][a-z]")
_ENOUGH_IN_ANY_SCRIPT = 3


def garbled(text: str) -> str | None:
    """Return the words around the first trace of a wrong encoding, if there is one."""
    found = _TRACES.search(text) or (_NOT_ASCII.search(text) if _is_misread_utf8(text) else None)
    return quoted(text[max(found.start() - 15, 0) : found.end() + 15]) if found else None


def _is_misread_utf8(text: str) -> bool:
    """Tell whether a text's bytes in some code page are UTF-8 for words."""
    for code_page in () if text.isascii() else _CODE_PAGES:
        with suppress(UnicodeError):
            raw = text.translate(_AS_BYTES) if code_page == "latin-1" else text
            meant = raw.encode(code_page).decode()
            # A few real letters are valid UTF-8 by chance, as "Ã»" and the Ukrainian "Ні" are.
            beyond_latin = sum(letter > "ž" for letter in meant)
            if beyond_latin >= _ENOUGH_IN_ANY_SCRIPT or _LATIN_WORD.search(meant):
                return True
    return False
