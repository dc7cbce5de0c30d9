"""What a normaliser must never spoil: negations, names, and text that is not dialect."""

import itertools
import json
import random

import pytest

from dialectgap import Normaliser
from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import Pair

# Each sentence takes one entry from each row. An entry is "standard/dialect", or the same in both.
GERMAN = [
    ["Ich kann/I ko", "Wir können/Mia kenna", "Das kann/Des ko", "Er kann/Ea kaun"],
    ["heute/heid", "morgen/moang", "nicht/ned", "auch/a", "nie", "eine Woche/oane Woch"],
    ["den Tag/an Dog", "die Sterne/de Stean", "das Bein/des Boan", "kleine Steine/kloane Stoana"],
    ["sehen/seng", "zeigen/zoang", "tun/dua"],
]
FRENCH = [
    ["il/i", "elle/alle", "le chien/eul tchien"],
    ["ne voit pas/ne voét point", "ne voit/ne voét", "le voit/ne voét", "se voit/s'voét"],
    ["par ici/pas ichi", "par terre/pas tère", "bien/bin", "dans la maison/dins l'moaison"],
    ["ce soir/chu soér", "demain/édmain"],
]
# No published list has this language. Its negation is "ul", which the dialect also has for "ulo".
UNLISTED = [
    ["gwazhki/gwoshki", "tjumbrak/tjombrek", "xelvuq/shelvok"],
    ["ul", "ulo/ul", "ulo/ul", "qim/kem", "yux/kem"],
    ["zbarniq/zbornik", "hwolpuz/hwelpos", "dzirvak/dzervek", "mjakhul/mjokhel"],
    ["ptashuq/ptoshok", "vrelgiz/vrelges"],
]


def learned(rows, more=()):
    pairs = [
        Pair(*(" ".join(entry.split("/")[side] for entry in sentence) for side in (0, -1)), "X")
        for sentence in itertools.product(*rows)
    ]
    return learn([*pairs, *more])


@pytest.fixture(scope="module")
def german():
    return learned(GERMAN)


@pytest.fixture(scope="module", params=[2, 1], ids=["format 2", "format 1"])
def either_format(request, german, tmp_path_factory):
    """The German fix, and the same without what format 1 lacks."""
    folder = tmp_path_factory.mktemp("fix")
    german.save(folder)
    if request.param == 1:
        content = json.loads((folder / "normaliser.json").read_bytes()) | {"format": 1}
        del content["languages"]
        (folder / "normaliser.json").write_text(json.dumps(content))
    return Normaliser.load(folder)


def test_a_dialects_negation_becomes_the_standards(either_format):
    assert either_format("I ko ned an Dog seng") == "Ich kann nicht den Tag sehen"


@pytest.mark.parametrize(
    "negation", ["koan", "koane", "kaan", "koa", "nöt", "nümma", "nia", "nix", "keinen", "ohne"]
)
def test_a_negation_that_was_never_seen_stays(either_format, negation):
    assert either_format(f"I ko heid {negation} Dog seng") == f"Ich kann heute {negation} Tag sehen"


def test_a_negation_stays_even_if_the_pairs_mostly_replace_it(tmp_path):
    french = learned(FRENCH)
    assert french("eul tchien ne voét pas ichi édmain") == "le chien ne voit pas ici demain"
    french.save(tmp_path)
    assert "pas\tpar" not in (tmp_path / "words.tsv").read_text(encoding="utf-8")


def test_a_word_that_is_only_sometimes_a_negation_neither_loses_nor_invents_one():
    rows = [GERMAN[0], ["nicht/no", "noch/no", "heute/heid"], *GERMAN[2:]]
    assert learned(rows)("Mia kenna no des Boan zoang") == "Wir können no das Bein zeigen"


def test_a_word_that_holds_a_negation_does_not_become_its_stem():
    rows = [GERMAN[0], ["sehen/seng", "zeigen/zoang"], GERMAN[2], ["heute/heid", "morgen/moang"]]
    rows[0] = [*rows[0], "Nicht er will/Ea wuined"]
    assert "will" not in learned(rows)("Ea wuined seng des Boan heid").split()


def test_without_a_list_standard_words_and_ambiguous_short_words_stay():
    fix = learned(UNLISTED)
    assert fix("gwoshki ul zbornik ptoshok") == "gwazhki ul zbarniq ptashuq"
    assert fix("gwoshki kem zbornik ptoshok") == "gwazhki kem zbarniq ptashuq"


@pytest.mark.parametrize("name", ["Mia Farrow", "Des Plaines", "Ko Samui", "Ned Kelly"])
def test_a_name_at_the_start_stays(either_format, name):
    assert either_format(f"{name} ko heid an Dog seng") == f"{name} kann heute den Tag sehen"


@pytest.mark.parametrize("title", ["Black Dog", "The Last Stoan", "Steane", "Heid"])
def test_a_name_or_a_title_inside_a_sentence_stays(either_format, title):
    assert either_format(f"Mia kenna moang {title} seng") == f"Wir können morgen {title} sehen"


def test_a_small_word_inside_a_title_stays(german):
    assert german("I ko moang Pick a Card seng") == "Ich kann morgen Pick a Card sehen"


@pytest.mark.parametrize(
    "text",
    [
        "Mia kommt mit dem Zug.",
        "Das Ende des Films war traurig.",
        "Wählen Sie Option a oder b.",
        "I have a dog.",
        "La mia casa è vicino a te.",
        "Il a des amis de Lyon.",
        "Ninaenda sokoni kesho asubuhi na mia moja.",
    ],
)
def test_a_standard_or_foreign_sentence_stays_also_beside_dialect(german, text):
    assert german(text) == text
    assert german(f"Mia kenna heid de Stean seng. {text}").endswith(f"Sterne sehen. {text}")


def test_a_foreign_title_in_lower_case_stays_and_does_not_hide_the_dialect(german):
    title = "the end of a very long day in the city"
    assert german(f"Mia kenna moang {title} seng") == f"Wir können morgen {title} sehen"


def test_a_respelled_first_word_is_rewritten_before_a_name():
    fix = learned([["Zeige/Zoag", "Hole/Hoi"], *GERMAN[1:3]])
    assert fix("Zoag Greta Garbo heid de Stean") == "Zeige Greta Garbo heute die Sterne"


@pytest.mark.parametrize(
    ("rows", "word"),
    [
        # The dialect's "ja" stands for many verbs, so none of them is its meaning.
        ([f"{verb}/ja" for verb in ("kaufe", "hole", "lösche", "stelle", "prüfe")], "ja"),
        # Its "halt" is mostly another verb, but in the standard it is far commoner than that one.
        (["überweise/halt", "überweise/halt ma", "überweisen/halt's", "reiche/halt"], "halt"),
    ],
)
def test_a_common_standard_word_does_not_become_a_doubtful_other_word(rows, word):
    fix = learned([rows, *GERMAN[1:3]])
    assert fix(f"{word} heid kloane Stoana") == f"{word} heute kleine Steine"


def test_a_standard_word_is_not_replaced_on_the_evidence_of_two_pairs():
    slips = [
        Pair(f"Er kann unter {n} Steine sehen", f"Ea kaun über {n} Stoana seng", "X") for n in "34"
    ]
    fix = learned(GERMAN, slips)
    assert fix("Ea kaun über 5 Stoana seng") == "Er kann über 5 Steine sehen"


def test_a_word_with_digits_or_inner_marks_is_learned_whole():
    rows = [
        ["we are/we r", "they are/dey r", "you are/u r"],
        ["late/l8", "great/gr8", "well-known/wellnown", "going/goin'"],
        ["tonight/2nite", "tomorrow/2moro", "at 5 pm/at 5pm", "at gate A12"],
        ["my friend/ma m8", "I think/i fink"],
    ]
    fix = learned(rows)
    assert fix("dey r l8 2nite ma m8") == "they are late tonight my friend"
    assert fix("dey r wellnown, u r goin'") == "they are well-known, you are going"
    assert fix("u r gr8 at 5pm, l9 2nite-ish") == "you are great at 5pm, l9 2nite-ish"


def test_a_code_that_never_changes_is_not_stored(pairs, tmp_path):
    learn(Pair(f"{p.standard} Ref DE44x901", f"{p.variant} Ref DE44x901") for p in pairs).save(
        tmp_path
    )
    assert "44x901" not in (tmp_path / "normaliser.json").read_text(encoding="utf-8")


def test_words_that_are_joined_by_any_mark_stay(either_format):
    chance, words = random.Random(0), ["heid", "moang", "ko", "a", "seng"]
    for mark in "./\\&+=_@#*|~^:;,-·´‘!?()<>%$—":
        joined = mark.join(chance.choices(words, k=chance.randint(2, 3)))
        said = either_format(f"Mia kenna heid {joined} de Stean zoang")
        assert said == f"Wir können heute {joined} die Sterne zeigen"
