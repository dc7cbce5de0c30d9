"""Read text files in the encoding that the user names, and normalise text."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from dialectgap.errors import InputError

Encodings = str | Sequence[str] | None
"""What `--encoding` takes, once or several times: `NAME` for every table, or `FILE=NAME`."""
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")


def clean(text: str) -> str:
    """Return text without surrounding space, and with composed accents (NFC)."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b").strip())


def number_key(text: str) -> str:
    """Return the form in which `1.0`, as a spreadsheet or pandas writes it, equals `1`."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def column_key(name: str) -> str:
    """Return the form in which `Gold Label`, `gold-label` and `gold_label` are equal."""
    return re.sub(r"[\s_-]+", "", clean(name)).casefold()


def read_text(path: Path, encoding: Encodings = None) -> str:
    """Return a file's text. Raises InputError if it cannot be read in its encoding."""
    name = encoding_of(path, encoding)
    try:
        return path.read_text(encoding=name or "utf-8-sig")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {name or 'UTF-8'} text. Save it as UTF-8. For a file of data, you can "
            "instead name its encoding (often cp1252 or utf-16): --encoding "
            f'{shlex.quote(str(path))}=cp1252, or encoding = "cp1252" in a benchmark file.'
        ) from error
    except LookupError as error:
        raise InputError(f'The encoding "{name}" is unknown. Try cp1252 or utf-16.') from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def encoding_of(path: Path, encoding: Encodings) -> str | None:
    """Return the encoding that is named for this file, or else for every table, or else None."""
    names = _by_file(encoding)
    return names.get(path.resolve(), names.get(None))


def check_encodings(encoding: Encodings, tables: Iterable[Path | None]) -> None:
    """Raise InputError if a `FILE=NAME` names none of a command's tables, and so has no effect."""
    given = {table.resolve() for table in tables if table}
    for file in _by_file(encoding):
        if file and file not in given:
            raise InputError(
                f"--encoding names {file}, which is not one of this command's tables. Correct the "
                "path. If a benchmark file lists the table, set its encoding there."
            )


def _by_file(encoding: Encodings) -> dict[Path | None, str]:
    """Return each encoding under its file's resolved path, or under None for every table."""
    names: dict[Path | None, str] = {}
    for value in [encoding] if isinstance(encoding, str) else encoding or ():
        given, equals, name = value.rpartition("=")
        file = Path(given).expanduser().resolve() if equals else None
        if file and not file.is_file():
            raise InputError(f'--encoding {value}: there is no file "{given}". Write FILE=NAME.')
        if file and names.get(file, name) != name:
            raise InputError(f"--encoding gives both {names[file]} and {name} for {given}.")
        names[file] = name
    return names
