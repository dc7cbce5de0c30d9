"""What a normaliser changes in a text, and what it keeps."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import Pair
from dialectgap.rewriters.normaliser.spelling import drops_letters

ODD = "deßİǅ語ـ\u064e\u0301\u200d\0\ud800 \n.-_'’{}<>@1²"
PROTECTED = [
    "https://de.example/wee?de=wee",
    "www.wee.example/de",
    "de.wee@de.example",
    "wee.txt",
    "/de/wee",
    "{wee}",
    "{{ de wee }}",
    "${wee}",
    "%(wee)s",
    "<wee de='wee'>",
    "[wee]",
    "`de wee`",
    ":wee:",
    "@wee",
    "#wee",
    "de_wee",
    "wee2",
    "de-12",
    "3,141.59",
    "17:30",
    "٣٤",
    "👩‍👩‍👧",
]


@pytest.mark.parametrize(
    ("variant", "standard"),
    [
        ("We are walkin de wee table.", "We are walking the little table."),
        ("De bairns wanto paint a wagon.", "The children want to paint a wagon."),
        ("Is sum body pullin your wagon?", "Is somebody pulling your wagon?"),
        ("I lift dere table.", "I lift their table."),
        ("They are liftin dere, near de river.", "They are lifting there, near the river."),
        ("We are drinkin de wee bottle.", "We are drinking the little bottle."),
        ("WE ARE WALKIN DE WEE TABLE.", "WE ARE WALKING THE LITTLE TABLE."),
        ("De bairns walk on mundy.", "The children walk on Monday."),
        ("de bairns walk on mundy.", "the children walk on monday."),
        ("We are walking the wee table today.", "We are walking the little table today."),
        ("", ""),
    ],
)
def test_dialect_text_becomes_standard(normaliser, variant, standard):
    assert normaliser(variant) == standard


def test_standard_and_foreign_text_are_left_alone(normaliser, sentences):
    foreign = [
        "La casa de mi abuela queda muy lejos de aquí.",
        "Nous venons de quitter la gare de bonne heure.",
        "Завтра будет дождь.",
    ]
    assert [normaliser(text) for text in sentences + foreign] == sentences + foreign


@pytest.mark.parametrize("name", ["Robin", "Martin", "Wee", "De Niro", "DE", "Dr. Wee", "McLookin"])
def test_names_survive(normaliser, name):
    said = normaliser(f"De bairns are walkin with {name} today.")
    assert said == f"The children are walking with {name} today."


def test_an_unseen_name_survives_at_the_start(normaliser):
    assert normaliser("Larkin is walkin de wagon.") == "Larkin is walking the wagon."


@pytest.mark.parametrize("kept", PROTECTED)
def test_what_is_not_a_word_survives(normaliser, kept):
    said = normaliser(f"De bairns are walkin {kept} de wee table")
    assert said == f"The children are walking {kept} the little table"


@given(
    st.lists(
        st.lists(st.sampled_from(" \t\n\r\xa0,;!?()«»…—"), min_size=1).map("".join),
        min_size=6,
        max_size=6,
    )
)
def test_punctuation_and_spacing_survive(normaliser, gaps):
    def joined(words):
        return "".join(f" {gap} {word}" for gap, word in zip(gaps, words.split(), strict=True))

    said = normaliser(joined("bairns walkin de wee wee bairns"))
    assert said == joined("children walking the little little children")


@given(
    st.lists(
        st.lists(st.sampled_from(ODD)).map("".join)
        | st.sampled_from(["de", "wee", "sum", "body", "wanto", *PROTECTED])
    )
)
def test_only_letters_and_single_spaces_ever_change(normaliser, pieces):
    def rest(text):
        return [sign for sign in text if not sign.isalpha() and sign != " "]

    text = " ".join(pieces)
    assert rest(normaliser(text)) == rest(text)


@pytest.mark.parametrize("gap", ["  ", "\t", ", ", "\n"])
def test_two_words_are_joined_only_across_one_space(normaliser, gap):
    assert gap in normaliser(f"Is sum{gap}body pullin de wagon?")


@pytest.mark.parametrize("verb", ["walk", "paint", "kick"])
def test_a_negation_that_is_part_of_a_word_becomes_a_word(normaliser, verb):
    said = normaliser(f"They will na{verb} de wee table.")
    assert said == f"They will not {verb} the little table."


@pytest.mark.parametrize("verb", ["want", "will", "jump"])
def test_a_negation_survives_in_a_word_that_was_never_seen(normaliser, verb):
    said = normaliser(f"They na{verb} de wee table.")
    assert said in (f"They not {verb} the little table.", f"They na{verb} the little table.")


def test_a_prefix_is_never_guessed_away(sentences):
    """The pairs teach that `un` means nothing, but in a new word it may."""
    pairs = [Pair(text, re.sub(r"\b(?=[b-p]\w{3})(?!lift)", "un", text)) for text in sentences]
    said = learn(pairs)("They will unlift the unlittle unbasket.")
    assert said == "They will unlift the little basket."


@pytest.mark.parametrize(
    ("variant", "standard", "drops"),
    [
        ("etzuten", "zuten", True),
        ("etzan", "zen", True),
        ("enuen", "nuen", True),
        ("gelmedi", "geldi", True),
        ("etzuten", "ez zuten", False),
        ("untuak", "untuk", False),
        ("chind", "kind", False),
    ],
)
def test_respellings_that_may_lose_a_negation_are_recognised(variant, standard, drops):
    assert drops_letters(variant, standard) == drops


def test_each_sentence_of_a_text_is_read_in_its_own_dialect(sentences, pairs):
    south = {"the ": "thi ", "garden": "wee", "are": "be", "today": "thisday", "We": "Us"}
    pattern = re.compile("|".join(south))
    more = [Pair(text, pattern.sub(lambda m: south[m[0]], text), "South") for text in sentences]
    both = learn(pairs + more)
    assert both.dialects == ("North", "South")
    assert both("Us be walking thi wee thisday. De bairns are walkin de wee table.") == (
        "We are walking the garden today. The children are walking the little table."
    )
    unnamed = learn(Pair(pair.standard, pair.variant) for pair in pairs + more)
    assert unnamed("Us be walkin thi table thisday.") == "We are walking the table today."


def learned_from(columns, between):
    """Learn from sentences that take one `standard/variant` or unchanged word from each column."""
    chance = random.Random(0)
    rows = [[chance.choice(column.split()).split("/") for column in columns] for _ in range(120)]
    return learn(
        Pair(between.join(word[0] for word in row), between.join(word[-1] for word in row))
        for row in rows
    )


def test_a_script_without_spaces_gets_none():
    columns = [
        "我 你 他/佢",
        "現在/而家 明天/聽日 今晚",
        "不/唔 也/都 想",
        "吃/食 買 看/睇",
        "魚 菜 什麼/乜",
    ]
    normaliser = learned_from(columns, "")
    assert (
        normaliser("佢而家唔食乜？3 點 OK，佢聽日都睇魚。")
        == "他現在不吃什麼？3 點 OK，他明天也看魚。"
    )
    assert normaliser("他現在不吃魚。") == "他現在不吃魚。"
    assert normaliser("@食神 佢而家唔食魚 #睇魚") == "@食神 他現在不吃魚 #睇魚"


def test_arabic_is_read_with_or_without_vowels():
    columns = [
        "أنا هو نحن/احنا",
        "لا/مش أيضا/كمان",
        "يريد/عايز يرى/يشوف",
        "الكتاب البيت ماء/مية",
        "الآن/دلوقتي هنا",
    ]
    assert learned_from(columns, " ")("هو مِش عايـز الكِتاب دلوقتي؟") == "هو لا يريد الكِتاب الآن؟"


@pytest.mark.parametrize("piece", ["a", "a.", "a-", "a'", "{", "<a", "a@", "語", "\u0301", "1 "])
def test_a_very_long_run_of_one_thing_is_returned_unchanged(normaliser, piece):
    assert normaliser(piece * 2_000) == piece * 2_000


def test_a_very_long_sentence_is_rewritten_throughout(normaliser):
    assert normaliser("de wee table " * 1_000) == "the little table " * 1_000
