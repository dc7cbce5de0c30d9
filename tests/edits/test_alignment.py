import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.edits.alignment import align, patterns, put_back


def edits(standard, variant):
    return [(edit.kind, edit.standard, edit.variant) for edit in align(standard, variant)]


def test_each_kind_of_edit_is_told_apart():
    assert edits(
        "El autobús ya ha llegado a la plaza.", "El guagua ya llegao a la plaza, illo."
    ) == [
        ("replacement", "autobús", "guagua"),
        ("deletion", "ha", ""),
        ("respelling", "llegado", "llegao"),
        ("insertion", "", "illo"),
    ]


@pytest.mark.parametrize(
    ("standard", "variant", "expected"),
    [
        ("Nik ez dakit ezer", "Nik eztakit ezer", [("respelling", "ez dakit", "eztakit")]),
        ("voy al cine", "voy a el cine", [("respelling", "al", "a el")]),
        (
            "lo ha estado",
            "lo ha y estao",
            [("insertion", "", "y"), ("respelling", "estado", "estao")],
        ),
        ("ha sido bueno", "fue bueno", [("replacement", "ha sido", "fue")]),
        ("sí está", "si está", [("respelling", "sí", "si")]),
        ("ikusi dut", "dut ikusi", [("insertion", "", "dut"), ("deletion", "dut", "")]),
        ("他是学生", "佢是学生", [("replacement", "他", "佢")]),
        ("मैं जाता हूँ", "मैं जात हूँ", [("respelling", "जाता", "जात")]),
    ],
)
def test_joined_split_moved_and_unspaced_words_are_aligned(standard, variant, expected):
    assert edits(standard, variant) == expected


def test_case_punctuation_spacing_and_unicode_form_make_no_edit():
    variant = unicodedata.normalize("NFD", "qué  tal , d’Artagnan")
    assert edits("¿Qué tal, D'Artagnan?", variant) == []


@pytest.mark.parametrize(
    ("standard", "variant", "expected"),
    [
        ("Está", "ehtá", ["s→h"]),
        ("cansado", "cansao", ["ado→ao"]),
        ("estamos", "ehtamo", ["s→h", "…s→Ø"]),
        ("hori", "ori", ["h…→Ø"]),
        ("mendian", "mendixan", ["ia→ixa"]),
        ("ez dakit", "eztakit", ["_d→t"]),
        ("autobús", "guagua", []),
    ],
)
def test_a_respelling_has_its_changes_of_letters(standard, variant, expected):
    [edit] = align(standard, variant)
    assert patterns(edit) == expected


def test_one_edit_is_put_back_and_the_others_stay():
    standard, variant = "Ya ha llegado el autobús.", "Illo, ya llegao el guagua!"
    assert [put_back(edit, standard, variant) for edit in align(standard, variant)] == [
        "ya llegao el guagua!",
        "Illo, ya ha llegao el guagua!",
        "Illo, ya llegado el guagua!",
        "Illo, ya llegao el autobús!",
    ]


WORDS = ["ez", "dakit", "eztakit", "Eta", "ta", "da,", "(bai)", "mendian", "mendixan", "-", "é"]
texts = st.lists(st.sampled_from(WORDS), max_size=60).map(" ".join)


def words(text):
    return re.findall(r"\w+", text.lower())


@given(texts, texts)
def test_the_edits_account_for_every_changed_word(standard, variant):
    restored = variant
    for edit in reversed(align(standard, variant)):
        start, end = edit.variant_span
        assert variant[start:end] == edit.variant
        assert standard[slice(*edit.standard_span)] == edit.standard
        one = f"{variant[:start]} {edit.standard} {variant[end:]}"
        assert words(put_back(edit, standard, variant)) == words(one)
        restored = f"{restored[:start]} {edit.standard} {restored[end:]}"
    assert words(restored) == words(standard)


def test_a_very_long_text_with_every_word_changed_is_still_aligned():
    standard = " ".join(f"casa{n}s" for n in range(2_000))
    found = edits(standard, standard.replace("s", "h"))
    assert found == [("respelling", f"casa{n}s", f"caha{n}h") for n in range(2_000)]


def test_a_very_long_word_is_one_replacement():
    assert [edit.kind for edit in align("ab" * 200_000, "ba" * 200_000)] == ["replacement"]
