"""Read text files, and bring text into one canonical form."""

import unicodedata
from pathlib import Path

from dialectgap.errors import InputError


def clean(text: str) -> str:
    """Return text without surrounding space, with composed accents."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b").strip())


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text. Raises InputError if it cannot be read in that encoding."""
    try:
        return path.read_text(encoding=encoding or "utf-8-sig")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name a table's "
            "encoding with --encoding (such as cp1252 or utf-16)."
        ) from error
    except LookupError as error:
        raise InputError(f'--encoding "{encoding}" is unknown. Try cp1252 or utf-16.') from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
