import pytest

from dialectgap.rewriters.translators.languages import (
    contradicts,
    language_code,
    language_name,
    stored_code,
)

# The spellings that the first release knew, whose codes are part of stored identities.
RELEASED = """
    af afr Afrikaans, an arg Aragonese, ar arb Arabic, be bel Belarusian, bg bul Bulgarian,
    bn ben Bengali, br bre Breton, ca cat Catalan, cs ces Czech, cy cym Welsh, da dan Danish,
    de deu German, el ell Greek, en eng English, eo epo Esperanto, es spa Spanish, eu eus Basque,
    fi fin Finnish, fr fra French, ga gle Irish, gl glg Galician, he heb Hebrew, hi hin Hindi,
    hu hun Hungarian, id ind Indonesian, is isl Icelandic, it ita Italian, ja jpn Japanese,
    ko kor Korean, mk mkd Macedonian, nl nld Dutch, oc oci Occitan, pl pol Polish,
    pt por Portuguese, ro ron Romanian, ru rus Russian, sc srd Sardinian, sl slv Slovenian,
    sv swe Swedish, sw swh Swahili, th tha Thai, tr tur Turkish, uk ukr Ukrainian, ur urd Urdu,
    vi vie Vietnamese, zh zho Chinese
"""


def test_every_released_spelling_keeps_its_stored_code():
    for code, *others in map(str.split, RELEASED.split(",")):
        spellings = [code, *others, *map(str.upper, others)]
        assert {stored_code(spelling) for spelling in spellings} == {code}


@pytest.mark.parametrize("written", ["est", "Estonian", "eus_Latn", "standard", "Basque (Western)"])
def test_any_other_spelling_is_stored_as_it_was_written(written):
    assert stored_code(written) == written


def test_engines_get_the_code_and_name_of_any_language():
    assert (language_code("Estonian"), language_name("est")) == ("et", "Estonian")
    assert (language_name("eu"), language_name("Elvish")) == ("Basque", "Elvish")


@pytest.mark.parametrize(
    ("stated", "other", "expected"),
    [
        ("eu", "es", True),
        ("eu", "Basque", False),
        ("nb", "no", False),
        ("ar", "ary", False),
        ("mul", "eu", False),
        ("lij", "it", False),
    ],
)
def test_only_two_surely_different_languages_contradict(stated, other, expected):
    assert contradicts(stated, other) == expected
