"""What a workbook says, in each language that it can speak."""

from functools import cache
from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.storage.text import read_text
from dialectgap.storage.toml import Section, read_toml, validate
from dialectgap.tasks.label import label_key

LANGUAGES = ("en", "es", "eu")
MAX_GUIDELINES_BYTES = 30_000


class ChangeType(Section):
    """A change type as informants see it."""

    name: str
    meaning: str = ""


class Wording(Section):
    """Sheet names, column headings and guidelines."""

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

    def describe(self, change_type: str) -> ChangeType:
        """Return a built-in change type in this language, and a user's own as it is."""
        return self.change_types.get(change_type) or ChangeType(name=change_type)


@cache
def built_in() -> dict[str, Wording]:
    """Return the wording of each of `LANGUAGES`."""
    paths = (Path(__file__).parent / "languages" / f"{code}.toml" for code in LANGUAGES)
    return {path.stem: validate(Wording, read_toml(path, newest_format=1), path) for path in paths}


def choose_wording(language: str | None, guidelines: str | None) -> Wording:
    """Return the wording for a set's language, or the one that `guidelines` names or holds.

    Raises InputError if that is neither a built-in language nor a short text file.
    """
    wording = built_in().get(language or "", built_in()["en"])
    if guidelines is None or guidelines in LANGUAGES:
        return built_in().get(guidelines or "", wording)
    path = Path(guidelines)
    if not path.is_file():
        raise InputError(f'--guidelines "{path}" is not {", ".join(LANGUAGES)} or a text file.')
    if path.stat().st_size > MAX_GUIDELINES_BYTES or not (text := read_text(path).strip()):
        raise InputError(f"{path} must hold plain text, of {MAX_GUIDELINES_BYTES:,} bytes at most.")
    return wording.model_copy(update={"guidelines": text, "credit": ""})


def english_name(change_type: str) -> str:
    """Return the name under which a benchmark keeps a change type that is named in any language."""
    key = label_key(change_type)
    known = (item for wording in built_in().values() for item in wording.change_types.items())
    return next((english for english, local in known if local.name == key), key)


def usual_change_types(language: str | None) -> tuple[str, ...]:
    """Return the paper's change types. Only Basque has the allocutive ones."""
    every = tuple(built_in()["en"].change_types)
    return every if language == "eu" else tuple(n for n in every if "allocutive" not in n)
