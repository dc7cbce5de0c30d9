"""The exceptions that dialectgap raises, and the wording they share."""

import difflib
import importlib.util
import re
from collections.abc import Iterable


class DialectgapError(Exception):
    """Base of every error that dialectgap raises on purpose. Its text is meant for users."""


class InputError(DialectgapError):
    """A file, name or option is wrong. Repeating the call unchanged will not help."""


class IncompleteError(DialectgapError):
    """The work stopped early. What was done is saved, and repeating the call resumes it."""


def suggestion(value: str, known: Iterable[str]) -> str:
    """Return ` Did you mean "x"?` for the nearest known name, or nothing if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(value.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


def printable(text: str) -> str:
    """Return text with escapes in place of the characters that a terminal would obey."""
    unsafe = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(unsafe, lambda found: ascii(found[0])[1:-1], text)


def quoted(text: str, width: int = 60) -> str:
    """Return a user's text in quotes, on one line and short enough for a message."""
    line = printable(" ".join(text.split()))
    return f'"{line}"' if len(line) <= width else f'"{line[: width - 1]}…"'


def counted(number: int, noun: str) -> str:
    """Return `1 row` or `2,000 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require(package: str, purpose: str) -> None:
    """Raise InputError with the install command if an optional package is absent."""
    if importlib.util.find_spec(package) is None:
        raise InputError(f"{purpose} needs {package}. Install it with: pip install {package}")


def refuse_newer_format(file: object, found: object, newest: int) -> None:
    """Raise InputError if a file says that a later release wrote it."""
    if isinstance(found, int) and found > newest:
        raise InputError(
            f"{file} has format {found}; this version reads up to {newest}. Upgrade dialectgap."
        )
