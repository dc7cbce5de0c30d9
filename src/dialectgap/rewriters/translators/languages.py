"""The spellings of a language: users and engines write two letters, three letters or a name.

Every command imports this module and few use it, so langcodes is imported where it is needed.
"""

from contextlib import suppress
from functools import cache

# Format 1 stores these languages by their code, and any other as the user wrote it. The spelling
# is part of a run's identity, so adding a language here would orphan saved translations.
_STORED_BY_CODE = (
    "af an ar be bg bn br ca cs cy da de el en eo es eu fi fr ga gl he hi hu id is it ja ko mk nl "
    "oc pl pt ro ru sc sl sv sw th tr uk ur vi zh"
)


@cache
def language_code(language: str) -> str:
    """Return `eu` for `eu`, `EUS` or `Basque`. What is not one language is returned as it is."""
    import langcodes

    written = language.strip()
    if _is_code(written):
        return langcodes.standardize_tag(written, macro=True)
    if written.isalpha():  # `find` would ignore the rest of "German (Swiss)".
        with suppress(LookupError):
            return str(langcodes.find(written, language="en"))
    return written


def stored_code(language: str) -> str:
    """Return the spelling under which a language's translations are saved."""
    code = language_code(language)
    return code if code in _STORED_BY_CODE.split() else language.strip()


def language_name(language: str) -> str:
    """Return `Basque` for `eu`. What is not one language is returned as it is."""
    import langcodes

    code = language_code(language)
    return langcodes.get(code).language_name() if _is_code(code) else language


def contradicts(stated: str, other: str) -> bool:
    """Tell whether `stated` is surely one language and `other` is a different one.

    Only a two-letter code is sure: three letters may name a group of languages, or a dialect.
    """
    from langcodes.data_dicts import MACROLANGUAGES

    first, second = language_code(stated), language_code(other)
    # Bokmål is also Norwegian, and Moroccan Arabic also Arabic.
    related = first in (second, MACROLANGUAGES.get(second)) or MACROLANGUAGES.get(first) == second
    return len(first) == 2 and _is_code(first) and not related


def _is_code(text: str) -> bool:
    import langcodes

    return text.isalpha() and len(text) <= 3 and langcodes.tag_is_valid(text)
