"""The spellings of a language: engines want two letters, three letters or a name.

A language that is not listed here reaches the engine as the user wrote it.
"""

_LISTED = """
    af afr Afrikaans     an arg Aragonese     ar arb Arabic        be bel Belarusian
    bg bul Bulgarian     bn ben Bengali       br bre Breton        ca cat Catalan
    cs ces Czech         cy cym Welsh         da dan Danish        de deu German
    el ell Greek         en eng English       eo epo Esperanto     es spa Spanish
    eu eus Basque        fi fin Finnish       fr fra French        ga gle Irish
    gl glg Galician      he heb Hebrew        hi hin Hindi         hu hun Hungarian
    id ind Indonesian    is isl Icelandic     it ita Italian       ja jpn Japanese
    ko kor Korean        mk mkd Macedonian    nl nld Dutch         oc oci Occitan
    pl pol Polish        pt por Portuguese    ro ron Romanian      ru rus Russian
    sc srd Sardinian     sl slv Slovenian     sv swe Swedish       sw swh Swahili
    th tha Thai          tr tur Turkish       uk ukr Ukrainian     ur urd Urdu
    vi vie Vietnamese    zh zho Chinese
""".split()  # noqa: SIM905
_SPELLINGS = {
    spelling.casefold(): language
    for language in zip(_LISTED[::3], _LISTED[1::3], _LISTED[2::3], strict=True)
    for spelling in language
}


def is_listed(language: str) -> bool:
    """Tell whether this is a single language that we know by all its spellings."""
    return language.casefold() in _SPELLINGS


def language_code(language: str) -> str:
    """Return `eu` for `eu`, `EUS` or `Basque`."""
    return _spellings(language)[0]


def three_letters(language: str) -> str:
    """Return `eus` for `eu`."""
    return _spellings(language)[1]


def language_name(language: str) -> str:
    """Return `Basque` for `eu`."""
    return _spellings(language)[2]


def _spellings(language: str) -> tuple[str, str, str]:
    written = language.strip()
    return _SPELLINGS.get(written.casefold(), (written, written, written))
