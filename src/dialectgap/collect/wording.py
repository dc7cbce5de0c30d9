"""The words that `collect` writes and recognises, from the files in `languages/`."""

from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.storage.text import read_text
from dialectgap.storage.toml import Section, read_record
from dialectgap.tasks.label import label_key

MAX_GUIDELINES_BYTES = 30_000


class ChangeType(Section):
    """A change type as informants see it."""

    name: str
    meaning: str = ""


class Wording(Section):
    """One language's sheet names, column headings and guidelines."""

    guidelines_sheet: str
    sentences_sheet: str
    id: str
    sentence: str
    rewrite: str
    change_type: str
    comment: str
    informant: str
    choose: str
    credit: str
    guidelines: str
    change_types: dict[str, ChangeType]
    usual_change_types: tuple[str, ...]
    """Those that a set in this language offers, unless the user names others."""
    age: str
    """The heading of the age column in a table of informants."""
    personal: tuple[str, ...]
    """A column of that table is not stored if its heading contains one of these."""


_FILES = sorted(Path(__file__).parent.glob("languages/*.toml"))
LANGUAGES = {path.stem: read_record(Wording, path) for path in _FILES}


def built_in(language: str | None) -> Wording:
    """Return a language's wording, or the English one if there is none."""
    return LANGUAGES.get(language or "", LANGUAGES["en"])


def choose_wording(language: str | None, guidelines: str | None) -> Wording:
    """Return the wording for a set's language, or the one that `guidelines` names or holds.

    Raises InputError if that is neither a built-in language nor a short text file.
    """
    if guidelines is None or guidelines in LANGUAGES:
        return built_in(guidelines or language)
    path = Path(guidelines)
    if not path.is_file():
        raise InputError(f'--guidelines "{path}" is not {", ".join(LANGUAGES)} or a text file.')
    if path.stat().st_size > MAX_GUIDELINES_BYTES or not (text := read_text(path).strip()):
        raise InputError(f"{path} must hold plain text, of {MAX_GUIDELINES_BYTES:,} bytes at most.")
    return built_in(language).model_copy(update={"guidelines": text, "credit": ""})


def english_name(change_type: str) -> str:
    """Return the English name of a change type in any language. Benchmarks store that name."""
    key = label_key(change_type)
    known = (item for wording in LANGUAGES.values() for item in wording.change_types.items())
    return next((english for english, local in known if local.name == key), key)
